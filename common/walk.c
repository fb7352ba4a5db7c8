// SPDX-License-Identifier: MIT
// Only the current directory is open. The way back up is "..", checked against what was there on
// the way down.
#include "common/walk.h"

#include "common/array.h"
#include "common/sys.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct bytes {
	char *data;
	size_t length;
	size_t size;
};

struct level {
	struct statx status;
	size_t path_length;
	size_t name_at;     // in the path
	size_t names_start; // this directory's part of the stack of names
	size_t names_next;
};

struct walk {
	const struct walker *walker;
	int top_dirfd;
	const char *top_name;
	int fd;
	struct level *levels;
	size_t depth;
	struct bytes names;
	struct bytes path;
};

static int append(struct bytes *bytes, const char *data, size_t length)
{
	if (bytes->length + length >= bytes->size) {
		size_t size = 2 * (bytes->length + length) + 256;
		char *larger = realloc(bytes->data, size);

		if (!larger)
			return -1;
		bytes->data = larger;
		bytes->size = size;
	}
	memcpy(bytes->data + bytes->length, data, length);
	bytes->length += length;
	bytes->data[bytes->length] = '\0';
	return 0;
}

static int push_name(const char *name, uint64_t inode, void *names)
{
	(void)inode;
	return append(names, name, strlen(name) + 1);
}

static struct walk_entry current_entry(const struct walk *walk, size_t name_at)
{
	return (struct walk_entry){
		.dirfd = walk->depth ? walk->fd : walk->top_dirfd,
		.name = walk->depth ? walk->path.data + name_at : walk->top_name,
		.path = walk->path.data,
		.depth = walk->depth,
	};
}

// Makes a directory the current one, if it is the one expected.
static int change_to(struct walk *walk, int dirfd, const char *name, const struct statx *expected)
{
	int fd = sys_open(dirfd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	struct statx found;

	sys_close(walk->fd);
	walk->fd = fd;
	if (fd < 0 || sys_stat(fd, "", &found) < 0)
		return -1;
	if (sys_same_inode(&found, expected))
		return 0;
	errno = ESTALE;
	return -1;
}

static int visit(struct walk *walk, size_t name_at)
{
	struct walk_entry entry = current_entry(walk, name_at);
	char listing[32768];
	struct level *level;
	int step = WALK_ON;

	if (sys_stat(entry.dirfd, entry.name, &entry.status) < 0)
		return errno == ENOENT && walk->depth > 0 ? 0 : -1;
	if (walk->walker->enter)
		step = walk->walker->enter(&entry, walk->walker->context);
	if (step != WALK_ON || !S_ISDIR(entry.status.stx_mode))
		return step < 0 ? -1 : 0;
	if (change_to(walk, entry.dirfd, entry.name, &entry.status) < 0)
		return -1;
	level = ARRAY_PUSH(walk->levels, walk->depth);
	if (!level)
		return -1;
	*level = (struct level){ entry.status, walk->path.length, name_at, walk->names.length,
				 walk->names.length };
	return sys_list(walk->fd, listing, sizeof(listing), push_name, &walk->names);
}

static int leave(struct walk *walk)
{
	const struct level *level = &walk->levels[--walk->depth];
	struct walk_entry entry;

	walk->names.length = level->names_start;
	if (walk->depth > 0 && change_to(walk, walk->fd, "..", &level[-1].status) < 0)
		return -1;
	entry = current_entry(walk, level->name_at);
	entry.status = level->status;
	return walk->walker->leave && walk->walker->leave(&entry, walk->walker->context) < 0 ? -1
											     : 0;
}

static int step(struct walk *walk)
{
	struct level *level = &walk->levels[walk->depth - 1];
	const char *name;

	walk->path.length = level->path_length;
	walk->path.data[walk->path.length] = '\0';
	if (level->names_next == walk->names.length)
		return leave(walk);
	name = walk->names.data + level->names_next;
	level->names_next += strlen(name) + 1;
	if (append(&walk->path, "/", 1) < 0 || append(&walk->path, name, strlen(name)) < 0)
		return -1;
	return visit(walk, level->path_length + 1);
}

int walk(int dirfd, const char *name, const struct walker *walker)
{
	struct walk state = { .walker = walker, .top_dirfd = dirfd, .top_name = name, .fd = -1 };
	int result = append(&state.path, "", 0) < 0 ? -1 : visit(&state, 0);

	while (result == 0 && state.depth > 0)
		result = step(&state);
	sys_close(state.fd);
	free(state.levels);
	free(state.names.data);
	free(state.path.data);
	return result;
}
