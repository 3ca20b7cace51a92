// full_screen.h: the terminal's other screen, and its keys one by one. A process has one.
#pragma once

#include "base/str.h"

typedef enum {
    KEY_NONE,
    KEY_QUIT,
    KEY_UP,
    KEY_DOWN,
    KEY_LEFT,
    KEY_RIGHT,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_HOME,
    KEY_END,
} Key;

void full_screen_enter(void); // Log lines wait until it is left.
void full_screen_leave(void);
void full_screen_draw(Str lines); // In place of all that it showed. Long lines are cut.

// Waits for a key, for the time to pass, or for `wake_fd` to have input.
Key full_screen_await_key(int wake_fd, int timeout_ms);
