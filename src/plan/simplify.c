#include "plan/exprs.h"
#include "plan/meaning.h"
#include "plan/rules.h"

enum { MAX_FUSED_NODES = 1000 }; // In one expression; this bounds its depth as well.

// Counts how often `expr` uses each column, and returns its size with `columns` put in their place.
static size_t measure(const Expr *expr, const Exprs *columns, size_t *uses) {
    if (expr->kind == EXPR_COLUMN && columns) {
        uses[expr->column]++;
        return measure(columns->items[expr->column], NULL, NULL);
    }
    size_t size = 1;
    for (size_t i = 0; i < expr->args.count; i++)
        size += measure(expr->args.items[i], columns, uses);
    return size;
}

// Fusing computes an inner value once for each use. That is worth it behind a filter, which spares
// the rows that it rejects, and wrong for a value that would differ between uses.
static bool can_fuse(Arena *arena, const Calc *outer, const Calc *inner) {
    size_t *uses = ARENA_ARRAY(arena, size_t, inner->projections.count);
    for (size_t i = 0; i <= outer->projections.count; i++) {
        const Expr *expr =
            i < outer->projections.count ? outer->projections.items[i] : outer->condition;
        if (expr && measure(expr, &inner->projections, uses) > MAX_FUSED_NODES &&
            expr->kind != EXPR_COLUMN)
            return false;
    }
    for (size_t i = 0; i < inner->projections.count; i++) {
        const Expr *value = inner->projections.items[i];
        if (uses[i] > 1 && value->kind == EXPR_CALL &&
            (!outer->condition || !expr_is_deterministic(value)))
            return false;
    }
    return true;
}

static Exprs substitute_all(Arena *arena, const Exprs *exprs, const Exprs *columns) {
    Exprs result = {0};
    for (size_t i = 0; i < exprs->count; i++)
        ARRAY_PUSH(arena, &result, expr_substitute(arena, exprs->items[i], columns->items));
    return result;
}

static void fuse(Arena *arena, Relation *outer) {
    const Relation *inner = relation_input(outer);
    const Exprs *columns = &inner->calc.projections;
    Exprs conjuncts = {0};
    conjuncts_add(arena, inner->calc.condition, &conjuncts);
    if (outer->calc.condition)
        conjuncts_add(arena, expr_substitute(arena, outer->calc.condition, columns->items),
                      &conjuncts);
    outer->calc = (Calc){conjuncts_join(arena, conjuncts),
                         substitute_all(arena, &outer->calc.projections, columns)};
    outer->inputs = inner->inputs;
}

static const Relation *simplify_calc(Arena *arena, Relation *calc);

static void filter_before_lookup(Arena *arena, Relation *calc) {
    const Relation *join = relation_input(calc);
    const Relation *left = relation_input(join);
    Exprs all = {0};
    Exprs before = {0};
    Exprs after = {0};
    conjuncts_add(arena, calc->calc.condition, &all);
    for (size_t i = 0; i < all.count; i++) {
        bool movable = expr_stays_within(all.items[i], 0, left->schema.count) &&
                       expr_is_deterministic(all.items[i]);
        Exprs *side = movable ? &before : &after;
        ARRAY_PUSH(arena, side, all.items[i]);
    }
    if (before.count == 0)
        return;
    Calc filter = {conjuncts_join(arena, before), schema_columns(arena, &left->schema)};
    const Relation *filtered = relation_calc(arena, left, filter, &left->schema);
    filtered = simplify_calc(arena, relation_copy(arena, filtered, filtered->inputs));
    Relation *moved = relation_copy(arena, join, relation_list(arena, filtered));
    // The join now sees other rows, so what it remembers means something else.
    moved->meaning = meaning_add_number(join->meaning, filtered->meaning);
    calc->calc.condition = conjuncts_join(arena, after);
    calc->inputs = relation_list(arena, moved);
}

static bool changes_nothing(const Relation *calc) {
    const Exprs *projections = &calc->calc.projections;
    if (calc->calc.condition || projections->count != relation_input(calc)->schema.count)
        return false;
    for (size_t i = 0; i < projections->count; i++)
        if (projections->items[i]->kind != EXPR_COLUMN || projections->items[i]->column != i)
            return false;
    return true;
}

static void become_values(Relation *relation, ValuesConfig rows) {
    relation->kind = RELATION_VALUES;
    relation->inputs = (Relations){0};
    relation->values = rows;
}

static const Relation *simplify_calc(Arena *arena, Relation *calc) {
    while (relation_input(calc)->kind == RELATION_CALC &&
           can_fuse(arena, &calc->calc, &relation_input(calc)->calc))
        fuse(arena, calc);
    if (relation_input(calc)->kind == RELATION_LOOKUP_JOIN)
        filter_before_lookup(arena, calc);
    const Relation *input = relation_input(calc);
    if (changes_nothing(calc))
        return input;
    if (input->kind == RELATION_VALUES && input->values.count == 1 && !calc->calc.condition &&
        can_fuse(arena, &calc->calc, &(Calc){.projections = input->values.items[0]})) {
        ValuesConfig rows = {0};
        ARRAY_PUSH(arena, &rows,
                   substitute_all(arena, &calc->calc.projections, &input->values.items[0]));
        become_values(calc, rows);
    }
    return calc;
}

// A thread for each branch would be a waste.
static void gather_values(Arena *arena, Relation *all) {
    ValuesConfig rows = {0};
    for (size_t i = 0; i < all->inputs.count; i++) {
        const Relation *branch = all->inputs.items[i];
        if (branch->kind != RELATION_VALUES)
            return;
        for (size_t row = 0; row < branch->values.count; row++)
            ARRAY_PUSH(arena, &rows, branch->values.items[row]);
    }
    become_values(all, rows);
}

const Relation *rules_simplify(Arena *arena, const Relation *relation) {
    Relations inputs = {0};
    for (size_t i = 0; i < relation->inputs.count; i++)
        ARRAY_PUSH(arena, &inputs, rules_simplify(arena, relation->inputs.items[i]));
    Relation *copy = relation_copy(arena, relation, inputs);
    if (copy->kind == RELATION_UNION)
        gather_values(arena, copy);
    return copy->kind == RELATION_CALC ? simplify_calc(arena, copy) : copy;
}
