// server.h: the status page, metrics and health of a process, on a thread of their own. No request
// changes anything.
#pragma once

#include "engine/monitor.h"

typedef struct HttpServer HttpServer;

// The address is HOST:PORT, or only a port, which is on the loopback. Port 0 is any that is free.
MUST_USE bool http_server_start(Str address, Monitor *monitor, HttpServer **out, Error *err);
void http_server_free(HttpServer **server); // Before the monitor.
