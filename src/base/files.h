// files.h: folders, made and changed so that they survive a loss of power.
#pragma once

#include "base/error.h"

MUST_USE bool folder_create(const char *path, Error *err); // With its parents; it may exist.
// Makes the names created, renamed or removed in it durable.
MUST_USE bool folder_sync(const char *path, Error *err);
// Copies the files in it, but not its folders, durably. It creates `to` if need be.
MUST_USE bool folder_copy_files(const char *from, const char *to, Error *err);
uint64_t folder_file_bytes(const char *path); // Of the files in it; 0 if it cannot be read.
void folder_remove(const char *path);         // With all that it holds, as far as it can.
