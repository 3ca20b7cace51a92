#include "connectors/mysql_client/tls.h"

#include <openssl/x509.h>

#include "base/buffer.h"
#include "base/log.h"

// Without a file of its own, the system's authorities count, which OpenSSL knows where to find.
static void set_authorities(MYSQL *mysql, const MysqlConfig *config) {
    if (config->tls < MYSQL_TLS_VERIFY_CA)
        return;
    const char *file = config->authority_file.len ? config->authority_file.data
                                                  : getenv(X509_get_default_cert_file_env());
    if (file)
        mysql_options(mysql, MYSQL_OPT_SSL_CA, file);
    else
        mysql_options(mysql, MYSQL_OPT_SSL_CAPATH, X509_get_default_cert_dir());
}

#ifdef LIBMARIADB
// The library exports this for tracing, but declares it in no header.
int ma_pvio_register_callback(my_bool adds, void (*callback)(int is_write, MYSQL *mysql,
                                                             const unsigned char *, size_t));

// Asked for TLS without verification, this library goes on with a server that has none, and even
// sends it the bare password, believing the line to be secure. So a login starts out verifying,
// which never does that, and is relaxed once the server's greeting has said what it offers.
static _Thread_local struct {
    const MysqlConfig *config; // NULL unless a greeting is awaited.
    Buffer greeting;
} login;

static void set_demands(MYSQL *mysql, bool encrypts, bool verifies) {
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &(my_bool){(my_bool)encrypts});
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){(my_bool)verifies});
}

// A packet header, a protocol number, the version up to a NUL, 13 bytes, and the capabilities.
static bool read_capabilities(Str greeting, unsigned *capabilities) {
    enum { VERSION_AT = 5, SKIPPED = 13 };
    TRY(greeting.len > VERSION_AT);
    size_t at = VERSION_AT + strnlen(greeting.data + VERSION_AT, greeting.len - VERSION_AT) + 1;
    TRY(greeting.len >= at + SKIPPED + 2);
    const uint8_t *bytes = (const uint8_t *)greeting.data + at + SKIPPED;
    *capabilities = bytes[0] | (unsigned)bytes[1] << 8;
    return true;
}

static void watch_traffic(int is_write, MYSQL *mysql, const unsigned char *bytes, size_t len) {
    if (!login.config || is_write || (ssize_t)len <= 0)
        return;
    buffer_append(&login.greeting, bytes, len);
    unsigned capabilities;
    if (!read_capabilities(buffer_str(&login.greeting), &capabilities))
        return;
    bool offered = capabilities & CLIENT_SSL;
    if (offered || login.config->tls == MYSQL_TLS_PREFERRED)
        set_demands(mysql, offered, false);
    login.config = NULL;
}

void mysql_tls_start(void) {
    int failed = ma_pvio_register_callback(true, watch_traffic);
    ASSERT(!failed);
}

void mysql_tls_before_login(MYSQL *mysql, const MysqlConfig *config) {
    bool wanted = config->tls != MYSQL_TLS_DISABLED;
    set_demands(mysql, wanted, wanted);
    set_authorities(mysql, config);
    login.config = wanted && config->tls < MYSQL_TLS_VERIFY_CA ? config : NULL;
    if (!config->allow_public_key_retrieval)
        log_notice("allowPublicKeyRetrieval=false has no effect with MariaDB's client library");
}

void mysql_tls_after_login(void) {
    login.config = NULL;
    buffer_free(&login.greeting);
}
#else
void mysql_tls_start(void) {
}

void mysql_tls_before_login(MYSQL *mysql, const MysqlConfig *config) {
    static const unsigned modes[] = {SSL_MODE_DISABLED, SSL_MODE_PREFERRED, SSL_MODE_REQUIRED,
                                     SSL_MODE_VERIFY_CA, SSL_MODE_VERIFY_IDENTITY};
    mysql_options(mysql, MYSQL_OPT_SSL_MODE, &modes[config->tls]);
    mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &config->allow_public_key_retrieval);
    set_authorities(mysql, config);
}

void mysql_tls_after_login(void) {
}
#endif
