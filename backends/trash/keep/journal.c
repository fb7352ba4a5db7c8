// SPDX-License-Identifier: MIT
#include "backends/trash/keep/journal.h"

#include "backends/trash/keep/extent.h"
#include "backends/trash/keep/room.h"
#include "backends/trash/keep/step.h"
#include "backends/trash/keep/store.h"
#include "common/path.h"
#include "common/proc.h"
#include "common/sys.h"

#include <sys/param.h>
#include <unistd.h>

void journal_path(struct text *path, const char *root, uint64_t op)
{
	char id[ID_SIZE];

	text_cut(path, 0);
	text_add(path, root);
	path_add(path, "journal");
	path_add(path, id_format(id, op / JOURNAL_SHARD));
	path_add(path, id_format(id, op));
}

// One write, so that records of different writers never mix.
static int write_lines(int fd, const struct text *lines)
{
	long written;

	if (lines->overflowed) {
		errno = E2BIG;
		return -1;
	}
	written = SYS(write, fd, (long)lines->bytes, (long)lines->length);
	if (written >= 0 && (size_t)written < lines->length)
		errno = ENOSPC;
	return (size_t)written == lines->length ? 0 : -1;
}

static struct text encode(const struct record *record, struct journal_space *space)
{
	struct text line = TEXT_OVER(space->line);

	record_encode(record, &line);
	return line;
}

int journal_open(const char *root, uint64_t op, char buffer[PATH_MAX])
{
	struct text path = text_over(buffer, PATH_MAX);

	journal_path(&path, root, op);
	return sys_open(AT_FDCWD, buffer, O_WRONLY | O_APPEND, 0);
}

int journal_write(int fd, const struct record *record, struct journal_space *space)
{
	struct text line = encode(record, space);

	return write_lines(fd, &line);
}

int journal_add_lines(const char *root, uint64_t op, const struct text *lines,
		      char buffer[PATH_MAX])
{
	int fd = journal_open(root, op, buffer), result = fd < 0 ? -1 : write_lines(fd, lines);

	sys_close(fd);
	// Eviction renames a journal and then checks that it has not grown. Finding it in place
	// after the write shows that this record will be noticed.
	return result < 0 ? -1 : (int)SYS(faccessat, AT_FDCWD, (long)buffer, F_OK);
}

int journal_add(const char *root, uint64_t op, const struct record *record,
		struct journal_space *space)
{
	struct text line = encode(record, space);

	return journal_add_lines(root, op, &line, space->path);
}

static int make_shard(const char *root, struct text *path)
{
	size_t shard = path_dir_length(path->bytes), journal;

	room_renew_reserve(root);
	text_cut(path, shard);
	journal = path_dir_length(path->bytes);
	path->bytes[journal] = '\0';
	if (sys_mkdir(AT_FDCWD, path->bytes, S_IRWXU) < 0 && errno != EEXIST)
		return -1;
	path->bytes[journal] = '/';
	return sys_mkdir(AT_FDCWD, path->bytes, S_IRWXU) < 0 && errno != EEXIST ? -1 : 0;
}

// The id is odd, as that of a step is even.
int journal_create(const char *root, uint64_t *op, struct text *path)
{
	for (*op |= 1;; *op += 2) {
		int fd;

		journal_path(path, root, *op);
		fd = sys_open(AT_FDCWD, path->bytes, O_WRONLY | O_APPEND | O_CREAT | O_EXCL,
			      S_IRUSR);
		if (fd >= 0)
			SYS(fchmod, fd, S_IRUSR | S_IWUSR);
		if (fd >= 0 || (errno != EEXIST && (errno != ENOENT || make_shard(root, path) < 0)))
			return fd;
	}
}

static void describe(struct author *author, uint64_t step, struct header *header,
		     struct journal_space *space)
{
	struct text command = TEXT_OVER(space->command);
	char path[PROC_PATH_SIZE];
	int process, cwd;
	ssize_t length;

	process = sys_open(AT_FDCWD, proc_path(path, author->foreign ? author->pid : 0, ""), O_PATH,
			   0);
	length = sys_read_file(process, "cmdline", space->arguments, sizeof(space->arguments));
	if (sys_readlink(process, "cwd", space->cwd, sizeof(space->cwd)) < 0)
		space->cwd[0] = '\0';
	cwd = sys_open(process, "cwd", O_PATH, 0);
	if (length > 0 && !author->command)
		command_describe(&command, space->arguments, (size_t)length, cwd, COMMAND_WHOLE);
	sys_close(cwd);
	sys_close(process);
	*header = (struct header){
		.version = FORMAT_VERSION,
		.run = author->run,
		.pid = (uint64_t)author->pid,
		.depth = author->depth,
		.cwd = space->cwd,
		.command = author->command ? author->command : command.bytes,
		.step = step,
		.boot = run_state_of(author->settings)->boot,
		.project = author->project ? author->project : author->settings->project,
	};
	step_describe(author, header, space->step_command);
}

