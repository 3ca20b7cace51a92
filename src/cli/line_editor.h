// line_editor.h: reads lines from the terminal, with editing keys and a history. A process has at
// most one.
#pragma once

#include "base/buffer.h"

typedef enum { LINE_READ, LINE_ABANDONED, LINE_END } LineStatus;

// `history_path` may be NULL, and then the history ends with the process. `on_wake` runs on the
// reading thread after line_editor_wake, below the line being typed, and says whether to go on
// with that line.
void line_editor_open(const char *history_path, bool (*on_wake)(void *context), void *context);
void line_editor_close(void);

LineStatus line_editor_read(const char *prompt, Buffer *out); // Appends the line, with its end.
void line_editor_remember(Str entry, bool store); // Unless `store`, it stays out of the file.

void line_editor_wake(void);         // From any thread, also while no editor is open.
void line_editor_forget_wakes(void); // Those that came while nothing was being read.
