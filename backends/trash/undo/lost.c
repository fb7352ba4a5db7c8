// SPDX-License-Identifier: MIT
#include "backends/trash/undo/lost.h"

#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/undo/git.h"
#include "backends/trash/undo/staged.h"
#include "backends/trash/undo/trace.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/resolve.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

// Bounds on the search, so that `belay status` stays quick.
#define RECENT_COMMITS "--max-count=200"
#define MOST_FILES 5000
#define LARGEST_FILE (UINT64_C(8) << 20)
#define MOST_BYTES (UINT64_C(64) << 20)

#define SHA1_DIGITS 40

struct repository {
	char *work_tree;
	struct map objects; // that the index and the recent commits have
	bool uses_sha256;
};

struct loss_search {
	struct map sizes, fingerprints; // of the files that the span has left
	struct repository *repositories;
	size_t repository_count;
	char *directory;               // the last one whose repository was looked for,
	struct repository *repository; // and what was found, or NULL
	struct git hashers[2];         // by uses_sha256
	uint64_t files, bytes;
	int scratch;   // what git is to hash
	char *dropped; // a file of the repository in hand whose staged version is lost
};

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
	while (getline(&line, &size, git.output) > 0) {
		size_t digits = strcspn(line, " \n");

		repository->uses_sha256 = digits > SHA1_DIGITS;
		map_set(&repository->objects, hash_bytes(HASH_START, line, digits), 1);
	}
	free(line);
	git_stop(&git);
}

// Takes over the work tree. Each is listed only once, since changes may alternate between several.
static struct repository *open_repository(struct loss_search *search, char *work_tree)
{
	struct repository *repository;

	for (size_t i = 0; i < search->repository_count; i++) {
		if (strcmp(search->repositories[i].work_tree, work_tree) == 0) {
			free(work_tree);
			return &search->repositories[i];
		}
	}
	repository = ARRAY_PUSH(search->repositories, search->repository_count);
	if (!repository) {
		free(work_tree);
		return NULL;
	}
	repository->work_tree = work_tree;
	list_objects(repository);
	return repository;
}

static const struct repository *repository_of(struct loss_search *search, const char *path)
{
	size_t length = path_dir_length(path);
	char *work_tree;

	if (search->directory && strncmp(search->directory, path, length) == 0 &&
	    !search->directory[length])
		return search->repository;
	free(search->directory);
	search->directory = strndup(path, length);
	work_tree = search->directory ? resolve_work_tree(search->directory) : NULL;
	search->repository = work_tree ? open_repository(search, work_tree) : NULL;
	return search->repository;
}

// Asks for the id that a file would have in the repository.
static bool hash_object(struct loss_search *search, const struct repository *repository,
			const char *path, char id[GIT_ID_SIZE + 1])
{
	static const char *const words[] = { "hash-object", "--no-filters", "--stdin-paths", NULL };
	struct git *hasher = &search->hashers[repository->uses_sha256];

	if (!hasher->output &&
	    git_start_sharing(hasher, repository->work_tree, words, search->scratch) < 0)
		return false;
	if (git_converse(hasher, path, id, GIT_ID_SIZE + 1))
		return true;
	// git dies of a file that it cannot read.
	git_stop(hasher);
	return false;
}

// git gets a copy. It may not look into this process's descriptors, as under `belay web`, and of a
// file that was appended to only the first bytes are the earlier version.
static bool is_in_git(struct loss_search *search, const struct file_state *file)
{
	const struct repository *repository = repository_of(search, file->path);
	char id[GIT_ID_SIZE + 1];

	if (!repository || repository->objects.count == 0 || ftruncate(search->scratch, 0) < 0 ||
	    lseek(search->scratch, 0, SEEK_SET) < 0 ||
	    sendfile(search->scratch, file->fd, &(off_t){ 0 }, file->size) != (ssize_t)file->size)
		return false;
	return hash_object(search, repository, GIT_SHARED_PATH, id) &&
	       map_get(&repository->objects, hash_of_string(id));
}

// Where the work tree of a git directory is, to be freed; or NULL.
static char *find_work_tree(const char *git_directory)
{
	int directory = path_open_dir(AT_FDCWD, git_directory, strlen(git_directory));
	char path[PATH_MAX];
	bool linked = sys_read_file(directory, "gitdir", path, sizeof(path)) > 0;

	sys_close(directory);
	if (linked)
		return strndup(path, path_dir_length(path));
	if (strcmp(path_name(git_directory), ".git") == 0)
		return strndup(git_directory, path_dir_length(git_directory));
	git_ask(git_directory, (const char *[]){ "rev-parse", "--show-toplevel", NULL }, path,
		sizeof(path));
	return *path ? strdup(path) : NULL;
}

