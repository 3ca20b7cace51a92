#include "sql/statement.h"

#include <ctype.h>

#include "base/values/encoding.h"

const char *object_kind_name(ObjectKind object) {
    static const char *const names[] = {
        [OBJECT_CATALOG] = "catalog", [OBJECT_DATABASE] = "database", [OBJECT_TABLE] = "table",
        [OBJECT_VIEW] = "view",       [OBJECT_FUNCTION] = "function",
    };
    return names[object];
}

const char *object_kind_keyword(ObjectKind object) {
    static const char *const keywords[] = {"CATALOG", "DATABASE", "TABLE", "VIEW", "FUNCTION"};
    return keywords[object];
}

const char *like_part_name(LikePart part) {
    static const char *const names[] = {
        [LIKE_ALL] = "ALL",
        [LIKE_CONSTRAINTS] = "CONSTRAINTS",
        [LIKE_DISTRIBUTION] = "DISTRIBUTION",
        [LIKE_PARTITIONS] = "PARTITIONS",
        [LIKE_GENERATED] = "GENERATED",
        [LIKE_METADATA] = "METADATA",
        [LIKE_OPTIONS] = "OPTIONS",
        [LIKE_WATERMARKS] = "WATERMARKS",
    };
    return names[part];
}

static bool same_byte(char a, char b, bool any_case) {
    return any_case ? tolower((unsigned char)a) == tolower((unsigned char)b) : a == b;
}

// On a mismatch, the latest % takes one more character.
static bool matches(Str pattern, Str name, bool any_case) {
    size_t in_pattern = 0;
    size_t in_name = 0;
    size_t retry_pattern = SIZE_MAX;
    size_t retry_name = 0;
    while (in_name < name.len) {
        const char *next = in_pattern < pattern.len ? &pattern.data[in_pattern] : NULL;
        bool escaped = next && *next == '\\' && in_pattern + 1 < pattern.len;
        if (next && *next == '%') {
            retry_pattern = ++in_pattern;
            retry_name = in_name;
        } else if (next && *next == '_') {
            in_pattern++;
            utf8_next(name, &in_name);
        } else if (next && same_byte(next[escaped], name.data[in_name], any_case)) {
            in_pattern += 1 + escaped;
            in_name++;
        } else if (retry_pattern != SIZE_MAX) {
            utf8_next(name, &retry_name);
            in_pattern = retry_pattern;
            in_name = retry_name;
        } else {
            return false;
        }
    }
    while (in_pattern < pattern.len && pattern.data[in_pattern] == '%')
        in_pattern++;
    return in_pattern == pattern.len;
}

bool name_filter_accepts(const NameFilter *filter, Str name) {
    return !filter->pattern.data ||
           matches(filter->pattern, name, filter->any_case) != filter->negated;
}
