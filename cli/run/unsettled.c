// SPDX-License-Identifier: MIT
#include "cli/run/unsettled.h"

#include "backends/trash/journal/reader.h"
#include "backends/trash/keep/run-state.h"
#include "cli/run/lookahead.h"
#include "cli/run/sealer.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/path.h"
#include "common/proc.h"

#include <stdlib.h>
#include <unistd.h>

// For a writer that never rests: how long a call may take once it is under way.
#define SLOWEST_CALL (3 * NS_PER_SECOND)
#define BUSY_TIME (NS_PER_SECOND / 10)
#define LONGEST_WAIT (60 * NS_PER_SECOND)
#define HASHED_PER_ROUND ((uint64_t)128 << 20)

struct pending {
	uint64_t notice;
	pid_t pid;
	struct record record; // owns `path` and `store`; the path is where it left something
	int64_t read_at, returned_at, changed_at; // uptimes; 0 until then
	bool writer_idled;
	// In the current round:
	bool writer_gone, done;
	struct settled look; // `at` is 0 unless it is to be written
};

static struct {
	const struct settings *settings;
	struct run_state *state;
	struct settle_batch *batch;
	struct map offsets, pids; // by operation
	struct pending *pending;
	size_t count;
	uint64_t entries_seen;
	struct map cancelled; // entries, in the current round
	struct map vacated;   // by path: the entry that took its file away, likewise
} queue;

static uint64_t operation_of(const struct pending *pending)
{
	return pending->notice & NOTICE_OPERATION;
}

static void add_pending(uint64_t notice, const struct record *record, const char *path)
{
	struct pending *pending = ARRAY_PUSH(queue.pending, queue.count);

	if (!pending)
		return;
	*pending = (struct pending){
		.notice = notice,
		.pid = (pid_t)map_get(&queue.pids, notice & NOTICE_OPERATION),
		.record = *record,
		.read_at = sys_uptime(),
	};
	pending->record.entry.path = strdup(path);
	pending->record.entry.store = strdup(record->entry.store);
	pending->record.entry.detail = "";
	// Those flags are about the old name.
	if (record->kind == RECORD_MOVE)
		pending->record.entry.flags &= ~(uint64_t)ENTRY_SCRATCH;
	pending->done = !pending->record.entry.path || !pending->record.entry.store;
}

static int take_record(const struct record *record, void *context)
{
	uint64_t notice = *(const uint64_t *)context;
	const char *paths[2];
	size_t count = settle_paths(record, paths);

	if (record->kind == RECORD_OPERATION)
		map_set(&queue.pids, notice & NOTICE_OPERATION, record->header.pid);
	else if (record->kind == RECORD_CANCEL)
		map_set(&queue.cancelled, record->note.entry, 1);
	else if (record->kind == RECORD_REMOVE || record->kind == RECORD_MOVE)
		map_set(&queue.vacated, hash_of_string(record->entry.path), record->entry.id);
	sealer_add(queue.settings->root, notice & NOTICE_OPERATION, record);
	lookahead_add(queue.settings->root, record);
	if (record_is_entry(record->kind)) {
		queue.entries_seen++;
		held_files_note_entry(notice & NOTICE_OPERATION, record);
	}
	for (size_t i = 0; i < count; i++)
		add_pending(notice, record, paths[i]);
	return 0;
}

static void read_journal(uint64_t notice)
{
	uint64_t op = notice & NOTICE_OPERATION, offset = map_get(&queue.offsets, op);
	struct reader reader;

	if (reader_open_journal(&reader, queue.settings->root, op) < 0)
		return;
	// A record that is being written is left for its own notice.
	reader_drop_partial_end(&reader);
	if (reader.length > offset) {
		reader_each(&reader, offset, READ_ALL, take_record, &notice);
		map_set(&queue.offsets, op, reader.length);
	}
	reader_close(&reader);
}

static void take_notices(void)
{
	for (size_t i = 0; i < NOTICE_SLOTS; i++)
		if (queue.state->notices[i])
			read_journal(atomic_exchange(&queue.state->notices[i], 0));
}

// Before any file is looked at, so that what a writer did is seen whole. The count of calls drops a
// moment too early for the supervisor's callers and for posix_spawn, which then still run.
static void check_writers(int64_t now)
{
	bool gone = false, returned = false, idle = false;

	for (size_t i = 0; i < queue.count; i++) {
		struct pending *pending = &queue.pending[i];
		bool visible = !(pending->notice & NOTICE_SANDBOXED);

		if (i == 0 || pending[-1].notice != pending->notice) {
			gone = visible && proc_has_exited(pending->pid);
			returned = *run_state_calls(queue.state, pending->pid) == 0;
			idle = returned && visible && !gone && proc_is_idle(pending->pid);
		}
		pending->writer_gone = gone;
		pending->writer_idled |= idle;
		if (returned && !pending->returned_at)
			pending->returned_at = now;
	}
}

