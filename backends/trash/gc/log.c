// SPDX-License-Identifier: MIT
// A line has these fields, between tabs: id, time, reason, bytes, path, command.
#include "backends/trash/gc/log.h"

#include "backends/trash/keep/store.h"
#include "common/macros.h"
#include "common/sys.h"

#include <stdlib.h>

#define LONGEST_LOG ((uint64_t)512 * 1024)

// Scratch has its own, or a day of builds would push all else out.
static const char *const logs[][2] = {
	{ "evicted", "evicted.old" },
	{ "evicted-scratch", "evicted-scratch.old" },
};

static void compose(struct text *line, const struct operation *operation, const char *reason,
		    uint64_t bytes)
{
	text_add_number(line, operation->id, ID_BASE);
	text_add_char(line, '\t');
	text_add_number(line, (uint64_t)(sys_now() / NS_PER_SECOND), 10);
	text_add_char(line, '\t');
	text_add(line, reason);
	text_add_char(line, '\t');
	text_add_number(line, bytes, 10);
	text_add_char(line, '\t');
	text_add_field(line, operation->summary.path, '\t');
	text_add_char(line, '\t');
	text_add_field(line, operation->header.command, '\t');
	if (line->length + 2 > line->size)
		text_cut(line, line->size - 2);
	text_add_char(line, '\n');
}

int gc_log_add(const char *root, const struct operation *operation, const char *reason,
	       uint64_t bytes)
{
	const char *const *names = logs[operation->summary.held == 0];
	int home = store_open(root), fd, result;
	char buffer[PATH_MAX];
	struct text line = TEXT_OVER(buffer);
	struct statx status;

	if (home < 0)
		return -1;
	if (sys_stat(home, names[0], &status) == 0 && status.stx_size >= LONGEST_LOG)
		sys_rename(home, names[0], home, names[1], 0);
	fd = sys_open(home, names[0], O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	compose(&line, operation, reason, bytes);
	result = fd < 0 ? -1 : sys_write_all(fd, line.bytes, line.length);
	sys_close(fd);
	sys_close(home);
	return result;
}

static bool parse(char *line, uint64_t op, struct gc_log_entry *found)
{
	uint64_t id, seconds;
	const char *reason;

	if (!text_to_number(text_take_field(&line, '\t'), ID_BASE, &id) || id != op ||
	    !text_to_number(text_take_field(&line, '\t'), 10, &seconds) ||
	    !(reason = text_take_field(&line, '\t')))
		return false;
	found->time = (int64_t)(seconds * NS_PER_SECOND);
	snprintf(found->reason, sizeof(found->reason), "%s", reason);
	return true;
}

static bool find_in(int home, const char *name, uint64_t op, struct gc_log_entry *found)
{
	size_t size = 2 * LONGEST_LOG;
	char *bytes = malloc(size), *rest = bytes, *line;
	bool seen = false;

	if (bytes && sys_read_file(home, name, bytes, size) > 0)
		while (!seen && (line = strsep(&rest, "\n")))
			seen = parse(line, op, found);
	free(bytes);
	return seen;
}

bool gc_log_find(const char *root, uint64_t op, struct gc_log_entry *found)
{
	int home = store_open(root);
	bool seen = false;

	for (size_t i = 0; i < COUNT_OF(logs) && home >= 0 && !seen; i++)
		seen = find_in(home, logs[i][0], op, found) || find_in(home, logs[i][1], op, found);
	sys_close(home);
	return seen;
}
