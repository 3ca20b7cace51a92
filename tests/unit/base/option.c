#include "check.h"

#include "base/option.h"

typedef enum { MODE_FAST, MODE_SAFE } Mode;

typedef struct {
    Str host;
    int64_t port;
    int64_t pin;
    int64_t timeout_ms;
    int64_t limit_bytes;
    Mode mode;
} Config;

static const Option options[] = {
    {.key = "hostname", .old_key = "host", FIELD(Config, host), .required = true},
    {.key = "port", FIELD(Config, port), .fallback = "3306", .min = 1, .max = 65535},
    {.key = "pin", FIELD(Config, pin), .secret = true},
    {.key = "timeout", DURATION_FIELD(Config, timeout_ms)},
    {.key = "limit", SIZE_FIELD(Config, limit_bytes)},
    {.key = "mode", CHOICE_FIELD(Config, mode, "fast", "safe")},
    {.key = "extra.forbidden", .refusal = "it needs a JVM"},
    {.key = "extra.*"},
    {0},
};

static bool read_with(const char *key, const char *value, Config *out, Error *err) {
    Settings settings = {0};
    settings_put(check_arena(), &settings, (Setting){STR("host"), STR("db")});
    settings_put(check_arena(), &settings, (Setting){str_from(key), str_from(value)});
    *out = (Config){0};
    TRY(options_refuse_unknown((const Option *const[]){options, NULL}, &settings, "the test", err));
    return options_read(check_arena(), options, &settings, out, err);
}

static Config accepted(const char *key, const char *value) {
    Config config;
    Error err;
    CHECK_OK(read_with(key, value, &config, &err), err);
    return config;
}

static Error refused(const char *key, const char *value) {
    Config config;
    Error err;
    CHECK(!read_with(key, value, &config, &err));
    return err;
}

TEST(options_take_the_spellings_that_flink_takes) {
    CHECK_INT(accepted("timeout", "250").timeout_ms, 250);
    CHECK_INT(accepted("timeout", " 10 SEC ").timeout_ms, 10000);
    CHECK_INT(accepted("timeout", "2m").timeout_ms, 120000);
    CHECK_INT(accepted("limit", "3 kb").limit_bytes, 3072);
    CHECK_INT(accepted("mode", "SAFE").mode, MODE_SAFE);
    CHECK_INT(accepted("extra.anything", "x").port, 3306);
    CHECK_STR(accepted("port", "1").host, "db");
    CHECK_STR(accepted("hostname", "newer").host, "newer");
}

TEST(a_bad_option_says_what_would_be_right) {
    Error err = refused("host-name", "x");
    CHECK_CONTAINS(err.hint, "\"hostname\"");
    err = refused("port", "65536");
    CHECK_CONTAINS(err.hint, "from 1 to 65535");
    err = refused("mode", "slow");
    CHECK_CONTAINS(err.hint, "fast, safe");
    err = refused("timeout", "9223372036854775807 d");
    CHECK_CONTAINS(err.hint, "duration");
    err = refused("timeout", "1 s sec");
    CHECK_CONTAINS(err.hint, "duration");
    err = refused("extra.forbidden", "x");
    CHECK_CONTAINS(err.message, "needs a JVM");
    err = refused("pin", "hunter2");
    CHECK(!strstr(err.message, "hunter2"));
}