static bool may_change_nothing(const struct pending *pending)
{
	enum record_kind kind = pending->record.kind;

	return kind == RECORD_OVERWRITE || kind == RECORD_APPEND || kind == RECORD_ALTER;
}

static bool shows_effect(const struct pending *pending, const struct statx *status)
{
	const struct entry *entry = &pending->record.entry;

	if (pending->record.kind == RECORD_CREATE || !status->stx_mode)
		return status->stx_mode != 0;
	if (pending->record.kind == RECORD_MOVE)
		return status->stx_ino == entry->inode;
	if (pending->record.kind == RECORD_EXCHANGE)
		return false;
	return !settle_is_as_before(entry, status);
}

static bool call_was_made(struct pending *pending, bool effect, int64_t now)
{
	if (pending->writer_gone || pending->writer_idled || now - pending->read_at > LONGEST_WAIT)
		return true;
	if (effect && pending->returned_at && !(pending->notice & NOTICE_FOREIGN))
		return true;
	if (effect && !pending->changed_at)
		pending->changed_at = now;
	if (effect)
		return now - pending->changed_at > SLOWEST_CALL;
	return pending->returned_at && now - pending->returned_at > SLOWEST_CALL;
}

static void search_holders(const struct pending *pending)
{
	if (pending->notice & NOTICE_SANDBOXED)
		holders_search(0, 0);
	else
		holders_search(pending->pid, (int64_t)pending->record.entry.id);
}

static void conclude(struct pending *pending, const struct statx *status, bool effect,
		     const struct settled *look)
{
	const struct record *record = &pending->record;
	struct holder holder = holders_of(status);
	// A blob goes only when there is no doubt that its call has been made.
	bool may_be_unchanged = !effect && may_change_nothing(pending) &&
				(pending->writer_gone || pending->writer_idled);

	pending->done = true;
	if (holder.pid && S_ISREG(status->stx_mode))
		held_files_add(operation_of(pending), record, status, holder);
	else if (!may_be_unchanged || !settle_unchanged(queue.batch, operation_of(pending), record))
		pending->look = *look;
}

// A look before the call would say that the step left the file as it was, and undo would skip it.
static void examine(struct pending *pending, enum urgency urgency, int64_t now)
{
	const struct entry *entry = &pending->record.entry;
	bool vacated = map_get(&queue.vacated, hash_of_string(entry->path)) > entry->id;
	struct settled look;
	struct statx status;
	bool effect;

	// A busy writer is mostly inside a call, and until it is seen outside a look decides
	// nothing.
	if (urgency == WHEN_READY && !vacated && !pending->returned_at && !pending->writer_gone &&
	    now - pending->read_at < BUSY_TIME)
		return;
	if (vacated && path_stat(entry->path, &status) < 0) {
		pending->done = true;
		return;
	}
	// First, so that a file that is found closed has had its last write.
	if (!S_ISDIR(entry->mode))
		search_holders(pending);
	look = settle_look(entry->id, entry->path, &status);
	effect = shows_effect(pending, &status);
	if (call_was_made(pending, effect, now) ||
	    (urgency == AT_THE_END && (effect || pending->returned_at)))
		conclude(pending, &status, effect, &look);
	else if (urgency == AT_ONCE && effect)
		pending->look = look;
}

// Hashing is slow, so it comes after every file has been looked at.
static void write_looks(void)
{
	uint64_t budget = HASHED_PER_ROUND;
	size_t kept = 0;

	for (size_t i = 0; i < queue.count; i++) {
		struct pending *pending = &queue.pending[i];
		const struct entry *entry = &pending->record.entry;

		if (pending->look.at) {
			settle_await_tick(&pending->record, &pending->look);
			settle_hash(&pending->look, entry->path, entry->flags, &budget);
			settle_write(queue.batch, operation_of(pending), &pending->look);
			pending->look.at = 0;
		}
		if (pending->done) {
			free((char *)entry->path);
			free((char *)entry->store);
		} else {
			queue.pending[kept++] = *pending;
		}
	}
	queue.count = kept;
}

bool unsettled_check(enum urgency urgency)
{
	int64_t now;

	take_notices();
	now = sys_uptime();
	check_writers(now);
	holders_refresh();
	for (size_t i = 0; i < queue.count; i++) {
		struct pending *pending = &queue.pending[i];

		pending->done |= map_get(&queue.cancelled, pending->record.entry.id) != 0;
		if (!pending->done)
			examine(pending, urgency, now);
	}
	write_looks();
	settle_flush(queue.batch);
	map_clear(&queue.cancelled);
	map_clear(&queue.vacated);
	return queue.count > 0;
}

uint64_t unsettled_entries_seen(void)
{
	return queue.entries_seen;
}

void unsettled_start(const struct settings *settings, struct settle_batch *batch)
{
	queue.settings = settings;
	queue.state = run_state_of(settings);
	queue.batch = batch;
}
