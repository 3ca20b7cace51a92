// Runs the unit tests whose file or name holds the first argument, or all of them.
#include "check.h"

#include <ftw.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_TESTS = 4096, MAX_OPEN_FOLDERS = 16 };

typedef struct {
    const char *file;
    const char *name;
    void (*body)(void);
} Test;

static Test tests[MAX_TESTS];
static size_t test_count;

static const Test *current;
static jmp_buf on_failure;
static Arena *arena;
static char *folder;

void check_register(const char *file, const char *name, void (*body)(void)) {
    ASSERT(test_count < MAX_TESTS);
    tests[test_count++] = (Test){file, name, body};
}

void check_fail(const char *file, int line, const char *format, ...) {
    printf("FAIL %s: %s:%d: ", current->name, file, line);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    longjmp(on_failure, 1);
}

void check_int(const char *file, int line, int64_t got, int64_t wanted) {
    if (got != wanted)
        check_fail(file, line, "got %" PRId64 ", wanted %" PRId64, got, wanted);
}

void check_str(const char *file, int line, Str got, const char *wanted) {
    if (!str_is(got, wanted))
        check_fail(file, line, "got \"%.*s\", wanted \"%s\"", STR_ARG(got), wanted);
}

void check_contains(const char *file, int line, const char *text, const char *part) {
    if (!strstr(text, part))
        check_fail(file, line, "\"%s\" lacks \"%s\"", text, part);
}

Arena *check_arena(void) {
    return arena;
}

const char *check_folder(void) {
    if (!folder) {
        const char template[] = P_tmpdir "/millrace-unit-XXXXXX";
        folder = mkdtemp(arena_copy(arena, template, sizeof template));
        CHECK(folder);
    }
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path);
}

static bool passes(const Test *test) {
    current = test;
    if (setjmp(on_failure))
        return false;
    test->body();
    return true;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *filter = argc > 1 ? argv[1] : "";
    int passed = 0;
    int failed = 0;
    for (const Test *test = tests; test < tests + test_count; test++) {
        if (!strstr(test->file, filter) && !strstr(test->name, filter))
            continue;
        arena = arena_new();
        folder = NULL;
        if (passes(test))
            passed++;
        else
            failed++;
        if (folder)
            nftw(folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
        arena_free(&arena);
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0;
}
