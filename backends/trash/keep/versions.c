// SPDX-License-Identifier: MIT
#include "backends/trash/keep/versions.h"

#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/sys.h"

#define TABLE "versions"
#define SLOTS 16384
// A signal handler's stack must hold one.
#define SHORT_PATH_SIZE 256

struct slot {
	uint64_t file;
	uint64_t check; // of the other fields, which exposes a torn slot
	struct version version;
};

static uint64_t file_key(const struct statx *status)
{
	uint64_t born =
		status->stx_mask & STATX_BTIME ? (uint64_t)sys_nanoseconds(status->stx_btime) : 0;

	return hash_number(
		hash_number(hash_number(HASH_START, sys_device(status)), status->stx_ino), born);
}

static uint64_t check_of(const struct slot *slot)
{
	return hash_bytes(slot->file, &slot->version, sizeof(slot->version));
}

static long slot_offset(const struct statx *status)
{
	return (long)(status->stx_ino % SLOTS * sizeof(struct slot));
}

// Makes the table if it is to be written.
static int open_table(const char *root, int access)
{
	char buffer[SHORT_PATH_SIZE];
	struct text path = TEXT_OVER(buffer);
	int home, fd;

	text_add(&path, root);
	path_add(&path, TABLE);
	fd = path.overflowed ? -1 : sys_open(AT_FDCWD, buffer, access, 0);
	if (fd >= 0)
		return fd;
	home = sys_open(AT_FDCWD, root, O_PATH, 0);
	fd = sys_open(home, TABLE, access == O_WRONLY ? access | O_CREAT : access,
		      S_IRUSR | S_IWUSR);
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	sys_close(home);
	return fd;
}

bool versions_lookup(const char *root, const struct statx *file, struct version *found)
{
	struct slot slot = { 0 };
	int fd = open_table(root, O_RDONLY);
	bool known;

	SYS(pread64, fd, (long)&slot, sizeof(slot), slot_offset(file));
	sys_close(fd);
	known = slot.file == file_key(file) && slot.check == check_of(&slot);
	*found = known ? slot.version : (struct version){ 0 };
	return known;
}

void versions_note(const char *root, const struct statx *file, const struct version *version)
{
	struct slot slot = { .file = file_key(file), .version = *version };
	int fd = open_table(root, O_WRONLY);

	slot.check = check_of(&slot);
	SYS(pwrite64, fd, (long)&slot, sizeof(slot), slot_offset(file));
	sys_close(fd);
}

bool versions_demote(const char *root, const struct statx *file, uint64_t entry)
{
	struct version version;

	if (file->stx_size < LARGE_FILE || !versions_lookup(root, file, &version) ||
	    version.entry != entry)
		return false;
	version.step = 0;
	versions_note(root, file, &version);
	return true;
}

bool versions_was_overwritten(const char *root, const struct statx *file)
{
	struct version version;

	return versions_lookup(root, file, &version) && version.opened_at;
}
