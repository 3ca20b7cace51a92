#include <glob.h>
#include <stdio.h>

#include "../../fuzz/targets/targets.h"
#include "check.h"

static Str read_input(const char *path) {
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t len = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return (Str){arena_copy(check_arena(), bytes, len), len};
}

// A fault ends the process, by an assertion or by a sanitizer.
TEST(inputs_that_fuzzing_has_found_do_no_harm) {
    size_t replayed = 0;
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        glob_t found = {0};
        glob(str_format(check_arena(), "tests/fuzz/found/%s-*", target->name).data, 0, NULL,
             &found);
        for (size_t i = 0; i < found.gl_pathc; i++, replayed++)
            target->run(read_input(found.gl_pathv[i]));
        globfree(&found);
    }
    CHECK(replayed > 0);
}
