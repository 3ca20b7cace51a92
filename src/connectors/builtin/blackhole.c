// blackhole.c: the sink that drops every row.
#include "connectors/builtin/datagen.h"

static const Option blackhole_options[] = {{0}};

static bool blackhole_push(Operator *self, const Batch *borrowed, Error *err) {
    return true;
}

static const OperatorClass blackhole_class = {
    .name = "Blackhole",
    .size = sizeof(Operator),
    .push = blackhole_push,
};

static bool blackhole_plan(const TableUse *table, SinkPlan *out, Error *err) {
    TRY(datagen_excuse_options(table, blackhole_options, "connector \"blackhole\"", err));
    *out = (SinkPlan){
        .class = &blackhole_class,
        .accepts = CHANGELOG_RETRACT,
        .identity = STR("blackhole"),
    };
    return true;
}

const Connector blackhole_connector = {
    .name = "blackhole",
    .doc = "Drops every row.",
    .options = (const Option *const[]){blackhole_options, NULL},
    .plan_sink = blackhole_plan,
};
