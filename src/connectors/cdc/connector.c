#include "connectors/cdc/connector.h"

#include "connectors/mysql_client/config.h"

const Option mysql_cdc_options[] = {{0}};

bool mysql_cdc_plan_source(const TableUse *table, SourcePlan *out, Error *err) {
    return FAIL(err, "reading MySQL's changes is not supported yet");
}

const Connector mysql_cdc_connector = {
    .name = "mysql-cdc",
    .doc = "Reads MySQL or MariaDB tables, and then their changes from the binary log.",
    .options = (const Option *const[]){mysql_connection_options, mysql_cdc_options, NULL},
    .plan_source = mysql_cdc_plan_source,
};
