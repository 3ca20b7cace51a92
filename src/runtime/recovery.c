#include "runtime/recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"

enum { EXACT_MATCH = INT32_MAX };

typedef struct {
    Str path; // Absolute.
    int lock;
    ARRAY(bool) claimed; // For each store, in the order of their numbers.
} Folder;

struct CheckpointFolders {
    Arena *arena;
    ARRAY(Folder) folders;
};

CheckpointFolders *checkpoint_folders_new(void) {
    Arena *arena = arena_new();
    CheckpointFolders *folders = ARENA_NEW(arena, CheckpointFolders);
    folders->arena = arena;
    return folders;
}

void checkpoint_folders_free(CheckpointFolders **folders) {
    if (!*folders)
        return;
    for (size_t i = 0; i < (*folders)->folders.count; i++)
        close((*folders)->folders.items[i].lock);
    arena_free(&(*folders)->arena);
    *folders = NULL;
}

static Str store_path(Arena *arena, const Folder *folder, size_t position) {
    return str_format(arena, "%s/job-%zu.db", folder->path.data, position + 1);
}

static bool lock_folder(Folder *folder, Error *err) {
    folder->lock = open(folder->path.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock >= 0 && flock(folder->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    int cause = errno;
    if (folder->lock >= 0)
        close(folder->lock);
    if (cause != EWOULDBLOCK)
        return FAIL(err, "cannot lock checkpoint folder \"%s\": %s", folder->path.data,
                    strerror(cause));
    error_set(err, (Span){0}, "checkpoint folder \"%s\" is locked by another process",
              folder->path.data);
    return WITH_HINT(err, "Stop that process, or give this job a folder of its own.");
}

static bool enter_folder(CheckpointFolders *folders, Str given, Folder **out, Error *err) {
    Arena *arena = folders->arena;
    const char *path = str_copy(arena, given).data;
    TRY(folder_create(path, err));
    char absolute[PATH_MAX];
    if (!realpath(path, absolute))
        return FAIL(err, "cannot open checkpoint folder \"%s\": %s", path, strerror(errno));
    for (size_t i = 0; i < folders->folders.count; i++) {
        *out = &folders->folders.items[i];
        if (str_is((*out)->path, absolute))
            return true;
    }
    Folder folder = {.path = str_copy(arena, str_from(absolute))};
    TRY(lock_folder(&folder, err));
    while (access(store_path(arena, &folder, folder.claimed.count).data, F_OK) == 0)
        ARRAY_PUSH(arena, &folder.claimed, false);
    ARRAY_PUSH(arena, &folders->folders, folder);
    *out = &folders->folders.items[folders->folders.count - 1];
    return true;
}

static void list_nodes(Arena *arena, const Node *node, StoredNodes *out) {
    if (node->state_id != 0)
        ARRAY_PUSH(arena, out, (StoredNode){.state_id = node->state_id, .name = node->name});
    for (size_t i = 0; i < node->inputs.count; i++)
        list_nodes(arena, node->inputs.items[i], out);
}

static bool holds(const StoredNodes *nodes, uint64_t state_id) {
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i].state_id == state_id)
            return true;
    return false;
}

// 0 for a store that belongs to another job. One that never got to a checkpoint is anyone's.
static size_t likeness(const StoreSummary *stored, const Graph *graph, const StoredNodes *nodes) {
    if (stored->epoch == 0)
        return 1;
    if (stored->fingerprint == graph->fingerprint)
        return EXACT_MATCH;
    size_t shared = 0;
    for (size_t i = 0; !stored->finished && i < nodes->count; i++)
        shared += holds(&stored->nodes, nodes->items[i].state_id);
    return shared * 2;
}

static bool choose_store(Arena *arena, const Folder *folder, const Graph *graph,
                         const StoredNodes *nodes, size_t *chosen, Error *err) {
    size_t best = 0;
    *chosen = folder->claimed.count;
    for (size_t i = 0; best < EXACT_MATCH && i < folder->claimed.count; i++) {
        if (folder->claimed.items[i])
            continue;
        CLEANUP(store_free) Store *store = NULL;
        TRY(store_open(store_path(arena, folder, i), &store, err));
        size_t score = likeness(store_summary(store), graph, nodes);
        if (score > best) {
            best = score;
            *chosen = i;
        }
    }
    return true;
}

static bool reads_a_resumed_source(const Node *node, const StoreSummary *stored) {
    if (node->inputs.count == 0)
        return holds(&stored->nodes, node->state_id);
    for (size_t i = 0; i < node->inputs.count; i++)
        if (reads_a_resumed_source(node->inputs.items[i], stored))
            return true;
    return false;
}

static bool check_no_state_is_missing(const Node *node, const StoreSummary *stored, Error *err) {
    for (size_t i = 0; i < node->inputs.count; i++)
        TRY(check_no_state_is_missing(node->inputs.items[i], stored, err));
    if (!node->needs_whole_input || holds(&stored->nodes, node->state_id) ||
        !reads_a_resumed_source(node, stored))
        return true;
    error_set(err, (Span){0},
              "the job does not fit checkpoint \"%s\": %.*s is new, or what feeds it has changed, "
              "so it would miss the rows that were read before",
              stored->path.data, STR_ARG(node->name));
    return WITH_HINT(err, "Undo the edit, or start again with an empty checkpoint folder.");
}

static bool check_no_state_is_left(const StoredNodes *nodes, const StoreSummary *stored,
                                   const JobConfig *config, Error *err) {
    for (size_t i = 0; i < stored->nodes.count; i++) {
        const StoredNode *node = &stored->nodes.items[i];
        if (!node->has_state || holds(nodes, node->state_id))
            continue;
        if (config->ignore_unclaimed_state) {
            log_warning("dropping the state of %s, which the job no longer has", node->name.data);
            continue;
        }
        error_set(err, (Span){0},
                  "the job does not fit checkpoint \"%s\", which holds state for %s that the job "
                  "no longer has",
                  stored->path.data, node->name.data);
        return WITH_HINT(err,
                         "Undo the edit, start again with an empty checkpoint folder, or set "
                         "execution.state-recovery.ignore-unclaimed-state to drop that state.");
    }
    return true;
}

bool recovery_claim_store(CheckpointFolders *folders, const Graph *graph, Arena *arena,
                          Store **store, Str *state_folder, Error *err) {
    Folder *folder;
    TRY(enter_folder(folders, graph->config->checkpoint_dir, &folder, err));
    StoredNodes nodes = {0};
    for (size_t i = 0; i < graph->sinks.count; i++)
        list_nodes(arena, graph->sinks.items[i], &nodes);

    size_t chosen;
    TRY(choose_store(arena, folder, graph, &nodes, &chosen, err));
    TRY(store_open(store_path(arena, folder, chosen), store, err));
    if (chosen == folder->claimed.count)
        ARRAY_PUSH(folders->arena, &folder->claimed, false);

    const StoreSummary *stored = store_summary(*store);
    for (size_t i = 0; i < graph->sinks.count; i++)
        TRY(check_no_state_is_missing(graph->sinks.items[i], stored, err));
    TRY(check_no_state_is_left(&nodes, stored, graph->config, err));
    *state_folder = str_format(arena, "%s/job-%zu", folder->path.data, chosen + 1);
    TRY(folder_create(state_folder->data, err));
    store_adopt(*store, graph->fingerprint, nodes);
    folder->claimed.items[chosen] = true;
    return true;
}
