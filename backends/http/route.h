// SPDX-License-Identifier: MIT
// How a request reaches its server: name lookup, proxy and TLS.
#ifndef BELAY_HTTP_ROUTE_H
#define BELAY_HTTP_ROUTE_H

#include "backends/http/client.h"

CURLcode http_route(CURL *easy, const struct http_client *client, const char *url);

#endif
