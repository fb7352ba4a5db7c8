// SPDX-License-Identifier: MIT
// One piece of a download, written to its place in the file and resumed where a connection broke.
#ifndef BELAY_HTTP_FETCH_H
#define BELAY_HTTP_FETCH_H

#include "backends/http/dialect.h"

struct http_fetch {
	const struct storage_entry *entry; // with the etag that every reply must have
	int fd;
	struct http_part *piece;
	bool alone;    // it is the whole object
	size_t number; // if not 0, the server's part to ask for, which sets the piece's place
	struct checksum *md5; // takes the bytes as they come; may be NULL
	// Results, after a failure too:
	uint64_t done;             // the bytes that have been reported as moved
	bool refused;              // the server does not serve such a piece
	struct http_object object; // as a reply with the whole object described it, if one did
	struct storage_metadata *headers; // if not NULL, gets those of such a reply
	bool lengthless;                  // such a reply stated no length
};

int http_fetch(struct http_task *task, struct http_fetch *fetch);

#endif
