#include "cli/shell.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/log.h"
#include "cli/line_editor.h"
#include "cli/signals.h"
#include "sql/parser.h"
#include "sql/secrets.h"

#define PROMPT "millrace> "
#define MORE_PROMPT "        > "

typedef struct {
    Session *session;
    atomic_bool interrupted;
    atomic_bool terminated;
} Shell;

static void clear_screen(void) {
    fputs("\033[H\033[2J", stderr);
}

void shell_adapt(FrontEnd *front_end) {
    front_end->interactive = true;
    front_end->clear_screen = clear_screen;
    front_end->job_ended = line_editor_wake;
}

static void on_signal(int number, void *context) {
    Shell *shell = context;
    if (number == SIGTERM)
        shell->terminated = true;
    else
        fputc('\r', stderr); // So that the next line of a table covers the terminal's "^C".
    shell->interrupted = true;
    session_interrupt(shell->session);
    line_editor_wake();
}

static bool on_wake(void *context) {
    Shell *shell = context;
    session_collect(shell->session);
    return !shell->interrupted;
}

// Nobody should need to know about semicolons to get help or to leave.
static bool is_bare_command(Str text) {
    static const char *const commands[] = {"help", "quit", "exit", "clear"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (str_is_nocase(str_trim(text), commands[i]))
            return true;
    return false;
}

static LineStatus read_statements(Buffer *text) {
    LineStatus status = line_editor_read(PROMPT, text);
    if (is_bare_command(buffer_str(text)))
        return status;
    while (status == LINE_READ && !sql_is_complete(buffer_str(text)))
        status = line_editor_read(MORE_PROMPT, text);
    if (status == LINE_END)
        fputc('\n', stderr);
    return status == LINE_END && text->len ? LINE_ABANDONED : status;
}

// Returns whether to go on.
static bool take_turn(Shell *shell) {
    line_editor_forget_wakes();
    shell->interrupted = false;
    session_collect(shell->session);
    TRY(!shell->terminated);

    CLEANUP(buffer_free) Buffer text = {0};
    LineStatus status = read_statements(&text);
    Str input = str_trim(buffer_str(&text));
    if (status != LINE_READ || input.len == 0)
        return status != LINE_END;
    line_editor_remember(input, !sql_holds_secret(input));
    return session_run(shell->session, STR("<input>"), input, SCRIPT_RUN) != SESSION_QUIT;
}

void shell_run(Session *session, const char *history_path) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    const char *home = getenv("HOME");
    if (!history_path && home)
        history_path = str_format(arena, "%s/.millrace_history", home).data;
    Shell shell = {.session = session};
    line_editor_open(history_path, on_wake, &shell);
    signals_watch(on_signal, &shell, false);

    fputs("Millrace " MILLRACE_VERSION ". End statements with \";\". Type HELP or QUIT.\n", stderr);
    while (take_turn(&shell))
        continue;
    line_editor_close();

    size_t running = session_running_jobs(session);
    if (running)
        log_info("stopping %zu running %s", running, running == 1 ? "job" : "jobs");
    session_finish(session, true);
    signals_unwatch();
}
