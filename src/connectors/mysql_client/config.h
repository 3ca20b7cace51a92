// config.h: how to reach a MySQL or MariaDB server, from a table's options.
#pragma once

#include "base/option.h"

typedef enum {
    MYSQL_TLS_DISABLED,
    MYSQL_TLS_PREFERRED,
    MYSQL_TLS_REQUIRED,
    MYSQL_TLS_VERIFY_CA,
    MYSQL_TLS_VERIFY_IDENTITY,
} MysqlTls;

typedef enum {
    MYSQL_ZERO_DATE_NULL,      // NULL, or the epoch in a column declared NOT NULL.
    MYSQL_ZERO_DATE_EXCEPTION, // An error.
    MYSQL_ZERO_DATE_ROUND,     // 0001-01-01.
} MysqlZeroDate;

// Every Str is NUL-terminated, or has no data when it was not given.
typedef struct {
    Str hostname;
    int64_t port;
    Str username;
    Str password;
    Str database; // The session's default one. No option sets it.

    MysqlTls tls;
    Str authority_file; // PEM certificates to trust in place of the system's.
    bool allow_public_key_retrieval;
    int64_t connect_timeout_ms; // 0 is no limit, here and below.
    int64_t socket_timeout_ms;
    Str session_variables;
    Str time_zone; // Of the server. Connecting does not apply it.
    MysqlZeroDate zero_date;
} MysqlConfig;

// hostname, port, username, password and jdbc.properties.*. None is marked as required, since a URL
// may stand in for it.
extern const Option mysql_connection_options[];

// Fills all of `config` from those options; a caller with other option names passes its own
// settings too, and then sets the fields itself. `url_properties`, which may be NULL, are the
// decoded name=value pairs of a JDBC URL. An option wins over a property of the URL.
MUST_USE bool mysql_config_read(Arena *arena, const Settings *options,
                                const Settings *url_properties, MysqlConfig *config, Error *err);
