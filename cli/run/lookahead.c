// SPDX-License-Identifier: MIT
#include "cli/run/lookahead.h"

#include "backends/trash/keep/delta.h"
#include "backends/trash/keep/openers.h"
#include "backends/trash/keep/place.h"
#include "cli/run/standby.h"
#include "common/path.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

// A smaller file is compared in a millisecond.
#define SMALLEST_FILE ((uint64_t)4 << 20)
#define MOST_FILES 8
#define TICK_MS 100
#define QUIET (NS_PER_SECOND / 5)
#define LIFETIME (600 * NS_PER_SECOND)

struct awaited {
	char *path;        // NULL in a free slot
	char *store;       // that has its delta, or NULL
	int64_t opened_at; // uptime
	int64_t ctime;     // at the last comparison
};

static struct {
	pthread_mutex_t lock; // is not held during a comparison
	const char *root;
	struct awaited files[MOST_FILES];
	bool running;
	// The thread's own.
	struct place place;
	struct copy_space space;
} ahead = { .lock = PTHREAD_MUTEX_INITIALIZER };

// Standby copies are numbered from 1 upwards.
static struct blob_name name_of(const struct awaited *file)
{
	uint64_t number = UINT32_MAX - (uint64_t)(file - ahead.files);

	return (struct blob_name){ .entry = (uint64_t)getpid() << 32 | number };
}

static void drop_delta(struct awaited *file)
{
	int store = file->store ? store_open(file->store) : -1;

	if (store >= 0)
		delta_abandon(store, name_of(file));
	sys_close(store);
	free(file->store);
	file->store = NULL;
}

// The delta must not be all that keeps an evicted base on the disk.
static bool outlives_its_base(const struct awaited *file)
{
	int store = file->store ? store_open(file->store) : -1;
	char path[BLOB_PATH_SIZE];
	struct statx base;
	bool alone = store >= 0 &&
		     sys_stat(store, delta_path(path, name_of(file), BLOB_BASE), &base) == 0 &&
		     base.stx_nlink == 1;

	sys_close(store);
	return alone;
}

static void prepare_delta(struct awaited *file, const struct place *place)
{
	struct store store;
	size_t cursor = 0;

	drop_delta(file);
	if (store_open_near(&store, ahead.root, place, &cursor) < 0)
		return;
	file->store = strdup(*store.path ? store.path : ahead.root);
	if (file->store && standby_check_room(store.fd, &place->status) == 0) {
		sys_mkdir(store.fd, HELD_DIRECTORY, S_IRWXU);
		pthread_mutex_unlock(&ahead.lock);
		delta_keep(ahead.root, store.fd, name_of(file), place->status.stx_ino, place->dirfd,
			   place->name, &ahead.space);
		pthread_mutex_lock(&ahead.lock);
	}
	sys_close(store.fd);
}

// Returns whether the file is still worth waiting for.
static bool tend(struct awaited *file)
{
	struct place *place = &ahead.place;
	struct statx status;
	int64_t ctime;

	if (sys_uptime() - file->opened_at > LIFETIME || outlives_its_base(file) ||
	    path_stat(file->path, &status) < 0 || !delta_suits(&status))
		return false;
	ctime = sys_nanoseconds(status.stx_ctime);
	if (ctime == file->ctime || sys_now() - ctime < QUIET ||
	    sys_uptime() - file->opened_at < QUIET)
		return true;
	file->ctime = ctime;
	place_init(place);
	if (place_find(place, AT_FDCWD, file->path) == 0 && openers_cannot_hide(place->dirfd) &&
	    openers_of(place->dirfd, place->name, O_WRONLY) == OPENERS_NONE)
		prepare_delta(file, place);
	place_close(place);
	return true;
}

static void *serve(void *unused)
{
	for (bool waiting = true; waiting;) {
		poll(NULL, 0, TICK_MS);
		pthread_mutex_lock(&ahead.lock);
		for (struct awaited *file = ahead.files; file < ahead.files + MOST_FILES; file++) {
			if (!file->path || tend(file))
				continue;
			drop_delta(file);
			free(file->path);
			*file = (struct awaited){ 0 };
		}
		waiting = false;
		for (size_t i = 0; i < MOST_FILES; i++)
			waiting |= ahead.files[i].path != NULL;
		ahead.running = waiting;
		pthread_mutex_unlock(&ahead.lock);
	}
	return unused;
}

// The path's slot, or else a free one, or NULL.
static struct awaited *slot_for(const char *path)
{
	struct awaited *vacant = NULL;

	for (struct awaited *file = ahead.files; file < ahead.files + MOST_FILES; file++) {
		if (!file->path)
			vacant = file;
		else if (strcmp(file->path, path) == 0)
			return file;
	}
	return vacant;
}

void lookahead_add(const char *root, const struct record *record)
{
	const struct entry *entry = &record->entry;
	struct awaited *file;
	pthread_t thread;

	if (record->kind != RECORD_OVERWRITE || entry->size < SMALLEST_FILE ||
	    entry->flags & (ENTRY_SCRATCH | ENTRY_REMOTE | ENTRY_ASTRAY))
		return;
	pthread_mutex_lock(&ahead.lock);
	file = slot_for(entry->path);
	if (file && !file->path)
		file->path = strdup(entry->path);
	if (file)
		file->opened_at = sys_uptime();
	if (!ahead.running) {
		ahead.root = root;
		ahead.running = pthread_create(&thread, NULL, serve, NULL) == 0;
		if (ahead.running)
			pthread_detach(thread);
	}
	pthread_mutex_unlock(&ahead.lock);
}

// The lock is kept, since the process is about to exit.
void lookahead_leave(void)
{
	pthread_mutex_lock(&ahead.lock);
	for (size_t i = 0; i < MOST_FILES; i++)
		drop_delta(&ahead.files[i]);
}
