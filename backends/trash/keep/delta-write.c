// SPDX-License-Identifier: MIT
#include "backends/trash/keep/delta.h"

#include "backends/trash/keep/openers.h"
#include "common/hash.h"
#include "common/macros.h"
#include "common/sys.h"

#include <endian.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define BLOCK 4096
#define SAMPLES 16
#define OWNER_ONLY (S_IRUSR | S_IWUSR)
// The store's file "bases" is a cache, with a slot for each inode number modulo this.
#define BASE_SLOTS 4096
#define LOCK_ATTEMPTS 20

struct delta_writer {
	int list;
	int blocks;
	uint64_t added;              // to `blocks`
	struct delta_extent pending; // not yet in the list, since the next may continue it
};

// The newest copy of a file, the one it rests on, and the first of their family. The newest is
// often gone, because the file was only read.
struct base_slot {
	struct blob_name recent[3];
	uint64_t stamp; // see stamp_of; 0 unless the newest is a delta that can be used again
};

// A copy skips holes, which a comparison would have to read.
bool delta_suits(const struct statx *file)
{
	return S_ISREG(file->stx_mode) && file->stx_size >= DELTA_MIN_SIZE &&
	       file->stx_blocks * 512 >= file->stx_size / 4;
}

bool delta_is_similar(struct delta *delta, int file, uint64_t size, struct copy_space *space)
{
	struct statx blocks;
	int same = 0;

	// A family's blocks are freed only all together, so it must not grow for ever.
	if (delta->form == FORM_DELTA &&
	    (sys_stat(delta->blocks, "", &blocks) < 0 || blocks.stx_size > size))
		return false;
	for (uint64_t i = 0; i < SAMPLES; i++) {
		uint64_t offset = size / SAMPLES * i / BLOCK * BLOCK;

		same += delta_read(delta, space->names, BLOCK, offset) == BLOCK &&
			sys_pread(file, space->value, BLOCK, offset) == BLOCK &&
			memcmp(space->names, space->value, BLOCK) == 0;
	}
	return same >= SAMPLES / 2;
}

int delta_share(int store, struct blob_name name)
{
	char plain[BLOB_PATH_SIZE], shared[BLOB_PATH_SIZE];

	return sys_rename(store, delta_path(plain, name, ""), store,
			  delta_path(shared, name, BLOB_SHARED), 0);
}

static int write_extent(int list, struct delta_extent extent)
{
	extent = (struct delta_extent){ htole64(extent.offset), htole64(extent.length),
					htole64(extent.source) };
	return sys_write_all(list, &extent, sizeof(extent));
}

static int add_extent(struct delta_writer *writer, struct delta_extent extent)
{
	struct delta_extent last = writer->pending;

	if (extent.length > 0 && last.offset + last.length == extent.offset &&
	    last.source + last.length == extent.source) {
		writer->pending.length += extent.length;
		return 0;
	}
	writer->pending = extent;
	return last.length > 0 ? write_extent(writer->list, last) : 0;
}

// One write with O_APPEND, since other processes may be adding to the same family.
static int add_blocks(struct delta_writer *writer, const char *bytes, uint64_t length,
		      uint64_t offset)
{
	long written = SYS(write, writer->blocks, (long)bytes, (long)length), end;

	if (written >= 0 && (uint64_t)written < length)
		errno = ENOSPC;
	if ((uint64_t)written != length)
		return -1;
	writer->added += length;
	end = SYS(lseek, writer->blocks, 0, SEEK_CUR);
	return add_extent(writer, (struct delta_extent){ offset, length, (uint64_t)end - length });
}

static bool same_block(const struct copy_space *space, uint64_t at, uint64_t length,
		       uint64_t old_length)
{
	uint64_t end = MIN(at + BLOCK, length);

	return end <= old_length && memcmp(space->names + at, space->value + at, end - at) == 0;
}

