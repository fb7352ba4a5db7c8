// SPDX-License-Identifier: MIT
#include "backends/trash/journal/operation.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/replay.h"
#include "backends/trash/journal/summary-cache.h"
#include "backends/trash/journal/summary.h"
#include "backends/trash/keep/journal.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/path.h"

#include <signal.h>
#include <stdlib.h>

// A journal longer than this gets a summary at its end, and is then read only at both ends.
#define SHORT_JOURNAL 32768

// Reads an open journal into a blank operation.
typedef int read_method(const char *root, struct operation *operation, const struct reader *reader);

static int read_whole(const char *root, struct operation *operation, const struct reader *reader)
{
	int result = replay_whole(root, operation, reader);

	for (size_t i = 0; i < operation->count && result == 0; i++)
		result = summary_add(operation, &operation->entries[i]);
	return result;
}

static int take_header(const struct record *record, void *operation)
{
	return record->kind == RECORD_OPERATION && replay_header(operation, &record->header) < 0
		       ? -1
		       : 1;
}

struct summing {
	struct operation *operation;
	struct proviso proviso;
};

static int add_to_summary(const struct kept *kept, void *context)
{
	struct summing *summing = context;

	proviso_add(&summing->proviso, kept);
	return summary_add(summing->operation, kept);
}

static int sum_up(const char *root, struct operation *operation, const struct reader *reader)
{
	struct summing summing = { .operation = operation };
	int result = replay_each(root, operation, reader, add_to_summary, &summing);

	if (result == 0 && summing.proviso.count == 0)
		summary_save(root, operation);
	else if (result == 0)
		proviso_save(&summing.proviso, root, operation);
	proviso_clear(&summing.proviso);
	return result;
}

static int read_header(const char *root, struct operation *operation, const struct reader *reader)
{
	(void)root;
	return reader_each(reader, 0, READ_ALL, take_header, operation) < 0 ? -1 : 0;
}

static int read_summary(const char *root, struct operation *operation, const struct reader *reader)
{
	if (reader->length <= SHORT_JOURNAL)
		return read_whole(root, operation, reader);
	if (!summary_recall(operation, reader, reader_last_offset(reader)) &&
	    !proviso_recall(root, operation))
		return sum_up(root, operation, reader);
	return read_header(root, operation, reader);
}

static void blank(struct operation *operation, uint64_t id, const struct reader *reader)
{
	// This header stands in for one that is torn.
	*operation = (struct operation){ id, reader->length, reader->written,
					 .header = { .run = id,
						     .cwd = "",
						     .command = "?",
						     .project = "",
						     .step_command = "" } };
	summary_begin(operation);
}

void operation_clear(struct operation *operation)
{
	free(operation->header_strings);
	free(operation->scope);
	free(operation->strings);
	free(operation->entries);
	free(operation->label);
	free(operation->undoes.items);
}

static struct operation *read_by(const char *root, uint64_t id, const struct reader *reader,
				 read_method *method)
{
	struct operation *operation = malloc(sizeof(*operation));

	if (operation)
		blank(operation, id, reader);
	if (operation && method(root, operation, reader) < 0) {
		operation_free(operation);
		operation = NULL;
	}
	return operation;
}

// Closes the reader.
static struct operation *load(const char *root, uint64_t id, const struct reader *reader,
			      read_method *method)
{
	struct operation *operation = read_by(root, id, reader, method);

	reader_close(reader);
	return operation;
}

struct operation *operation_read_header(uint64_t id, const struct reader *reader)
{
	return read_by(NULL, id, reader, read_header);
}

struct operation *operation_load(const char *root, uint64_t id)
{
	struct reader reader;

	return reader_open_journal(&reader, root, id) < 0 ? NULL
							  : load(root, id, &reader, read_whole);
}

struct operation *operation_peek(const char *root, uint64_t id)
{
	struct reader reader;

	return reader_open_journal(&reader, root, id) < 0 ? NULL
							  : load(root, id, &reader, read_summary);
}

struct operation *operation_load_file(const char *root, uint64_t id, const char *path)
{
	struct reader reader;

	return reader_open(&reader, path) < 0 ? NULL : load(root, id, &reader, read_whole);
}

struct scanning {
	struct operation *operation;
	operation_visit *visit;
	void *context;
};

static int scan_entry(const struct kept *kept, void *context)
{
	const struct scanning *scanning = context;

	if (summary_add(scanning->operation, kept) < 0)
		return -1;
	return scanning->visit ? scanning->visit(kept, scanning->context) : 0;
}

struct operation *operation_scan(const char *root, uint64_t id, const struct reader *reader,
				 operation_visit *visit, void *context)
{
	struct scanning scanning = { malloc(sizeof(struct operation)), visit, context };

	if (!scanning.operation)
		return NULL;
	blank(scanning.operation, id, reader);
	if (replay_each(root, scanning.operation, reader, scan_entry, &scanning) == 0)
		return scanning.operation;
	operation_free(scanning.operation);
	return NULL;
}

struct operation *operation_scan_journal(const char *root, uint64_t id, operation_visit *visit,
					 void *context)
{
	struct operation *operation;
	struct reader reader;

	if (reader_open_journal(&reader, root, id) < 0)
		return NULL;
	operation = operation_scan(root, id, &reader, visit, context);
	reader_close(&reader);
	return operation;
}

struct operation *operation_load_totals(const char *root, uint64_t id)
{
	return operation_scan_journal(root, id, NULL, NULL);
}

