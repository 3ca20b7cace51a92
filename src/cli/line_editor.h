// line_editor.h: reads lines from the terminal, with editing keys and a history. A process has at
// most one.
#pragma once

#include "engine/session.h"

typedef enum { LINE_READ, LINE_ABANDONED, LINE_END } LineStatus;

// These run on the reading thread.
typedef struct {
    // After line_editor_wake, with the line being typed out of the way. Says whether to go on.
    bool (*on_wake)(void *context);
    Completions (*complete)(void *context, Arena *arena, Str line, size_t cursor);
    void *context;
} LineHooks;

// `history_path` may be NULL, and then the history ends with the process.
void line_editor_open(const char *history_path, LineHooks hooks);
void line_editor_close(void);

LineStatus line_editor_read(const char *prompt, Buffer *out); // Appends the line, with its end.
void line_editor_remember(Str entry, bool store); // Unless `store`, it stays out of the file.

void line_editor_wake(void);         // From any thread, also while no editor is open.
void line_editor_forget_wakes(void); // Those that came while nothing was being read.
