// files.h: folders, made and changed so that they survive a loss of power.
#pragma once

#include "base/error.h"

MUST_USE bool folder_create(const char *path, Error *err); // With its parents; it may exist.
// Makes the names created, renamed or removed in it durable.
MUST_USE bool folder_sync(const char *path, Error *err);
