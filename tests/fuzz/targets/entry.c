// What libFuzzer calls. FUZZ_TARGET names the target.
#include "base/log.h"
#include "targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const FuzzTarget *target = fuzz_targets;

static void discard_line(const char *level, Str message) {
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    log_redirect(discard_line);
    while (target->name && !str_is(str_from(getenv("FUZZ_TARGET")), target->name))
        target++;
    ASSERT(target->name);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    target->run((Str){(const char *)data, size});
    return 0;
}
