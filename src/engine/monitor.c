#include "engine/monitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

enum { SAMPLE_MS = 1000, STALL_REMINDER_MS = 60000 };

typedef struct {
    JobReport *report;
    bool is_awaited;
    int64_t logged_ms;
    int64_t logged_rows;
    int64_t warned_ms; // 0 unless it is stalled.
} Watch;

struct Monitor {
    Arena *arena;
    const FrontEnd *front_end;
    uv_thread_t thread;
    bool has_thread;

    uv_mutex_t lock; // Guards what follows, and the reports.
    uv_cond_t changed;
    ARRAY(Watch) watches;
    bool shows_progress;
    bool closing;
};

// Rows on the terminal would be taken for lines of progress, and erased.
static bool can_show_progress(const Monitor *monitor) {
    for (size_t i = 0; i < monitor->watches.count; i++) {
        const Graph *graph = monitor->watches.items[i].report->graph;
        for (size_t sink = 0; sink < graph->sinks.count; sink++)
            TRY(!graph->sinks.items[sink]->class->prints);
    }
    return monitor->front_end->show_progress != NULL;
}

static void show_progress(Monitor *monitor) {
    CLEANUP(buffer_free) Buffer lines = {0};
    size_t count = can_show_progress(monitor) ? monitor->watches.count : 0;
    for (size_t i = 0; i < count; i++) {
        const JobReport *report = monitor->watches.items[i].report;
        if (!monitor->watches.items[i].is_awaited || report->sample_count == 0)
            continue;
        buffer_printf(&lines, "%s\n  ", report->name.data);
        job_report_progress(report, &lines);
        CLEANUP(buffer_free) Buffer stall = {0};
        if (job_report_stall(report, &report->status, &stall))
            buffer_printf(&lines, "\n  stalled: %s", buffer_c_string(&stall));
        buffer_append_char(&lines, '\n');
    }
    if (lines.len || monitor->shows_progress)
        monitor->front_end->show_progress(buffer_str(&lines));
    monitor->shows_progress = lines.len > 0;
}

static void log_stall(Watch *watch) {
    const JobReport *report = watch->report;
    CLEANUP(buffer_free) Buffer stall = {0};
    if (!job_report_stall(report, &report->status, &stall)) {
        if (watch->warned_ms)
            log_info("%s is moving again", report->name.data);
        watch->warned_ms = 0;
    } else if (!watch->warned_ms || report->sampled_ms - watch->warned_ms >= STALL_REMINDER_MS) {
        log_warning("%s is stalled: %s", report->name.data, buffer_c_string(&stall));
        watch->warned_ms = report->sampled_ms;
    }
}

// An idle job stays quiet.
static void log_progress(Watch *watch) {
    const JobReport *report = watch->report;
    int64_t interval_ms = report->graph->config->progress_interval_ms;
    if (interval_ms == 0 || report->sampled_ms - watch->logged_ms < interval_ms ||
        report->rows_read == watch->logged_rows)
        return;
    CLEANUP(buffer_free) Buffer line = {0};
    job_report_progress(report, &line);
    log_info("%s: %s", report->name.data, buffer_c_string(&line));
    watch->logged_ms = report->sampled_ms;
    watch->logged_rows = report->rows_read;
}

static void take_samples(Monitor *monitor) {
    bool logs = !monitor->front_end->interactive && !can_show_progress(monitor);
    for (size_t i = 0; i < monitor->watches.count; i++) {
        Watch *watch = &monitor->watches.items[i];
        job_report_sample(watch->report);
        log_stall(watch);
        if (logs)
            log_progress(watch);
    }
    show_progress(monitor);
}

static void monitor_main(void *context) {
    Monitor *monitor = context;
    uv_mutex_lock(&monitor->lock);
    for (int64_t due_ms = clock_after_ms(SAMPLE_MS); !monitor->closing;) {
        if (thread_wait_until(&monitor->changed, &monitor->lock, due_ms))
            continue;
        take_samples(monitor);
        due_ms = clock_after_ms(SAMPLE_MS);
    }
    uv_mutex_unlock(&monitor->lock);
}

Monitor *monitor_new(const FrontEnd *front_end) {
    Arena *arena = arena_new();
    Monitor *monitor = ARENA_NEW(arena, Monitor);
    *monitor = (Monitor){arena, front_end};
    uv_mutex_init(&monitor->lock);
    uv_cond_init(&monitor->changed);
    return monitor;
}

void monitor_free(Monitor **slot) {
    Monitor *monitor = *slot;
    if (!monitor)
        return;
    uv_mutex_lock(&monitor->lock);
    monitor->closing = true;
    uv_cond_signal(&monitor->changed);
    uv_mutex_unlock(&monitor->lock);
    if (monitor->has_thread)
        uv_thread_join(&monitor->thread);
    uv_cond_destroy(&monitor->changed);
    uv_mutex_destroy(&monitor->lock);
    arena_free(&monitor->arena);
    *slot = NULL;
}

void monitor_watch(Monitor *monitor, JobReport *report, bool is_awaited) {
    uv_mutex_lock(&monitor->lock);
    ARRAY_PUSH(monitor->arena, &monitor->watches, (Watch){report, is_awaited, report->started_ms});
    show_progress(monitor);
    uv_mutex_unlock(&monitor->lock);
    if (!monitor->has_thread)
        thread_start(&monitor->thread, monitor_main, monitor);
    monitor->has_thread = true;
}

void monitor_forget(Monitor *monitor, const JobReport *report) {
    uv_mutex_lock(&monitor->lock);
    size_t kept = 0;
    for (size_t i = 0; i < monitor->watches.count; i++)
        if (monitor->watches.items[i].report != report)
            monitor->watches.items[kept++] = monitor->watches.items[i];
    monitor->watches.count = kept;
    show_progress(monitor);
    uv_mutex_unlock(&monitor->lock);
}

void monitor_visit(Monitor *monitor, void (*visit)(const JobReports *reports, Buffer *out),
                   Buffer *out) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    JobReports reports = {0};
    uv_mutex_lock(&monitor->lock);
    for (size_t i = 0; i < monitor->watches.count; i++)
        ARRAY_PUSH(scratch, &reports, monitor->watches.items[i].report);
    visit(&reports, out);
    uv_mutex_unlock(&monitor->lock);
}
