#include "connectors/filesystem/listing.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

Str path_absolute(Arena *arena, Str path) {
    char *current = path.data[0] == '/' ? NULL : getcwd(NULL, 0);
    if (!current)
        return path;
    if (str_starts_with(path, STR("./")))
        path = str_slice(path, 2, path.len);
    Str absolute = str_format(arena, "%s/%.*s", current, STR_ARG(path));
    free(current);
    return absolute;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(FTS **walk) {
    if (*walk)
        fts_close(*walk);
}

static bool add_file(Arena *arena, const FileTable *table, const char *name, StrList *out,
                     Error *err) {
    Str path = str_copy(arena, str_from(name));
    bool wanted = true;
    if (table->path_regex)
        TRY(regex_matches(table->path_regex, path_absolute(arena, path), &wanted, err));
    if (wanted)
        ARRAY_PUSH(arena, out, path);
    return true;
}

// The folders of a partition column such as _day are not.
static bool is_hidden(const FileTable *table, Str name) {
    Str key;
    Str value;
    size_t column;
    if (str_cut(name, STR("="), &key, &value) && schema_find(&table->schema, key, &column) &&
        column_list_find(&table->partition_keys, column, NULL))
        return false;
    return name.data[0] == '.' || name.data[0] == '_';
}

static bool refuse_path(const char *path, int cause, Error *err) {
    error_set(err, (Span){0}, "cannot read \"%s\": %s", path, strerror(cause));
    if (cause == ENOENT && strpbrk(path, "*?"))
        error_hint(err, "A path has no wildcards. Name the folder, and choose among its files with "
                        "'source.path.regex-pattern'.");
    else if (cause == ENOENT && path[0] != '/')
        error_hint(err, "A relative path starts from the current folder.");
    return false;
}

bool listing_find(Arena *arena, const FileTable *table, StrList *out, Error *err) {
    char *roots[] = {(char *)table->path.data, NULL};
    CLEANUP(close_walk) FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (!walk)
        return refuse_path(roots[0], errno, err);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool is_root = entry->fts_level == FTS_ROOTLEVEL;
        int kind = entry->fts_info;
        if (!is_root && is_hidden(table, str_from(entry->fts_name)))
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_F)
            TRY(add_file(arena, table, entry->fts_path, out, err));
        else if ((kind == FTS_NS || kind == FTS_DNR || kind == FTS_ERR) &&
                 (is_root || entry->fts_errno != ENOENT))
            return refuse_path(entry->fts_path, entry->fts_errno, err);
        else if (is_root && kind != FTS_D && kind != FTS_DP)
            return FAIL(err, "cannot read \"%s\": it is not a regular file or a folder", roots[0]);
    }
    return errno == 0 || refuse_path(roots[0], errno, err);
}
