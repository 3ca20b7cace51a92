// The shell's "table" and "changelog" modes. While the query runs, a thread draws its rows on the
// terminal's other screen. When it ends they are printed as a table, to stay in the scrollback.
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/amount.h"
#include "base/clock.h"
#include "base/thread.h"
#include "cli/full_screen.h"
#include "cli/live_rows.h"
#include "cli/output.h"

enum {
    MAX_TABLE_ROWS = 1000000, // These two are Flink's.
    MAX_CHANGELOG_ROWS = 1000,
    FIRST_FRAME_MS = 150, // A query that ends sooner never takes the screen.
    FRAME_MS = 100,
    FRAME_LINES = 5, // Three of the header, the last rule and the status.
    CELL_MARGIN = 3,
};

#define AT_THE_END SIZE_MAX

typedef struct {
    ResultWriter base;
    Grid grid;
    uv_thread_t thread;
    int end_fd;
    atomic_bool ended;

    uv_mutex_t lock; // Guards these two.
    LiveRows rows;
    uint64_t changes;

    // The rest is the thread's while it runs.
    size_t *widths; // They only grow, so that the columns hold still.
    size_t top_row;
    size_t first_column;
    size_t shown_rows; // Of the table that was printed at the end.
} LiveWriter;

static size_t page_rows(void) {
    return MAX(console_size(STDOUT_FILENO).rows, (size_t)FRAME_LINES + 1) - FRAME_LINES;
}

static size_t last_top_row(const LiveWriter *live) {
    return live->rows.count - MIN(live->rows.count, page_rows());
}

static GridLayout fit_columns(LiveWriter *live, size_t top, size_t count) {
    grid_widen(&live->grid, live->grid.header, live->widths);
    const LiveRow *row = live_rows_at(&live->rows, top);
    for (size_t i = 0; i < count; i++, row = row->next)
        grid_widen(&live->grid, row->cells, live->widths);
    return (GridLayout){live->widths, 0, live->grid.columns};
}

static GridLayout fit_screen(const LiveWriter *live, size_t screen_columns) {
    GridLayout layout = {live->widths, live->first_column, live->first_column + 1};
    size_t width = 1 + live->widths[layout.first] + CELL_MARGIN;
    for (; layout.end < live->grid.columns; layout.end++) {
        width += live->widths[layout.end] + CELL_MARGIN;
        if (width > screen_columns)
            break;
    }
    return layout;
}

static void write_rows(const LiveWriter *live, Buffer *out, GridLayout layout, size_t top,
                       size_t count) {
    grid_write_header(out, layout, &live->grid);
    const LiveRow *row = live_rows_at(&live->rows, top);
    for (size_t i = 0; i < count; i++, row = row->next)
        grid_write_row(out, layout, row->cells);
    if (count)
        grid_write_rule(out, layout);
}

static void write_status(const LiveWriter *live, Buffer *out, GridLayout layout, size_t top,
                         size_t count) {
    CLEANUP(buffer_free) Buffer status = {0};
    buffer_append_char(&status, ' ');
    if (count < live->rows.count)
        buffer_printf(&status, "%s-%s of ", amount_count(top + 1).text,
                      amount_count(top + count).text);
    buffer_append_text(&status, amount_of(live->rows.count, "row").text);
    if (layout.end - layout.first < live->grid.columns)
        buffer_printf(&status, ", columns %zu-%zu of %zu", layout.first + 1, layout.end,
                      live->grid.columns);
    int64_t elapsed_ms = clock_steady_ms() - live->base.started_ms;
    buffer_printf(&status, " | %s in %s | arrows scroll, q stops ",
                  amount_of(live->changes, "change").text,
                  amount_duration(elapsed_ms / 1000 * 1000).text);
    console_append_styled(out, STDOUT_FILENO, STYLE_INVERSE, buffer_str(&status));
}

static void scroll(LiveWriter *live, Key key) {
    size_t last = last_top_row(live);
    size_t top = MIN(live->top_row, last);
    size_t step = key == KEY_PAGE_UP || key == KEY_PAGE_DOWN ? page_rows() : 1;
    if (key == KEY_UP || key == KEY_PAGE_UP)
        live->top_row = top - MIN(top, step);
    else if (key == KEY_DOWN || key == KEY_PAGE_DOWN)
        live->top_row = top + step < last ? top + step : AT_THE_END;
    else if (key == KEY_HOME || key == KEY_END)
        live->top_row = key == KEY_HOME ? 0 : AT_THE_END;
    else if (key == KEY_LEFT && live->first_column > 0)
        live->first_column--;
    else if (key == KEY_RIGHT && live->first_column + 1 < live->grid.columns)
        live->first_column++;
}

