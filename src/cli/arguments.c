#include "cli/arguments.h"

#include <getopt.h>

#include "base/log.h"
#include "base/suggest.h"
#include "cli/output.h"

const char arguments_usage[] =
    "Millrace runs Flink SQL and Flink CDC YAML jobs in one small process.\n"
    "\n"
    "Usage:\n"
    "  millrace [OPTION]...                  Open the SQL shell; piped input is run as a script\n"
    "  millrace run [OPTION]... JOB          Run a .sql or .yaml file; - is SQL on standard input\n"
    "  millrace explain [OPTION]... JOB      Check a job file and print its plans\n"
    "  millrace check [OPTION]... JOB        Connect to everything, and list what would stop the "
    "job\n"
    "  millrace verify [OPTION]... JOB       Compare the job's targets with its sources\n"
    "  millrace inspect DIR                  Print what a checkpoint folder or savepoint holds\n"
    "\n"
    "Options:\n"
    "  --checkpoint-dir DIR   Keep checkpoints in DIR, and resume from them\n"
    "  --on flink://HOST:PORT Run the job on an Apache Flink cluster, through its SQL Gateway\n"
    "  --http [HOST:]PORT     Serve a status page and metrics, on 127.0.0.1 unless told otherwise\n"
    "  --resnapshot TABLE     With run: read that source table again, and mend its targets\n"
    "  --repair               With verify: mend the rows that differ\n"
    "  --output FORMAT        Print results as table (the default), csv or json\n"
    "  --log-format FORMAT    Write log lines as plain (the default) or json\n"
    "  -D KEY=VALUE           Change a setting, as SET does\n"
    "  --var NAME=VALUE       Give ${NAME} a value; the environment is searched too\n"
    "  -i, --init FILE        Run the definitions and settings in FILE first\n"
    "  -f, --file JOB.sql     Run a job file instead of opening the shell\n"
    "  --catalog FILE         Keep definitions in FILE, not in ~/.millrace_catalog.db\n"
    "  --history FILE         Keep the shell's history in FILE, not in ~/.millrace_history\n"
    "  -h, --help             Print this text\n"
    "  --version              Print the version\n"
    "\n"
    "Exit status: 0 done or stopped cleanly, 1 the job failed or a fault was found, 2 bad usage "
    "or\n"
    "a bad job file, 128 plus the signal if SIGINT or SIGTERM left a bounded job unfinished.\n";

enum {
    FLAG_CHECKPOINT_DIR = 256,
    FLAG_OUTPUT,
    FLAG_LOG_FORMAT,
    FLAG_VAR,
    FLAG_HISTORY,
    FLAG_CATALOG,
    FLAG_VERSION,
    FLAG_HTTP,
    FLAG_RESNAPSHOT,
    FLAG_REPAIR,
    FLAG_ON,
    FLAG_OPERAND = 1, // What getopt returns for a word that is no flag.
};

static const char short_flags[] = "-:D:f:i:j:l:s:h";
static const struct option long_flags[] = {
    {"checkpoint-dir", required_argument, NULL, FLAG_CHECKPOINT_DIR},
    {"output", required_argument, NULL, FLAG_OUTPUT},
    {"log-format", required_argument, NULL, FLAG_LOG_FORMAT},
    {"var", required_argument, NULL, FLAG_VAR},
    {"init", required_argument, NULL, 'i'},
    {"file", required_argument, NULL, 'f'},
    {"history", required_argument, NULL, FLAG_HISTORY}, // Flink's -hist is short for it.
    {"catalog", required_argument, NULL, FLAG_CATALOG},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"jar", required_argument, NULL, 'j'},
    {"library", required_argument, NULL, 'l'},
    {"session", required_argument, NULL, 's'},
    {"http", required_argument, NULL, FLAG_HTTP},
    {"resnapshot", required_argument, NULL, FLAG_RESNAPSHOT},
    {"repair", no_argument, NULL, FLAG_REPAIR},
    {"on", required_argument, NULL, FLAG_ON},
    {0},
};

