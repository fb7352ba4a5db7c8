// SPDX-License-Identifier: MIT
// Work is lost if its bytes are now neither on disk nor in git. In doubt, it is lost.
#include "backends/trash/undo/planner.h"

#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/undo/git.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/resolve.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

// Bounds on the search, so that `belay status` stays quick.
#define RECENT_COMMITS "--max-count=200"
#define MOST_FILES 5000
#define LARGEST_FILE (UINT64_C(8) << 20)
#define MOST_BYTES (UINT64_C(64) << 20)

struct repository {
	char *work_tree;
	struct map objects; // that the index and the recent commits have
	struct git hasher;
};

struct loss_search {
	struct map sizes, fingerprints; // of the files that the span has left
	struct repository repository;
	char *directory; // the last one whose repository was looked for
	uint64_t files, bytes;
	int scratch; // what git is to hash
};

static void close_repository(struct repository *repository)
{
	git_stop(&repository->hasher);
	map_clear(&repository->objects);
	free(repository->work_tree);
	repository->work_tree = NULL;
}

static void list_objects(struct repository *repository)
{
	static const char *const words[] = { "rev-list", "--objects",           "--indexed-objects",
					     "--all",    "--missing=allow-any", RECENT_COMMITS,
					     NULL };
	char *line = NULL;
	size_t size = 0;
	struct git git;

	if (git_start(&git, repository->work_tree, words) < 0)
		return;
	while (getline(&line, &size, git.output) > 0)
		map_set(&repository->objects, hash_bytes(HASH_START, line, strcspn(line, " \n")),
			1);
	free(line);
	git_stop(&git);
}

static void open_repository_of(struct loss_search *search, const char *path)
{
	static const char *const words[] = { "hash-object", "--no-filters", "--stdin-paths", NULL };
	struct repository *repository = &search->repository;
	size_t length = path_dir_length(path);
	char *work_tree;

	if (search->directory && strncmp(search->directory, path, length) == 0 &&
	    !search->directory[length])
		return;
	free(search->directory);
	search->directory = strndup(path, length);
	work_tree = search->directory ? resolve_work_tree(search->directory) : NULL;
	if (work_tree && repository->work_tree && strcmp(work_tree, repository->work_tree) == 0) {
		free(work_tree);
		return;
	}
	close_repository(repository);
	repository->work_tree = work_tree;
	if (work_tree &&
	    git_start_sharing(&repository->hasher, work_tree, words, search->scratch) == 0)
		list_objects(repository);
}

// git gets a copy. It may not look into this process's descriptors, as under `belay web`, and of a
// file that was appended to only the first bytes are the earlier version.
static bool is_in_git(struct loss_search *search, const struct file_state *file)
{
	static const char question[] = GIT_SHARED_PATH "\n";
	struct repository *repository = &search->repository;
	char line[128];

	open_repository_of(search, file->path);
	if (repository->objects.count == 0 || ftruncate(search->scratch, 0) < 0 ||
	    lseek(search->scratch, 0, SEEK_SET) < 0 ||
	    sendfile(search->scratch, file->fd, &(off_t){ 0 }, file->size) != (ssize_t)file->size)
		return false;
	return send(fileno(repository->hasher.output), question, strlen(question), MSG_NOSIGNAL) >
		       0 &&
	       fgets(line, sizeof(line), repository->hasher.output) &&
	       map_get(&repository->objects, hash_bytes(HASH_START, line, strcspn(line, "\n")));
}

static int is_lost(const struct file_state *before, const struct file_state *after, void *context)
{
	struct loss_search *search = context;

	(void)after;
	if (!before->path || (before->size == 0 && after->path))
		return 0;
	search->files++;
	search->bytes += before->size;
	if (before->fd < 0 || search->files > MOST_FILES || search->bytes > MOST_BYTES)
		return 1;
	if (before->size > 0 && map_get(&search->sizes, before->size) &&
	    map_get(&search->fingerprints, fingerprint_fd(before->fd, before->path)))
		return 0;
	return !is_in_git(search, before);
}

static void list_survivors(struct net *net, struct loss_search *search)
{
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		const struct node *node = net_node(net, id);
		struct settled left;

		if (node->first && !(node->flags & NODE_GONE) && !node->obstacle &&
		    timeline_read_settled(&net->timeline, node->last, 0, &left) && left.hash) {
			map_set(&search->sizes, left.size, 1);
			map_set(&search->fingerprints, left.hash, 1);
		}
	}
}

static bool destroys_work(struct plan *plan, uint32_t id, struct loss_search *search)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	struct change change = { .kind = CHANGE_REMOVED, .handle = id };
	char buffer[1];
	struct text words = TEXT_OVER(buffer);

	if (node->flags & NODE_GROUP && !(node->flags & (NODE_GONE | NODE_CREATED)))
		return repository_describe(plan, id, &words);
	if (net_is_disposable(net, id) ||
	    !(node->flags & (NODE_GONE | NODE_WRITTEN | NODE_NOT_KEPT)))
		return false;
	if (node->flags & (NODE_REMOTE | NODE_NOT_KEPT) || node->obstacle == OBSTACLE_EVICTED)
		return !(node->flags & NODE_CREATED);
	if (node->first) {
		const struct kept first = timeline_read(&net->timeline, node->first);

		if (class_is_careful_git(&first.operation->header))
			return false;
		if (S_ISREG(first.entry.mode) && first.entry.size > LARGEST_FILE)
			return true;
	}
	return plan_each_file(plan, &change, is_lost, search) != 0;
}

void lost_mark(struct plan *plan)
{
	struct loss_search search = { .scratch = memfd_create("belay-hash", MFD_CLOEXEC) };

	list_survivors(&plan->net, &search);
	for (size_t i = 0; i < plan->change_count; i++) {
		struct node *node = net_node(&plan->net, plan->changes[i]);

		if (node->class == CLASS_WORK && destroys_work(plan, plan->changes[i], &search)) {
			node->flags |= NODE_LOST;
			plan->summary.lost++;
		}
	}
	close_repository(&search.repository);
	map_clear(&search.sizes);
	map_clear(&search.fingerprints);
	free(search.directory);
	sys_close(search.scratch);
}
