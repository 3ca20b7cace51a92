// error.h: the one error convention. A function that can fail returns false and fills an Error.
// The code that finds a problem words it, callers may add a place or a hint, and only the
// outermost one prints. Assertions are for our own bugs, never for bad input.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Byte offsets in a session's SQL text. A span that ends at 0 is no place at all.
typedef struct {
    uint32_t start;
    uint32_t end;
} Span;

typedef struct {
    Span span;
    bool retryable; // The cause may pass by itself, as a lost connection does.
    char message[768];
    char hint[384];
} Error;

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define CLEANUP(release) __attribute__((cleanup(release)))

// Macros, so that the compiler sees the `false`.
#define FAIL(err, ...) (error_set(err, (Span){0}, __VA_ARGS__), false)
#define FAIL_AT(err, span, ...) (error_set(err, span, __VA_ARGS__), false)
#define WITH_HINT(err, ...) (error_hint(err, __VA_ARGS__), false)
#define WITH_CONTEXT(err, ...) (error_prefix(err, __VA_ARGS__), false)
#define WITH_SPAN(err, span) (error_locate(err, span), false)

#define TRY(call)         \
    do {                  \
        if (!(call))      \
            return false; \
    } while (0)

// Stays on in release builds.
#define ASSERT(condition) ((condition) ? (void)0 : assertion_failed(#condition, __FILE__, __LINE__))
#define UNREACHABLE() assertion_failed("unreachable", __FILE__, __LINE__)

// Starts a new error: no hint, and not retryable.
PRINTF_LIKE(3) void error_set(Error *err, Span span, const char *format, ...);
// Advice, as a whole sentence.
PRINTF_LIKE(2) void error_hint(Error *err, const char *format, ...);
// Puts "context: " before the message.
PRINTF_LIKE(2) void error_prefix(Error *err, const char *format, ...);
// Sets the span, unless the error has one.
void error_locate(Error *err, Span span);

_Noreturn void assertion_failed(const char *condition, const char *file, int line);
