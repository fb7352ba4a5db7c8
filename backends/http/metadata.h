// SPDX-License-Identifier: MIT
// An object's metadata, from the headers of a reply and into those of a request.
#ifndef BELAY_HTTP_METADATA_H
#define BELAY_HTTP_METADATA_H

#include "backends/http/dialect.h"

int http_read_metadata(struct http_task *task, const char *key,
		       const struct storage_metadata *headers, struct storage_metadata *metadata);
// Leaves out what the dialect has no header for. Fails with errno.
int http_write_metadata(const struct http_dialect *dialect, const struct storage_metadata *metadata,
			struct storage_metadata *headers);

#endif
