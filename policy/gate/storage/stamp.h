// SPDX-License-Identifier: MIT
// A stamp tells one version of a remote file from another, as well as its server can: by its size,
// and its etag or else its time.
//
// A file that an undo puts back gets a new time, and often a new etag. So the two stamps are noted
// as the same, or the undo of an earlier change would take that file for somebody's later work.
#ifndef BELAY_STORAGE_STAMP_H
#define BELAY_STORAGE_STAMP_H

#include "backends/storage.h"
#include "backends/trash/keep/record.h"
#include "common/map.h"

uint64_t stamp_of_file(const char *url, const struct storage_entry *file);
uint64_t stamp_before(const struct entry *entry);
uint64_t stamp_after(const char *url, const struct settled *settled);

// A note that is lost costs only a false conflict, so neither of these fails.
void stamp_note_same(const char *data, uint64_t a, uint64_t b);
void stamp_read_notes(const char *data, struct map *notes);
bool stamp_is_same(const struct map *notes, uint64_t a, uint64_t b);

#endif
