// SPDX-License-Identifier: MIT
#include "backends/trash/journal/catalog.h"

#include "backends/trash/journal/shard.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/room.h"
#include "backends/trash/keep/store.h"

#include <stdlib.h>
#include <sys/file.h>

struct id_walk {
	uint64_t oldest, newest;
	const struct query *query; // NULL to go by the directories alone
	const char *suffix;
	int (*visit)(uint64_t id, void *context);
	void *context;
	bool reversed;
};

struct peeking {
	const char *root;
	const struct query *query;
	catalog_visit *visit;
	void *context;
};

static int visit_if_in_range(uint64_t id, void *context)
{
	const struct id_walk *search = context;

	return id < search->oldest || id > search->newest ? 0 : search->visit(id, search->context);
}

static int search_shard(int home, uint64_t shard, struct id_walk *search)
{
	char path[SHARD_PATH_SIZE];
	struct ids ids = { 0 };
	int result;

	if (search->query && !search->reversed)
		return index_search(home, shard, search->query, visit_if_in_range, search);
	if (*search->suffix)
		result = shard_list(&ids, home, shard_path(path, "journal", shard), search->suffix);
	else
		result = shard_list_journals(&ids, home, shard);
	for (size_t i = 0; i < ids.count && result == 0; i++)
		result = visit_if_in_range(ids.items[search->reversed ? ids.count - 1 - i : i],
					   search);
	free(ids.items);
	return result;
}

static int search_store(const char *root, struct id_walk *search)
{
	int home = store_open(root), result;
	struct ids shards = { 0 };

	if (home < 0)
		return errno == ENOENT ? 0 : -1;
	result = store_check_format(home) < 0 ? -1 : shard_list(&shards, home, "journal", "");
	for (size_t i = 0; i < shards.count && result == 0; i++) {
		uint64_t shard = shards.items[search->reversed ? shards.count - 1 - i : i];

		if (shard >= search->oldest / JOURNAL_SHARD &&
		    shard <= search->newest / JOURNAL_SHARD)
			result = search_shard(home, shard, search);
	}
	free(shards.items);
	sys_close(home);
	return result;
}

static bool meets(const struct operation *operation, const struct query *query)
{
	return (!query->run || operation->header.run == query->run) &&
	       (!query->step || operation_step(operation) == query->step) &&
	       (!query->notable || operation_is_notable(operation)) &&
	       (!query->path || operation_may_touch(operation, query->path));
}

static int peek(uint64_t id, void *context)
{
	const struct peeking *peeking = context;
	struct operation *operation = operation_peek(peeking->root, id);
	int result = 0;

	if (!operation)
		return errno == ENOENT ? 0 : -1;
	if (!peeking->query || meets(operation, peeking->query))
		result = peeking->visit(operation, peeking->context);
	operation_free(operation);
	return result;
}

int catalog_each(const char *root, uint64_t oldest, uint64_t newest, catalog_visit *visit,
		 void *context)
{
	struct peeking peeking = { root, NULL, visit, context };

	return search_store(root,
			    &(struct id_walk){ oldest, newest, NULL, "", peek, &peeking, false });
}

// No operation is older than its run.
int catalog_search_ids(const char *root, const struct query *query,
		       int (*visit)(uint64_t id, void *context), void *context)
{
	uint64_t oldest = query->after >= query->run ? query->after + 1 : query->run;

	// Without a cursor, `before - 1` wraps around to the highest id.
	return search_store(root, &(struct id_walk){ oldest, query->before - 1, query, "", visit,
						     context, query->oldest_first });
}

int catalog_search(const char *root, const struct query *query, catalog_visit *visit, void *context)
{
	return catalog_search_ids(root, query, peek,
				  &(struct peeking){ root, query, visit, context });
}

int catalog_each_blobs(const char *root, int (*visit)(int home, uint64_t id, void *context),
		       void *context)
{
	struct ids ids = { 0 };
	int home = store_open(root), result = home < 0 ? -1 : shard_list(&ids, home, "blobs", "");

	for (size_t i = 0; i < ids.count && result == 0; i++)
		result = visit(home, ids.items[i], context);
	free(ids.items);
	sys_close(home);
	return result;
}

int catalog_each_id(const char *root, const char *suffix, int (*visit)(uint64_t id, void *context),
		    void *context)
{
	return search_store(
		root, &(struct id_walk){ 0, UINT64_MAX, NULL, suffix, visit, context, false });
}

// On the directory itself, so that it needs no room on a full disk.
static int lock_directory(int home, int how)
{
	int fd = home < 0 || store_check_format(home) < 0 ? -1 : sys_open(home, ".", O_RDONLY, 0);

	sys_close(home);
	if (fd >= 0 && flock(fd, LOCK_EX | how) < 0) {
		sys_close(fd);
		return -1;
	}
	return fd;
}

int catalog_lock(const char *root, int how)
{
	room_release_reserve(root);
	return lock_directory(store_open_home(root), how);
}

int catalog_lock_existing(const char *root, int how)
{
	return lock_directory(store_open(root), how);
}
