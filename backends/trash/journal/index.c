// SPDX-License-Identifier: MIT
// The file index/SHARD is a head, the rows of the notable operations, and then the rows of all.
// Builds leave far more scratch than anything else, and most searches need not read it.
#include "backends/trash/journal/index.h"

#include "backends/trash/journal/operation.h"
#include "backends/trash/journal/prefix.h"
#include "backends/trash/journal/shard.h"
#include "backends/trash/journal/summary.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"

#include <stdlib.h>
#include <time.h>

#define DIRECTORY "index"
// To be changed with the layout or the meaning of a row. It differs between byte orders too.
#define MAGIC UINT64_C(0x62656c6179000003)
// Fewer journals than this are read about as fast as an index.
#define FEWEST_ROWS 8
#define TRAIL_LENGTH 11

struct head {
	uint64_t magic;
	uint64_t stamp; // the shard's, before it was listed
	uint64_t notable_count, count;
};

// An operation that may yet grow has no length or trail, and counts as notable.
struct row {
	uint64_t id;
	uint64_t length; // of its journal
	uint64_t run, step;
	uint16_t notable;
	uint16_t
		trail[TRAIL_LENGTH]; // a hash for each directory on the way to its path, then zeros
	uint64_t check;              // the file is not synced, so a power cut may leave holes
};

// Goes through one of an index's two lists.
struct cursor {
	FILE *file; // NULL without an index, or after a damaged row; all else is then zeroed
	struct head head;
	uint64_t left;
	struct row row;
};

struct draft {
	struct head head;
	struct row *rows;
	bool differs; // from the index that is there
};

static void lay_trail(struct row *row, const char *path)
{
	struct prefix prefix = PREFIXES_OF(path);
	size_t depth = 0;

	// "/" holds everything, URLs too, and so has no trail.
	while (depth < TRAIL_LENGTH && prefix_next(&prefix))
		if (prefix.rest[-1] != '/')
			row->trail[depth++] = (uint16_t)(prefix.hash % UINT16_MAX + 1);
}

// One path lies within the other only if their trails agree as far as both go.
static bool may_meet(const struct row *row, const struct row *wanted)
{
	for (size_t i = 0; i < TRAIL_LENGTH && row->trail[i] && wanted->trail[i]; i++)
		if (row->trail[i] != wanted->trail[i])
			return false;
	return (row->notable || !wanted->notable) &&
	       (!row->run || !wanted->run || row->run == wanted->run) &&
	       (!row->step || !wanted->step || row->step == wanted->step);
}

static uint64_t check_of(const struct row *row)
{
	uint64_t hash = hash_bytes(HASH_START, row->trail, sizeof(row->trail));

	hash = hash_number(hash_number(hash, row->id), row->length);
	hash = hash_number(hash_number(hash, row->run), row->step);
	return hash_number(hash, row->notable);
}

static bool is_sound(const struct head *head, int fd)
{
	struct statx status;

	return head->magic == MAGIC && sys_stat(fd, "", &status) == 0 &&
	       status.stx_size ==
		       sizeof(*head) + (head->notable_count + head->count) * sizeof(struct row);
}

static void cursor_close(struct cursor *cursor)
{
	int saved = errno;

	if (cursor->file)
		fclose(cursor->file);
	*cursor = (struct cursor){ 0 };
	errno = saved;
}

// At the notable rows.
static void cursor_open(struct cursor *cursor, int home, uint64_t shard)
{
	char path[SHARD_PATH_SIZE];
	int fd = sys_open(home, shard_path(path, DIRECTORY, shard), O_RDONLY, 0);

	*cursor = (struct cursor){ .file = fd < 0 ? NULL : fdopen(fd, "r") };
	if (!cursor->file)
		sys_close(fd);
	else if (fread(&cursor->head, sizeof(cursor->head), 1, cursor->file) != 1 ||
		 !is_sound(&cursor->head, fd))
		cursor_close(cursor);
	cursor->left = cursor->head.notable_count;
}

