#include "runtime/recovery.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/values/number.h"
#include "runtime/state_fit.h"

enum { EXACT_MATCH = INT32_MAX };

typedef struct {
    size_t number;
    bool claimed;
} StoreFile;

typedef struct {
    Str path; // Absolute.
    int lock;
    ARRAY(StoreFile *) stores; // In the order of their numbers.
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

static Str store_path(Arena *arena, const Folder *folder, size_t number) {
    return str_format(arena, "%s/job-%zu.db", folder->path.data, number);
}

static StoreFile *add_store(Arena *arena, Folder *folder, size_t number) {
    ARRAY_PUSH(arena, &folder->stores, arena_copy(arena, &(StoreFile){number}, sizeof(StoreFile)));
    return folder->stores.items[folder->stores.count - 1];
}

static bool list_stores(Arena *arena, Folder *folder, Error *err) {
    struct dirent **entries;
    int count = scandir(folder->path.data, &entries, NULL, versionsort);
    if (count < 0)
        return FAIL(err, "cannot list checkpoint folder \"%s\": %s", folder->path.data,
                    strerror(errno));
    for (int i = 0; i < count; i++) {
        Str name = str_from(entries[i]->d_name);
        int64_t number;
        if (str_starts_with(name, STR("job-")) && str_ends_with(name, STR(".db")) &&
            integer_parse(str_slice(name, strlen("job-"), name.len - strlen(".db")), &number) &&
            number > 0)
            add_store(arena, folder, (size_t)number);
        free(entries[i]);
    }
    free(entries);
    return true;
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
    ARRAY_PUSH(arena, &folders->folders, folder);
    *out = &folders->folders.items[folders->folders.count - 1];
    return list_stores(arena, *out, err);
}

// 0 for a store that belongs to another job. One that never got to a checkpoint is anyone's.
static size_t rate_store(const StoreSummary *stored, const Graph *graph) {
    if (stored->epoch == 0)
        return 1;
    if (stored->fingerprint == graph->fingerprint)
        return EXACT_MATCH;
    size_t shared = 0;
    bool shares_a_source = false;
    for (size_t i = 0; !stored->finished && i < graph->stateful.count; i++) {
        const Node *node = graph->stateful.items[i];
        if (state_fit_knows(stored, node)) {
            shared++;
            shares_a_source |= node->inputs.count == 0;
        }
    }
    return graph->config->output_recurs && !shares_a_source ? 0 : shared * 2;
}

static bool fail_in_doubt(Str path, Error *err) {
    error_set(err, (Span){0},
              "checkpoint \"%s\" may be this statement's, before an edit, or that of a later "
              "statement with the same output",
              path.data);
    return WITH_HINT(err, "Of statements that write one table, put a new or edited one last.");
}

// Leaves *chosen NULL if the job needs a new store.
static bool choose_store(Arena *arena, const Folder *folder, const Graph *graph, StoreFile **chosen,
                         Error *err) {
    size_t best = 0;
    *chosen = NULL;
    for (size_t i = 0; best < EXACT_MATCH && i < folder->stores.count; i++) {
        StoreFile *file = folder->stores.items[i];
        if (file->claimed)
            continue;
        CLEANUP(store_free) Store *store = NULL;
        TRY(store_open(store_path(arena, folder, file->number), &store, err));
        size_t likeness = rate_store(store_summary(store), graph);
        if (likeness > best) {
            best = likeness;
            *chosen = file;
        }
    }
    if (graph->config->output_recurs && best > 1 && best < EXACT_MATCH)
        return fail_in_doubt(store_path(arena, folder, (*chosen)->number), err);
    return true;
}

bool recovery_claim_store(CheckpointFolders *folders, const Graph *graph, Arena *arena,
                          StoreClaim *out, Error *err) {
    Folder *folder;
    StoreFile *file;
    TRY(enter_folder(folders, graph->config->checkpoint_dir, &folder, err));
    TRY(choose_store(arena, folder, graph, &file, err));
    if (!file) {
        size_t count = folder->stores.count;
        file = add_store(folders->arena, folder,
                         count ? folder->stores.items[count - 1]->number + 1 : 1);
    }
    TRY(store_open(store_path(arena, folder, file->number), &out->store, err));
    StoredNodes nodes;
    TRY(state_fit(arena, store_summary(out->store), graph, &nodes, err));
    store_adopt(out->store, graph->fingerprint, nodes);
    out->state_folder = str_format(arena, "%s/job-%zu", folder->path.data, file->number);
    TRY(folder_create(out->state_folder.data, err));
    file->claimed = true;
    out->held = &file->claimed;
    return true;
}