typedef struct {
    Arena *arena;
    Arguments *out;
    bool has_command;
    Error *err;
} Parser;

static bool refuse_unknown(const Suggestion *suggestion, Error *err) {
    if (!suggestion_hint(suggestion, err))
        error_hint(err, "See millrace --help.");
    return false;
}

// It shows no value, since that may be a password.
static bool refuse_flag(const Parser *parser, const char *word) {
    Str name;
    Str value;
    str_cut(str_from(word), STR("="), &name, &value);
    error_set(parser->err, (Span){0}, "unknown option \"%s\"",
              str_excerpt(parser->arena, name).data);
    Suggestion suggestion = {.given = name};
    for (const struct option *flag = long_flags; flag->name; flag++)
        suggestion_offer(&suggestion, str_format(parser->arena, "--%s", flag->name));
    return refuse_unknown(&suggestion, parser->err);
}

static bool add_pair(const Parser *parser, Settings *pairs, const char *usage, const char *word) {
    Setting pair = {0};
    if (!str_cut(str_from(word), STR("="), &pair.key, &pair.value) || pair.key.len == 0)
        return FAIL(parser->err, "expected %s", usage);
    settings_put(parser->arena, pairs, pair);
    return true;
}

bool path_is_yaml(const char *path) {
    Str extension = str_from(strrchr(path, '.'));
    return str_is_nocase(extension, ".yaml") || str_is_nocase(extension, ".yml");
}

static bool set_job(const Parser *parser, const char *path) {
    if (parser->out->job_path)
        return FAIL(parser->err, "more than one job file is given");
    parser->out->job_path = path;
    return true;
}

static bool set_command(Parser *parser, const char *text) {
    static const char *const names[] = {
        [COMMAND_SHELL] = "embedded", // Flink's word for it.
        [COMMAND_RUN] = "run",         [COMMAND_EXPLAIN] = "explain", [COMMAND_CHECK] = "check",
        [COMMAND_VERIFY] = "verify",   [COMMAND_INSPECT] = "inspect", [COMMAND_HELP] = "help",
        [COMMAND_VERSION] = "version",
    };
    Str word = str_from(text);
    Suggestion suggestion = {.given = word};
    parser->has_command = true;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        parser->out->command = (Command)i;
        if (str_is(word, names[i]))
            return true;
        suggestion_offer(&suggestion, str_from(names[i]));
    }
    if (str_is(word, "gateway"))
        return FAIL(parser->err, "command \"%s\" is not supported", text);

    const char *shown = str_excerpt(parser->arena, word).data;
    error_set(parser->err, (Span){0}, "unknown command \"%s\"", shown);
    if (str_ends_with(word, STR(".sql")) || path_is_yaml(text))
        return WITH_HINT(parser->err, "To run that file: millrace run %s", shown);
    return refuse_unknown(&suggestion, parser->err);
}

static bool take_operand(Parser *parser, const char *word) {
    if (!parser->has_command)
        return set_command(parser, word);
    return set_job(parser, word);
}

static bool set_format(const Parser *parser, const char *name) {
    parser->out->format = output_find_format(str_from(name));
    if (parser->out->format)
        return true;
    error_set(parser->err, (Span){0}, "unknown format \"%s\" for --output",
              str_excerpt(parser->arena, str_from(name)).data);
    return WITH_HINT(parser->err, "It must be table, csv or json.");
}

static bool set_log_format(const Parser *parser, Str name) {
    parser->out->log_format = str_is_nocase(name, "json") ? LOG_FORMAT_JSON : LOG_FORMAT_PLAIN;
    if (parser->out->log_format == LOG_FORMAT_JSON || str_is_nocase(name, "plain"))
        return true;
    error_set(parser->err, (Span){0}, "unknown format \"%s\" for --log-format",
              str_excerpt(parser->arena, name).data);
    return WITH_HINT(parser->err, "It must be plain or json.");
}

