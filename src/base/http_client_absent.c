// http_client.h for a build without libcurl.
#include "base/feature.h"
#include "base/http_client.h"

bool http_client_require(Error *err) {
    return feature_refuse("the HTTP client", "http_client", err);
}

bool http_request(HttpRequest *request, Error *err) {
    return http_client_require(err);
}