// Compares one buffer of the file with the earlier version. Returns the bytes that it dealt with.
static long compare(struct delta_writer *writer, struct delta *earlier, int file, uint64_t offset,
		    struct copy_space *space)
{
	struct delta_piece piece;
	long got, old;

	if (delta_locate(earlier, offset, &piece) < 0)
		return -1;
	piece.length = MIN(piece.length, sizeof(space->value));
	got = sys_pread(file, space->value, roundup(piece.length, BLOCK), offset);
	old = sys_pread(piece.fd, space->names, piece.length, piece.source);
	if (got < 0 || old < 0)
		return -1;
	for (uint64_t at = 0, length = (uint64_t)got, end; at < length; at = end) {
		bool same = same_block(space, at, length, (uint64_t)old);
		int result = 0;

		end = at + BLOCK;
		while (end < length && same_block(space, end, length, (uint64_t)old) == same)
			end += BLOCK;
		end = MIN(end, length);
		if (!same)
			result = add_blocks(writer, space->value + at, end - at, offset + at);
		else if (piece.fd == earlier->blocks)
			result = add_extent(writer, (struct delta_extent){ offset + at, end - at,
									   piece.source + at });
		if (result < 0)
			return -1;
	}
	return got;
}

static bool has_changed(int file, const struct statx *before)
{
	struct statx now;

	return sys_stat(file, "", &now) < 0 || now.stx_size != before->stx_size ||
	       sys_nanoseconds(now.stx_ctime) != sys_nanoseconds(before->stx_ctime);
}

static int write_list(struct delta_writer *writer, struct delta *earlier, int file,
		      struct copy_space *space)
{
	struct statx status;
	uint64_t offset = 0;
	long length;

	if (sys_stat(file, "", &status) < 0)
		return -1;
	do {
		length = compare(writer, earlier, file, offset, space);
		if (length < 0)
			return -1;
		offset += (uint64_t)length;
	} while (length > 0 && offset < status.stx_size);
	if (offset != status.stx_size || has_changed(file, &status)) {
		errno = EAGAIN;
		return -1;
	}
	if (add_extent(writer, (struct delta_extent){ .offset = offset }) < 0 ||
	    write_extent(writer->list, writer->pending) < 0)
		return -1;
	return copy_metadata(file, writer->list, &status, space);
}

// Checking the old name afterwards shows that it was not made plain again in between.
static int link_part(int store, struct blob_name from, const char *from_suffix, struct blob_name to,
		     const char *to_suffix)
{
	char old[BLOB_PATH_SIZE], new[BLOB_PATH_SIZE];

	delta_path(old, from, from_suffix);
	if (sys_link(store, old, store, delta_path(new, to, to_suffix)) < 0)
		return -1;
	return sys_access(store, old, F_OK);
}

static int join_family(int store, struct blob_name name, struct blob_name earlier,
		       enum delta_form form)
{
	if (form != FORM_DELTA)
		return link_part(store, earlier, BLOB_SHARED, name, BLOB_BASE);
	if (link_part(store, earlier, BLOB_BASE, name, BLOB_BASE) < 0)
		return -1;
	return link_part(store, earlier, BLOB_BLOCKS, name, BLOB_BLOCKS);
}

static int create_part(int store, struct blob_name name, const char *suffix, int flags)
{
	char path[BLOB_PATH_SIZE];
	int fd = sys_open(store, delta_path(path, name, suffix), O_WRONLY | O_CREAT | flags,
			  OWNER_ONLY);

	if (fd >= 0)
		SYS(fchmod, fd, OWNER_ONLY);
	return fd;
}

void delta_abandon(int store, struct blob_name name)
{
	static const char suffixes[][sizeof(BLOB_BLOCKS)] = { BLOB_DELTA, BLOB_PART, BLOB_BASE,
							      BLOB_BLOCKS };
	char path[BLOB_PATH_SIZE];

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		copy_remove(store, delta_path(path, name, suffixes[i]), S_IFREG);
}

