#include "pipeline/route.h"

#include <ctype.h>

static bool is_group_at(Str text, size_t at) {
    return text.data[at] == '$' && at + 1 < text.len && isdigit((unsigned char)text.data[at + 1]);
}

static bool check_groups(const Route *route, Str text, Error *err) {
    for (size_t at = 0; at < text.len; at++) {
        for (size_t i = 0; is_group_at(text, at) && i < route->sources.count; i++) {
            const TablePattern *pattern = &route->sources.items[i];
            size_t count = regex_group_count(pattern->database) + regex_group_count(pattern->table);
            size_t group = (size_t)(text.data[at + 1] - '0');
            if (group >= 1 && group <= count)
                continue;
            error_set(err, (Span){0}, "\"source-table\" has no group for $%zu", group);
            return WITH_HINT(err, "A group is a part in parentheses, counted from 1 in each "
                                  "pattern: shop_(\\d+).(\\.*).");
        }
    }
    return true;
}

// A symbol may hold a dot, which then parts nothing.
static size_t find_dot(Str text, Str symbol, size_t at) {
    while (at < text.len) {
        if (symbol.len && str_starts_with(str_slice(text, at, text.len), symbol))
            at += symbol.len;
        else if (text.data[at] == '.')
            break;
        else
            at++;
    }
    return at;
}

bool route_parse_target(Arena *arena, Route *route, Str text, Error *err) {
    text = str_trim(text);
    size_t dot = find_dot(text, route->symbol, 0);
    route->target = (TargetName){.name = text};
    if (dot < text.len)
        route->target = (TargetName){str_slice(text, 0, dot), str_slice(text, dot + 1, text.len)};
    if (dot == 0 || route->target.name.len == 0 ||
        find_dot(text, route->symbol, dot + 1) < text.len)
        return FAIL(err, "\"%s\" does not have the form schema.table, or table",
                    str_excerpt(arena, text).data);
    return route->symbol.len > 0 || check_groups(route, text, err);
}

static Str fill_in(Arena *arena, Str text, Str symbol, Str table, const StrList *groups) {
    CLEANUP(buffer_free) Buffer filled = {0};
    for (size_t at = 0; at < text.len;) {
        if (symbol.len && str_starts_with(str_slice(text, at, text.len), symbol)) {
            buffer_append_str(&filled, table);
            at += symbol.len;
        } else if (!symbol.len && is_group_at(text, at)) {
            buffer_append_str(&filled, groups->items[text.data[at + 1] - '1']);
            at += 2;
        } else {
            buffer_append_char(&filled, text.data[at++]);
        }
    }
    return str_copy(arena, buffer_str(&filled));
}

static void add_once(Arena *arena, TargetNames *names, TargetName name) {
    for (size_t i = 0; i < names->count; i++)
        if (str_equal(names->items[i].namespace, name.namespace) &&
            str_equal(names->items[i].name, name.name))
            return;
    ARRAY_PUSH(arena, names, name);
}

bool routes_follow(Arena *arena, const Routes *routes, const TableVersion *source, TargetNames *out,
                   Error *err) {
    *out = (TargetNames){0};
    for (size_t i = 0; i < routes->list.count; i++) {
        const Route *route = &routes->list.items[i];
        const TablePattern *pattern;
        TRY(table_patterns_find(&route->sources, source->namespace, source->name, &pattern, err));
        if (!pattern)
            continue;
        StrList groups;
        TRY(table_pattern_groups(arena, pattern, source->namespace, source->name, &groups, err));
        TargetName target = {
            fill_in(arena, route->target.namespace, route->symbol, source->name, &groups),
            fill_in(arena, route->target.name, route->symbol, source->name, &groups),
        };
        if (target.name.len == 0)
            return FAIL(err, "route %zu gives table \"%s\" a target with an empty name", i + 1,
                        table_version_name(arena, source).data);
        add_once(arena, out, target);
        if (routes->mode == ROUTE_FIRST_MATCH)
            break;
    }
    if (out->count == 0)
        ARRAY_PUSH(arena, out, (TargetName){source->namespace, source->name});
    return true;
}
