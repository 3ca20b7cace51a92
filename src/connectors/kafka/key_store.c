#include "connectors/kafka/key_store.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <stdio.h>

#include "base/byte_reader.h"

enum { MAX_STORE_BYTES = 4 << 20, JKS_PRIVATE_KEY = 1, JKS_DATE_BYTES = 8 };

#define JKS_MAGIC STR("\xfe\xed\xfe\xed")

static bool read_store(Arena *arena, Str path, Str *out, Error *err) {
    FILE *file = fopen(path.data, "re");
    if (!file)
        return FAIL(err, "%s", strerror(errno));
    char *bytes = arena_bytes(arena, MAX_STORE_BYTES);
    *out = (Str){bytes, fread(bytes, 1, MAX_STORE_BYTES, file)};
    bool is_whole = feof(file);
    fclose(file);
    return is_whole || FAIL(err, "it is not a file of less than %d MiB", MAX_STORE_BYTES >> 20);
}

static bool is_pem(Str store) {
    Str before;
    Str after;
    return str_cut(store, STR("-----BEGIN "), &before, &after);
}

static bool take_counted(ByteReader *reader, size_t count_size, Str *out, Error *err) {
    uint64_t len;
    return byte_reader_be(reader, count_size, &len, err) && byte_reader_take(reader, len, out, err);
}

static bool add_jks_certificate(ByteReader *reader, BIO *pem, Error *err) {
    Str type;
    Str der;
    TRY(take_counted(reader, 2, &type, err) && take_counted(reader, 4, &der, err));
    PEM_write_bio(pem, PEM_STRING_X509, "", (const unsigned char *)der.data, (long)der.len);
    return true;
}

// Its certificates are in the clear. The password only guards a digest at its end.
static bool add_jks(Str store, BIO *pem, Error *err) {
    ByteReader reader = {store};
    uint64_t entries;
    TRY(byte_reader_skip(&reader, 8, err) && byte_reader_be(&reader, 4, &entries, err));
    for (; entries > 0; entries--) {
        uint64_t kind;
        uint64_t certificates = 1;
        Str unused;
        TRY(byte_reader_be(&reader, 4, &kind, err) && take_counted(&reader, 2, &unused, err));
        TRY(byte_reader_skip(&reader, JKS_DATE_BYTES, err));
        if (kind == JKS_PRIVATE_KEY)
            TRY(take_counted(&reader, 4, &unused, err) &&
                byte_reader_be(&reader, 4, &certificates, err));
        for (; certificates > 0; certificates--)
            TRY(add_jks_certificate(&reader, pem, err));
    }
    return true;
}

// Unless `key_pem` is NULL, it gets the private key, whose certificate then comes first in `pem`.
static bool add_pkcs12(Str store, Str password, BIO *pem, BIO *key_pem, Error *err) {
    const unsigned char *bytes = (const unsigned char *)store.data;
    PKCS12 *parsed = d2i_PKCS12(NULL, &bytes, (long)store.len);
    STACK_OF(X509) *certificates = NULL;
    EVP_PKEY *key = NULL;
    X509 *own = NULL;
    bool is_open = parsed && PKCS12_parse(parsed, password.data, &key, &own, &certificates);
    if (key && key_pem)
        PEM_write_bio_PrivateKey(key_pem, key, NULL, NULL, 0, NULL, NULL);
    if (own)
        PEM_write_bio_X509(pem, own);
    for (int i = 0; i < sk_X509_num(certificates); i++)
        PEM_write_bio_X509(pem, sk_X509_value(certificates, i));
    if (!parsed)
        error_set(err, (Span){0}, "it is neither JKS, PKCS12 nor PEM");
    else if (!is_open)
        error_set(err, (Span){0}, "its password is wrong, or its cipher is too old for OpenSSL");
    sk_X509_pop_free(certificates, X509_free);
    X509_free(own);
    EVP_PKEY_free(key);
    PKCS12_free(parsed);
    ERR_clear_error();
    return is_open;
}

static void put(Arena *arena, Settings *native, const char *key, Str value) {
    settings_put(arena, native, (Setting){.key = str_from(key), .value = str_copy(arena, value)});
}

static void bio_free(BIO **bio) {
    BIO_free(*bio);
}

// False if there is no text.
static bool put_pem(Arena *arena, Settings *native, const char *key, BIO *pem) {
    char *text;
    size_t len = (size_t)BIO_get_mem_data(pem, &text);
    put(arena, native, key, (Str){text, len});
    return len > 0;
}

static bool load_trust_store(Arena *arena, const KafkaStore *given, Settings *native, Error *err) {
    Str store;
    TRY(read_store(arena, given->location, &store, err));
    if (is_pem(store)) {
        put(arena, native, "ssl.ca.location", given->location);
        return true;
    }
    CLEANUP(bio_free) BIO *pem = BIO_new(BIO_s_mem());
    TRY(str_starts_with(store, JKS_MAGIC) ? add_jks(store, pem, err)
                                          : add_pkcs12(store, given->password, pem, NULL, err));
    return put_pem(arena, native, "ssl.ca.pem", pem) || FAIL(err, "it holds no certificate");
}

static bool load_key_store(Arena *arena, const KafkaStore *given, Settings *native, Error *err) {
    Str store;
    TRY(read_store(arena, given->location, &store, err));
    if (str_starts_with(store, JKS_MAGIC)) {
        error_set(err, (Span){0}, "a private key in JKS is not supported");
        return WITH_HINT(err, "Convert it: keytool -importkeystore -srckeystore OLD.jks "
                              "-destkeystore NEW.p12 -deststoretype PKCS12.");
    }
    if (is_pem(store)) {
        put(arena, native, "ssl.key.location", given->location);
        put(arena, native, "ssl.certificate.location", given->location);
        return true;
    }
    // librdkafka 2.0 can read PKCS12 itself, but leaks memory at each restart if it does.
    CLEANUP(bio_free) BIO *pem = BIO_new(BIO_s_mem());
    CLEANUP(bio_free) BIO *key_pem = BIO_new(BIO_s_mem());
    TRY(add_pkcs12(store, given->password, pem, key_pem, err));
    return (put_pem(arena, native, "ssl.key.pem", key_pem) &&
            put_pem(arena, native, "ssl.certificate.pem", pem)) ||
           FAIL(err, "it holds no private key with a certificate");
}

bool kafka_stores_load(Arena *arena, const KafkaProperties *properties, Settings *native,
                       Error *err) {
    const KafkaStore *trusted = &properties->trust_store;
    const KafkaStore *own = &properties->key_store;
    if (trusted->location.len && !load_trust_store(arena, trusted, native, err))
        return WITH_CONTEXT(err, "cannot read the trust store \"%s\"", trusted->location.data);
    if (own->location.len && !load_key_store(arena, own, native, err))
        return WITH_CONTEXT(err, "cannot read the key store \"%s\"", own->location.data);
    return true;
}
