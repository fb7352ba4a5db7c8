// SPDX-License-Identifier: MIT
#include "backends/trash/keep/journal.h"

#include "backends/trash/keep/command.h"
#include "backends/trash/keep/store.h"
#include "common/path.h"
#include "common/sys.h"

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
static int write_record(int fd, const struct record *record, struct journal_space *space)
{
	struct text line = TEXT_OVER(space->line);
	long written;

	record_encode(record, &line);
	if (line.overflowed) {
		errno = E2BIG;
		return -1;
	}
	written = SYS(write, fd, (long)line.bytes, (long)line.length);
	if (written >= 0 && (size_t)written < line.length)
		errno = ENOSPC;
	return (size_t)written == line.length ? 0 : -1;
}

int journal_add(const char *root, uint64_t op, const struct record *record,
		struct journal_space *space)
{
	struct text path = TEXT_OVER(space->path);
	int fd, result;

	journal_path(&path, root, op);
	fd = sys_open(AT_FDCWD, path.bytes, O_WRONLY | O_APPEND, 0);
	result = fd < 0 ? -1 : write_record(fd, record, space);
	sys_close(fd);
	// Eviction renames a journal and then checks that it has not grown. Finding it in place
	// after the write shows that this record will be noticed.
	return result < 0 ? -1 : (int)SYS(faccessat, AT_FDCWD, (long)path.bytes, F_OK);
}

static int make_shard(struct text *path)
{
	size_t shard = path_dir_length(path->bytes), journal;

	text_cut(path, shard);
	journal = path_dir_length(path->bytes);
	path->bytes[journal] = '\0';
	if (sys_mkdir(AT_FDCWD, path->bytes, S_IRWXU) < 0 && errno != EEXIST)
		return -1;
	path->bytes[journal] = '/';
	return sys_mkdir(AT_FDCWD, path->bytes, S_IRWXU) < 0 && errno != EEXIST ? -1 : 0;
}

// Takes the first free id from *op on.
static int create_journal(const char *root, uint64_t *op, struct text *path)
{
	for (;; ++*op) {
		int fd;

		journal_path(path, root, *op);
		fd = sys_open(AT_FDCWD, path->bytes, O_WRONLY | O_APPEND | O_CREAT | O_EXCL,
			      S_IRUSR);
		if (fd >= 0)
			SYS(fchmod, fd, S_IRUSR | S_IWUSR);
		if (fd >= 0 || (errno != EEXIST && (errno != ENOENT || make_shard(path) < 0)))
			return fd;
	}
}

static void describe(const struct author *author, struct header *header,
		     struct journal_space *space)
{
	struct text command = TEXT_OVER(space->command);
	char buffer[32];
	struct text proc = TEXT_OVER(buffer);
	int process, cwd;
	ssize_t length;

	text_add(&proc, author->foreign ? "/proc/" : "/proc/self");
	if (author->foreign)
		text_add_number(&proc, (uint64_t)author->pid, 10);
	process = sys_open(AT_FDCWD, buffer, O_PATH, 0);
	length = sys_read_file(process, "cmdline", space->arguments, sizeof(space->arguments));
	if (sys_readlink(process, "cwd", space->cwd, sizeof(space->cwd)) < 0)
		space->cwd[0] = '\0';
	cwd = sys_open(process, "cwd", O_PATH, 0);
	if (length > 0 && !author->command)
		command_describe(&command, space->arguments, (size_t)length, cwd);
	sys_close(cwd);
	sys_close(process);
	*header = (struct header){
		.version = FORMAT_VERSION,
		.run = author->run,
		.pid = (uint64_t)author->pid,
		.depth = author->depth,
		.cwd = space->cwd,
		.command = author->command ? author->command : command.bytes,
	};
}

// Returns the operation that takes the place of `ended`, or 0.
static uint64_t begin(struct author *author, uint64_t ended, int64_t now,
		      struct journal_space *space)
{
	const char *root = author->settings->root;
	struct record record = { .kind = RECORD_OPERATION };
	struct text path = TEXT_OVER(space->path);
	uint64_t op = TIME_TO_ID(now);
	int fd = store_open_home(root), result = fd < 0 ? -1 : store_claim(fd), cause;

	sys_close(fd);
	if (result < 0)
		return 0;
	describe(author, &record.header, space);
	fd = create_journal(root, &op, &path);
	if (fd < 0)
		return 0;
	result = write_record(fd, &record, space);
	sys_close(fd);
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

uint64_t journal_add_entry(struct author *author, struct record *record,
			   struct journal_space *space)
{
	const char *root = author->settings->root;
	int64_t now = sys_now(), run_start = ID_TO_TIME(author->run);
	uint64_t previous = author->last_entry, op = author->op;

	// A search for a run's operations stops at its start, whatever was done to the clock.
	if (now < run_start)
		now = run_start;
	record->entry.id = next_entry_id(author);
	record->entry.time = now;
	if (op && continues_operation(author, op, previous, &record->entry)) {
		if (journal_add(root, op, record, space) == 0)
			return op;
		if (errno != ENOENT)
			return 0;
	}
	op = begin(author, op, now, space);
	return op && journal_add(root, op, record, space) == 0 ? op : 0;
}
