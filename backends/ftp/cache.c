// SPDX-License-Identifier: MIT
// A cache lasts ten times as long as its listings took: a moment, unless they are huge or the
// server is far. Each directory counts once, so more logins do not make it last longer.
#include "backends/ftp/cache.h"

#include "common/sys.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#define LIFE_PER_COST 10
#define LONGEST_LIFE (60 * NS_PER_SECOND)

struct directory {
	char *path;
	struct ftp_snapshot *snapshot; // or NULL
};

struct ftp_cache {
	LIST_ENTRY(ftp_cache) link;
	const struct storage_access *access;
	size_t users;
	void *directories; // a tsearch tree
	size_t bytes;
	int64_t began;
	int64_t cost; // the time that the listings took
};

// Of all caches. It is never held while a server is asked.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ftp_cache) caches;

struct ftp_snapshot *ftp_snapshot_new(void)
{
	struct ftp_snapshot *snapshot = malloc(sizeof(*snapshot));

	if (snapshot)
		*snapshot = (struct ftp_snapshot){ .users = 1, .began = sys_uptime() };
	return snapshot;
}

void ftp_snapshot_release(struct ftp_snapshot *snapshot)
{
	if (!snapshot || --snapshot->users > 0)
		return;
	ftp_listing_clear(&snapshot->listing);
	free(snapshot);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct directory *)a)->path, ((const struct directory *)b)->path);
}

static struct directory *find(const struct ftp_cache *cache, const char *path)
{
	struct directory wanted = { .path = (char *)path };
	struct directory **found = tfind(&wanted, &cache->directories, by_path);

	return found ? *found : NULL;
}

static size_t bytes_of(const struct directory *directory)
{
	return directory->snapshot ? directory->snapshot->listing.bytes : 0;
}

static void free_directory(void *pointer)
{
	struct directory *directory = pointer;

	ftp_snapshot_release(directory->snapshot);
	free(directory->path);
	free(directory);
}

static void clear(struct ftp_cache *cache)
{
	tdestroy(cache->directories, free_directory);
	cache->directories = NULL;
	cache->bytes = 0;
	cache->cost = 0;
}

struct ftp_cache *ftp_cache_join(const struct storage_access *access)
{
	struct ftp_cache *cache;

	pthread_mutex_lock(&lock);
	cache = LIST_FIRST(&caches);
	while (cache && cache->access != access)
		cache = LIST_NEXT(cache, link);
	if (!cache && (cache = calloc(1, sizeof(*cache)))) {
		cache->access = access;
		LIST_INSERT_HEAD(&caches, cache, link);
	}
	if (cache)
		cache->users++;
	pthread_mutex_unlock(&lock);
	return cache;
}

void ftp_cache_leave(struct ftp_cache *cache)
{
	pthread_mutex_lock(&lock);
	if (--cache->users == 0) {
		clear(cache);
		LIST_REMOVE(cache, link);
		free(cache);
	}
	pthread_mutex_unlock(&lock);
}

void ftp_cache_clear(struct ftp_cache *cache)
{
	pthread_mutex_lock(&lock);
	clear(cache);
	pthread_mutex_unlock(&lock);
}

void ftp_cache_clear_all(void)
{
	pthread_mutex_lock(&lock);
	for (struct ftp_cache *cache = LIST_FIRST(&caches); cache; cache = LIST_NEXT(cache, link))
		clear(cache);
	pthread_mutex_unlock(&lock);
}

void ftp_cache_expire(struct ftp_cache *cache)
{
	pthread_mutex_lock(&lock);
	if (cache->bytes > FTP_LONGEST_LISTING ||
	    sys_uptime() - cache->began > MIN(LIFE_PER_COST * cache->cost, LONGEST_LIFE))
		clear(cache);
	pthread_mutex_unlock(&lock);
}

bool ftp_cache_has(struct ftp_cache *cache, const char *directory)
{
	bool has;

	pthread_mutex_lock(&lock);
	has = find(cache, directory);
	pthread_mutex_unlock(&lock);
	return has;
}

void ftp_cache_add(struct ftp_cache *cache, const char *directory)
{
	struct directory *added;

	pthread_mutex_lock(&lock);
	if (!cache->directories)
		cache->began = sys_uptime();
	added = find(cache, directory) ? NULL : calloc(1, sizeof(*added));
	if (added &&
	    (!(added->path = strdup(directory)) || !tsearch(added, &cache->directories, by_path)))
		free_directory(added);
	pthread_mutex_unlock(&lock);
}

struct ftp_snapshot *ftp_cache_get(struct ftp_cache *cache, const char *directory)
{
	const struct directory *known;
	struct ftp_snapshot *snapshot;

	pthread_mutex_lock(&lock);
	known = find(cache, directory);
	snapshot = known ? known->snapshot : NULL;
	if (snapshot)
		snapshot->users++;
	pthread_mutex_unlock(&lock);
	return snapshot;
}

void ftp_cache_put(struct ftp_cache *cache, const char *directory, struct ftp_snapshot *snapshot)
{
	struct directory *known;

	pthread_mutex_lock(&lock);
	known = find(cache, directory);
	if (known && !known->snapshot)
		cache->cost += sys_uptime() - snapshot->began;
	if (known && (!known->snapshot || known->snapshot->began < snapshot->began)) {
		cache->bytes += snapshot->listing.bytes - bytes_of(known);
		ftp_snapshot_release(known->snapshot);
		known->snapshot = snapshot;
		snapshot->users++;
	}
	pthread_mutex_unlock(&lock);
}
