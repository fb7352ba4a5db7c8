// SPDX-License-Identifier: MIT
#include "backends/trash/journal/catalog.h"

#include "backends/trash/journal/shard.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"

#include <stdlib.h>
#include <sys/file.h>

struct search {
	uint64_t oldest, newest;
	const struct criteria *criteria; // NULL to go by the folders alone
	const char *suffix;
	int (*visit)(uint64_t id, void *context);
	void *context;
};

struct peeking {
	const char *root;
	const struct criteria *criteria;
	catalog_visit *visit;
	void *context;
};

static int visit_if_in_range(uint64_t id, void *context)
{
	const struct search *search = context;

	return id < search->oldest || id > search->newest ? 0 : search->visit(id, search->context);
}

static int search_shard(int home, uint64_t shard, struct search *search)
{
	char path[SHARD_PATH_SIZE];
	struct ids ids = { 0 };
	int result;

	if (search->criteria)
		return index_search(home, shard, search->criteria, visit_if_in_range, search);
	result = shard_list(&ids, home, shard_path(path, "journal", shard), search->suffix);
	for (size_t i = 0; i < ids.count && result == 0; i++)
		result = visit_if_in_range(ids.items[i], search);
	free(ids.items);
	return result;
}

static int search_store(const char *root, struct search *search)
{
	int home = store_open(root), result;
	struct ids shards = { 0 };

	if (home < 0)
		return errno == ENOENT ? 0 : -1;
	result = store_check_format(home) < 0 ? -1 : shard_list(&shards, home, "journal", "");
	for (size_t i = 0; i < shards.count && result == 0; i++)
		if (shards.items[i] >= search->oldest / JOURNAL_SHARD &&
		    shards.items[i] <= search->newest / JOURNAL_SHARD)
			result = search_shard(home, shards.items[i], search);
	free(shards.items);
	sys_close(home);
	return result;
}

static bool meets(const struct operation *operation, const struct criteria *criteria)
{
	return (!criteria->run || operation->header.run == criteria->run) &&
	       (!criteria->notable || operation_is_notable(operation)) &&
	       (!criteria->path || operation_may_touch(operation, criteria->path));
}

static int peek(uint64_t id, void *context)
{
	const struct peeking *peeking = context;
	struct operation *operation = operation_peek(peeking->root, id);
	int result = 0;

	if (!operation)
		return errno == ENOENT ? 0 : -1;
	if (!peeking->criteria || meets(operation, peeking->criteria))
		result = peeking->visit(operation, peeking->context);
	operation_free(operation);
	return result;
}

int catalog_each(const char *root, uint64_t oldest, uint64_t newest, catalog_visit *visit,
		 void *context)
{
	struct peeking peeking = { root, NULL, visit, context };

	return search_store(root, &(struct search){ oldest, newest, NULL, "", peek, &peeking });
}

// No operation is older than its run.
int catalog_search(const char *root, const struct criteria *criteria, catalog_visit *visit,
		   void *context)
{
	struct peeking peeking = { root, criteria, visit, context };

	return search_store(
		root, &(struct search){ criteria->run, UINT64_MAX, criteria, "", peek, &peeking });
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
	return search_store(root, &(struct search){ 0, UINT64_MAX, NULL, suffix, visit, context });
}

// On the folder itself, so that it needs no room on a full disk.
static int lock_folder(int home, int how)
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
	return lock_folder(store_open_home(root), how);
}

int catalog_lock_existing(const char *root, int how)
{
	return lock_folder(store_open(root), how);
}
