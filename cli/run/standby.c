// SPDX-License-Identifier: MIT
#include "cli/run/standby.h"

#include "backends/trash/journal/settle.h"
#include "backends/trash/keep/keep.h"
#include "backends/trash/keep/step.h"
#include "common/path.h"
#include "common/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

// A copy is made only if the volume has this many times its size free.
#define ROOM_FACTOR 4

static void describe_holder(struct standby *standby, struct author *holder, struct keep *keep)
{
	struct text command = TEXT_OVER(standby->command);
	char path[PROC_PATH_SIZE], *arguments = keep->journal.arguments;
	int cwd = sys_open(AT_FDCWD, proc_path(path, holder->pid, "cwd"), O_PATH, 0);
	ssize_t length = sys_read_file(AT_FDCWD, proc_path(path, holder->pid, "cmdline"), arguments,
				       sizeof(keep->journal.arguments));

	if (length > 0)
		command_describe(&command, arguments, (size_t)length, cwd, COMMAND_WHOLE);
	sys_close(cwd);
	step_actor(holder);
	standby->actor = holder->actor;
}

int standby_describe(struct standby *standby, struct author *holder, const char *path,
		     const struct statx *status)
{
	struct keep *keep = keep_new(holder);
	int result = keep ? place_find(&keep->from, AT_FDCWD, path) : -1;

	if (result == 0) {
		standby->before = keep_describe(keep, RECORD_OVERWRITE, &keep->from);
		standby->before.entry.path = NULL;
		describe_holder(standby, holder, keep);
	}
	if (result == 0 && !settle_is_as_before(&standby->before.entry, status)) {
		errno = EAGAIN;
		result = -1;
	}
	keep_free(keep);
	return result;
}

static int open_held_directory(int store)
{
	sys_mkdir(store, HELD_DIRECTORY, S_IRWXU);
	return sys_open(store, HELD_DIRECTORY, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
}

int standby_check_room(int directory, const struct statx *status)
{
	struct statvfs volume;

	if (fstatvfs(directory, &volume) < 0)
		return -1;
	errno = ENOSPC;
	return volume.f_bavail * volume.f_frsize / ROOM_FACTOR >= status->stx_blocks * 512 ? 0 : -1;
}

static int share_blob(const struct standby *standby, int store, const char *path, const char *blob)
{
	struct statx status;

	if (sys_stat(store, blob, &status) < 0 || status.stx_size != standby->before.entry.size ||
	    sys_nanoseconds(status.stx_mtime) != standby->before.entry.mtime ||
	    sys_link(store, blob, AT_FDCWD, standby->copy) < 0)
		return -1;
	if (standby_is_prefix(standby, path))
		return 0;
	sys_unlink(AT_FDCWD, standby->copy, 0);
	return -1;
}

static int make_copy(struct standby *standby, struct keep *keep, int store, int directory,
		     const char *blob)
{
	const struct settings *settings = keep->author->settings;
	struct place *place = &keep->from;
	int64_t stored;

	standby->disk = 0;
	if (share_blob(standby, store, place->path.bytes, blob) == 0)
		return 0;
	stored = delta_keep(settings->root, store, standby->name, place->status.stx_ino,
			    place->dirfd, place->name, &keep->copy);
	if (stored >= 0) {
		standby->disk = (uint64_t)stored;
		return 0;
	}
	if (standby_check_room(directory, &place->status) < 0)
		return -1;
	return copy_entry(place->dirfd, place->name, directory, path_name(standby->copy),
			  settings->max_copy, &keep->copy);
}

static int fill(struct standby *standby, struct keep *keep, const struct store *store,
		const char *blob)
{
	static uint32_t number;
	const char *top = *store->path ? store->path : keep->author->settings->root;
	struct place *place = &keep->from;
	int directory = open_held_directory(store->fd), result = -1;
	char path[BLOB_PATH_SIZE];

	standby->name = (struct blob_name){ .entry = (uint64_t)getpid() << 32 | ++number };
	if (directory < 0 ||
	    asprintf(&standby->copy, "%s/%s", top, delta_path(path, standby->name, "")) < 0)
		standby->copy = NULL;
	else
		result = make_copy(standby, keep, store->fd, directory, blob);
	sys_close(directory);
	if (result == 0 && (place_refresh(place) < 0 ||
			    !settle_is_as_before(&standby->before.entry, &place->status))) {
		errno = EAGAIN;
		result = -1;
	}
	return result;
}

int standby_copy(struct standby *standby, struct author *holder, const char *path, uint64_t op,
		 uint64_t entry)
{
	struct keep *keep = keep_new(holder);
	struct store store = { .fd = -1 };
	char blob[BLOB_PATH_SIZE];
	size_t cursor = 0;
	int result = keep ? place_find(&keep->from, AT_FDCWD, path) : -1;

	if (result == 0 &&
	    store_open_near(&store, holder->settings->root, &keep->from, &cursor) < 0)
		store = (struct store){ .fd = store_open_home(holder->settings->root) };
	if (result == 0)
		result = fill(standby, keep, &store, store_blob_path(blob, op, entry, ""));
	sys_close(store.fd);
	keep_free(keep);
	if (result < 0)
		standby_drop(standby);
	return result;
}

static int open_store_of(const struct standby *standby)
{
	return path_open_dir(AT_FDCWD, standby->copy,
			     path_dir_length(standby->copy) - strlen("/" HELD_DIRECTORY));
}

void standby_drop(struct standby *standby)
{
	int saved = errno;

	if (standby->copy) {
		int store = open_store_of(standby);

		sys_unlink(AT_FDCWD, standby->copy, 0);
		delta_abandon(store, standby->name);
		sys_unlink(store, HELD_DIRECTORY, AT_REMOVEDIR);
		sys_close(store);
	}
	free(standby->copy);
	standby->copy = NULL;
	errno = saved;
}

bool standby_is_prefix(const struct standby *standby, const char *path)
{
	int store = open_store_of(standby),
	    file = path_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	char ours[32768], theirs[sizeof(ours)];
	struct delta copy;
	ssize_t got = -1;

	if (delta_open(&copy, store, standby->name) == 0) {
		for (uint64_t offset = 0;; offset += (uint64_t)got) {
			got = delta_read(&copy, ours, sizeof(ours), offset);
			if (got <= 0 || read(file, theirs, (size_t)got) != got ||
			    memcmp(ours, theirs, (size_t)got) != 0)
				break;
		}
		delta_close(&copy);
	}
	sys_close(store);
	sys_close(file);
	return got == 0;
}

uint64_t standby_record(struct standby *standby, struct author *author, enum record_kind kind,
			const char *path)
{
	struct keep *keep = keep_new(author);
	struct record record = standby->before;
	uint64_t id = 0;
	int result = -1;

	record.kind = kind;
	record.entry.path = path;
	if (keep && kind == RECORD_APPEND) {
		result = keep_record(keep, &record);
	} else if (keep && place_find(&keep->from, AT_FDCWD, standby->copy) == 0) {
		record.entry.flags |= ENTRY_COPY;
		if (standby->disk)
			record.entry.disk = standby->disk;
		result = keep_by_adopting(keep, &keep->from, &record, standby->name);
	}
	if (result == 0)
		id = keep->receipts[0].record.entry.id;
	keep_free(keep);
	if (kind != RECORD_APPEND)
		standby_drop(standby);
	return id;
}
