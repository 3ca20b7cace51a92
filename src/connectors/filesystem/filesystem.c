#include "runtime/connector.h"

const Connector filesystem_connector = {
    .name = "filesystem",
    .doc = "Reads and writes files.",
    .options = (const Option *const[]){NULL},
};
