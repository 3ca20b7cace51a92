#include "cli/full_screen.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "cli/console.h"

// The other screen, no cursor, no wrapping.
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static struct {
    struct termios modes; // To go back to.
    bool takes_keys;
    char typed[64];
    Str unread;
} screen;

static void send(Str bytes) {
    fwrite(bytes.data, 1, bytes.len, stdout);
    fflush(stdout);
}

void full_screen_enter(void) {
    console_hold(NULL);
    // Text that was pasted after the query is for the shell.
    int pending = 0;
    screen.takes_keys = ioctl(STDIN_FILENO, FIONREAD, &pending) == 0 && pending == 0;
    screen.unread = (Str){0};
    tcgetattr(STDIN_FILENO, &screen.modes);
    struct termios raw = screen.modes;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VSUSP] = _POSIX_VDISABLE; // Either would leave the parent shell on this screen.
    raw.c_cc[VQUIT] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    send(STR(ENTER));
}

void full_screen_leave(void) {
    send(STR(LEAVE));
    tcsetattr(STDIN_FILENO, TCSANOW, &screen.modes);
    console_release();
}

// Each line is erased as it is drawn, since clearing the screen first would flicker.
void full_screen_draw(Str lines) {
    CLEANUP(buffer_free) Buffer out = {0};
    buffer_append_text(&out, "\033[H");
    Str line;
    while (str_cut(lines, STR("\n"), &line, &lines))
        buffer_printf(&out, "\033[K%.*s\r\n", STR_ARG(line));
    buffer_printf(&out, "\033[J%.*s", STR_ARG(line));
    send(buffer_str(&out));
}

static Key take_key(void) {
    static const struct {
        const char *bytes;
        Key key;
    } keys[] = {
        {"q", KEY_QUIT},          {"Q", KEY_QUIT},
        {"\033[A", KEY_UP},       {"\033[B", KEY_DOWN},
        {"\033[C", KEY_RIGHT},    {"\033[D", KEY_LEFT},
        {"\033[5~", KEY_PAGE_UP}, {"\033[6~", KEY_PAGE_DOWN},
        {" ", KEY_PAGE_DOWN},     {"\033[H", KEY_HOME},
        {"\033[1~", KEY_HOME},    {"g", KEY_HOME},
        {"\033[F", KEY_END},      {"\033[4~", KEY_END},
        {"G", KEY_END},
    };
    Str unread = screen.unread;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (str_starts_with(unread, str_from(keys[i].bytes))) {
            screen.unread = str_slice(unread, strlen(keys[i].bytes), unread.len);
            return keys[i].key;
        }
    }
    screen.unread = str_slice(unread, 1, unread.len);
    return KEY_NONE;
}

Key full_screen_await_key(int wake_fd, int timeout_ms) {
    if (screen.unread.len)
        return take_key();
    struct pollfd waits[] = {{wake_fd, POLLIN}, {screen.takes_keys ? STDIN_FILENO : -1, POLLIN}};
    if (poll(waits, COUNT_OF(waits), timeout_ms) <= 0 || !waits[1].revents)
        return KEY_NONE;
    ssize_t len = read(STDIN_FILENO, screen.typed, sizeof screen.typed);
    screen.takes_keys = len > 0;
    screen.unread = (Str){screen.typed, (size_t)MAX(len, 0)};
    return screen.takes_keys ? take_key() : KEY_QUIT;
}
