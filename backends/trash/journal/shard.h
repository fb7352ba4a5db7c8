// SPDX-License-Identifier: MIT
// The directories of a home store whose names are ids: the journal, each of its shards, and the
// blobs.
#ifndef BELAY_JOURNAL_SHARD_H
#define BELAY_JOURNAL_SHARD_H

#include "backends/trash/keep/record.h"

#define SHARD_PATH_SIZE 48

// Starts zeroed, and may be filled again. Free the items.
struct ids {
	uint64_t *items; // newest first
	size_t count;
};

int ids_add(struct ids *ids, uint64_t id);
// Puts them in order, each once.
void ids_sort(struct ids *ids);
bool ids_have(const struct ids *ids, uint64_t id);

// Lists the ids in a directory that are followed by `suffix`. One that is not there is empty.
int shard_list(struct ids *ids, int home, const char *directory, const char *suffix);
// Lists the journals of a shard. One command asks several times, so the last answer is kept for as
// long as the shard's stamp is the same.
int shard_list_journals(struct ids *ids, int home, uint64_t shard);
// "DIRECTORY/SHARD"
const char *shard_path(char buffer[SHARD_PATH_SIZE], const char *directory, uint64_t shard);
// A number that changes when a journal comes to the shard or leaves it. 0 if the shard is not
// there, or has changed so recently that the next change might leave no trace.
uint64_t shard_stamp(int home, uint64_t shard);

#endif
