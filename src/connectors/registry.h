// registry.h: the connectors that are built in.
#pragma once

#include "runtime/connector.h"

extern const Connector *const connectors[]; // Ends with NULL.

MUST_USE bool connector_find(const Setting *name, const Connector **out, Error *err);