int operation_each_entry(const char *root, const struct operation *operation,
			 operation_visit *visit, void *context)
{
	struct operation streamed;
	struct reader reader;
	int result = 0;

	if (operation->strings) {
		for (size_t i = 0; i < operation->count && result == 0; i++)
			result = visit(&operation->entries[i], context);
		return result;
	}
	if (reader_open_journal(&reader, root, operation->id) < 0)
		return errno == ENOENT ? 0 : -1;
	blank(&streamed, operation->id, &reader);
	result = replay_each(root, &streamed, &reader, visit, context);
	operation_clear(&streamed);
	reader_close(&reader);
	return result;
}

struct operation *operation_load_header(const char *root, uint64_t id)
{
	struct reader reader;

	return reader_open_journal(&reader, root, id) < 0 ? NULL
							  : load(root, id, &reader, read_header);
}

int operation_complete(const char *root, struct operation *operation)
{
	struct reader reader;
	int result;

	if (operation->strings)
		return 0;
	if (reader_open_journal(&reader, root, operation->id) < 0)
		return errno == ENOENT ? 0 : -1;
	operation_clear(operation);
	blank(operation, operation->id, &reader);
	result = read_whole(root, operation, &reader);
	reader_close(&reader);
	return result;
}

void operation_free(struct operation *operation)
{
	if (operation)
		operation_clear(operation);
	free(operation);
}

size_t operation_find_holder(const struct map *directories, const struct kept *kept)
{
	const char *path = kept->entry.path;

	if (kept->kind != RECORD_REMOVE)
		return 0;
	return map_get(directories, hash_bytes(HASH_START, path, path_dir_length(path)));
}

int operation_note_holder(struct map *directories, const struct kept *kept)
{
	if (kept->kind != RECORD_REMOVE || kept->state == KEPT_CANCELLED ||
	    !S_ISDIR(kept->entry.mode))
		return 0;
	return map_set(directories, hash_of_string(kept->entry.path), kept->number);
}

// Backwards, because a directory is removed after what it held.
int operation_fold(struct operation *operation)
{
	struct map directories = { 0 };
	int result = 0;

	for (size_t i = operation->count; i-- > 0 && result == 0;) {
		struct kept *kept = &operation->entries[i];
		size_t holder = operation_find_holder(&directories, kept);

		kept->top = kept;
		kept->files = kept->size = 0;
		if (holder && operation->entries[holder - 1].state == kept->state)
			kept->top = operation->entries[holder - 1].top;
		kept->top->files += kept->entry.files;
		kept->top->size += kept->entry.size;
		kept->top->precious |= !(kept->entry.flags & ENTRY_SCRATCH);
		result = operation_note_holder(&directories, kept);
	}
	map_clear(&directories);
	return result;
}

uint64_t operation_step(const struct operation *operation)
{
	return operation->header.step ? operation->header.step : operation->id;
}

bool operation_is_repair(const struct operation *operation)
{
	return operation->header.depth % 2 == 1;
}

bool operation_is_real(const struct operation *operation)
{
	return operation->summary.entries > 0;
}

bool operation_is_notable(const struct operation *operation)
{
	return operation->summary.precious > 0 || operation->label;
}

bool operation_process_lives(const struct operation *operation)
{
	return kill((pid_t)operation->header.pid, 0) == 0 || errno != ESRCH;
}

static bool entry_touches(const char *root, const struct kept *kept, const char *path)
{
	struct statx status;

	if (!kept_is_change(kept))
		return false;
	if (path_within(kept->entry.path, path))
		return true;
	if (kept_is_rename(kept))
		return path_within(kept->entry.detail, path) ||
		       path_within(path, kept->entry.path) || path_within(path, kept->entry.detail);
	// Once a tree has left the trash, there is no telling what it held.
	return kept_holds(kept, path) &&
	       (!kept_is_content(kept) ||
		blob_stat(root, kept, path + strlen(kept->entry.path), &status) == 0);
}

bool operation_may_touch(const struct operation *operation, const char *path)
{
	const char *scope = operation->summary.path;

	return strcmp(scope, "/") == 0 || path_within(path, scope) || path_within(scope, path);
}

struct touch_search {
	const char *root;
	const struct path_set *set;
	path_visit *visit;
	void *context;
	const struct kept *kept;
};

static int visit_if_touched(const char *const *member, void *context)
{
	const struct touch_search *search = context;

	return entry_touches(search->root, search->kept, *member)
		       ? search->visit(member, search->context)
		       : 0;
}

static int search_entry(const struct kept *kept, void *context)
{
	struct touch_search *search = context;
	int result;

	search->kept = kept;
	result = path_set_each_near(search->set, kept->entry.path, visit_if_touched, search);
	if (result != 0 || !kept_is_rename(kept))
		return result;
	return path_set_each_near(search->set, kept->entry.detail, visit_if_touched, search);
}

int operation_each_touched(const char *root, const struct operation *operation,
			   const struct path_set *set, path_visit *visit, void *context)
{
	struct touch_search search = { root, set, visit, .context = context };
	const char *scope = operation->summary.path;

	if (strcmp(scope, "/") != 0 && !path_set_each_near(set, scope, path_stop, NULL))
		return 0;
	return operation_each_entry(root, operation, search_entry, &search);
}

bool operation_touches(const char *root, const struct operation *operation, const char *path)
{
	return operation_each_touched(root, operation, &(struct path_set){ &path, 1 }, path_stop,
				      NULL) > 0;
}
