// SPDX-License-Identifier: MIT
// The multipart uploads that this run has begun, and the sizes of their parts. For any thread.
#ifndef BELAY_ENDPOINT_UPLOADS_H
#define BELAY_ENDPOINT_UPLOADS_H

#include "policy/gate/storage/site.h"

#define UPLOAD_MOST_PARTS 10000

int uploads_add(const struct site *site, const char *id);
// False if this run has begun none of that id for that key. Sets *size to that of all its parts.
bool uploads_find(const struct site *site, const char *id, uint64_t *size);
// A part takes the place of an earlier one of its number. Sets *total as uploads_find does.
int uploads_add_part(const struct site *site, const char *id, uint64_t number, uint64_t size,
		     uint64_t *total);

#endif
