// SPDX-License-Identifier: MIT
// An entry is written before its call, so it waits here until the call has been made and the file
// is closed. A file that stays open passes to held-files.c.
#include "cli/run/settler.h"

#include "backends/trash/journal/reader.h"
#include "backends/trash/journal/settle.h"
#include "backends/trash/keep/step.h"
#include "cli/run/descriptors.h"
#include "cli/run/held-files.h"
#include "cli/run/sealer.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/path.h"
#include "common/proc.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define MS (NS_PER_SECOND / 1000)
// Between rounds; and further, while there is only an open file or a command to watch.
#define ROUND_GAP (5 * MS)
#define HELD_GAP (20 * MS)
#define COMMAND_GAP (100 * MS)
#define IDLE_GAP (3600 * NS_PER_SECOND)
// How long a call may take that is known to be under way, and one that has shown no effect.
#define CALL_TIME (100 * MS)
#define SLOW_CALL_TIME NS_PER_SECOND
#define LONGEST_WAIT (60 * NS_PER_SECOND)
#define HASHED_PER_ROUND ((uint64_t)128 << 20)

struct pending {
	uint64_t notice;
	pid_t pid;
	struct record record; // owns `path` and `store`; the path is where it left something
	int64_t read_at, returned_at, changed_at; // uptimes; 0 until then
	bool confirming; // settled as it was before, and waiting to be called unchanged
	// In the current round:
	bool writer_gone, done;
	struct settled look; // `at` is 0 unless it is to be written
};

static struct {
	pthread_mutex_t lock;
	const struct settings *settings;
	struct run_state *state;  // NULL unless this run has its own
	struct map offsets, pids; // by operation
	struct pending *pending;
	size_t count;
	struct map cancelled; // entries, in the current round
	struct map vacated;   // by path: the entry that took its file away, likewise
	struct settle_batch batch;
	bool watches_commands;
} settler = { .lock = PTHREAD_MUTEX_INITIALIZER };

static uint64_t operation_of(const struct pending *pending)
{
	return pending->notice & NOTICE_OPERATION;
}

static void add_pending(uint64_t notice, const struct record *record, const char *path)
{
	struct pending *pending = ARRAY_PUSH(settler.pending, settler.count);

	if (!pending)
		return;
	*pending = (struct pending){
		.notice = notice,
		.pid = (pid_t)map_get(&settler.pids, notice & NOTICE_OPERATION),
		.record = *record,
		.read_at = sys_uptime(),
	};
	pending->record.entry.path = strdup(path);
	pending->record.entry.store = strdup(record->entry.store);
	pending->record.entry.detail = "";
	pending->done = !pending->record.entry.path || !pending->record.entry.store;
}

static int take_record(const struct record *record, void *context)
{
	uint64_t notice = *(const uint64_t *)context;
	const char *paths[2];
	size_t count = settle_paths(record, paths);

	if (record->kind == RECORD_OPERATION)
		map_set(&settler.pids, notice & NOTICE_OPERATION, record->header.pid);
	else if (record->kind == RECORD_CANCEL)
		map_set(&settler.cancelled, record->note.entry, 1);
	else if (record->kind == RECORD_REMOVE || record->kind == RECORD_MOVE)
		map_set(&settler.vacated, hash_of_string(record->entry.path), record->entry.id);
	sealer_add(settler.settings->root, notice & NOTICE_OPERATION, record);
	if (record_is_entry(record->kind))
		held_files_note_entry(notice & NOTICE_OPERATION, record);
	for (size_t i = 0; i < count; i++)
		add_pending(notice, record, paths[i]);
	return 0;
}

static void read_journal(uint64_t notice)
{
	uint64_t op = notice & NOTICE_OPERATION, offset = map_get(&settler.offsets, op);
	char buffer[PATH_MAX], last = '\n';
	struct text path = TEXT_OVER(buffer);
	struct reader reader;

	journal_path(&path, settler.settings->root, op);
	if (reader_open(&reader, buffer) < 0)
		return;
	// A record that is being written is left for its own notice.
	if (pread(reader.fd, &last, 1, (off_t)reader.length - 1) == 1 && last != '\n')
		reader.length = reader_last_offset(&reader);
	if (reader.length > offset) {
		reader_each(&reader, offset, READ_ALL, take_record, &notice);
		map_set(&settler.offsets, op, reader.length);
	}
	reader_close(&reader);
}

