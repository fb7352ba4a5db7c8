// SPDX-License-Identifier: MIT
#include "cli/run/sealer.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/settle.h"
#include "backends/trash/keep/journal.h"
#include "cli/run/background.h"
#include "common/array.h"
#include "common/macros.h"
#include "common/map.h"
#include "common/path.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

// Copies are hashed in short rounds, so that few are left when the run ends.
#define ROUND_MS 25
#define SYNC_DELAY (NS_PER_SECOND / 2)
#define EXIT_WAIT_MS 500
// From an entry to its blob, unless that is a copy.
#define LINK_TIME (NS_PER_SECOND / 10)
#define COPY_START_TIME (2 * NS_PER_SECOND)
#define HUGE_FILE ((uint64_t)256 << 20)
// Past this many blobs, one syncfs is cheaper than an fsync for each.
#define MOST_FSYNCS 16

struct job {
	uint64_t op, id, flags, mode, size;
	enum record_kind kind;
	int64_t added; // uptime
	const char *store;
	bool hashed;
};

struct jobs {
	struct job *items;
	size_t count;
};

static struct {
	pthread_mutex_t queue_lock; // for `queue` and the stores
	pthread_mutex_t hash_lock;  // for `hashed`; it is taken first
	pthread_cond_t added;
	const char *root; // NULL until the thread has started
	struct jobs queue, hashed;
	char **stores;
	size_t store_count;
} sealer = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
	     .added = PTHREAD_COND_INITIALIZER };

static void push(struct jobs *jobs, const struct job *job)
{
	struct job *slot = ARRAY_PUSH(jobs->items, jobs->count);

	if (slot)
		*slot = *job;
}

static struct kept kept_of(const struct job *job, struct operation *operation)
{
	*operation = (struct operation){ .id = job->op };
	return (struct kept){ job->kind,
			      .entry = { job->id, .flags = job->flags, .mode = job->mode,
					 .size = job->size, .store = job->store },
			      .operation = operation };
}

static bool write_checksum(struct settle_batch *batch, const struct job *job)
{
	struct operation operation;
	struct kept kept = kept_of(job, &operation);

	return settle_checksum(batch, &kept);
}

static bool is_ready(const struct job *job)
{
	int64_t age = sys_uptime() - job->added;
	struct operation operation;
	struct kept kept = kept_of(job, &operation);
	char path[BLOB_PATH_SIZE];
	struct statx status;
	bool copying;
	int store;

	if (!(job->flags & ENTRY_COPY))
		return age > LINK_TIME;
	store = blob_open_store(sealer.root, &kept.entry);
	copying = sys_stat(store, store_blob_path(path, job->op, job->id, BLOB_PART), &status) == 0;
	sys_close(store);
	return !copying &&
	       (age > COPY_START_TIME || blob_stat(sealer.root, &kept, "", &status) == 0);
}

// Moves jobs from the queue to `hashed`. Unless `all`, those whose blob is not yet made stay.
static void hash_queued(bool all)
{
	struct settle_batch batch = { 0 };
	struct jobs jobs;

	pthread_mutex_lock(&sealer.hash_lock);
	pthread_mutex_lock(&sealer.queue_lock);
	batch.root = sealer.root;
	jobs = sealer.queue;
	sealer.queue = (struct jobs){ 0 };
	pthread_mutex_unlock(&sealer.queue_lock);
	for (struct job *job = jobs.items; job < jobs.items + jobs.count; job++) {
		// A small copy is whole once it has its name, so finding it is test enough.
		job->hashed = job->size < DELTA_MIN_SIZE && job->flags & ENTRY_COPY &&
			      write_checksum(&batch, job);
		if (!job->hashed && !all && !is_ready(job)) {
			pthread_mutex_lock(&sealer.queue_lock);
			push(&sealer.queue, job);
			pthread_mutex_unlock(&sealer.queue_lock);
			continue;
		}
		if (!job->hashed && job->size < HUGE_FILE) {
			write_checksum(&batch, job);
			job->hashed = true;
		}
		push(&sealer.hashed, job);
	}
	settle_flush(&batch);
	pthread_mutex_unlock(&sealer.hash_lock);
	free(jobs.items);
}

static bool needs_sync(const struct job *job)
{
	return !(job->flags & (ENTRY_SCRATCH | ENTRY_HOUSEKEEPING));
}

// Syncs the path and the directories above it, up to the first `length` bytes.
static void sync_upwards(struct text *path, size_t length)
{
	for (; path->length >= length; text_cut(path, path_dir_length(path->bytes)))
		sys_sync(AT_FDCWD, path->bytes);
}