static void cursor_go_to_all(struct cursor *cursor)
{
	off_t skipped = (off_t)(cursor->left * sizeof(struct row));

	if (cursor->file && fseeko(cursor->file, skipped, SEEK_CUR) < 0)
		cursor_close(cursor);
	cursor->left = cursor->head.count;
	cursor->row.id = 0;
}

static bool cursor_next(struct cursor *cursor)
{
	struct row *row = &cursor->row;

	if (cursor->left == 0)
		return false;
	cursor->left--;
	if (fread(row, sizeof(*row), 1, cursor->file) != 1 || row->check != check_of(row))
		cursor_close(cursor);
	return cursor->file != NULL;
}

// The id's row, or NULL. Ids must be asked for newest first.
static const struct row *cursor_find(struct cursor *cursor, uint64_t id)
{
	while ((!cursor->row.id || cursor->row.id > id) && cursor_next(cursor))
		continue;
	return cursor->row.id && cursor->row.id == id ? &cursor->row : NULL;
}

int index_search(int home, uint64_t shard, const struct query *query,
		 int (*visit)(uint64_t id, void *context), void *context)
{
	struct row wanted = { .run = query->run, .step = query->step, .notable = query->notable };
	struct ids ids = { 0 };
	uint64_t reached = UINT64_MAX;
	struct cursor cursor;
	bool complete;
	int result = 0;

	lay_trail(&wanted, query->path ? query->path : "");
	cursor_open(&cursor, home, shard);
	complete = cursor.head.stamp && cursor.head.stamp == shard_stamp(home, shard);
	if (!complete || !query->notable)
		cursor_go_to_all(&cursor);
	while (complete && result == 0 && cursor_next(&cursor)) {
		reached = cursor.row.id;
		if (may_meet(&cursor.row, &wanted))
			result = visit(cursor.row.id, context);
	}
	if (result == 0 && (!complete || !cursor.file))
		result = shard_list_journals(&ids, home, shard);
	for (size_t i = 0; i < ids.count && result == 0; i++) {
		const struct row *row = cursor_find(&cursor, ids.items[i]);

		if (ids.items[i] < reached && (!row || may_meet(row, &wanted)))
			result = visit(ids.items[i], context);
	}
	cursor_close(&cursor);
	free(ids.items);
	return result;
}

// By the uptime, as its writer judges it, since the clock may have been set forward. An entry that
// seems to lie ahead is from before the last boot.
static bool has_paused(const struct operation *operation)
{
	return operation->count > 0 &&
	       (uint64_t)sys_uptime() - operation->entries[operation->count - 1].entry.id >
		       2 * LONGEST_PAUSE;
}

// An undo goes on after any pause. So may a process that was stopped just before it wrote an entry;
// should that be later than this allows for, the next refresh sees the journal's new length.
static bool is_over(const struct operation *operation)
{
	int64_t pause = sys_clock(CLOCK_REALTIME) - operation->written;

	if (operation->header.depth > 0)
		return false;
	return pause > LONGEST_OPERATION || (pause > 2 * LONGEST_PAUSE && has_paused(operation) &&
					     !operation_process_lives(operation));
}

// A file that was only opened may be changed at any time, so the row takes it as changed.
static int count_idle(const char *root, struct operation *operation)
{
	int result = operation->has_idle ? operation_complete(root, operation) : 0;

	for (size_t i = 0; i < operation->count && result == 0; i++) {
		struct kept *kept = &operation->entries[i];

		if (kept->state == KEPT_IDLE) {
			kept->state = KEPT_PENDING;
			result = summary_add(operation, kept);
		}
	}
	return result;
}

static struct row make_row(const char *root, uint64_t id)
{
	struct operation *operation = operation_peek(root, id);
	struct row row = { id, .notable = true };

	// A journal is empty for an instant, before it has its header.
	if (operation && operation->header.version) {
		row.run = operation->header.run;
		row.step = operation_step(operation);
	}
	if (operation && is_over(operation) && count_idle(root, operation) == 0) {
		row.length = operation->length;
		row.notable = operation_is_notable(operation);
		lay_trail(&row, operation->summary.path);
	}
	operation_free(operation);
	row.check = check_of(&row);
	return row;
}

