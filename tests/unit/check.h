// check.h: unit tests. A TEST registers itself, and the first CHECK that fails ends it.
#pragma once

#include "base/buffer.h"

#define TEST(name)                                                   \
    static void test_##name(void);                                   \
    __attribute__((constructor)) static void register_##name(void) { \
        check_register(__FILE__, #name, test_##name);                \
    }                                                                \
    static void test_##name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "%s", #condition))
// For a call that takes `&err`: shows the message if it fails.
#define CHECK_OK(call, err) \
    ((call) ? (void)0 : check_fail(__FILE__, __LINE__, "%s: %s", #call, (err).message))
#define CHECK_INT(got, wanted) check_int(__FILE__, __LINE__, (int64_t)(got), (int64_t)(wanted))
#define CHECK_STR(got, wanted) check_str(__FILE__, __LINE__, got, wanted)
#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, text, part)

Arena *check_arena(void);       // Freed when the test ends.
const char *check_folder(void); // Empty at first, and removed when the test ends.

void check_register(const char *file, const char *name, void (*body)(void));
PRINTF_LIKE(3) _Noreturn void check_fail(const char *file, int line, const char *format, ...);
void check_int(const char *file, int line, int64_t got, int64_t wanted);
void check_str(const char *file, int line, Str got, const char *wanted);
void check_contains(const char *file, int line, const char *text, const char *part);
