// inspect.h: what a checkpoint folder or a savepoint holds, in words. It changes nothing, and works
// while a job uses the folder.
#pragma once

#include "base/buffer.h"

// It reads all of the state, so it also finds damage, which it describes in place.
MUST_USE bool inspect_folder(Str path, Buffer *out, bool *is_damaged, Error *err);
