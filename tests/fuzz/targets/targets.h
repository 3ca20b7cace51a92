// targets.h: each of our parsers, fed any bytes at all. `./dev fuzz` runs them under libFuzzer, and
// a unit test replays what that has found. They open no file and no connection.
#pragma once

#include "vector/batch.h"

typedef struct {
    const char *name;
    void (*run)(Str input);
} FuzzTarget;

extern const FuzzTarget fuzz_targets[]; // Ends with {0}.

void fuzz_binlog(Str input);
void fuzz_checkpoint(Str input);
void fuzz_csv(Str input);
void fuzz_ddl(Str input);
void fuzz_json(Str input);
void fuzz_sql(Str input);
void fuzz_yaml(Str input);

uint8_t fuzz_take_byte(Str *input); // For a target's choices. 0 once there are none.
Schema fuzz_every_type(Arena *arena);
void fuzz_read_batch(const Batch *batch); // So that the sanitizer sees each value used.
