#include "connectors/cdc/sharing_key.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/hash_map.h"

// The beginnings of the options that count as they are written.
static bool shapes_connection(Str key) {
    static const char *const prefixes[] = {"jdbc.properties.", "rds.", "polardbx."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts_with(key, str_from(prefixes[i])))
            return true;
    return false;
}

Str cdc_sharing_key(const TableUse *table, const CdcConfig *config) {
    const MysqlConfig *mysql = &config->mysql;
    uint64_t written = hash_bytes(mysql->password); // A sum, so that their order does not matter.
    for (size_t i = 0; i < table->options.count; i++) {
        const Setting *setting = &table->options.items[i];
        if (shapes_connection(setting->key))
            written += hash_bytes(str_format(table->arena, "%.*s=%.*s", STR_ARG(setting->key),
                                             STR_ARG(setting->value)));
    }
    const int64_t numbers[] = {
        mysql->port,
        mysql->connect_timeout_ms,
        config->connect_retries,
        config->pool_size,
        config->heartbeat_ms,
        config->network_timeout_ms,
        config->rate_limit,
        config->tolerates_holes,
        config->bound,
        config->on_purged,
        config->startup == STARTUP_SNAPSHOT,
    };
    CLEANUP(buffer_free) Buffer key = {0};
    for (size_t i = 0; i < mysql->hostname.len; i++)
        buffer_append_char(&key, (char)tolower((uint8_t)mysql->hostname.data[i]));
    buffer_printf(&key, "\n%.*s\n%" PRIx64, STR_ARG(mysql->username), written);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_printf(&key, " %" PRId64, numbers[i]);
    return str_copy(table->arena, buffer_str(&key));
}