// Returns the operation that takes the place of `ended`, or 0.
static uint64_t begin(struct author *author, uint64_t ended, uint64_t step, int64_t now,
		      struct journal_space *space)
{
	const char *root = author->settings->root;
	struct record record = { .kind = RECORD_OPERATION };
	struct text path = TEXT_OVER(space->path), line;
	uint64_t op = MAX(TIME_TO_ID(now), step);
	int fd = store_open_home(root), result = fd < 0 ? -1 : store_claim(fd), cause;

	sys_close(fd);
	if (result < 0)
		return 0;
	describe(author, step, &record.header, space);
	fd = journal_create(root, &op, &path);
	if (fd < 0)
		return 0;
	if (author->begins_turn)
		record.header.turn = op;
	line = encode(&record, space);
	result = write_lines(fd, &line);
	sys_close(fd);
	if (author->foreign)
		author->notice_flags = NOTICE_FOREIGN;
	else if (settings_view() != author->settings->view)
		author->notice_flags = NOTICE_SANDBOXED;
	if (result == 0 && atomic_compare_exchange_strong(&author->op, &ended, op))
		return op;
	cause = errno;
	sys_unlink(AT_FDCWD, path.bytes, 0);
	errno = cause;
	// Another thread was first.
	return result == 0 ? ended : 0;
}

static uint64_t next_entry_id(struct author *author)
{
	uint64_t last = author->last_entry, now = (uint64_t)sys_uptime(), id;

	do
		id = now > last ? now : last + 1;
	while (!atomic_compare_exchange_weak(&author->last_entry, &last, id));
	return id;
}

// A shell or an agent may live for days. What it did this morning must not be undone along with
// what it did just now, and must be able to expire.
static bool continues_operation(const struct author *author, uint64_t op, uint64_t previous,
				const struct entry *entry)
{
	return author->depth > 0 || (entry->time - ID_TO_TIME(op) < LONGEST_OPERATION &&
				     (!previous || entry->id - previous < LONGEST_PAUSE));
}

// The process's own clock may be faked, and a search for a run's operations stops at its start.
static int64_t run_time(const struct author *author, int64_t uptime)
{
	return MAX(run_state_of(author->settings)->epoch + uptime, ID_TO_TIME(author->run));
}

uint64_t journal_begin(struct author *author, struct journal_space *space)
{
	uint64_t step = step_of(author);

	return begin(author, author->op, step, run_time(author, sys_uptime()), space);
}

static int add_entry_to(const struct author *author, uint64_t op, const struct record *record,
			struct journal_space *space)
{
	const char *root = author->settings->root;
	struct text line = encode(record, space);
	int result;

	if (author->may_burst && extent_add(root, op, &line))
		return 0;
	result = journal_add_lines(root, op, &line, space->path);
	extent_abandon();
	return result;
}

static uint64_t append_entry(struct author *author, struct record *record,
			     struct journal_space *space)
{
	uint64_t step =
		record->entry.flags & ENTRY_HOUSEKEEPING ? step_current(author) : step_of(author);
	uint64_t previous = author->last_entry, op = author->op;

	record->entry.id = author->backdate ? author->backdate : next_entry_id(author);
	record->entry.time = run_time(author, (int64_t)record->entry.id);
	// A step that began after the operation did has a greater id.
	if (op > step && continues_operation(author, op, previous, &record->entry)) {
		if (add_entry_to(author, op, record, space) == 0)
			return op;
		if (errno != ENOENT)
			return 0;
	}
	op = begin(author, op, step, record->entry.time, space);
	return op && add_entry_to(author, op, record, space) == 0 ? op : 0;
}

uint64_t journal_add_entry(struct author *author, struct record *record,
			   struct journal_space *space)
{
	uint64_t op = append_entry(author, record, space);

	if (op && author->depth == 0 && !(record->entry.flags & ENTRY_REMOTE))
		run_state_notify(run_state_of(author->settings), op | author->notice_flags);
	return op;
}

void journal_note_delta(const char *root, uint64_t op, uint64_t entry, uint64_t disk,
			uint64_t stored, struct journal_space *space)
{
	struct record note = { RECORD_TAKEN, .note = { entry, .disk = disk - stored } };

	if (stored < disk)
		journal_add(root, op, &note, space);
}
