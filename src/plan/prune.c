// Each function here returns a relation with just the `wanted` columns, which are in rising order.
#include "plan/exprs.h"
#include "plan/keys.h"
#include "plan/rules.h"

typedef struct {
    Arena *arena;
    const JobConfig *config;
} Pruner;

static const Relation *prune(const Pruner *self, const Relation *relation,
                             const ColumnList *wanted);

static int compare_columns(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static void sort(ColumnList *columns) {
    if (columns->count > 1)
        qsort(columns->items, columns->count, sizeof *columns->items, compare_columns);
}

static void add_columns(Arena *arena, const ColumnList *more, ColumnList *columns) {
    for (size_t i = 0; i < more->count; i++)
        if (!column_list_find(columns, more->items[i], NULL))
            ARRAY_PUSH(arena, columns, more->items[i]);
    sort(columns);
}

static Relation *narrowed_copy(const Pruner *self, const Relation *relation,
                               const ColumnList *kept) {
    Relation *copy = relation_copy(self->arena, relation, relation->inputs);
    copy->schema = schema_select(self->arena, &relation->schema, kept);
    copy->column_meanings = schema_select(self->arena, &relation->column_meanings, kept);
    return copy;
}

// For a relation that had to keep more than was wanted.
static const Relation *drop_extra(const Pruner *self, const Relation *relation,
                                  const ColumnList *kept, const ColumnList *wanted) {
    ColumnList positions = column_list_positions(self->arena, kept, wanted);
    return relation_project(self->arena, relation, &positions);
}

static Exprs renumber_all(Arena *arena, const Exprs *exprs, const Schema *schema,
                          const ColumnList *kept) {
    Exprs result = {0};
    for (size_t i = 0; i < exprs->count; i++)
        ARRAY_PUSH(arena, &result, expr_renumber(arena, exprs->items[i], schema, kept));
    return result;
}

static Exprs select_exprs(Arena *arena, const Exprs *exprs, const ColumnList *wanted) {
    Exprs result = {0};
    for (size_t i = 0; i < wanted->count; i++)
        ARRAY_PUSH(arena, &result, exprs->items[wanted->items[i]]);
    return result;
}

static void list_used(Arena *arena, const Exprs *exprs, ColumnList *used) {
    for (size_t i = 0; i < exprs->count; i++)
        expr_list_columns(arena, exprs->items[i], used);
    sort(used);
}

static const Relation *prune_scan(const Pruner *self, const Relation *relation,
                                  const ColumnList *wanted) {
    ColumnList kept = {0};
    add_columns(self->arena, wanted, &kept);
    if (scan_needs_normalizing(&relation->scan, self->config))
        add_columns(self->arena, &relation->scan.primary_key, &kept);
    Relation *scan = narrowed_copy(self, relation, &kept);
    scan->scan.projection = kept;
    return drop_extra(self, scan, &kept, wanted);
}

static const Relation *prune_values(const Pruner *self, const Relation *relation,
                                    const ColumnList *wanted) {
    Relation *values = narrowed_copy(self, relation, wanted);
    values->values = (ValuesConfig){0};
    for (size_t row = 0; row < relation->values.count; row++)
        ARRAY_PUSH(self->arena, &values->values,
                   select_exprs(self->arena, &relation->values.items[row], wanted));
    return values;
}

static const Relation *prune_calc(const Pruner *self, const Relation *relation,
                                  const ColumnList *wanted) {
    Arena *arena = self->arena;
    const Relation *input = relation_input(relation);
    Exprs projections = select_exprs(arena, &relation->calc.projections, wanted);
    ColumnList used = {0};
    expr_list_columns(arena, relation->calc.condition, &used);
    list_used(arena, &projections, &used);
    Relation *calc = narrowed_copy(self, relation, wanted);
    calc->inputs = relation_list(arena, prune(self, input, &used));
    calc->calc = (Calc){expr_renumber(arena, relation->calc.condition, &input->schema, &used),
                        renumber_all(arena, &projections, &input->schema, &used)};
    return calc;
}

static const Relation *prune_watermark(const Pruner *self, const Relation *relation,
                                       const ColumnList *wanted) {
    ColumnList kept = {0};
    expr_list_columns(self->arena, relation->watermark, &kept);
    add_columns(self->arena, wanted, &kept);
    Relation *marked = narrowed_copy(self, relation, &kept);
    marked->inputs = relation_list(self->arena, prune(self, relation_input(relation), &kept));
    marked->watermark = expr_renumber(self->arena, relation->watermark, &relation->schema, &kept);
    return drop_extra(self, marked, &kept, wanted);
}

static const Relation *prune_union(const Pruner *self, const Relation *relation,
                                   const ColumnList *wanted) {
    Relation *all = narrowed_copy(self, relation, wanted);
    all->inputs = (Relations){0};
    for (size_t i = 0; i < relation->inputs.count; i++)
        ARRAY_PUSH(self->arena, &all->inputs, prune(self, relation->inputs.items[i], wanted));
    return all;
}

static void narrow_request(Arena *arena, LookupJoinConfig *config, const ColumnList *outputs) {
    LookupRequest *request = &config->request;
    Exprs kept = select_exprs(arena, &config->outputs, outputs);
    ColumnList columns = {0};
    list_used(arena, &kept, &columns);
    if (config->table.cache.kind == LOOKUP_CACHE_ALL)
        add_columns(arena, &request->keys, &columns);
    config->outputs = renumber_all(arena, &kept, &request->schema, &columns);
    request->schema = schema_select(arena, &request->schema, &columns);
    request->columns = columns;
}

static const Relation *prune_lookup(const Pruner *self, const Relation *relation,
                                    const ColumnList *wanted) {
    Arena *arena = self->arena;
    const Relation *input = relation_input(relation);
    const LookupJoinConfig *old = &relation->lookup.config;
    ColumnList kept = {0};
    expr_list_columns(arena, old->residual, &kept);
    list_used(arena, &old->probes, &kept);
    if (relation_updates(input, self->config)) { // Its matches may have to be remembered by row.
        ColumnList identity = relation_identity(arena, input);
        add_columns(arena, &identity, &kept);
    }
    add_columns(arena, wanted, &kept);
    ColumnList left = {0};
    ColumnList outputs = {0};
    for (size_t i = 0; i < kept.count; i++) {
        if (kept.items[i] < input->schema.count)
            ARRAY_PUSH(arena, &left, kept.items[i]);
        else
            ARRAY_PUSH(arena, &outputs, kept.items[i] - input->schema.count);
    }
    Relation *join = narrowed_copy(self, relation, &kept);
    join->inputs = relation_list(arena, prune(self, input, &left));
    LookupJoinConfig *config = &join->lookup.config;
    config->probes = renumber_all(arena, &old->probes, &input->schema, &left);
    config->residual = expr_renumber(arena, old->residual, &relation->schema, &kept);
    narrow_request(arena, config, &outputs);
    return drop_extra(self, join, &kept, wanted);
}

// It keeps the results that nobody reads, so that its state does not depend on what does.
static const Relation *prune_aggregate(const Pruner *self, const Relation *relation,
                                       const ColumnList *wanted) {
    const Relation *input =
        rules_prune_columns(self->arena, relation_input(relation), self->config);
    const Relation *whole = relation_copy(self->arena, relation, relation_list(self->arena, input));
    return relation_project(self->arena, whole, wanted);
}

static const Relation *prune(const Pruner *self, const Relation *relation,
                             const ColumnList *wanted) {
    switch (relation->kind) {
    case RELATION_SCAN:
        return prune_scan(self, relation, wanted);
    case RELATION_VALUES:
        return prune_values(self, relation, wanted);
    case RELATION_CALC:
        return prune_calc(self, relation, wanted);
    case RELATION_WATERMARK:
        return prune_watermark(self, relation, wanted);
    case RELATION_UNION:
        return prune_union(self, relation, wanted);
    case RELATION_LOOKUP_JOIN:
        return prune_lookup(self, relation, wanted);
    case RELATION_AGGREGATE:
        return prune_aggregate(self, relation, wanted);
    }
    UNREACHABLE();
}

const Relation *rules_prune_columns(Arena *arena, const Relation *relation,
                                    const JobConfig *config) {
    ColumnList all = column_list_range(arena, relation->schema.count);
    return prune(&(Pruner){arena, config}, relation, &all);
}
