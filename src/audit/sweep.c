#include "audit/sweep.h"

#include <pthread.h>
#include <stdatomic.h>

#include "audit/comparison.h"
#include "base/amount.h"
#include "base/log.h"
#include "runtime/wait.h"

enum { ROSTER_POLL_MS = 20 };

typedef ARRAY(const Graph *) Graphs;

struct Roster {
    Arena *arena;
    atomic_bool is_complete;
    pthread_mutex_t lock;
    Graphs graphs; // Those that write to a database. It only grows.
};

typedef struct {
    Sweeper base;
    Roster *roster;
    bool waits;
    atomic_size_t cleared; // So many of the roster's jobs are known to share no target with it.
} JobSweeper;

static bool await_roster(const Roster *roster, const Operator *source, Error *err) {
    CLEANUP(wait_end) Wait wait = {.is_patient = true};
    wait_begin(&wait, source, "the rest of its script to start");
    while (!roster->is_complete)
        if (operator_is_ending(source) || !operator_pause((Operator *)source, ROSTER_POLL_MS))
            return FAIL(err, "the job was stopped before the rest of its script had started");
    return true;
}

static bool vet_other_jobs(const Operator *source, Error *err) {
    JobSweeper *self = (JobSweeper *)source->job->sweeper;
    TRY(!self->waits || await_roster(self->roster, source, err));
    CLEANUP(arena_free) Arena *arena = arena_new();
    Graphs graphs = {0};
    pthread_mutex_lock(&self->roster->lock);
    for (size_t i = 0; i < self->roster->graphs.count; i++)
        ARRAY_PUSH(arena, &graphs, self->roster->graphs.items[i]);
    pthread_mutex_unlock(&self->roster->lock);
    if (graphs.count <= MAX(self->cleared, (size_t)1))
        return true;
    const Copy *shared;
    TRY(copies_find_shared(arena, graphs.items, graphs.count, source->job, &shared, err));
    if (shared) {
        error_set(err, (Span){0},
                  "another job of the script writes to %.*s, and that job's rows would be taken "
                  "for deleted ones",
                  STR_ARG(shared->label));
        return WITH_HINT(err, "Put both statements into one STATEMENT SET.");
    }
    self->cleared = graphs.count;
    return true;
}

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

static bool can_sweep(const Graph *graph, const Operator *source, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Paths paths = paths_of_graph(arena, graph);
    for (size_t i = 0; i < paths.count; i++) {
        const Path *path = &paths.items[i];
        Str sink = path->items[path->count - 1]->name;
        if (path->items[0] != source->node || vet_path(path, err))
            continue;
        error_prefix(err, "deleted rows could not be removed from %.*s",
                     STR_ARG(sink.len ? sink : STR("the output")));
        return hint_at_fresh_start(err);
    }
    return vet_other_jobs(source, err);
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
    if (!vet_other_jobs(request->source, err))
        return operator_is_ending(request->source);
    TRY(copies_find(arena, &request->graph, 1, &copies, err));
    for (size_t i = 0; i < copies.count; i++) {
        Sweep one = {request};
        if (is_fed_by(copies.items[i], request) && !sweep_copy(&one, copies.items[i], err))
            return one.gave_up || WITH_CONTEXT(err, "%s", copies.items[i]->label.data);
    }
    *completed = true;
    return true;
}

Roster *roster_new(Arena *arena) {
    Roster *roster = ARENA_NEW(arena, Roster);
    *roster = (Roster){arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    return roster;
}

void roster_add(Roster *roster, Arena *of_graph, const Graph *graph) {
    bool writes_to_database = false;
    for (size_t i = 0; i < graph->sinks.count; i++)
        writes_to_database |= graph->sinks.items[i]->class == &db_sink_class;
    if (!writes_to_database)
        return;
    arena_keep(roster->arena, of_graph);
    pthread_mutex_lock(&roster->lock);
    ARRAY_PUSH(roster->arena, &roster->graphs, graph);
    pthread_mutex_unlock(&roster->lock);
}

void roster_complete(Roster *roster) {
    roster->is_complete = true;
}

const Sweeper *roster_sweeper(Roster *roster, bool waits) {
    JobSweeper *sweeper = ARENA_NEW(roster->arena, JobSweeper);
    *sweeper = (JobSweeper){{can_sweep, sweep}, roster, waits};
    return &sweeper->base;
}
