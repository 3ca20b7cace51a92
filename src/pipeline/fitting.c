#include "pipeline/fitting.h"

#include "expr/cast.h"
#include "pipeline/evolution.h"
#include "pipeline/widening.h"

static bool call(const ExprBinder *binder, const char *name, const Expr *const *arguments,
                 size_t count, const Expr **out, Error *err) {
    Exprs list = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(binder->arena, &list, arguments[i]);
    return expr_call(binder, str_from(name), list, (Span){0}, out, err);
}

// CASE WHEN left <comparison> right THEN value END
static bool only_if(const ExprBinder *binder, const Expr *left, const char *comparison,
                    const Expr *right, const Expr **value, Error *err) {
    const Expr *fits;
    TRY(call(binder, comparison, (const Expr *[]){left, right}, 2, &fits, err));
    const Expr *null = expr_null(binder->arena, type_nullable((*value)->type));
    return call(binder, "CASE", (const Expr *[]){fits, *value, null}, 3, value, err);
}

// Not a cast to the type itself, which would cut or pad the text.
static bool convert_to_text(const ExprBinder *binder, Type type, const Expr **value, Error *err) {
    if (type_is_binary((*value)->type))
        TRY(call(binder, "TO_BASE64", value, 1, value, err));
    TRY(expr_cast(binder, *value, type_of(TYPE_VARCHAR), value, err));
    if (type.precision == TYPE_MAX_LENGTH)
        return true;
    const Expr *length;
    TRY(call(binder, "CHAR_LENGTH", value, 1, &length, err));
    const Expr *limit = expr_integer(binder->arena, type_of(TYPE_INT), type.precision, (Span){0});
    return only_if(binder, length, "<=", limit, value, err);
}

static bool convert(const ExprBinder *binder, Type type, const Expr **value, Error *err) {
    const Expr *input = *value;
    if (type_is_text(type))
        return convert_to_text(binder, type, value, err);
    if (type_is_binary(type))
        type = type_sized(TYPE_VARBINARY, type.precision);
    TRY(cast_bind(binder, input, type, true, (Span){0}, value, err));
    // A cast wraps a number and cuts bytes short, so these have to survive the way back.
    bool may_lose = (type_is_integer(type) && type_is_numeric(input->type) &&
                     !type_equal(type_widen(type, input->type), type)) ||
                    (type_is_binary(type) && type_is_binary(input->type));
    if (!may_lose)
        return true;
    const Expr *back;
    TRY(cast_bind(binder, *value, input->type, true, (Span){0}, &back, err));
    return only_if(binder, back, "=", input, value, err);
}

static bool fail_without_key(Arena *arena, const TableVersion *source, Str column, Error *err) {
    error_set(err, (Span){0}, "table \"%s\" has no column \"%s\", which is in the target's key",
              table_version_name(arena, source).data, column.data);
    return WITH_HINT(err, "Give it one with a transform, or route it to another target.");
}

bool fitting_new(const TableVersion *source, const TableVersion *target, const TimeZone *zone,
                 Fitting **out, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    arena_keep(arena, source->arena);
    arena_keep(arena, target->arena);
    Fitting *fitting = ARENA_NEW(arena, Fitting);
    ExprBinder binder = {.arena = arena, .time_zone = zone};
    for (size_t column = 0, position; column < target->schema.count; column++) {
        const Field *field = &target->schema.items[column];
        const Expr *value = NULL;
        if (column_counterpart(&target->schema, column, &source->schema, &position))
            value = expr_column(arena, position, source->schema.items[position].type);
        else if (column_list_find(&target->key, column, NULL))
            return fail_without_key(arena, source, field->name, err);
        Error no_such_cast;
        if (!value || (!type_equal(value->type, field->type) &&
                       !convert(&binder, field->type, &value, &no_such_cast)))
            value = expr_null(arena, type_nullable(field->type));
        ARRAY_PUSH(arena, &fitting->columns, value);
    }
    fitting->arena = arena_retain(arena);
    fitting->target = target;
    *out = fitting;
    return true;
}

void fitting_free(Fitting **fitting) {
    Arena *arena = *fitting ? (*fitting)->arena : NULL;
    *fitting = NULL;
    arena_free(&arena);
}

static bool check_key(const Batch *batch, const TableVersion *target, Error *err) {
    for (size_t i = 0; i < target->key.count; i++) {
        const Field *field = &target->schema.items[target->key.items[i]];
        const Vector *values = &batch->columns[target->key.items[i]];
        for (size_t row = 0; values->valid && row < batch->rows; row++) {
            if (!vector_is_null(values, row))
                continue;
            error_set(err, (Span){0},
                      "a row's value for key column \"%s\" is NULL, or does not fit its type %s",
                      field->name.data, type_name(batch->arena, field->type));
            return WITH_HINT(err, "Filter such rows out or mend the value with a transform, or "
                                  "let the column's type change.");
        }
    }
    return true;
}

bool fitting_apply(const Fitting *fitting, const Batch *input, Batch **out, Error *err) {
    CLEANUP(batch_free) Batch *output = batch_derive(input, fitting->columns.count);
    arena_keep(output->arena, fitting->arena);
    output->table = fitting->target;
    Evaluation evaluation = {.arena = output->arena, .input = input};
    for (size_t i = 0; i < output->column_count; i++) {
        TRY(expr_evaluate(&evaluation, fitting->columns.items[i], batch_all_rows(input),
                          &output->columns[i], err));
        output->columns[i].type = fitting->target->schema.items[i].type;
    }
    TRY(check_key(output, fitting->target, err));
    *out = batch_retain(output);
    return true;
}
