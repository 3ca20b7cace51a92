// cast.c: chooses how to convert one type to another. Most casts are a loop from number_cast.c,
// temporal_cast.c or text_cast.c. One that changes nothing physically shares its input, and a
// nested value is converted by casting the vectors of its fields.
#include "expr/cast.h"
#include "expr/call.h"

enum { CAST_MAX_PADDED_LENGTH = 65535 };

static bool changes_nothing(Type from, Type to) {
    if (type_is_nested(from) || type_physical(from) != type_physical(to))
        return false;
    if (type_equal(from, to))
        return true;
    if (type_is_numeric(from) && type_is_numeric(to))
        return from.scale == to.scale && cast_is_injective(from, to);
    if (to.id == TYPE_VARCHAR)
        return type_is_text(from) && from.precision <= to.precision;
    return type_is_binary(to) ? cast_is_injective(from, to)
                              : from.id == to.id && cast_is_injective(from, to);
}

static bool fields_are_identical(Type a, Type b) {
    TRY(a.class_name == b.class_name);
    for (size_t index = 0; index < a.field_count; index++) {
        Field left = a.fields[index];
        Field right = b.fields[index];
        TRY(str_equal(left.name, right.name) && left.type.not_null == right.type.not_null);
        TRY(fields_are_identical(left.type, right.type));
    }
    return true;
}

static bool reject_cast(Arena *arena, Type from, Type to, Error *err) {
    error_set(err, (Span){0}, "cannot cast %s to %s", type_name(arena, from), type_name(arena, to));
    if (type_is_timestamp(from) && type_is_numeric(to))
        return WITH_HINT(err, "Use UNIX_TIMESTAMP(CAST(value AS STRING)) for seconds since 1970.");
    if (type_is_numeric(from) && type_is_timestamp(to))
        return WITH_HINT(err, "Use TO_TIMESTAMP_LTZ(value, 0) for seconds, or 3 for milliseconds.");
    return false;
}

// Prepares a cast of each field, as an expression over a batch whose columns are the fields.
static bool bind_fields(Binding *binding, Type from, bool lenient, Error *err) {
    Arena *arena = binding->binder->arena;
    const Expr **casts = ARENA_ARRAY(arena, const Expr *, from.field_count);
    for (size_t index = 0; index < from.field_count; index++) {
        const Expr *field = expr_column(arena, index, from.fields[index].type);
        TRY(cast_bind(binding->binder, field, binding->type.fields[index].type, lenient,
                      binding->span, &casts[index], err));
    }
    binding->prepared = casts;
    return true;
}

// Bytes print as x'6869', but a cast to text decodes them, at any depth.
static Type with_text_for_bytes(Arena *arena, Type type) {
    if (type_is_binary(type))
        return type_of(TYPE_VARCHAR);
    Field *fields = ARENA_ARRAY(arena, Field, type.field_count);
    for (size_t index = 0; index < type.field_count; index++) {
        fields[index] = type.fields[index];
        fields[index].type = with_text_for_bytes(arena, fields[index].type);
    }
    type.fields = fields;
    return type;
}

static bool choose_conversion(Binding *binding, Type from, Type to, bool lenient, Error *err) {
    if (changes_nothing(from, to))
        return true;
    if (type_is_nested(from) && from.id == to.id && from.field_count == to.field_count)
        return bind_fields(binding, from, lenient, err);
    if (type_is_nested(from) && type_is_text(to))
        TRY(binding_convert(binding, 0, with_text_for_bytes(binding->binder->arena, from), err));
    if ((to.id == TYPE_CHAR || to.id == TYPE_BINARY) && to.precision > CAST_MAX_PADDED_LENGTH) {
        error_set(err, (Span){0}, "cannot pad every value to %s: the limit is %d",
                  type_name(binding->binder->arena, to), CAST_MAX_PADDED_LENGTH);
        return WITH_HINT(err, "VARCHAR and VARBINARY are not padded.");
    }
    binding->run = text_cast_loop(from, to);
    if (!binding->run)
        binding->run = number_cast_loop(from, to);
    if (!binding->run)
        binding->run = temporal_cast_loop(from, to);
    return binding->run || reject_cast(binding->binder->arena, from, to, err);
}

static bool may_overflow(Type from, Type to) {
    if (to.id != TYPE_DECIMAL)
        return false;
    if (!type_is_integer(from) && from.id != TYPE_DECIMAL)
        return true;
    from = type_as_decimal(from);
    int32_t carry = from.scale > to.scale;
    return from.precision - from.scale + carry > to.precision - to.scale;
}

