// time_now.c: the time now. It is read once for a batch, so all rows and calls in it agree.
#include "base/clock.h"
#include "expr/functions/time_unit.h"

static bool bind_whole_seconds(Binding *binding, Error *err) {
    binding_set_type(binding, type_sized(TYPE_TIME, 0));
    return true;
}

static bool evaluate_now(Evaluation *evaluation, const Expr *call, Selection rows, Vector *out,
                         Error *err) {
    if (evaluation->now_ms == 0)
        evaluation->now_ms = clock_epoch_ms();
    Timestamp instant = timestamp_of_millis(evaluation->now_ms);
    Timestamp local = {instant.seconds + time_zone_offset(call->time_zone, instant.seconds),
                       instant.nanos};
    *out = vector_new(evaluation->arena, call->type, 1);
    out->constant = true;
    if (call->type.id == TYPE_BIGINT)
        vector_set_integer(out, 0, instant.seconds);
    else if (call->type.id == TYPE_DATE)
        vector_set_integer(out, 0, timestamp_days(local));
    else if (call->type.id == TYPE_TIME)
        vector_set_integer(out, 0, timestamp_to_time(local, call->type.precision));
    else
        vector_set_timestamp(out, 0, call->type.id == TYPE_TIMESTAMP_LTZ ? instant : local);
    return true;
}

#define FAMILY time_now_functions
#define FAMILY_TITLE "The time now"
#define FAMILY_LIST "catalog/functions/time_now.def"
#include "expr/family.h"
