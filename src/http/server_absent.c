// server.h for a build without libmicrohttpd.
#include "base/feature.h"
#include "http/server.h"

bool http_server_start(Str address, Monitor *monitor, HttpServer **out, Error *err) {
    return feature_refuse("the status page and metrics of --http", "status_page", err);
}

void http_server_free(HttpServer **server) {
}
