// family.h: expands a list of functions, once into loops and once into a table. A family's source
// file holds its kernels, and ends with:
//
//   #define FAMILY string_functions
//   #define FAMILY_TITLE "Strings"
//   #define FAMILY_LIST "catalog/functions/string.def"
//   #include "expr/family.h"
//
// and the family is named in catalog/functions/families.def. A list holds two sorts of row:
//
//   FUNCTION(name, kernel, Result, (Kind, ...), .field = ...)   With no arguments: (None).
//   SPECIAL(name, Result, (Kind, ...), .field = ...)            Brings its own .run or .evaluate,
//                                                               or a .bind that replaces the call.
#include "expr/kernel_loop.h"

#define FUNCTION(title, kernel, Result, arguments, ...) \
    KERNEL_LOOP(JOIN(loop_, __LINE__), kernel, Result, UNWRAP arguments)
#define SPECIAL(...)
#include FAMILY_LIST
#undef FUNCTION
#undef SPECIAL

#define SPECIAL(title, Result, arguments, ...) \
    {.name = (title), .result = KIND_##Result, .kinds = {KINDS(UNWRAP arguments)}, __VA_ARGS__},
#define FUNCTION(title, kernel, Result, arguments, ...) \
    SPECIAL(title, Result, arguments, .run = JOIN(loop_, __LINE__), __VA_ARGS__)

static const Function family_table[] = {
#include FAMILY_LIST
};

const FunctionFamily FAMILY = {FAMILY_TITLE, family_table, COUNT_OF(family_table)};
