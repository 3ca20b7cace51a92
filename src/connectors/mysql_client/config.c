#include "connectors/mysql_client/config.h"

#define PROPERTY "jdbc.properties."

const Option mysql_connection_options[] = {
    {.key = "hostname", FIELD(MysqlConfig, hostname), .doc = "Host name or address of the server."},
    {.key = "port",
     FIELD(MysqlConfig, port),
     .fallback = "3306",
     .min = 1,
     .max = 65535,
     .doc = "TCP port of the server."},
    {.key = "username", FIELD(MysqlConfig, username), .doc = "Account to log in with."},
    {.key = "password",
     FIELD(MysqlConfig, password),
     .secret = true,
     .doc = "Password of that account."},
    {.key = PROPERTY "*",
     .doc = "Connector/J properties. useSSL, sslMode, requireSSL, verifyServerCertificate, "
            "serverSslCert, "
            "allowPublicKeyRetrieval, connectTimeout, socketTimeout, serverTimezone, "
            "connectionTimeZone, zeroDateTimeBehavior, sessionVariables, user and password take "
            "effect; the rest tune the Java driver, and have none."},
    {0},
};

typedef struct {
    MysqlConfig config;
    bool use_ssl;
    bool require_ssl;
    bool verify_certificate;
    unsigned zero_date;
} Properties;

static const Option property_options[] = {
    {.key = "user", FIELD(Properties, config.username)},
    {.key = "password", FIELD(Properties, config.password), .secret = true},
    {.key = "sslMode",
     CHOICE_FIELD(Properties, config.tls, "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA",
                  "VERIFY_IDENTITY")},
    {.key = "serverSslCert", FIELD(Properties, config.authority_file)},
    {.key = "useSSL", FIELD(Properties, use_ssl), .fallback = "true"},
    {.key = "requireSSL", FIELD(Properties, require_ssl)},
    {.key = "verifyServerCertificate", FIELD(Properties, verify_certificate)},
    {.key = "allowPublicKeyRetrieval",
     FIELD(Properties, config.allow_public_key_retrieval),
     .fallback = "true"},
    {.key = "connectTimeout",
     DURATION_FIELD(Properties, config.connect_timeout_ms),
     .fallback = "30s"},
    {.key = "socketTimeout", DURATION_FIELD(Properties, config.socket_timeout_ms)},
    {.key = "connectionTimeZone", .old_key = "serverTimezone", FIELD(Properties, config.time_zone)},
    {.key = "sessionVariables", FIELD(Properties, config.session_variables)},
    {.key = "zeroDateTimeBehavior",
     CHOICE_FIELD(Properties, zero_date, "CONVERT_TO_NULL", "EXCEPTION", "ROUND", "convertToNull")},
    // Whether a TINYINT(1) is a flag or a number follows from its declared type.
    {.key = "*", .no_effect = true},
    {0},
};

static Settings gather_properties(Arena *arena, const Settings *options, const Settings *of_url) {
    Settings properties = {0};
    for (size_t i = 0; of_url && i < of_url->count; i++)
        settings_put(arena, &properties, of_url->items[i]);
    for (size_t i = 0; i < options->count; i++) {
        Setting setting = options->items[i];
        if (!str_starts_with(setting.key, STR(PROPERTY)))
            continue;
        setting.key = str_slice(setting.key, strlen(PROPERTY), setting.key.len);
        settings_put(arena, &properties, setting);
    }
    return properties;
}

// What Connector/J makes of its older switches, when sslMode is not set.
static MysqlTls tls_from_switches(const Properties *properties) {
    if (!properties->use_ssl)
        return MYSQL_TLS_DISABLED;
    if (properties->verify_certificate)
        return MYSQL_TLS_VERIFY_CA;
    return properties->require_ssl ? MYSQL_TLS_REQUIRED : MYSQL_TLS_PREFERRED;
}

bool mysql_config_read(Arena *arena, const Settings *options, const Settings *url_properties,
                       MysqlConfig *config, Error *err) {
    Settings settings = gather_properties(arena, options, url_properties);
    Properties properties = {0};
    TRY(options_read(arena, property_options, &settings, &properties, err));
    *config = properties.config;
    if (!settings_find(&settings, STR("sslMode")))
        config->tls = tls_from_switches(&properties);
    if (config->authority_file.len && config->tls < MYSQL_TLS_VERIFY_CA)
        return FAIL_AT(err, settings_find(&settings, STR("serverSslCert"))->span,
                       "serverSslCert needs sslMode VERIFY_CA or VERIFY_IDENTITY");
    if (properties.zero_date <= MYSQL_ZERO_DATE_ROUND)
        config->zero_date = (MysqlZeroDate)properties.zero_date;
    if (str_is(config->time_zone, "SERVER") || str_is(config->time_zone, "LOCAL"))
        config->time_zone = (Str){0};
    TRY(options_read(arena, mysql_connection_options, options, config, err));
    if (!config->hostname.len || !strchr(config->hostname.data, '@'))
        return true;
    // Every error about the server would show it.
    error_set(err, (Span){0}, "option \"hostname\" holds a login");
    return WITH_HINT(err, "Give only the host there, and the login in username and password.");
}