// `word` is the argument that holds the flag.
static bool take_flag(Parser *parser, int flag, const char *word, const char *value) {
    Arguments *out = parser->out;
    switch (flag) {
    case FLAG_OPERAND:
        return take_operand(parser, value);
    case FLAG_CHECKPOINT_DIR:
        out->checkpoint_dir = str_from(value);
        // An unset shell variable must not quietly turn checkpoints off.
        return out->checkpoint_dir.len || FAIL(parser->err, "--checkpoint-dir is empty");
    case FLAG_OUTPUT:
        return set_format(parser, value);
    case FLAG_LOG_FORMAT:
        return set_log_format(parser, str_from(value));
    case 'D':
        return add_pair(parser, &out->settings, "-D KEY=VALUE", value);
    case FLAG_VAR:
        return add_pair(parser, &out->variables, "--var NAME=VALUE", value);
    case 'f':
        return set_job(parser, value);
    case 'i':
        if (out->init_path)
            return FAIL(parser->err, "more than one init file is given");
        out->init_path = value;
        return true;
    case FLAG_CATALOG:
        out->catalog_path = value;
        return value[0] || FAIL(parser->err, "--catalog is empty");
    case FLAG_HISTORY:
        out->history_path = value;
        return true;
    case 'j':
    case 'l':
    case 's':
        log_notice("option -%c has no effect in Millrace", flag);
        return true;
    case FLAG_HTTP:
        out->http_address = str_from(value);
        return out->http_address.len || FAIL(parser->err, "--http is empty");
    case FLAG_RESNAPSHOT:
        ARRAY_PUSH(parser->arena, &out->resnapshot_tables, str_from(value));
        return true;
    case FLAG_REPAIR:
        out->repairs = true;
        return true;
    case FLAG_ON:
        out->cluster = str_from(value);
        return out->cluster.len || FAIL(parser->err, "--on is empty");
    case ':':
        return FAIL(parser->err, "option %s needs a value", word);
    default:
        return refuse_flag(parser, word);
    }
}

static bool check_whole(const Arguments *given, Error *err) {
    if (given->command != COMMAND_SHELL && given->command < COMMAND_HELP && !given->job_path) {
        error_set(err, (Span){0}, "no %s is given",
                  given->command == COMMAND_INSPECT ? "folder" : "job file");
        return WITH_HINT(err, "See millrace --help.");
    }
    if (given->cluster.len && given->command != COMMAND_RUN && given->command != COMMAND_EXPLAIN)
        return FAIL(err, "--on is only for run and explain");
    if (given->cluster.len && (given->http_address.len || given->resnapshot_tables.count))
        return FAIL(err, "options --http and --resnapshot cannot be used with --on");
    if (given->http_address.len && given->command != COMMAND_SHELL && given->command != COMMAND_RUN)
        return FAIL(err, "option --http is only for run and the shell");
    if (given->resnapshot_tables.count && given->command != COMMAND_RUN)
        return FAIL(err, "option --resnapshot is only for run");
    if (given->repairs && given->command != COMMAND_VERIFY)
        return FAIL(err, "option --repair is only for verify");
    return true;
}

bool arguments_parse(Arena *arena, int argc, char **argv, Arguments *out, Error *err) {
    *out = (Arguments){.format = &output_table};
    Parser parser = {.arena = arena, .out = out, .err = err};
    for (;;) {
        const char *word = argv[optind];
        int flag = getopt_long_only(argc, argv, short_flags, long_flags, NULL);
        if (flag == -1)
            break;
        if (flag == 'h' || flag == FLAG_VERSION) {
            out->command = flag == 'h' ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
        TRY(take_flag(&parser, flag, word, optarg));
    }
    for (int i = optind; i < argc; i++) // Those after "--".
        TRY(take_operand(&parser, argv[i]));
    return check_whole(out, err);
}
