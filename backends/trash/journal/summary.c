// SPDX-License-Identifier: MIT
#include "backends/trash/journal/summary.h"

#include "backends/trash/keep/journal.h"
#include "common/path.h"

#include <stdlib.h>

// Shortens the scope to a directory that also holds `path`. An empty scope stands for "/".
static int narrow(struct operation *operation, const char *path)
{
	char *scope = operation->scope;
	size_t same;

	if (!*path)
		return 0;
	if (!scope && !(scope = operation->scope = strdup(path)))
		return -1;
	same = path_common_length(scope, path);
	scope[same] = '\0';
	operation->summary.path = same ? scope : "/";
	return 0;
}

static void count_change(struct summary *summary, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	switch (kept->kind) {
	case RECORD_REMOVE:
		if (entry->flags & ENTRY_REPLACED)
			summary->overwritten += entry->files;
		else
			summary->removed += entry->files;
		summary->folders += S_ISDIR(entry->mode);
		summary->size += entry->size;
		break;
	case RECORD_APPEND:
	case RECORD_OVERWRITE:
		summary->overwritten++;
		summary->size += entry->size;
		break;
	case RECORD_CREATE:
		summary->created += entry->files;
		break;
	case RECORD_LOST:
		summary->lost++;
		break;
	case RECORD_MOVE:
	case RECORD_EXCHANGE:
		summary->moved++;
		break;
	default:
		break;
	}
}

static void count(struct summary *summary, const struct kept *kept)
{
	bool precious = !(kept->entry.flags & (ENTRY_SCRATCH | ENTRY_HOUSEKEEPING));

	if (kept->entry.time > summary->last_time)
		summary->last_time = kept->entry.time;
	if (kept_may_have_blob(kept)) {
		summary->elsewhere += *kept->entry.store != '\0';
		summary->disk += kept->entry.disk;
		summary->held += precious && kept->kind != RECORD_CREATE &&
				 !(kept->entry.flags & ENTRY_UNKEPT);
	}
	if (!kept_is_change(kept))
		return;
	count_change(summary, kept);
	summary->entries++;
	summary->precious += precious;
	summary->pending += kept_is_undoable(kept);
	summary->at_stake += precious && kept_is_undoable(kept) && kept_is_content(kept);
	if (kept->undone_by)
		summary->undone_by = kept->undone_by;
}

void summary_begin(struct operation *operation)
{
	operation->summary = (struct summary){ .covers = operation->length,
					       .last_time = ID_TO_TIME(operation->id),
					       .path = "/" };
}

int summary_add(struct operation *operation, const struct kept *kept)
{
	count(&operation->summary, kept);
	operation->has_idle |= kept->state == KEPT_IDLE;
	if (!kept_is_change(kept))
		return 0;
	if (kept_is_rename(kept) && narrow(operation, kept->entry.detail) < 0)
		return -1;
	return narrow(operation, kept->entry.path);
}

void summary_save(const char *root, struct operation *operation)
{
	struct record record = { RECORD_SUMMARY, .summary = operation->summary };
	struct journal_space *space = malloc(sizeof(*space));

	if (space && journal_add(root, operation->id, &record, space) == 0)
		operation->length += strlen(space->line);
	free(space);
}

struct recalling {
	struct operation *operation;
	uint64_t covers;
};

static int take_summary(const struct record *record, void *context)
{
	const struct recalling *recalling = context;
	struct operation *operation = recalling->operation;

	if (record->kind != RECORD_SUMMARY || record->summary.covers != recalling->covers ||
	    !(operation->scope = strdup(record->summary.path)))
		return -1;
	operation->summary = record->summary;
	operation->summary.path = operation->scope;
	return 1;
}

bool summary_recall(struct operation *operation, const struct reader *reader, uint64_t covers)
{
	return reader_each(reader, reader_last_offset(reader), READ_NO_ENTRIES, take_summary,
			   &(struct recalling){ operation, covers }) > 0;
}