void delta_remove(int store, struct blob_name name)
{
	char path[BLOB_PATH_SIZE];

	copy_remove(store, delta_path(path, name, BLOB_SHARED), S_IFREG);
	delta_abandon(store, name);
}

int64_t delta_write(int store, struct blob_name name, int file, struct blob_name earlier,
		    struct copy_space *space)
{
	char part[BLOB_PATH_SIZE], list[BLOB_PATH_SIZE];
	struct delta_writer writer = { .list = -1, .blocks = -1 };
	struct delta old;
	int result = -1;

	if (delta_open(&old, store, earlier) < 0)
		return -1;
	delta_abandon(store, name);
	if (join_family(store, name, earlier, old.form) < 0)
		goto done;
	writer.blocks = create_part(store, name, BLOB_BLOCKS, O_APPEND);
	writer.list = create_part(store, name, BLOB_PART, O_EXCL);
	if (writer.blocks >= 0 && writer.list >= 0 && write_list(&writer, &old, file, space) == 0)
		result = sys_rename(store, delta_path(part, name, BLOB_PART), store,
				    delta_path(list, name, BLOB_DELTA), 0);
done:
	sys_close(writer.list);
	sys_close(writer.blocks);
	delta_close(&old);
	if (result < 0)
		delta_abandon(store, name);
	return result < 0 ? -1 : BLOCK + (int64_t)writer.added;
}

// `call` is SYS_pread64 or SYS_pwrite64.
static void access_slot(long call, int store, uint64_t inode, struct base_slot *slot)
{
	// A look-up must not take the last free inode from the blob.
	int flags = call == SYS_pread64 ? O_RDONLY : O_WRONLY | O_CREAT;
	int fd = sys_open(store, "bases", flags | O_NOFOLLOW, OWNER_ONLY);
	long offset = (long)(inode % BASE_SLOTS * sizeof(*slot));

	SYS(fchmod, fd, OWNER_ONLY);
	sys_marked(SYS_MARK_KEPT, call, (const long[5]){ fd, (long)slot, sizeof(*slot), offset });
	sys_close(fd);
}

void delta_note_copy(int store, struct blob_name name, uint64_t inode, const struct statx *file)
{
	if (delta_suits(file))
		access_slot(SYS_pwrite64, store, inode,
			    &(struct base_slot){ .recent = { name, name, name } });
}

int delta_rename(int store, struct blob_name from, struct blob_name to, uint64_t inode)
{
	char old[BLOB_PATH_SIZE], new[BLOB_PATH_SIZE];
	struct base_slot slot = { 0 };

	if (join_family(store, to, from, FORM_DELTA) < 0 ||
	    sys_rename(store, delta_path(old, from, BLOB_DELTA), store,
		       delta_path(new, to, BLOB_DELTA), 0) < 0) {
		delta_abandon(store, to);
		return -1;
	}
	delta_abandon(store, from);
	access_slot(SYS_pread64, store, inode, &slot);
	slot.recent[0] = to;
	access_slot(SYS_pwrite64, store, inode, &slot);
	return 0;
}

// An undo may be about to rename the plain blob into place. gc holds the lock only for moments.
static int share_unless_undoing(const char *root, int store, struct blob_name name)
{
	int lock = sys_open(AT_FDCWD, root, O_RDONLY | O_DIRECTORY, 0), result = -1;

	for (int i = 0; i < LOCK_ATTEMPTS && lock >= 0; i++) {
		if (SYS(flock, lock, LOCK_EX | LOCK_NB) == 0) {
			result = delta_share(store, name);
			// Another thread's fork may have a copy of the descriptor.
			SYS(flock, lock, LOCK_UN);
			break;
		}
		SYS(nanosleep, (long)&(struct timespec){ .tv_nsec = NS_PER_SECOND / 1000 });
	}
	sys_close(lock);
	return result;
}

