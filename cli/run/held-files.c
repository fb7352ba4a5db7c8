// SPDX-License-Identifier: MIT
#include "cli/run/held-files.h"

#include "backends/trash/keep/step.h"
#include "cli/run/standby.h"
#include "cli/supervisor/inspect.h"
#include "common/array.h"
#include "common/path.h"
#include "common/proc.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define QUIET (2 * NS_PER_SECOND)
// A step may begin with a write that no hook sees, after a pause of one second. A file that can be
// copied in time is ready for that.
#define QUIET_IF_SMALL (NS_PER_SECOND * 3 / 4)
#define SMALL_FILE ((uint64_t)64 << 20)
#define ROUTINE (ENTRY_SCRATCH | ENTRY_HOUSEKEEPING)

enum phase {
	PHASE_CHANGING, // the latest entry stands for what happens to it
	PHASE_GROWING,  // the same; that is an append, and the copy is at hand should it be wrong
	PHASE_AT_REST,  // settled: the next change needs an entry of its own
};

struct held_file {
	char *path;
	struct record opened;      // the entry that it came with, less its strings
	char *store;               // of that
	uint64_t op, entry, flags; // the latest entry
	struct holder holder;
	pid_t earlier_holder;
	enum phase phase;
	struct statx status;
	int64_t looked_at, changed_at; // uptimes
	struct standby standby;
	uint64_t own_step; // that a server's change was given
	bool appends, closed;
};

static struct {
	const struct settings *settings;
	struct settle_batch *batch;
	struct held_file *files;
	size_t count;
} held;

#define FOR_EACH_HELD(file)                                                                        \
	for (struct held_file * (file) = held.files; (file) < held.files + held.count; (file)++)

// The length of a path less the suffix of an SQLite side file.
static size_t stem_length(const char *path)
{
	const char *dash = strrchr(path, '-');

	if (dash && (!strcmp(dash, "-wal") || !strcmp(dash, "-shm") || !strcmp(dash, "-journal")))
		return (size_t)(dash - path);
	return strlen(path);
}

// A database and its side files are only of use from one moment.
static bool belong_together(const struct held_file *a, const struct held_file *b)
{
	size_t length = stem_length(a->path);

	return length == stem_length(b->path) && memcmp(a->path, b->path, length) == 0;
}

static bool only_appends(const struct held_file *file)
{
	char path[PROC_PATH_SIZE];
	int proc = sys_open(AT_FDCWD, proc_path(path, file->holder.pid, ""), O_PATH, 0);
	int flags = proc_descriptor_flags(proc, file->holder.fd);

	sys_close(proc);
	return flags >= 0 && flags & O_APPEND;
}

static struct author author_of(const struct held_file *file)
{
	return (struct author){ .settings = held.settings,
				.run = held.settings->run,
				.pid = file->holder.pid,
				.foreign = true };
}

// What a server destroys long after its start is not part of that start.
static void choose_step(struct author *author, struct held_file *file)
{
	struct run_state *state = run_state_of(held.settings);
	const struct actor *actor = step_actor(author), *parent = actor_parent(state, actor);

	if (actor->role != ACTOR_COMMAND ||
	    (parent ? parent->step == actor->step : actor->launches))
		return;
	FOR_EACH_HELD(other)
	if (other->own_step && other->holder.pid == file->holder.pid)
		author->own_step = other->own_step;
	if (!author->own_step)
		author->own_step = run_state_new_id(state, 0);
	file->own_step = author->own_step;
}

// The entry is dated from when the file was last seen as before, and so precedes whatever has been
// recorded since the change.
static void record_change(struct held_file *file, enum record_kind kind)
{
	struct author author = author_of(file);
	uint64_t entry;

	author.actor = file->standby.actor;
	author.command = file->standby.command;
	author.backdate = MAX((uint64_t)file->looked_at, file->entry + 1);
	if (kind == RECORD_OVERWRITE)
		choose_step(&author, file);
	entry = standby_record(&file->standby, &author, kind, file->path);
	if (entry) {
		file->op = author.op;
		file->entry = entry;
	}
	file->phase = PHASE_CHANGING;
}

static void note_change(struct held_file *file, const struct statx *status)
{
	bool grew = status->stx_size > file->standby.before.entry.size;

	if (file->phase == PHASE_GROWING && !grew)
		record_change(file, RECORD_OVERWRITE);
	if (file->phase != PHASE_AT_REST)
		return;
	if (!file->standby.copy) {
		if (file->appends && grew)
			record_change(file, RECORD_APPEND);
		file->phase = PHASE_CHANGING;
	} else if (grew && !file->path[stem_length(file->path)] &&
		   standby_is_prefix(&file->standby, file->path)) {
		record_change(file, RECORD_APPEND);
		file->phase = PHASE_GROWING;
	} else {
		record_change(file, RECORD_OVERWRITE);
	}
}

static void look(struct held_file *file, int64_t now)
{
	struct holder holder = file->holder;
	struct statx status;

	// First, so that a file that is found closed has had its last write.
	if (!holder_holds(holder, &file->status))
		holder = holders_find(&file->status, holder.pid, (int64_t)file->entry);
	if (!holder.pid)
		holder = holders_find(&file->status, file->earlier_holder, INT64_MAX);
	file->closed = !holder.pid;
	if (path_stat(file->path, &status) < 0 || !sys_same_inode(&status, &file->status)) {
		file->closed = true;
		file->phase = PHASE_AT_REST;
		return;
	}
	if (status.stx_size != file->status.stx_size ||
	    sys_nanoseconds(status.stx_mtime) != sys_nanoseconds(file->status.stx_mtime)) {
		note_change(file, &status);
		file->changed_at = now;
	}
	if (holder.pid && holder.pid != file->holder.pid)
		file->changed_at = now - QUIET;
	if (holder.pid)
		file->holder = holder;
	file->status = status;
	file->looked_at = now;
}

