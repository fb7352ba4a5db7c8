// SPDX-License-Identifier: MIT
// Turns a journal's records into entries in their present state. Whatever reads the records also
// sets the operation's header.
#ifndef BELAY_JOURNAL_REPLAY_H
#define BELAY_JOURNAL_REPLAY_H

#include "backends/trash/journal/operation.h"
#include "backends/trash/journal/reader.h"

// Fills in the operation's entries.
int replay_whole(const char *root, struct operation *operation, const struct reader *reader);
// Its two halves: what the records say, and what has happened to files and items without a record.
int replay_records(struct operation *operation, const struct reader *reader);
void replay_look(const char *root, struct operation *operation);

// Visits the entries in order, until a result other than 0, which it returns. It holds one at a
// time, unless notes tie them to each other; then it fills them in first.
int replay_each(const char *root, struct operation *operation, const struct reader *reader,
		operation_visit *visit, void *context);

// Copies the header into the operation.
int replay_header(struct operation *operation, const struct header *header);

#endif