static bool can_reflink(int store, struct blob_name name, int file)
{
	char part[BLOB_PATH_SIZE];
	int fd = create_part(store, name, BLOB_PART, O_EXCL);
	bool cloned = fd >= 0 && SYS(ioctl, fd, FICLONE, file) == 0;

	sys_close(fd);
	copy_remove(store, delta_path(part, name, BLOB_PART), S_IFREG);
	return cloned;
}

static int64_t write_if_similar(const char *root, int store, struct blob_name name, int file,
				uint64_t size, struct blob_name earlier, struct copy_space *space)
{
	struct delta old;
	bool pays;

	if (delta_open(&old, store, earlier) < 0)
		return -1;
	pays = delta_is_similar(&old, file, size, space) && !can_reflink(store, name, file);
	delta_close(&old);
	if (!pays || (old.form == FORM_PLAIN && share_unless_undoing(root, store, earlier) < 0))
		return -1;
	return delta_write(store, name, file, earlier, space);
}

static uint64_t hash_status(uint64_t hash, const struct statx *status, struct statx_timestamp time)
{
	const uint64_t fields[] = { sys_device(status), status->stx_ino, status->stx_size,
				    (uint64_t)sys_nanoseconds(status->stx_mtime),
				    (uint64_t)sys_nanoseconds(time) };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		hash = hash_number(hash, fields[i]);
	return hash;
}

// Ties a delta to one state of one file. It goes by the list's inode, since names are used again.
static uint64_t stamp_of(int store, struct blob_name name, const struct statx *file)
{
	char path[BLOB_PATH_SIZE];
	struct statx list;

	if (sys_stat(store, delta_path(path, name, BLOB_DELTA), &list) < 0)
		return 0;
	return hash_status(hash_status(HASH_START, file, file->stx_ctime), &list, list.stx_btime) |
	       1;
}

// Whether every change from now on will move the ctime.
static bool will_show_changes(int dirfd, const char *file, const struct statx *status)
{
	return sys_time_is_over(status->stx_ctime, sys_now()) && openers_cannot_hide(dirfd) &&
	       openers_of(dirfd, file, O_WRONLY) == OPENERS_NONE;
}

// Makes `name` another link to the slot's newest delta, if that has the file's present bytes.
static bool reuse_newest(int store, struct blob_name name, const struct base_slot *slot,
			 const struct statx *file)
{
	struct blob_name newest = slot->recent[0];

	if (!slot->stamp || stamp_of(store, newest, file) != slot->stamp)
		return false;
	if (join_family(store, name, newest, FORM_DELTA) == 0 &&
	    link_part(store, newest, BLOB_DELTA, name, BLOB_DELTA) == 0 &&
	    stamp_of(store, name, file) == slot->stamp)
		return true;
	delta_abandon(store, name);
	return false;
}

int64_t delta_keep(const char *root, int store, struct blob_name name, uint64_t inode, int dirfd,
		   const char *file, struct copy_space *space)
{
	struct base_slot slot = { 0 };
	struct statx status;
	int64_t result = -1;
	bool is_steady;
	int fd;

	if (sys_stat(dirfd, file, &status) < 0 || !delta_suits(&status) ||
	    (name.op && store_make_blobs(store, name.op) < 0))
		return -1;
	access_slot(SYS_pread64, store, inode, &slot);
	is_steady = slot.recent[2].op && will_show_changes(dirfd, file, &status);
	if (is_steady && reuse_newest(store, name, &slot, &status))
		result = BLOCK;
	fd = copy_open_source(dirfd, file, &status);
	for (size_t i = 0; i < COUNT_OF(slot.recent) && fd >= 0 && result < 0; i++) {
		result = write_if_similar(root, store, name, fd, status.stx_size, slot.recent[i],
					  space);
		if (result >= 0)
			slot.recent[1] = slot.recent[i];
	}
	if (result >= 0) {
		slot.recent[0] = name;
		slot.stamp =
			is_steady && !has_changed(fd, &status) ? stamp_of(store, name, &status) : 0;
		access_slot(SYS_pwrite64, store, inode, &slot);
	}
	sys_close(fd);
	return result;
}