static void compose_frame(LiveWriter *live, Key key, Buffer *frame) {
    uv_mutex_lock(&live->lock);
    scroll(live, key);
    size_t top = MIN(live->top_row, last_top_row(live));
    size_t count = MIN(live->rows.count - top, page_rows());
    fit_columns(live, top, count);
    GridLayout layout = fit_screen(live, console_size(STDOUT_FILENO).columns);
    write_rows(live, frame, layout, top, count);
    write_status(live, frame, layout, top, count);
    uv_mutex_unlock(&live->lock);
}

static void draw_frames(void *context) {
    LiveWriter *live = context;
    poll(&(struct pollfd){live->end_fd, POLLIN}, 1, FIRST_FRAME_MS);
    if (live->ended)
        return;
    full_screen_enter();
    CLEANUP(buffer_free) Buffer drawn = {0};
    for (Key key = KEY_NONE; !live->ended; key = full_screen_await_key(live->end_fd, FRAME_MS)) {
        if (key == KEY_QUIT)
            kill(getpid(), SIGINT);
        Buffer frame = {0};
        compose_frame(live, key, &frame);
        if (!str_equal(buffer_str(&frame), buffer_str(&drawn)))
            full_screen_draw(buffer_str(&frame));
        buffer_free(&drawn);
        drawn = frame;
    }
    full_screen_leave();
}

static void stop_drawing(LiveWriter *live) {
    if (atomic_exchange(&live->ended, true))
        return;
    eventfd_write(live->end_fd, 1);
    uv_thread_join(&live->thread);
}

static void release(void *object) {
    LiveWriter *live = object;
    stop_drawing(live);
    close(live->end_fd);
    uv_mutex_destroy(&live->lock);
    live_rows_free(&live->rows);
}

static void live_begin(ResultWriter *self) {
    LiveWriter *live = (LiveWriter *)self;
    bool is_table = self->mode == RESULT_MODE_TABLE;
    grid_init(&live->grid, self, !is_table);
    live->rows = (LiveRows){&live->grid, is_table ? MAX_TABLE_ROWS : MAX_CHANGELOG_ROWS, is_table};
    live->widths = ARENA_ARRAY(self->arena, size_t, live->grid.columns);
    live->top_row = AT_THE_END;
    live->end_fd = eventfd(0, EFD_CLOEXEC);
    uv_mutex_init(&live->lock);
    arena_defer(self->arena, release, live);
    thread_start(&live->thread, draw_frames, live);
}

static void live_append(ResultWriter *self, const Batch *batch) {
    LiveWriter *live = (LiveWriter *)self;
    uv_mutex_lock(&live->lock);
    live_rows_add(&live->rows, batch);
    live->changes += batch->rows;
    uv_mutex_unlock(&live->lock);
}

// A query that was stopped leaves only the page that was being looked at.
static void live_end(ResultWriter *self) {
    LiveWriter *live = (LiveWriter *)self;
    stop_drawing(live);
    size_t top = self->complete ? 0 : MIN(live->top_row, last_top_row(live));
    size_t count = self->complete ? live->rows.count : MIN(live->rows.count - top, page_rows());
    memset(live->widths, 0, live->grid.columns * sizeof(size_t));
    if (count)
        write_rows(live, &self->out, fit_columns(live, top, count), top, count);
    live->shown_rows = count;
}

static void live_summarize(const ResultWriter *self, Buffer *out) {
    const LiveWriter *live = (const LiveWriter *)self;
    size_t count = live->rows.count;
    if (!self->complete)
        buffer_append_text(out, "Query terminated, ");
    if (live->shown_rows < count)
        buffer_printf(out, "%s of ", amount_count(live->shown_rows).text);
    if (self->mode == RESULT_MODE_CHANGELOG)
        buffer_append_text(out, amount_of(count, "change").text);
    else if (count || !self->complete)
        buffer_printf(out, "%s in set", amount_of(count, "row").text);
    else
        buffer_append_text(out, "Empty set");
    if (live->rows.dropped)
        buffer_printf(out, "; the %s before were dropped, which result mode 'tableau' never does",
                      amount_count(live->rows.dropped).text);
}

const ResultFormat output_live = {
    .name = "live",
    .size = sizeof(LiveWriter),
    .begin = live_begin,
    .append = live_append,
    .end = live_end,
    .summarize = live_summarize,
};