static void sync_blob(const struct job *job, const char *store)
{
	static const char *const suffixes[] = { "", BLOB_SHARED, BLOB_BASE, BLOB_BLOCKS,
						BLOB_DELTA };
	char buffer[PATH_MAX], blob[BLOB_PATH_SIZE];
	struct text path = TEXT_OVER(buffer);

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		text_cut(&path, 0);
		text_add(&path, store);
		path_add(&path, store_blob_path(blob, job->op, job->id, suffixes[i]));
		if (S_ISREG(job->mode))
			sys_sync(AT_FDCWD, buffer);
	}
	text_cut(&path, path_dir_length(buffer));
	sync_upwards(&path, strlen(store));
}

// `store` is as in an entry, and compares by address.
static void sync_store(const struct jobs *jobs, const char *store)
{
	const char *path = *store ? store : sealer.root;
	size_t count = 0;
	int fd;

	for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++)
		if (job->store == store && needs_sync(job))
			count += job->flags & ENTRY_TREE ? MOST_FSYNCS + 1 : 1;
	if (count > MOST_FSYNCS) {
		fd = sys_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
		syncfs(fd);
		sys_close(fd);
		return;
	}
	for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++)
		if (job->store == store && needs_sync(job))
			sync_blob(job, path);
}

static void sync_journals(const struct jobs *jobs)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	struct map synced = { 0 };

	for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		if (!needs_sync(job) || map_get(&synced, job->op))
			continue;
		map_set(&synced, job->op, 1);
		journal_path(&path, sealer.root, job->op);
		sync_upwards(&path, strlen(sealer.root));
	}
	map_clear(&synced);
}

// In a process of its own, since not even an exit interrupts a sync.
static void sync_hashed(void *unused)
{
	struct settle_batch batch = { .root = sealer.root };
	struct jobs *jobs = &sealer.hashed;

	(void)unused;
	for (size_t i = 0; i < sealer.store_count; i++)
		sync_store(jobs, sealer.stores[i]);
	sync_journals(jobs);
	for (struct job *job = jobs->items; job < jobs->items + jobs->count; job++)
		if (!job->hashed)
			write_checksum(&batch, job);
	settle_flush(&batch);
}

// A sync keeps a volume busy, and the user may want to unmount it straight after the run.
static void start_sync(bool at_end)
{
	bool wanted = false, elsewhere = false;

	pthread_mutex_lock(&sealer.hash_lock);
	for (size_t i = 0; i < sealer.hashed.count; i++) {
		const struct job *job = &sealer.hashed.items[i];

		wanted |= needs_sync(job) || !job->hashed;
		elsewhere |= *job->store != '\0';
	}
	pthread_mutex_lock(&sealer.queue_lock);
	if (wanted)
		background_run(sync_hashed, NULL, at_end && elsewhere ? EXIT_WAIT_MS : 0);
	pthread_mutex_unlock(&sealer.queue_lock);
	sealer.hashed.count = 0;
	pthread_mutex_unlock(&sealer.hash_lock);
}

static void *serve(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&sealer.queue_lock);
		while (sealer.queue.count == 0)
			pthread_cond_wait(&sealer.added, &sealer.queue_lock);
		pthread_mutex_unlock(&sealer.queue_lock);
		for (int64_t end = sys_uptime() + SYNC_DELAY; sys_uptime() < end;) {
			poll(NULL, 0, ROUND_MS);
			hash_queued(false);
		}
		start_sync(false);
	}
	return unused;
}

static const char *intern_store(const char *store)
{
	char *copy, **slot;

	for (size_t i = 0; i < sealer.store_count; i++)
		if (strcmp(sealer.stores[i], store) == 0)
			return sealer.stores[i];
	copy = strdup(store);
	slot = copy ? ARRAY_PUSH(sealer.stores, sealer.store_count) : NULL;
	if (!slot) {
		free(copy);
		return NULL;
	}
	*slot = copy;
	return copy;
}

void sealer_add(const char *root, uint64_t op, const struct record *record)
{
	const struct entry *entry = &record->entry;
	struct job job = { op,          entry->id,    entry->flags,         entry->mode,
			   entry->size, record->kind, .added = sys_uptime() };
	pthread_t thread;

	if ((job.kind != RECORD_REMOVE && job.kind != RECORD_OVERWRITE) ||
	    job.flags & ENTRY_UNKEPT ||
	    (!needs_sync(&job) && (job.kind == RECORD_REMOVE || job.size == 0)))
		return;
	pthread_mutex_lock(&sealer.queue_lock);
	if (!sealer.root) {
		sealer.root = root;
		if (pthread_create(&thread, NULL, serve, NULL) == 0)
			pthread_detach(thread);
	}
	job.store = intern_store(entry->store);
	if (job.store)
		push(&sealer.queue, &job);
	pthread_cond_signal(&sealer.added);
	pthread_mutex_unlock(&sealer.queue_lock);
}

void sealer_flush(void)
{
	hash_queued(true);
}

void sealer_leave(void)
{
	hash_queued(true);
	start_sync(true);
}
