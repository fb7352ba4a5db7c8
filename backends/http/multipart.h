// SPDX-License-Identifier: MIT
// An object made of parts that are sent side by side. It appears whole or not at all: after a
// failure, or when cancelled, the parts are cleared away.
#ifndef BELAY_HTTP_MULTIPART_H
#define BELAY_HTTP_MULTIPART_H

#include "backends/http/dialect.h"

// The most that one request may upload or copy.
#define HTTP_LARGEST_BODY (5120 * MIB)
#define HTTP_LEAST_PART (5 * MIB)
#define HTTP_MOST_PARTS 10000

// Gives `request`, which has its method and URL, the content of a part, sends it and sets the
// part's etag. Parts are begun in order.
typedef int http_part_sender(struct http_task *task, struct http_request *request,
			     const struct http_upload *upload, size_t index, void *context);

// `wanted` has the key, the metadata, a size that is not 0, and `by_crc`.
int http_multipart(struct http_task *task, const struct http_upload *wanted,
		   enum storage_write write, http_part_sender *send, void *context);

// Of each part but the last.
uint64_t http_part_size(uint64_t size);

#endif
