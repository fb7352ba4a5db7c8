// SPDX-License-Identifier: MIT
#include "policy/gate/storage/stamp.h"

#include "backends/trash/keep/store.h"
#include "backends/trash/remote.h"
#include "common/hash.h"

#include <unistd.h>

// Pairs of stamps. The older file is the one before it, which grew too large.
#define NAME "restored"
#define OLDER_NAME NAME ".1"
#define LARGEST ((uint64_t)4 << 20)

static uint64_t make_stamp(const char *url, uint64_t size, uint64_t version, int64_t mtime)
{
	return hash_number(hash_number(hash_of_string(url), size),
			   version ? version : (uint64_t)mtime);
}

uint64_t stamp_of_file(const char *url, const struct storage_entry *file)
{
	return make_stamp(url, file->size, remote_version(file->etag), file->mtime);
}

uint64_t stamp_before(const struct entry *entry)
{
	return make_stamp(entry->path, entry->size, entry->inode, entry->mtime / NS_PER_SECOND);
}

uint64_t stamp_after(const char *url, const struct settled *settled)
{
	return make_stamp(url, settled->size, settled->inode, settled->mtime / NS_PER_SECOND);
}

void stamp_note_same(const char *data, uint64_t a, uint64_t b)
{
	const uint64_t pair[] = { a, b };
	struct statx status;
	int directory, fd;

	if (a == b)
		return;
	directory = store_open_home(data);
	if (sys_stat(directory, NAME, &status) == 0 && status.stx_size > LARGEST)
		sys_rename(directory, NAME, directory, OLDER_NAME, 0);
	fd = sys_open(directory, NAME, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW,
		      S_IRUSR | S_IWUSR);
	sys_write_all(fd, pair, sizeof(pair));
	sys_close(fd);
	sys_close(directory);
}

// The notes are a union-find forest.
static uint64_t root_of(const struct map *notes, uint64_t stamp)
{
	for (uint64_t parent; (parent = map_get(notes, stamp));)
		stamp = parent;
	return stamp;
}

static void read_pairs(int directory, const char *name, struct map *notes)
{
	int fd = sys_open(directory, name, O_RDONLY | O_NOFOLLOW, 0);
	uint64_t pairs[512][2];
	ssize_t got;

	while ((got = read(fd, pairs, sizeof(pairs))) > 0) {
		for (size_t i = 0; i < (size_t)got / sizeof(pairs[0]); i++) {
			uint64_t a = root_of(notes, pairs[i][0]), b = root_of(notes, pairs[i][1]);

			if (a != b)
				map_set(notes, a, b);
		}
	}
	sys_close(fd);
}

void stamp_read_notes(const char *data, struct map *notes)
{
	int directory = sys_open(AT_FDCWD, data, O_PATH, 0);

	read_pairs(directory, OLDER_NAME, notes);
	read_pairs(directory, NAME, notes);
	sys_close(directory);
}

bool stamp_is_same(const struct map *notes, uint64_t a, uint64_t b)
{
	return root_of(notes, a) == root_of(notes, b);
}