bool cast_bind(const ExprBinder *binder, const Expr *input, Type type, bool lenient, Span span,
               const Expr **out, Error *err) {
    Type from = input->type;
    type.not_null = from.not_null && !lenient && !may_overflow(from, type);
    if (type_equal(from, type) && fields_are_identical(from, type) &&
        from.not_null == type.not_null) {
        *out = input;
        return true;
    }
    if (from.id == TYPE_NULL) {
        *out = expr_null(binder->arena, type);
        return true;
    }
    Binding binding = {
        .binder = binder,
        .function = function_first(lenient ? STR("TRY_CAST") : STR("CAST")),
        .span = span,
        .args = exprs_of(binder->arena, input, NULL),
        .type = type,
    };
    if (!choose_conversion(&binding, from, type, lenient, err))
        return WITH_SPAN(err, span);
    TRY(call_finish(&binding, out, err));
    // Once folded, it is known whether the value fitted.
    if ((*out)->kind == EXPR_CONSTANT && from.not_null && !lenient) {
        Vector value = (*out)->constant;
        value.type.not_null = true;
        *out = expr_constant(binder->arena, value, span);
    }
    return true;
}

// The rows of a nested vector's children that some of its own rows use, and whose each one is.
typedef struct {
    ARRAY(uint32_t) rows;
    ARRAY(uint32_t) owners;
    size_t end; // Past the highest of the rows.
} Parts;

static Parts find_parts(Arena *arena, const Vector *nested, Selection rows) {
    Parts parts = {0};
    for (size_t position = 0; position < rows.count; position++) {
        uint32_t row = (uint32_t)selection_row(rows, position);
        if (vector_is_null(nested, row))
            continue;
        ListSlice slice = nested->physical == PHYSICAL_LIST ? VALUES(nested, ListSlice)[row]
                                                            : (ListSlice){row, 1};
        for (uint32_t at = 0; at < slice.length; at++) {
            ARRAY_PUSH(arena, &parts.rows, slice.offset + at);
            ARRAY_PUSH(arena, &parts.owners, row);
        }
        parts.end = MAX(parts.end, (size_t)slice.offset + slice.length);
    }
    return parts;
}

// Gives the result its own NULLs and slices, leaving empty the rows that were not selected, since
// their elements are not converted.
static Vector copy_shell(Arena *arena, const Vector *input, Type type, size_t capacity,
                         Selection rows) {
    Vector shell = vector_new(arena, type, capacity);
    for (size_t position = 0; position < rows.count; position++) {
        size_t row = selection_row(rows, position);
        if (vector_is_null(input, row))
            vector_set_null(&shell, row);
        else if (input->physical == PHYSICAL_LIST)
            VALUES(&shell, ListSlice)[row] = VALUES(input, ListSlice)[row];
    }
    return shell;
}

static size_t owner_of(const Parts *parts, size_t part) {
    for (size_t at = 0; at < parts->rows.count; at++)
        if (parts->rows.items[at] == part)
            return parts->owners.items[at];
    UNREACHABLE();
}

// Under TRY_CAST, one part that cannot be converted makes the whole value NULL.
static void null_the_spoiled(const Parts *parts, const Vector *before, const Vector *after,
                             Vector *out) {
    for (size_t at = 0; at < parts->rows.count; at++) {
        size_t part = parts->rows.items[at];
        if (vector_is_null(after, part) && !vector_is_null(before, part))
            vector_set_null(out, parts->owners.items[at]);
    }
}

static bool cast_fields(Evaluation *evaluation, const Expr *cast, Selection rows, Vector *out,
                        Error *err) {
    Arena *arena = evaluation->arena;
    Vector input;
    TRY(expr_evaluate(evaluation, cast->args.items[0], rows, &input, err));
    *out = copy_shell(arena, &input, cast->type, evaluation->input->rows, rows);
    Parts parts = find_parts(arena, &input, rows);
    bool is_list = input.physical == PHYSICAL_LIST;
    Batch fields = {.rows = is_list ? parts.end : evaluation->input->rows,
                    .columns = input.children};
    Evaluation inner = {.arena = arena, .input = &fields};
    Selection used = {parts.rows.items, parts.rows.count};
    const Expr *const *casts = cast->prepared;
    for (size_t index = 0; index < cast->type.field_count; index++) {
        Vector *child = &out->children[index];
        if (!expr_evaluate(&inner, casts[index], used, child, err)) {
            evaluation->failed_row = owner_of(&parts, inner.failed_row);
            return false;
        }
        if (expr_is_call(cast, "TRY_CAST"))
            null_the_spoiled(&parts, &input.children[index], child, out);
    }
    out->child_rows = is_list ? parts.end : 0;
    return true;
}

bool cast_evaluate(Evaluation *evaluation, const Expr *cast, Selection rows, Vector *out,
                   Error *err) {
    if (cast->prepared)
        return cast_fields(evaluation, cast, rows, out, err);
    TRY(expr_compute(evaluation, cast->args.items[0], rows, out, err));
    out->type = cast->type;
    return true;
}