static bool is_staged_lost(const struct staged *staged, void *context)
{
	struct loss_search *search = context;
	const struct repository *repository;
	char *work_tree = find_work_tree(staged->git_directory), *path = NULL;
	char id[GIT_ID_SIZE + 1];
	struct statx status;
	bool found;

	if (!work_tree || asprintf(&path, "%s/%s", work_tree, staged->path) < 0) {
		free(work_tree);
		return false;
	}
	repository = repository_of(search, path);
	found = repository && map_get(&repository->objects, hash_of_string(staged->id));
	if (repository && !found && path_stat(path, &status) == 0 && S_ISREG(status.stx_mode) &&
	    !strchr(path, '\n'))
		found = hash_object(search, repository, path, id) && strcmp(id, staged->id) == 0;
	if (!found)
		search->dropped = strdup(staged->path);
	free(work_tree);
	free(path);
	return !found;
}

static void find_dropped(struct refs *refs, void *context)
{
	struct loss_search *search = context;

	if (!search->dropped)
		staged_each(refs, is_staged_lost, search);
}

// `git add` and `git commit` are routine, unless they drop a version that only the index had.
static bool repository_loses_work(struct plan *plan, uint32_t id, struct loss_search *search)
{
	bool lost = false;

	refs_each_repository(plan, id, find_dropped, search);
	if (search->dropped || net_node(&plan->net, id)->class == CLASS_WORK)
		lost = repository_describe(plan, id, search->dropped)->lost;
	free(search->dropped);
	search->dropped = NULL;
	return lost;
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

// A database's file may have its old bytes only because the new ones are still in its log.
static void list_survivors(struct net *net, struct loss_search *search)
{
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		const struct node *node = net_node(net, id);
		// A new link may have been looked at before the write that went through it.
		bool is_stale = net_is(net, (uint32_t)map_get(&net->origins, id), NODE_WRITTEN);
		struct settled left;

		if (node->first && !is_stale && !(node->flags & (NODE_GONE | NODE_IN_GROUP)) &&
		    !node->obstacle &&
		    timeline_read_settled(&net->timeline, node->last, 0, &left) && left.hash) {
			map_set(&search->sizes, left.size, 1);
			map_set(&search->fingerprints, left.hash, 1);
		}
	}
}

static bool loses_interim(struct plan *plan, uint32_t id, struct loss_search *search)
{
	uint32_t event = trace_interim(plan, id);
	char *path = event ? tree_path(&plan->net.tree, id, NULL) : NULL;
	struct file_state interim;
	bool lost;

	if (!path)
		return false;
	versions_open_kept(plan, id, event, &interim);
	interim.path = path;
	lost = is_lost(&interim, &interim, search);
	sys_close(interim.fd);
	free(path);
	if (lost && map_set(&plan->lost_interim, id, event) < 0)
		plan->net.tree.failed = true;
	return lost;
}

static bool destroys_work(struct plan *plan, uint32_t id, struct loss_search *search)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	struct change change = { .kind = CHANGE_REMOVED, .handle = id };

	if (node->flags & NODE_GROUP && !(node->flags & (NODE_GONE | NODE_CREATED)))
		return repository_loses_work(plan, id, search);
	if (node->class != CLASS_WORK || net_is_disposable(net, id) ||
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

struct loss_search *loss_search_new(void)
{
	struct loss_search *search = calloc(1, sizeof(*search));

	if (search)
		search->scratch = memfd_create("belay-hash", MFD_CLOEXEC);
	return search;
}

void loss_search_free(struct loss_search *search)
{
	if (!search)
		return;
	for (size_t i = 0; i < COUNT_OF(search->hashers); i++)
		git_stop(&search->hashers[i]);
	for (size_t i = 0; i < search->repository_count; i++) {
		map_clear(&search->repositories[i].objects);
		free(search->repositories[i].work_tree);
	}
	free(search->repositories);
	map_clear(&search->sizes);
	map_clear(&search->fingerprints);
	free(search->directory);
	sys_close(search->scratch);
	free(search);
}

bool lost_has_staged(struct plan *plan, struct loss_search *search)
{
	bool found;

	for (size_t i = 0; i < plan->change_count; i++)
		if (net_is(&plan->net, plan->changes[i], NODE_GROUP))
			refs_each_repository(plan, plan->changes[i], find_dropped, search);
	found = search->dropped;
	free(search->dropped);
	search->dropped = NULL;
	return found;
}

void lost_mark(struct plan *plan)
{
	struct loss_search *search = loss_search_new();

	if (!search) {
		plan->net.tree.failed = true;
		return;
	}
	list_survivors(&plan->net, search);
	for (size_t i = 0; i < plan->change_count; i++) {
		struct node *node = net_node(&plan->net, plan->changes[i]);

		if (loses_interim(plan, plan->changes[i], search) ||
		    (node->class != CLASS_HOUSEKEEPING &&
		     destroys_work(plan, plan->changes[i], search))) {
			node->class = CLASS_WORK;
			node->flags |= NODE_LOST;
			plan->summary.lost++;
		}
	}
	loss_search_free(search);
}