static bool is_quiet(const struct held_file *file, int64_t now)
{
	FOR_EACH_HELD(other)
	if (now - other->changed_at <
		    (other->status.stx_size <= SMALL_FILE ? QUIET_IF_SMALL : QUIET) &&
	    belong_together(file, other))
		return false;
	return true;
}

// Returns whether the file is at rest; one that does not hold still is tried again later.
static bool prepare_standby(struct held_file *file)
{
	struct author holder = author_of(file);

	// A routine file stays with its entry, as does one that there is no room to copy.
	file->appends = false;
	if (file->flags & ROUTINE)
		return true;
	if (standby_describe(&file->standby, &holder, file->path, &file->status) < 0)
		return errno != EAGAIN;
	file->appends = only_appends(file);
	return file->appends ||
	       standby_copy(&file->standby, &holder, file->path, file->op, file->entry) == 0 ||
	       errno != EAGAIN;
}

static void settle(struct held_file *file, enum urgency urgency)
{
	struct settled settled;

	if (file->phase == PHASE_GROWING && !standby_is_prefix(&file->standby, file->path))
		record_change(file, RECORD_OVERWRITE);
	standby_drop(&file->standby);
	settled = settle_look(file->entry, file->path, &(struct statx){ 0 });
	settle_hash(&settled, file->path, file->flags, &(uint64_t){ UINT64_MAX });
	settle_write(held.batch, file->op, &settled);
	file->own_step = 0;
	file->phase = PHASE_CHANGING;
	if (!file->closed && urgency != AT_THE_END && prepare_standby(file))
		file->phase = PHASE_AT_REST;
}

// Whether it was opened, and closed as it was.
static bool proves_unchanged(struct held_file *file)
{
	enum record_kind kind = file->opened.kind;

	file->opened.entry.path = file->path;
	file->opened.entry.store = file->store;
	return file->closed && file->opened.entry.id == file->entry &&
	       (kind == RECORD_OVERWRITE || kind == RECORD_APPEND) &&
	       settle_unchanged(held.batch, file->op, &file->opened);
}

static void forget(struct held_file *file)
{
	standby_drop(&file->standby);
	free(file->path);
	free(file->store);
	*file = held.files[--held.count];
}

bool held_files_check(enum urgency urgency)
{
	bool any_to_keep = false;

	FOR_EACH_HELD(file)
	look(file, sys_uptime());
	FOR_EACH_HELD(file)
	if (!proves_unchanged(file) && file->phase != PHASE_AT_REST &&
	    (urgency != WHEN_READY || file->closed || is_quiet(file, sys_uptime())))
		settle(file, urgency);
	for (size_t i = held.count; i-- > 0;) {
		if (held.files[i].closed)
			forget(&held.files[i]);
		else
			any_to_keep |= !(held.files[i].flags & ROUTINE);
	}
	run_state_of(held.settings)->has_held_files = any_to_keep;
	return held.count > 0;
}

static void follow_entry(struct held_file *file, uint64_t op, const struct entry *entry)
{
	standby_drop(&file->standby);
	file->op = op;
	file->entry = entry->id;
	file->phase = PHASE_CHANGING;
	file->changed_at = sys_uptime();
}

void held_files_add(uint64_t op, const struct record *record, const struct statx *status,
		    struct holder holder)
{
	struct held_file *file;
	char *path, *store;

	FOR_EACH_HELD(known)
	{
		if (!sys_same_inode(&known->status, status) ||
		    strcmp(known->path, record->entry.path) != 0)
			continue;
		if (known->holder.pid != holder.pid)
			known->earlier_holder = known->holder.pid;
		known->holder = holder;
		if (known->phase == PHASE_CHANGING && record->entry.id > known->entry)
			follow_entry(known, op, &record->entry);
		return;
	}
	path = strdup(record->entry.path);
	store = strdup(record->entry.store);
	file = path && store ? ARRAY_PUSH(held.files, held.count) : NULL;
	if (!file) {
		free(path);
		free(store);
		return;
	}
	*file = (struct held_file){ .path = path,
				    .opened = *record,
				    .store = store,
				    .flags = record->entry.flags,
				    .holder = holder,
				    .status = *status };
	follow_entry(file, op, &record->entry);
}

void held_files_note_entry(uint64_t op, const struct record *record)
{
	const struct entry *entry = &record->entry;

	FOR_EACH_HELD(file)
	{
		char *moved;

		if (entry->id <= file->entry || entry->inode != file->status.stx_ino ||
		    strcmp(entry->path, file->path) != 0)
			continue;
		// The holder has changed it since the last look.
		if (file->standby.copy && file->phase == PHASE_AT_REST &&
		    (entry->size != file->status.stx_size ||
		     entry->mtime != sys_nanoseconds(file->status.stx_mtime)))
			record_change(file, RECORD_OVERWRITE);
		moved = record->kind == RECORD_MOVE ? strdup(entry->detail) : NULL;
		if (moved) {
			free(file->path);
			file->path = moved;
		}
		if (moved || (record->kind == RECORD_OVERWRITE && !(entry->flags & ENTRY_UNKEPT)))
			follow_entry(file, op, entry);
		if (moved)
			file->changed_at -= QUIET;
	}
}

void held_files_start(const struct settings *settings, struct settle_batch *batch)
{
	held.batch = batch;
	held.settings = settings;
}

void held_files_stop(void)
{
	while (held.count > 0)
		forget(held.files);
}
