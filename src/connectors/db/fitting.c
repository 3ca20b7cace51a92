#include "connectors/db/fitting.h"

#include "base/values/encoding.h"
#include "connectors/db/table.h"
#include "connectors/db/value.h"
#include "vector/value_text.h"

static bool is_text_array(Type type) {
    return type.id == TYPE_ARRAY && type_is_text(type.fields[0].type);
}

static Type fitted_type(const DbPipeline *pipeline, const DbColumn *column, Type given) {
    if (!pipeline || !column || column->kind == DB_ANY)
        return given;
    bool is_spelt_out =
        (column->kind == DB_TEXT && !type_is_text(given)) ||
        (is_text_array(column->natural) && given.id == TYPE_ARRAY && !is_text_array(given));
    bool is_tried = pipeline->tries && !db_column_holds(column, given);
    return is_spelt_out || is_tried ? column->natural : given;
}

static bool is_left_out(const DbSinkConfig *config, const DbColumn *found, size_t column) {
    if (config->pipeline)
        return !found && config->pipeline->missing_column == MISSING_COLUMN_IS_LEFT_OUT;
    return config->written.count && !column_list_find(&config->written, column, NULL);
}

DbFitting db_fitting_plan(Arena *arena, const DbSinkConfig *config, const DbTable *table,
                          DbDeclaration *declared) {
    DbFitting fitting = {.given = declared->schema,
                         .drops_unfit = config->pipeline && config->pipeline->tries,
                         .zone = declared->zone};
    for (size_t i = 0; i < fitting.given.count; i++) {
        const DbColumn *column = db_table_column(table, &fitting.given, i);
        if (is_left_out(config, column, i) && !column_list_find(&declared->key, i, NULL))
            continue;
        Field field = fitting.given.items[i];
        field.type = fitted_type(config->pipeline, column, field.type);
        ARRAY_PUSH(arena, &fitting.kept, i);
        ARRAY_PUSH(arena, &fitting.fitted, field);
    }
    declared->schema = fitting.fitted;
    declared->key = column_list_positions(arena, &fitting.kept, &declared->key);
    return fitting;
}

// Text is as CAST gives it, except that bytes are in Base64.
static void spell(Buffer *out, const Vector *from, size_t row, Type to, const TimeZone *zone) {
    if (type_is_text(to) && type_is_binary(from->type))
        base64_encode(out, VALUES(from, Str)[row]);
    else if (type_is_text(to))
        value_format(out, from, row, zone);
    else
        db_value_format(out, from, row, DB_ANY, zone);
}

static bool is_too_long(Type type, Str value) {
    if (type_is_text(type))
        return value.len > (size_t)type.precision && utf8_length(value) > (size_t)type.precision;
    return type_is_binary(type) && value.len > (size_t)type.precision;
}

static Vector convert(const DbFitting *fitting, Arena *arena, const Vector *from, size_t rows,
                      Type type) {
    if (type.id == TYPE_ARRAY && from->type.id == TYPE_ARRAY) {
        Vector list = *from;
        Vector elements =
            convert(fitting, arena, &from->children[0], from->child_rows, type.fields[0].type);
        list.type = type;
        list.children = arena_copy(arena, &elements, sizeof elements);
        return list;
    }
    Vector to = vector_new(arena, type_nullable(type), rows);
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t row = 0; row < rows; row++) {
        text.len = 0;
        bool is_null = vector_is_null(from, row);
        if (!is_null)
            spell(&text, from, row, type, fitting->zone);
        Str value = {buffer_c_string(&text), text.len};
        Error unfit; // Spelling a value out cannot fail, so this is only under `drops_unfit`.
        if (is_null || (fitting->drops_unfit && is_too_long(type, value)) ||
            !db_value_parse(&to, row, value, DB_ANY, fitting->zone, &unfit))
            vector_set_null(&to, row);
    }
    return to;
}

Batch *db_fitting_apply(const DbFitting *fitting, const Batch *changes) {
    Batch *fitted = batch_derive(changes, fitting->kept.count);
    for (size_t i = 0; i < fitting->kept.count; i++) {
        const Vector *from = &changes->columns[fitting->kept.items[i]];
        Type type = fitting->fitted.items[i].type;
        fitted->columns[i] = type_equal(type, from->type)
                                 ? *from
                                 : convert(fitting, fitted->arena, from, changes->rows, type);
    }
    return fitted;
}
