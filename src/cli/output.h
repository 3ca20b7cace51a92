// output.h: results go to stdout, in one of three formats, and all else goes to stderr.
#pragma once

#include "engine/front_end.h"

extern const ResultFormat output_table; // For people: aligned, and safe to show on a terminal.
extern const ResultFormat output_csv;   // A header, then a record per change, led by its op.
extern const ResultFormat output_json;  // An object per line and change.
extern const ResultFormat output_live; // For the shell: a streaming query's rows, updated in place.

const ResultFormat *output_find_format(Str name); // NULL if there is none.

FrontEnd output_front_end(const ResultFormat *format);
