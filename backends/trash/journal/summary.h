// SPDX-License-Identifier: MIT
// The totals of an operation.
#ifndef BELAY_JOURNAL_SUMMARY_H
#define BELAY_JOURNAL_SUMMARY_H

#include "backends/trash/journal/operation.h"
#include "backends/trash/journal/reader.h"

// Together they make operation->summary and its scope, from each entry in turn.
void summary_begin(struct operation *operation);
int summary_add(struct operation *operation, const struct kept *kept);

// Appends the summary to the journal. Failure costs only speed.
void summary_save(const char *root, struct operation *operation);
// Takes it from the file's last record, if that is a summary with this for its first field.
bool summary_recall(struct operation *operation, const struct reader *reader, uint64_t covers);

#endif
