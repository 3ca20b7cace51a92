#include "audit/sweep.h"

#include "audit/comparison.h"
#include "base/amount.h"
#include "base/log.h"

static bool hint_at_fresh_start(Error *err) {
    return WITH_HINT(err, "Empty the job's targets, and start it without its checkpoint.");
}

// The snapshot's rows would be added to state that has them already.
static bool vet_path(const Path *path, Error *err) {
    TRY(comparison_vet_path(path, err));
    for (size_t i = 0; i < path->count; i++)
        if (path->items[i]->needs_whole_input)
            return FAIL(err, "%.*s keeps %.*s", STR_ARG(path->items[i]->name),
                        STR_ARG(path->items[i]->state_detail));
    return true;
}

static bool can_sweep(const Graph *graph, const Node *source, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Paths paths = paths_of_graph(arena, graph);
    for (size_t i = 0; i < paths.count; i++) {
        const Path *path = &paths.items[i];
        Str sink = path->items[path->count - 1]->name;
        if (path->items[0] != source || vet_path(path, err))
            continue;
        error_prefix(err, "deleted rows could not be removed from %.*s",
                     STR_ARG(sink.len ? sink : STR("the output")));
        return hint_at_fresh_start(err);
    }
    return true;
}

static bool is_fed_by(const Copy *copy, const SweepRequest *request) {
    for (size_t i = 0; i < copy->flows.count; i++) {
        const Inflow *flow = &copy->flows.items[i];
        for (size_t j = 0; flow_source(flow) == request->source->node && j < flow->tables.count;
             j++)
            if (request->wants(request->context, flow->tables.items[j].database,
                               flow->tables.items[j].name))
                return true;
    }
    return false;
}

typedef struct {
    const SweepRequest *request;
    Comparison comparison;
    Arena *arena; // Of `gone`.
    StrList gone;
    uint64_t removed;
    bool gave_up;
} Sweep;

static bool note_gone(void *context, Str key, Error *err) {
    Sweep *self = context;
    ARRAY_PUSH(self->arena, &self->gone, str_copy(self->arena, key));
    return true;
}

static bool remove_gone(void *context, uint64_t rows, Error *err) {
    Sweep *self = context;
    self->gave_up = operator_is_ending(self->request->source);
    if (self->gave_up)
        return FAIL(err, "the job is stopping");
    TRY(comparison_mend(&self->comparison, &self->gone, err));
    self->removed += self->gone.count;
    self->gone = (StrList){0};
    arena_free(&self->arena);
    self->arena = arena_new();
    return true;
}

static bool sweep_copy(Sweep *self, const Copy *copy, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Comparison *comparison = &self->comparison;
    if (!comparison_open(arena, copy, comparison, err))
        return comparison->is_refused && hint_at_fresh_start(err);
    if (!comparison->target || comparison->keeps_deleted_rows)
        return true;
    self->arena = arena_new();
    bool swept = comparison_find_extra(comparison, &(Search){note_gone, remove_gone, self}, err);
    arena_free(&self->arena);
    if (swept)
        log_info("%s: removed %s that its sources no longer have", copy->label.data,
                 amount_of(self->removed, "row").text);
    return swept;
}

static bool sweep(const SweepRequest *request, bool *completed, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Copies copies;
    *completed = false;
    TRY(copies_find(arena, &request->graph, 1, &copies, err));
    for (size_t i = 0; i < copies.count; i++) {
        Sweep one = {request};
        if (is_fed_by(copies.items[i], request) && !sweep_copy(&one, copies.items[i], err))
            return one.gave_up || WITH_CONTEXT(err, "%s", copies.items[i]->label.data);
    }
    *completed = true;
    return true;
}

static bool refuse_shared(const Graph *graph, const Node *source, Error *err) {
    error_set(err, (Span){0},
              "another job of the script writes to its target, and that job's "
              "rows would be taken for deleted ones");
    return WITH_HINT(err, "Put both INSERTs into one STATEMENT SET.");
}

static bool sweep_shared(const SweepRequest *request, bool *completed, Error *err) {
    return refuse_shared(request->graph, request->source->node, err);
}

const Sweeper target_sweeper = {can_sweep, sweep};
const Sweeper shared_target_sweeper = {refuse_shared, sweep_shared};
