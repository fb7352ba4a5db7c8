// SPDX-License-Identifier: MIT
// TLS through libcurl, the same for every protocol.
#ifndef BELAY_TLS_H
#define BELAY_TLS_H

#include "backends/storage.h"

#include <curl/curl.h>

// Sets the oldest version that will do, and whose certificates are trusted. Without `secure`, the
// connection is not expected to need them.
CURLcode tls_set_up(CURL *easy, const struct storage_access *access, bool secure);
// If `code` is about a certificate, sets the fault and returns true. Both strings are shown as
// they are.
bool tls_explain(CURLcode code, const char *host, const char *cause, struct fault *fault);

#endif
