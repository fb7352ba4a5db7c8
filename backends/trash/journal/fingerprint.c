// SPDX-License-Identifier: MIT
#include "backends/trash/journal/fingerprint.h"

#include "common/path.h"
#include "common/sys.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

// From gitformat-index(5).
#define INDEX_HEADER_SIZE 12
#define INDEX_STAT_SIZE 40
#define INDEX_MODE_OFFSET 24
#define INDEX_EXTENDED 0x4000
#define INDEX_NAME_MASK 0xfff
#define LARGEST_INDEX ((size_t)256 << 20)

static uint32_t read_be32(const unsigned char *bytes)
{
	uint32_t number;

	memcpy(&number, bytes, sizeof(number));
	return be32toh(number);
}

// Adds the entry at *at, and moves past it. False if it is malformed.
static bool add_index_entry(XXH3_state_t *hash, const unsigned char *index, size_t *at, size_t end,
			    size_t id_size)
{
	const unsigned char *entry = index + *at, *nul;
	size_t name = INDEX_STAT_SIZE + id_size + 2, size;
	bool compressed = read_be32(index + 4) >= 4;
	unsigned flags;

	if (*at + name + 2 > end)
		return false;
	flags = (unsigned)entry[name - 2] << 8 | entry[name - 1];
	name += flags & INDEX_EXTENDED ? 2 : 0;
	// Version 4 puts a varint before what the name does not share with the last one.
	while (compressed && *at + name < end && entry[name++] & 0x80)
		continue;
	nul = memchr(entry + name, '\0', end - *at - name);
	if (!nul)
		return false;
	size = (size_t)(nul - entry);
	if (!compressed && (flags & INDEX_NAME_MASK) != INDEX_NAME_MASK &&
	    (flags & INDEX_NAME_MASK) != size - name)
		return false;
	XXH3_64bits_update(hash, entry + INDEX_MODE_OFFSET, 4);
	XXH3_64bits_update(hash, entry + INDEX_STAT_SIZE, size + 1 - INDEX_STAT_SIZE);
	*at += compressed ? size + 1 : (size + 8) & ~(size_t)7;
	return true;
}

// The index does not say how long its object ids are. False if it does not parse with this length.
static bool add_index(XXH3_state_t *hash, const unsigned char *index, size_t size, size_t id_size)
{
	size_t at = INDEX_HEADER_SIZE, end = size - id_size;

	if (size < INDEX_HEADER_SIZE + id_size || memcmp(index, "DIRC", 4) != 0)
		return false;
	XXH3_64bits_reset(hash);
	for (uint32_t count = read_be32(index + 8); count > 0; count--)
		if (!add_index_entry(hash, index, &at, end, id_size))
			return false;
	while (at + 8 <= end) {
		size_t length = 8 + (size_t)read_be32(index + at + 4);

		// An extension with a capital is optional, a cache; the others hold entries.
		if (index[at] > 'Z' && length <= end - at)
			XXH3_64bits_update(hash, index + at, length);
		at += length;
	}
	return at == end;
}

static bool hash_index(XXH3_state_t *hash, int fd, size_t size)
{
	unsigned char *index = size <= LARGEST_INDEX ? malloc(size + 1) : NULL;
	bool parsed = index && pread(fd, index, size, 0) == (ssize_t)size &&
		      (add_index(hash, index, size, 20) || add_index(hash, index, size, 32));

	free(index);
	return parsed;
}

uint64_t fingerprint_prefix(int fd, uint64_t size)
{
	XXH3_state_t hash;
	char chunk[65536];
	ssize_t got = 1;

	XXH3_INITSTATE(&hash);
	XXH3_64bits_reset(&hash);
	for (uint64_t at = 0; at < size && got > 0; at += (uint64_t)got) {
		got = pread(fd, chunk, MIN(sizeof(chunk), size - at), (off_t)at);
		if (got < 0)
			return 0;
		XXH3_64bits_update(&hash, chunk, (size_t)got);
	}
	return XXH3_64bits_digest(&hash);
}

uint64_t fingerprint_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

bool fingerprint_is_git_index(const char *path)
{
	return strstr(path, ".git/") && strcmp(path_name(path), "index") == 0;
}

uint64_t fingerprint_sized(int fd, const char *path, uint64_t size)
{
	XXH3_state_t hash;

	XXH3_INITSTATE(&hash);
	if (fingerprint_is_git_index(path) && hash_index(&hash, fd, size))
		return XXH3_64bits_digest(&hash);
	return fingerprint_prefix(fd, size);
}

uint64_t fingerprint_fd(int fd, const char *path)
{
	struct statx status;

	if (sys_stat(fd, "", &status) < 0 || !S_ISREG(status.stx_mode))
		return 0;
	return fingerprint_sized(fd, path, status.stx_size);
}

uint64_t fingerprint_file(int dirfd, const char *name, const char *path)
{
	struct statx status;
	uint64_t hash;
	int fd;

	if (sys_stat(dirfd, name, &status) < 0)
		return 0;
	if (S_ISLNK(status.stx_mode)) {
		char target[PATH_MAX];
		ssize_t length = sys_readlink(dirfd, name, target, sizeof(target));

		return length < 0 ? 0 : XXH3_64bits(target, (size_t)length);
	}
	if (!S_ISREG(status.stx_mode))
		return 0;
	fd = sys_open(dirfd, name, LOOK_ONLY | O_NOATIME, 0);
	if (fd < 0 && errno == EPERM)
		fd = sys_open(dirfd, name, LOOK_ONLY, 0);
	hash = fd < 0 ? 0 : fingerprint_fd(fd, path);
	sys_close(fd);
	return hash;
}

uint64_t fingerprint_path(const char *path)
{
	int directory = path_open_dir(AT_FDCWD, path, path_dir_length(path));
	uint64_t hash = fingerprint_file(directory, path_name(path), path);

	sys_close(directory);
	return hash;
}
