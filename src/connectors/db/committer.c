#include "connectors/db/committer.h"

#include <pthread.h>

struct DbCommitGroup {
    Str job;
    const DbServer *server;
    size_t references; // Under groups_lock, like `next`.
    DbCommitGroup *next;

    pthread_mutex_t lock;
    DbCommitter *members; // In the order of their state ids, which is that of their row locks.
    bool is_incomplete;   // A member has left with a log, so the others must not go on without it.
};

static pthread_mutex_t groups_lock = PTHREAD_MUTEX_INITIALIZER;
static DbCommitGroup *groups;

static DbCommitGroup *group_obtain(Str job, const DbServer *server) {
    pthread_mutex_lock(&groups_lock);
    DbCommitGroup *group = groups;
    while (group && !(str_equal(group->job, job) && group->server->driver == server->driver &&
                      str_equal(group->server->account, server->account)))
        group = group->next;
    if (!group) {
        group = memory_alloc(sizeof *group);
        *group = (DbCommitGroup){job, server, .next = groups, .lock = PTHREAD_MUTEX_INITIALIZER};
        groups = group;
    }
    group->references++;
    pthread_mutex_unlock(&groups_lock);
    return group;
}

static void group_release(DbCommitGroup *group) {
    pthread_mutex_lock(&groups_lock);
    if (--group->references == 0) {
        DbCommitGroup **link = &groups;
        while (*link != group)
            link = &(*link)->next;
        *link = group->next;
        pthread_mutex_destroy(&group->lock);
        free(group);
    }
    pthread_mutex_unlock(&groups_lock);
}

static uint64_t rank(const DbCommitter *member) {
    return member->backlog->owner->node->state_id;
}

static const DbSinkConfig *config_of(const DbCommitter *member) {
    return member->backlog->owner->node->config;
}

void db_committer_join(DbCommitter *self) {
    Str job = str_from(operator_job_id(self->backlog->owner));
    self->group = group_obtain(job, config_of(self)->table.server);
    pthread_mutex_lock(&self->group->lock);
    DbCommitter **link = &self->group->members;
    while (*link && rank(*link) < rank(self))
        link = &(*link)->next;
    self->next = *link;
    *link = self;
    pthread_mutex_unlock(&self->group->lock);
}

bool db_committer_claim(DbCommitter *self, DbConnection *connection, Arena *arena, Str namespace,
                        Error *err) {
    Backlog *backlog = self->backlog;
    if (!backlog->has_marker) {
        backlog->marker_namespace.len = 0;
        buffer_append_str(&backlog->marker_namespace, namespace);
    }
    TRY(db_marker_claim(&self->marker, connection, arena, config_of(self)->table.server, backlog,
                        err));
    backlog->has_marker = true;
    return true;
}

void db_committer_leave(DbCommitter *self) {
    DbCommitGroup *group = self->group;
    if (!group)
        return;
    pthread_mutex_lock(&group->lock);
    DbCommitter **link = &group->members;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    group->is_incomplete |= backlog_sealed(self->backlog, 0) != NULL;
    pthread_mutex_unlock(&group->lock);
    group_release(group);
    self->group = NULL;
}

bool db_committer_snapshot(DbCommitter *self, uint64_t epoch, Buffer *out, Error *err) {
    pthread_mutex_lock(&self->group->lock);
    bool succeeded = backlog_snapshot(self->backlog, epoch, out, err);
    pthread_mutex_unlock(&self->group->lock);
    return succeeded;
}

typedef struct {
    DbCommitGroup *group;
    uint64_t epoch;
    DbConnection *connection;
    DbCommitter *member; // The one whose log is being read.
} Commit;

static const BacklogEntry *durable_log(const Commit *commit, const DbCommitter *member,
                                       size_t position) {
    const BacklogEntry *log = backlog_sealed(member->backlog, position);
    return log && log->epoch <= commit->epoch ? log : NULL;
}

static bool stage_block(void *context, Str block, Error *err) {
    const Commit *commit = context;
    return db_targets_stage(commit->member->targets, commit->connection, block, err);
}

static bool change_schema(void *context, Str block, Error *err) {
    const Commit *commit = context;
    return db_targets_change(commit->member->targets, commit->connection, block, err);
}

// Goes as far as a schema change that has yet to be made. The marker says where to start, since a
// commit may have succeeded without our hearing of it.
static bool apply_member(Commit *commit, DbCommitter *member, Error *err) {
    TRY(db_marker_lock(&member->marker, commit->connection, member->backlog, &member->applied,
                       err));
    commit->member = member;
    for (const BacklogEntry *log; (log = durable_log(commit, member, member->applied));) {
        if (!log->is_schema_change)
            TRY(backlog_read(member->backlog, log, stage_block, commit, err));
        else if (log->token != member->made_change)
            break;
        TRY(db_marker_advance(&member->marker, commit->connection, log, err));
        member->applied++;
    }
    return true;
}

static bool apply_all(DbConnection *connection, void *context, Error *err) {
    Commit *commit = context;
    for (DbCommitter *member = commit->group->members; member; member = member->next) {
        member->applied = 0;
        if (durable_log(commit, member, 0))
            TRY(apply_member(commit, member, err));
    }
    return true;
}

static bool apply_in_transaction(DbConnection *connection, void *context, Error *err) {
    return db_in_transaction(connection, apply_all, context, err);
}

// Forgets what the transaction has applied, and makes the schema change at which it stopped.
static bool follow_up(Commit *commit, DbCommitter *member, bool *has_more, Error *err) {
    for (; member->applied > 0; member->applied--) {
        member->backlog->last_applied = backlog_sealed(member->backlog, 0)->token;
        TRY(backlog_remove_oldest(member->backlog, err));
    }
    const BacklogEntry *change = durable_log(commit, member, 0);
    if (!change)
        return true;
    commit->member = member;
    TRY(backlog_read(member->backlog, change, change_schema, commit, err));
    member->made_change = change->token;
    *has_more = true;
    return true;
}

static bool commit_group(DbCommitter *self, Commit *commit, Error *err) {
    if (!durable_log(commit, self, 0))
        return true;
    if (commit->group->is_incomplete) {
        error_set(err, (Span){0}, "another sink of the same database has failed");
        err->retryable = true;
        return false;
    }
    for (bool has_more = true; has_more;) {
        has_more = false;
        TRY(db_retry(commit->connection, self->backlog->owner, config_of(self)->retries,
                     apply_in_transaction, commit, err));
        for (DbCommitter *member = commit->group->members; member; member = member->next)
            TRY(follow_up(commit, member, &has_more, err));
    }
    return true;
}

bool db_committer_commit(DbCommitter *self, DbConnection *connection, uint64_t epoch, Error *err) {
    pthread_mutex_lock(&self->group->lock);
    bool succeeded = commit_group(self, &(Commit){self->group, epoch, connection}, err);
    pthread_mutex_unlock(&self->group->lock);
    return succeeded;
}
