#include "cli/line_editor.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <wchar.h>

#include "base/log.h"

enum { HISTORY_ENTRIES = 2000 };

static struct {
    EditLine *line;
    History *history;
    const char *history_path;
    const char *prompt;
    bool (*on_wake)(void *context);
    void *context;
    bool abandoned;
    atomic_bool continued;
    atomic_int wake_fd;
} editor = {.wake_fd = -1};

void line_editor_wake(void) {
    if (editor.wake_fd >= 0)
        eventfd_write(editor.wake_fd, 1);
}

void line_editor_forget_wakes(void) {
    eventfd_t count;
    eventfd_read(editor.wake_fd, &count);
}

static void on_terminal_signal(int number) {
    if (number == SIGCONT)
        editor.continued = true;
}

static void follow_terminal(void) {
    el_resize(editor.line);
    if (!atomic_exchange(&editor.continued, false))
        return;
    // While the process was suspended, its parent shell had the terminal and reset it.
    el_set(editor.line, EL_PREP_TERM, 0);
    el_set(editor.line, EL_PREP_TERM, 1);
    el_set(editor.line, EL_REFRESH);
}

static bool wait_for_key(void) {
    for (;;) {
        struct pollfd waits[] = {{editor.wake_fd, POLLIN}, {STDIN_FILENO, POLLIN}};
        if (editor.continued || poll(waits, COUNT_OF(waits), -1) < 0) {
            follow_terminal();
            continue;
        }
        if (!waits[0].revents)
            return true;
        line_editor_forget_wakes();
        fputc('\n', stderr);
        editor.abandoned = !editor.on_wake(editor.context);
        if (editor.abandoned)
            return false;
        el_set(editor.line, EL_REFRESH);
    }
}

// Takes the place of libedit's own reader, which nothing but a key could wake.
static int read_character(EditLine *line, wchar_t *out) {
    mbstate_t state = {0};
    char byte;
    while (wait_for_key() && read(STDIN_FILENO, &byte, 1) == 1) {
        size_t used = mbrtowc(out, &byte, 1, &state);
        if (used == (size_t)-1)
            state = (mbstate_t){0};
        else if (used != (size_t)-2)
            return 1;
    }
    return 0;
}

static const char *current_prompt(EditLine *line) {
    return editor.prompt;
}

static History *load_history(void) {
    History *loaded = history_init();
    HistEvent event;
    history(loaded, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(loaded, &event, H_SETUNIQUE, 1);
    if (editor.history_path)
        history(loaded, &event, H_LOAD, editor.history_path);
    return loaded;
}

void line_editor_open(const char *history_path, bool (*on_wake)(void *context), void *context) {
    setlocale(LC_CTYPE, "C.UTF-8"); // SQL text is UTF-8, whatever the environment says.
    editor.history_path = history_path;
    editor.on_wake = on_wake;
    editor.context = context;
    editor.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    editor.history = load_history();
    // Prompts belong with the other messages when the rows are sent elsewhere.
    editor.line = el_init("millrace", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr);
    el_set(editor.line, EL_EDITOR, "emacs");
    el_set(editor.line, EL_PROMPT, current_prompt);
    el_set(editor.line, EL_HIST, history, editor.history);
    el_set(editor.line, EL_GETCFN, read_character);
    el_set(editor.line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor.line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(editor.line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(editor.line, NULL);
    signal(SIGCONT, on_terminal_signal);
    signal(SIGWINCH, on_terminal_signal);
}

void line_editor_close(void) {
    el_end(editor.line);
    history_end(editor.history);
}

LineStatus line_editor_read(const char *prompt, Buffer *out) {
    editor.prompt = prompt;
    editor.abandoned = false;
    editor.continued = false;
    el_resize(editor.line); // The window may have changed during a query.
    int len;
    const char *line = el_gets(editor.line, &len);
    if (editor.abandoned)
        return LINE_ABANDONED;
    if (!line)
        return LINE_END;
    buffer_append_text(out, line);
    return LINE_READ;
}

// It reads the file anew, since another shell may have added to it. libedit makes it private.
static void store_entry(const char *entry) {
    History *stored = load_history();
    HistEvent event;
    history(stored, &event, H_ENTER, entry);
    if (history(stored, &event, H_SAVE, editor.history_path) < 0)
        log_notice("cannot save the history in %s: %s", editor.history_path, strerror(errno));
    history_end(stored);
}

void line_editor_remember(Str entry, bool store) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    const char *text = str_copy(scratch, entry).data;
    HistEvent event;
    history(editor.history, &event, H_ENTER, text);
    if (store && editor.history_path)
        store_entry(text);
}
