#include "engine/results.h"

struct Results {
    const FrontEnd *front_end;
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
    results->front_end = front_end;
    results->writer = arena_alloc(arena, front_end->format->size);
    results->writer->arena = arena_new(); // Its own, since the job's thread allocates from it.
    arena_defer(arena, release_writer, results->writer);
    return results;
}

ResultWriter *results_writer(Results *results) {
    return results->writer;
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
        call_format(results, results->front_end->format->begin);
    results->begun = true;
}

bool results_begin(Results *results, Error *err) {
    begin_once(results);
    return send_output(results, err);
}

bool results_append(Results *results, const Batch *borrowed, Error *err) {
    begin_once(results);
    results->front_end->format->append(results->writer, borrowed);
    results->writer->rows += borrowed->rows;
    return send_output(results, err);
}

static bool send_ending(Results *results, Error *err) {
    call_format(results, results->front_end->format->end);
    return send_output(results, err);
}

bool results_end(Results *results, bool complete, Error *err) {
    const ResultFormat *format = results->front_end->format;
    begin_once(results);
    TRY(send_ending(results, err));
    if (format->summarize && results->writer->kind != RESULT_TEXT)
        format->summarize(results->writer, complete);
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
    return results_append(results_of(self), borrowed, err);
}

// Rows that a stored checkpoint covers will not come again, so none may be held back.
static bool sink_snapshot(Operator *self, uint64_t epoch, Buffer *out, Error *err) {
    Results *results = results_of(self);
    if (results->begun && self->job->checkpoint_dir.len)
        call_format(results, results->front_end->format->flush);
    return send_output(results, err);
}

static const OperatorClass result_sink_class = {
    .name = "Results",
    .size = sizeof(Operator),
    .push = sink_push,
    .snapshot = sink_snapshot,
};

SinkPlan results_sink(Results *results) {
    return (SinkPlan){
        .class = &result_sink_class,
        .config = arena_copy(results->writer->arena, &results, sizeof(Results *)),
        .accepts = CHANGELOG_RETRACT,
        .parallelism = 1,
        .identity = STR("results"),
    };
}