static void take_notices(void)
{
	for (size_t i = 0; i < NOTICE_SLOTS; i++)
		if (settler.state->notices[i])
			read_journal(atomic_exchange(&settler.state->notices[i], 0));
}

static bool has_exited(pid_t pid)
{
	struct proc_status status;

	return proc_read_status(pid, &status) < 0 ? errno == ENOENT || errno == ESRCH
						  : status.exited;
}

// Before any file is looked at, so that what a writer did is seen whole.
static void check_writers(int64_t now)
{
	for (size_t i = 0; i < settler.count; i++) {
		struct pending *pending = &settler.pending[i];

		if (i > 0 && pending[-1].notice == pending->notice)
			pending->writer_gone = pending[-1].writer_gone;
		else
			pending->writer_gone =
				!(pending->notice & NOTICE_SANDBOXED) && has_exited(pending->pid);
		if (!pending->returned_at && *run_state_calls(settler.state, pending->pid) == 0)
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

// The supervisor never learns when a call returns.
static bool call_was_made(struct pending *pending, bool effect, int64_t now)
{
	bool foreign = pending->notice & NOTICE_FOREIGN;
	int64_t patience = may_change_nothing(pending) ? 0 : SLOW_CALL_TIME;

	if (pending->writer_gone || now - pending->read_at > LONGEST_WAIT)
		return true;
	if (effect && !pending->changed_at)
		pending->changed_at = now;
	if (effect && pending->returned_at)
		return !foreign || now > pending->changed_at;
	if (effect)
		return now - pending->changed_at >= CALL_TIME;
	if (pending->record.kind == RECORD_EXCHANGE)
		patience = 0;
	return pending->returned_at &&
	       now - pending->returned_at >= MAX(patience, foreign ? CALL_TIME : 0);
}

// Some calls, such as the opens of posix_spawn, are made a moment after they were counted as over.
// A blob goes only when that moment is long past.
static void confirm_unchanged(struct pending *pending, enum urgency urgency, int64_t now)
{
	bool sure = pending->writer_gone ||
		    (pending->returned_at && now - pending->returned_at > SLOW_CALL_TIME);

	if (sure && settle_unchanged(&settler.batch, operation_of(pending), &pending->record))
		pending->look.at = 0;
	pending->confirming = true;
	pending->done = sure || urgency == AT_THE_END || now - pending->read_at > LONGEST_WAIT;
}

static bool is_held(const struct pending *pending, const struct statx *status)
{
	const struct record *record = &pending->record;
	bool sandboxed = pending->notice & NOTICE_SANDBOXED;
	struct holder holder;

	if (!S_ISREG(status->stx_mode))
		return false;
	holder = holders_find(status, sandboxed ? 0 : pending->pid,
			      sandboxed ? 0 : (int64_t)record->entry.id);
	if (holder.pid)
		held_files_add(operation_of(pending), record, status, holder);
	return holder.pid != 0;
}

static void examine(struct pending *pending, enum urgency urgency, int64_t now)
{
	const struct entry *entry = &pending->record.entry;
	struct statx status;
	bool effect;

	if (pending->confirming) {
		confirm_unchanged(pending, urgency, now);
		return;
	}
	if (path_stat(entry->path, &status) < 0)
		status.stx_mode = 0;
	effect = shows_effect(pending, &status);
	if (!status.stx_mode &&
	    map_get(&settler.vacated, hash_of_string(entry->path)) > entry->id) {
		pending->done = true;
	} else if (call_was_made(pending, effect, now) || urgency == AT_THE_END) {
		pending->done = true;
		if (is_held(pending, &status))
			return;
		pending->look = settle_look(entry->id, entry->path);
		if (may_change_nothing(pending) && !effect && status.stx_mode)
			confirm_unchanged(pending, urgency, now);
	} else if (urgency == AT_ONCE && effect) {
		pending->look = settle_look(entry->id, entry->path);
	}
}

// Hashing is slow, so it comes after every file has been looked at.
static void write_looks(void)
{
	uint64_t budget = HASHED_PER_ROUND;
	size_t kept = 0;

	for (size_t i = 0; i < settler.count; i++) {
		struct pending *pending = &settler.pending[i];
		const struct entry *entry = &pending->record.entry;

		if (pending->look.at) {
			settle_hash(&pending->look, entry->path, entry->flags, &budget);
			settle_write(&settler.batch, operation_of(pending), &pending->look);
			pending->look.at = 0;
		}
		if (pending->done) {
			free((char *)entry->path);
			free((char *)entry->store);
		} else {
			settler.pending[kept++] = *pending;
		}
	}
	settler.count = kept;
}

// A command's end keeps its step going for another second.
static bool watch_commands(void)
{
	struct run_state *state = settler.state;
	bool watching = false;

	for (struct actor *actor = state->actors; actor < state->actors + ACTOR_SLOTS; actor++) {
		const struct actor *parent = actor->exited ? NULL : actor_parent(state, actor);
		int64_t now;

		if (!parent || parent->role == ACTOR_COMMAND || parent->exact ||
		    parent->step != actor->first_step)
			continue;
		now = sys_uptime();
		actor->exited = has_exited(actor->pid);
		if (!actor->exited)
			actor->seen = now;
		watching |= !actor->exited;
	}
	return watching;
}

// Returns how long the next round can wait, if no writer calls for it.
static int64_t make_round(enum urgency urgency)
{
	int64_t now, gap = IDLE_GAP;

	pthread_mutex_lock(&settler.lock);
	settler.state->settling_thread = gettid();
	if (atomic_exchange(&settler.state->has_new_actors, false) || settler.watches_commands)
		settler.watches_commands = watch_commands();
	take_notices();
	now = sys_uptime();
	check_writers(now);
	holders_refresh();
	for (size_t i = 0; i < settler.count; i++) {
		struct pending *pending = &settler.pending[i];

		pending->done |= map_get(&settler.cancelled, pending->record.entry.id) != 0;
		if (!pending->done)
			examine(pending, urgency, now);
	}
	write_looks();
	settle_flush(&settler.batch);
	map_clear(&settler.cancelled);
	map_clear(&settler.vacated);

	if (settler.watches_commands)
		gap = COMMAND_GAP;
	if (held_files_check(urgency))
		gap = HELD_GAP;
	if (settler.count > 0)
		gap = ROUND_GAP;
	settle_flush(&settler.batch);
	settler.state->settling_thread = 0;
	pthread_mutex_unlock(&settler.lock);
	return gap;
}

static void *serve(void *unused)
{
	struct run_state *state = settler.state;
	int64_t gap = IDLE_GAP;

	pthread_mutex_lock(&settler.lock);
	holders_start();
	pthread_mutex_unlock(&settler.lock);
	for (;;) {
		uint32_t ticket;

		run_state_wait(&state->woken, 0, gap);
		run_state_wait(&state->requested, state->served, ROUND_GAP);
		state->woken = 0;
		ticket = state->requested;
		gap = make_round(ticket == state->served ? WHEN_READY : AT_ONCE);
		if (atomic_exchange(&state->served, ticket) != ticket)
			SYS(futex, (long)&state->served, FUTEX_WAKE, INT_MAX);
	}
	return unused;
}

void settler_prepare(struct context *context)
{
	struct settings settings = context->settings;
	struct run_state *state = run_state_create(&settings);

	if (!state || context_change(context, &settings) < 0)
		return;
	state->has_settler = true;
	settler.state = state;
	settler.settings = &context->settings;
	settler.batch.root = settler.settings->root;
	held_files_start(settler.settings, &settler.batch);
}

void settler_enter(void)
{
	if (settler.state)
		settler.state->top = getpid();
}

void settler_start(void)
{
	pthread_t thread;

	if (!settler.state)
		return;
	settler.state->reaper = getpid();
	settler.state->has_settler = pthread_create(&thread, NULL, serve, NULL) == 0;
}

void settler_flush(void)
{
	if (settler.state)
		make_round(AT_THE_END);
	sealer_flush();
}

void settler_leave(void)
{
	if (!settler.state)
		return;
	settler.state->has_settler = false;
	make_round(AT_THE_END);
	// The lock is kept, since the process is about to exit.
	pthread_mutex_lock(&settler.lock);
	held_files_stop();
	sealer_leave();
}

void settler_detach(pid_t owner)
{
	struct pollfd ended = { .events = POLLIN };

	if (!settler.state)
		return;
	settler.state->top = owner;
	if (fork() != 0)
		return;
	daemonize("belay-settler");
	settler_start();
	ended.fd = (int)SYS(pidfd_open, owner);
	while (!has_exited(owner))
		poll(&ended, 1, ended.fd < 0 ? 1000 : -1);
	settler_leave();
	_exit(EXIT_SUCCESS);
}
