#include "engine/results.h"

#include "base/amount.h"
#include "base/clock.h"
#include "runtime/wait.h"

struct Results {
    Arena *arena;
    const FrontEnd *front_end;
    const ResultFormat *format;
    ResultWriter *writer;
    bool begun; // It outlives the sink, so that a restarted job repeats no header.
    bool unread;
};

static void release_writer(void *object) {
    ResultWriter *writer = object;
    buffer_free(&writer->out);
    arena_free(&writer->arena);
}

Results *results_new(Arena *arena, const FrontEnd *front_end) {
    Results *results = ARENA_NEW(arena, Results);
    *results = (Results){arena, front_end};
    return results;
}

void results_describe(Results *results, ResultWriter description) {
    const FrontEnd *front_end = results->front_end;
    bool is_live = front_end->live_format && description.kind == RESULT_CHANGES &&
                   description.mode != RESULT_MODE_TABLEAU;
    results->format = is_live ? front_end->live_format : front_end->format;
    results->writer = arena_alloc(results->arena, results->format->size);
    *results->writer = description;
    results->writer->arena = arena_new(); // Its own, since the job's thread allocates from it.
    results->writer->started_ms = clock_steady_ms();
    arena_defer(results->arena, release_writer, results->writer);
}

bool results_unread(const Results *results) {
    return results->unread;
}

static bool send_output(Results *results, Error *err) {
    Str bytes = buffer_str(&results->writer->out);
    results->writer->out.len = 0;
    OutputStatus status = bytes.len ? results->front_end->write(bytes, err) : OUTPUT_WRITTEN;
    results->unread |= status == OUTPUT_CLOSED;
    if (results->unread)
        return FAIL(err, "nobody reads the query's output any more");
    return status == OUTPUT_WRITTEN;
}

static void call_format(Results *results, void (*step)(ResultWriter *)) {
    if (step)
        step(results->writer);
}

static void begin_once(Results *results) {
    if (!results->begun)
        call_format(results, results->format->begin);
    results->begun = true;
}

bool results_begin(Results *results, Error *err) {
    begin_once(results);
    return send_output(results, err);
}

bool results_append(Results *results, const Batch *borrowed, Error *err) {
    begin_once(results);
    results->format->append(results->writer, borrowed);
    results->writer->rows += borrowed->rows;
    return send_output(results, err);
}

static bool send_ending(Results *results, Error *err) {
    call_format(results, results->format->end);
    return send_output(results, err);
}

static void summarize(const Results *results) {
    const ResultWriter *writer = results->writer;
    CLEANUP(buffer_free) Buffer line = {0};
    results->format->summarize(writer, &line);
    if (writer->is_timed && writer->kind != RESULT_LISTING)
        buffer_printf(&line, " (%s)",
                      amount_duration(MAX(clock_steady_ms() - writer->started_ms, 1)).text);
    results->front_end->say(buffer_str(&line));
}

bool results_end(Results *results, bool complete, Error *err) {
    begin_once(results);
    results->writer->complete = complete;
    TRY(send_ending(results, err));
    if (results->format->summarize && results->writer->kind != RESULT_TEXT)
        summarize(results);
    return true;
}

void results_abandon(Results *results) {
    Error secondary; // The failure that led here is the one to report.
    if (results->begun && !results->unread)
        send_ending(results, &secondary);
}

static Results *results_of(const Operator *sink) {
    return *(Results *const *)sink->node->config;
}

static bool sink_push(Operator *self, const Batch *borrowed, Error *err) {
    CLEANUP(wait_end) Wait wait = {.is_patient = true};
    wait_begin(&wait, self, "its output to be read");
    return results_append(results_of(self), borrowed, err);
}

// Rows that a stored checkpoint covers will not come again, so none may be held back.
static bool sink_snapshot(Operator *self, uint64_t epoch, Buffer *out, Error *err) {
    Results *results = results_of(self);
    if (results->begun && self->job->checkpoint_dir.len)
        call_format(results, results->format->flush);
    return send_output(results, err);
}

static const OperatorClass result_sink_class = {
    .name = "Results",
    .prints = true,
    .size = sizeof(Operator),
    .push = sink_push,
    .snapshot = sink_snapshot,
};

SinkPlan results_sink(Results *results) {
    return (SinkPlan){
        .class = &result_sink_class,
        .config = arena_copy(results->arena, &results, sizeof(Results *)),
        .accepts = CHANGELOG_RETRACT,
        .parallelism = 1,
        .identity = STR("results"),
    };
}
