// SPDX-License-Identifier: MIT
// A remote file's metadata: as a JSON object, which is how replies and the journal have it, and
// what a new file gets.
#ifndef BELAY_STORAGE_METADATA_H
#define BELAY_STORAGE_METADATA_H

#include "backends/storage.h"

#include <cJSON.h>

cJSON *metadata_to_json(const struct storage_metadata *metadata);
// For cJSON_free, or NULL.
char *metadata_encode(const struct storage_metadata *metadata);
int metadata_decode(struct storage_metadata *metadata, const char *encoded);

// The "version-id" of encoded metadata, to be freed; or NULL.
char *metadata_version(const char *encoded);
// The content type that goes with a name's extension, or NULL.
const char *metadata_guess_type(const char *name);
// Drops what means nothing at another provider, or in another region.
void metadata_leave_store(struct storage_metadata *metadata);

#endif
