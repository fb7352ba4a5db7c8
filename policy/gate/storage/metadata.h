// SPDX-License-Identifier: MIT
// A remote file's metadata as a JSON object, which is how replies and the journal have it.
#ifndef BELAY_STORAGE_METADATA_H
#define BELAY_STORAGE_METADATA_H

#include "backends/storage.h"

#include <cJSON.h>

cJSON *metadata_to_json(const struct storage_metadata *metadata);
// For cJSON_free, or NULL.
char *metadata_encode(const struct storage_metadata *metadata);
int metadata_decode(struct storage_metadata *metadata, const char *encoded);

#endif
