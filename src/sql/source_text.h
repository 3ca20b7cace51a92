// source_text.h: the texts that a session has read, laid end to end so that a Span names a place
// in any of them. An error may thus point into a view that another file defined.
#pragma once

#include "sql/parser.h"

typedef struct SourceTexts SourceTexts;

SourceTexts *source_texts_new(void);
void source_texts_free(SourceTexts **texts);

// Keeps a copy of the text under a name such as "job.sql" or "<stdin>", without its byte order
// mark. Text that is not UTF-8 is refused, with an error that source_texts_render can place.
MUST_USE bool source_texts_add(SourceTexts *texts, Str name, Str text, Script *out, Error *err);

// Appends these lines, of which an error without a place has only "error: ..." and the hint:
//   job.sql:7:3: error: message
//     the source line, with secrets masked
//     ^~~~
//   hint: advice
void source_texts_render(const SourceTexts *texts, const Error *err, Buffer *out);

Str source_texts_slice(const SourceTexts *texts, Span span); // As written: secrets are not masked.
