// arguments.h: the command line, parsed. Its text points into argv.
#pragma once

#include "base/option.h"
#include "cli/console.h"
#include "engine/front_end.h"

typedef enum {
    COMMAND_SHELL, // Also for a script given by -f or on stdin.
    COMMAND_RUN,
    COMMAND_EXPLAIN,
    COMMAND_CHECK,
    COMMAND_VERIFY,
    COMMAND_INSPECT, // Its folder is the job path.
    COMMAND_HELP,
    COMMAND_VERSION,
} Command;

typedef struct {
    Command command;
    const char *job_path; // NULL if there is none; "-" is stdin.
    const char *init_path;
    const char *history_path;
    const char *catalog_path;
    const ResultFormat *format;
    LogFormat log_format;
    Str cluster;
    Str checkpoint_dir;
    Str http_address;
    StrList resnapshot_tables;
    bool repairs;
    Settings settings;
    Settings variables;
} Arguments;

extern const char arguments_usage[];

MUST_USE bool arguments_parse(Arena *arena, int argc, char **argv, Arguments *out, Error *err);
bool path_is_yaml(const char *path);
