// SPDX-License-Identifier: MIT
// The multipart uploads that this run has begun, and the sizes of their parts. For any thread.
#ifndef BELAY_ENDPOINT_UPLOADS_H
#define BELAY_ENDPOINT_UPLOADS_H

#include "policy/gate/storage/site.h"

#define UPLOAD_MOST_PARTS 10000

int uploads_add(const struct site *site, const char *id);
bool uploads_has(const struct site *site, const char *id);
// 0 for a part that was not sent.
uint64_t uploads_part_size(const struct site *site, const char *id, uint64_t number);
// A part takes the place of an earlier one of its number. Sets *total to the size of them all.
int uploads_add_part(const struct site *site, const char *id, uint64_t number, uint64_t size,
		     uint64_t *total);

#endif
