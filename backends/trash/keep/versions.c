// SPDX-License-Identifier: MIT
#include "backends/trash/keep/versions.h"

#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/sys.h"

#define TABLE "versions"
#define SLOTS 16384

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

bool versions_lookup(const char *root, const struct statx *file, struct version *found)
{
	struct slot slot = { 0 };
	int fd = store_open_file(root, TABLE, O_RDONLY);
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
	int fd = store_open_file(root, TABLE, O_WRONLY | O_CREAT);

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

void versions_note_change(const char *root, const struct statx *file)
{
	struct version version;

	if (versions_lookup(root, file, &version) && version.opened_at)
		return;
	version.opened_at = sys_now();
	versions_note(root, file, &version);
}

bool versions_was_changed(const char *root, const struct statx *file)
{
	struct version version;

	return versions_lookup(root, file, &version) && version.opened_at;
}
