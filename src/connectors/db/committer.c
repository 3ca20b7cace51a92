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
    return member->writer->owner->node->state_id;
}

bool db_committer_join(DbCommitter *self, DbConnection *connection, Arena *arena, Error *err) {
    const DbDeclaration *declared = &self->writer->config->table;
    const DbTable *target = self->writer->target.table;
    if (!target->transactional)
        return FAIL(err, "exactly-once delivery needs transactions, which table %s does not have",
                    target->quoted.data);
    TRY(db_marker_claim(&self->marker, connection, arena, declared, target->namespace,
                        self->backlog, err));
    self->group = group_obtain(self->marker.job, declared->server);
    pthread_mutex_lock(&self->group->lock);
    DbCommitter **link = &self->group->members;
    while (*link && rank(*link) < rank(self))
        link = &(*link)->next;
    self->next = *link;
    *link = self;
    pthread_mutex_unlock(&self->group->lock);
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
    group->is_incomplete |= db_backlog_sealed(self->backlog, 0) != NULL;
    pthread_mutex_unlock(&group->lock);
    group_release(group);
    self->group = NULL;
}

bool db_committer_snapshot(DbCommitter *self, uint64_t epoch, Buffer *out, Error *err) {
    pthread_mutex_lock(&self->group->lock);
    bool succeeded = db_backlog_snapshot(self->backlog, epoch, out, err);
    pthread_mutex_unlock(&self->group->lock);
    return succeeded;
}

typedef struct {
    DbCommitGroup *group;
    uint64_t epoch;
    DbConnection *connection;
    DbWriter *writer; // Of the member whose log is being read.
} Commit;

static const DbLog *durable_log(const Commit *commit, const DbCommitter *member, size_t position) {
    const DbLog *log = db_backlog_sealed(member->backlog, position);
    return log && log->epoch <= commit->epoch ? log : NULL;
}

static bool stage_block(void *context, Str block, Error *err) {
    const Commit *commit = context;
    return db_writer_stage(commit->writer, commit->connection, block, err);
}

// The marker says where to start, since a commit may have succeeded without our hearing of it.
static bool apply_member(Commit *commit, const DbCommitter *member, Error *err) {
    size_t next;
    TRY(db_marker_lock(&member->marker, commit->connection, member->backlog, &next, err));
    commit->writer = member->writer;
    for (const DbLog *log; (log = durable_log(commit, member, next)); next++) {
        TRY(db_backlog_read(member->backlog, log, stage_block, commit, err));
        TRY(db_marker_advance(&member->marker, commit->connection, log, err));
    }
    return true;
}

static bool apply_all(DbConnection *connection, void *context, Error *err) {
    Commit *commit = context;
    for (const DbCommitter *member = commit->group->members; member; member = member->next)
        if (durable_log(commit, member, 0))
            TRY(apply_member(commit, member, err));
    return true;
}

static bool apply_in_transaction(DbConnection *connection, void *context, Error *err) {
    return db_in_transaction(connection, apply_all, context, err);
}

static bool commit_group(DbCommitter *self, Commit *commit, Error *err) {
    if (!durable_log(commit, self, 0))
        return true;
    if (commit->group->is_incomplete) {
        error_set(err, (Span){0}, "another sink of the same database has failed");
        err->retryable = true;
        return false;
    }
    TRY(db_retry(commit->connection, self->writer->owner, self->writer->config->retries,
                 apply_in_transaction, commit, err));
    for (DbCommitter *member = commit->group->members; member; member = member->next) {
        for (const DbLog *log; (log = durable_log(commit, member, 0));) {
            member->backlog->last_applied = log->token;
            db_backlog_remove_oldest(member->backlog);
        }
    }
    return true;
}

bool db_committer_commit(DbCommitter *self, DbConnection *connection, uint64_t epoch, Error *err) {
    pthread_mutex_lock(&self->group->lock);
    bool succeeded = commit_group(self, &(Commit){self->group, epoch, connection}, err);
    pthread_mutex_unlock(&self->group->lock);
    return succeeded;
}