static bool still_holds(const struct row *row, int journals)
{
	struct statx status;
	char name[ID_SIZE];

	return row && row->length && sys_stat(journals, id_format(name, row->id), &status) == 0 &&
	       status.stx_size == row->length;
}

static int make_draft(struct draft *draft, const char *root, int home, uint64_t shard,
		      const struct ids *ids)
{
	char path[SHARD_PATH_SIZE];
	int journals = sys_open(home, shard_path(path, "journal", shard), O_PATH, 0);
	struct cursor old;

	draft->rows = calloc(ids->count, sizeof(*draft->rows));
	cursor_open(&old, home, shard);
	// Damage to the notable rows calls for a new index too.
	while (cursor_next(&old))
		continue;
	cursor_go_to_all(&old);
	for (size_t i = 0; draft->rows && i < ids->count; i++) {
		const struct row *known = cursor_find(&old, ids->items[i]);
		struct row *row = &draft->rows[draft->head.count++];

		*row = still_holds(known, journals) ? *known : make_row(root, ids->items[i]);
		draft->head.notable_count += row->notable;
		draft->differs |= !known || memcmp(row, known, sizeof(*row)) != 0;
	}
	draft->differs |= memcmp(&draft->head, &old.head, sizeof(old.head)) != 0;
	cursor_close(&old);
	sys_close(journals);
	return draft->rows ? 0 : -1;
}

// Closes the file.
static int write_draft(const struct draft *draft, int fd)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	bool failed;

	if (!file) {
		sys_close(fd);
		return -1;
	}
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	fwrite(&draft->head, sizeof(draft->head), 1, file);
	for (size_t i = 0; i < draft->head.count; i++)
		if (draft->rows[i].notable)
			fwrite(&draft->rows[i], sizeof(*draft->rows), 1, file);
	fwrite(draft->rows, sizeof(*draft->rows), draft->head.count, file);
	failed = ferror(file);
	return fclose(file) != 0 || failed ? -1 : 0;
}

static int publish(const struct draft *draft, int home, const char *path)
{
	const char *part = DIRECTORY "/new.part";

	sys_mkdir(home, DIRECTORY, S_IRWXU);
	sys_unlink(home, part, 0);
	if (write_draft(draft, sys_open(home, part, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR)) == 0)
		return sys_rename(home, part, home, path, 0);
	sys_unlink(home, part, 0);
	return -1;
}

// An index that cannot be brought up to date is removed.
static void refresh_shard(const char *root, int home, uint64_t shard)
{
	struct draft draft = { .head = { MAGIC, .stamp = shard_stamp(home, shard) } };
	char path[SHARD_PATH_SIZE];
	struct ids ids = { 0 };

	shard_path(path, DIRECTORY, shard);
	if (shard_list_journals(&ids, home, shard) < 0 || ids.count < FEWEST_ROWS ||
	    make_draft(&draft, root, home, shard, &ids) < 0 ||
	    (draft.differs && publish(&draft, home, path) < 0))
		sys_unlink(home, path, 0);
	free(draft.rows);
	free(ids.items);
}

static void remove_strays(int home)
{
	struct ids shards = { 0 };
	char path[SHARD_PATH_SIZE];
	struct statx status;

	shard_list(&shards, home, DIRECTORY, "");
	for (size_t i = 0; i < shards.count; i++)
		if (sys_stat(home, shard_path(path, "journal", shards.items[i]), &status) < 0)
			sys_unlink(home, shard_path(path, DIRECTORY, shards.items[i]), 0);
	free(shards.items);
}

void index_refresh(const char *root)
{
	int home = store_open(root);
	struct ids shards = { 0 };

	if (home < 0)
		return;
	shard_list(&shards, home, "journal", "");
	for (size_t i = 0; i < shards.count; i++)
		refresh_shard(root, home, shards.items[i]);
	remove_strays(home);
	free(shards.items);
	sys_close(home);
}

void index_forget(const char *root, uint64_t op)
{
	int home = store_open(root);
	char path[SHARD_PATH_SIZE];

	sys_unlink(home, shard_path(path, DIRECTORY, op / JOURNAL_SHARD), 0);
	sys_close(home);
}
