// scan.h: files into batches, in three steps. A piece is read, then decoded on any thread, then
// accepted, in the order of reading.
//
// A piece is cut at its last line end, without a look at what precedes it. That is nearly always
// the end of a record. When it is inside a quoted field, decoding the piece says so, and the next
// is decoded again from where that record starts.
#pragma once

#include "connectors/filesystem/filesystem.h"

typedef struct Scan Scan;
typedef struct Piece Piece;

// A place between two records of a file's text.
typedef struct {
    uint64_t offset;
    uint64_t lines;
    // The bytes just before it, by which a job that resumes knows that the file has not shifted.
    uint64_t tail_length;
    uint64_t tail_hash;
} FilePlace;

typedef struct {
    Batch *batch; // The caller frees it. It may be empty.
    Str path;     // Lives as long as the piece.
    FilePlace place;
    bool ends_file;
} Accepted;

// `columns` counts the table's physical columns and then its metadata. Records that cannot be read
// go to the dead letters of `source`, if it is not NULL and its job keeps them.
Scan *scan_new(const FileTable *table, ColumnList columns, const Schema *schema, Operator *source);
void scan_free(Scan **owner); // Warns of any fields that were nulled, or records skipped.

// A place with no tail is the top of the file.
MUST_USE bool scan_open_file(Scan *scan, Str path, FilePlace from, Error *err);
bool scan_has_file(const Scan *scan); // Until its last piece is read.
MUST_USE bool scan_read(Scan *scan, Piece **out, Error *err);
void piece_decode(Piece *piece);
MUST_USE bool scan_accept(Scan *scan, Piece *piece, Accepted *out, Error *err);
void piece_free(Piece **piece);
