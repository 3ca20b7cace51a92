// conversion.c: the rows of CAST and TRY_CAST, which cast.c implements, TYPEOF and
// CURRENT_DATABASE.
#include "expr/cast.h"

static bool bind_without_type(Binding *binding, Error *err) {
    return FAIL(err, "%s needs a type, as in %s", binding->function->name,
                binding->function->usage);
}

static bool bind_typeof(Binding *binding, Error *err) {
    Arena *arena = binding->binder->arena;
    Type type = binding->args.items[0]->type;
    if (binding->args.count == 2) {
        const Expr *strict = binding->args.items[1];
        if (strict->kind != EXPR_CONSTANT)
            return FAIL_AT(err, strict->span, "the second argument of TYPEOF must be a constant");
        bool has_no_length = (type_is_text(type) || type_is_binary(type)) && type.precision == 0;
        if (has_no_length && VALUES(&strict->constant, bool)[0]) {
            binding->replacement = expr_null(arena, binding->type);
            return true;
        }
    }
    CLEANUP(buffer_free) Buffer name = {0};
    type_format(&name, type);
    Vector value = vector_new(arena, binding->type, 1);
    vector_set_bytes(&value, 0, buffer_str(&name));
    binding->replacement = expr_constant(arena, value, binding->span);
    return true;
}

// A query's binder resolves the call before it gets here.
static bool bind_outside_query(Binding *binding, Error *err) {
    return FAIL(err, "%s can be used only in a SQL statement", binding->function->name);
}

#define FAMILY conversion_functions
#define FAMILY_TITLE "Type conversion and names"
#define FAMILY_LIST "catalog/functions/conversion.def"
#include "expr/family.h"
