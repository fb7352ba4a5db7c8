// SPDX-License-Identifier: MIT
// Whether a repository is sound once its files have gone back. Later work can rely on a ref without
// touching its file, and git can prune the objects that the old files name.
#include "backends/trash/undo/git.h"
#include "backends/trash/undo/staged.h"
#include "common/path.h"

#include <stdlib.h>
#include <sys/param.h>

#define SYMBOLIC "ref: "

// Turns the contents of a HEAD, or of a rebase's head-name, into the name of its branch.
static const char *branch_in(char *text)
{
	text[strcspn(text, "\n")] = '\0';
	return text + (text_starts_with(text, SYMBOLIC) ? strlen(SYMBOLIC) : 0);
}

static int64_t time_of_last_event(struct net *net, uint32_t id)
{
	return timeline_read(&net->timeline, net_node(net, id)->last).entry.time;
}

// Whether the file came to name a branch after the span had made or moved that.
static bool names_changed_branch(struct refs *refs, int worktree, const char *name)
{
	const struct ref_change *change;
	char text[PATH_MAX], now[GIT_ID_SIZE];
	struct statx status;

	if (sys_stat(worktree, name, &status) < 0 ||
	    sys_read_file(worktree, name, text, sizeof(text)) <= 0)
		return false;
	change = refs_find(refs, branch_in(text));
	if (!change || !change->loose.new ||
	    sys_nanoseconds(status.stx_mtime) <=
		    time_of_last_event(&refs->plan->net, change->loose.new))
		return false;
	refs_resolve(refs, change->before.name, now);
	return strcmp(now, change->before.id) != 0;
}

// Whether HEAD would go back to a branch that is no longer where the old index has it.
static bool returns_to_moved_branch(struct refs *refs, uint32_t worktree, uint32_t head)
{
	struct plan *plan = refs->plan;
	char text[PATH_MAX], then[GIT_ID_SIZE], now[GIT_ID_SIZE];
	const char *branch;

	refs_read_before(plan, head, text, sizeof(text));
	if (!text_starts_with(text, SYMBOLIC))
		return false;
	branch = branch_in(text);
	if (refs_find(refs, branch) ||
	    !refs_read_log(plan, tree_find_path(&plan->net.tree, worktree, "/logs/HEAD"), then) ||
	    !*then)
		return false;
	refs_resolve(refs, branch, now);
	return strcmp(now, then) != 0;
}

// `inside` is the worktree's own directory within the git directory: "/worktrees/NAME", or "".
static enum reason check_worktree(struct refs *refs, const char *inside)
{
	static const char *const names[] = { "HEAD", "rebase-merge/head-name",
					     "rebase-apply/head-name" };
	const struct net *net = &refs->plan->net;
	uint32_t worktree = tree_find_path(&net->tree, refs->git, inside);
	const struct file_nodes head = net_file_nodes(net, worktree, "/HEAD");
	bool taken = false;
	int directory;

	if (head.old && returns_to_moved_branch(refs, worktree, head.old))
		return REASON_BRANCH_MOVED;
	if (head.new || net_is(net, worktree, NODE_CREATED))
		return REASON_NONE;
	directory = sys_open(refs->directory, *inside ? inside + 1 : ".", O_PATH, 0);
	for (size_t i = 0; i < COUNT_OF(names) && !taken; i++)
		taken = names_changed_branch(refs, directory, names[i]);
	sys_close(directory);
	return taken ? REASON_CHECKED_OUT : REASON_NONE;
}

static int check_linked_worktree(const char *name, uint64_t inode, void *refs)
{
	char inside[sizeof("/worktrees/") + NAME_MAX];

	(void)inode;
	snprintf(inside, sizeof(inside), "/worktrees/%s", name);
	return (int)check_worktree(refs, inside);
}

static enum reason check_worktrees(struct refs *refs)
{
	int linked = sys_open(refs->directory, "worktrees", O_RDONLY | O_DIRECTORY, 0);
	int reason = (int)check_worktree(refs, "");
	char buffer[4096];

	if (!reason && linked >= 0)
		reason = sys_list(linked, buffer, sizeof(buffer), check_linked_worktree, refs);
	sys_close(linked);
	return reason > 0 ? (enum reason)reason : REASON_NONE;
}

struct object_store {
	int directory;
	int64_t since;
};

static int has_changed(const char *name, uint64_t inode, void *context)
{
	const struct object_store *store = context;
	struct statx status;

	(void)inode;
	return sys_stat(store->directory, name, &status) == 0 &&
	       sys_nanoseconds(status.stx_mtime) > store->since;
}

// This spares the common undo a question to git. Nor can git answer for the objects that the span
// itself has removed, which are about to come back.
static bool may_have_pruned(const struct refs *refs)
{
	struct net *net = &refs->plan->net;
	struct object_store store;
	char buffer[8192];
	uint32_t last = 0;
	bool changed;

	for (uint32_t id = refs->git; id; id = tree_next(&net->tree, id, refs->git, true)) {
		if (net_is(net, id, NODE_GIT_OBJECT) && net_kind(net, id) == CHANGE_REMOVED)
			return false;
		last = MAX(last, net_node(net, id)->last);
	}
	if (!last)
		return false;
	store.since = timeline_read(&net->timeline, last).entry.time;
	store.directory = sys_open(refs->directory, "objects", O_RDONLY | O_DIRECTORY, 0);
	changed = has_changed("", 0, &store) ||
		  sys_list(store.directory, buffer, sizeof(buffer), has_changed, &store) > 0;
	sys_close(store.directory);
	return changed;
}

// Only git's own word counts: a repository that git cannot read may be what the undo is to mend.
static bool is_missing(struct git *git, const char *id)
{
	char answer[256];

	return *id && git_converse(git, id, answer, sizeof(answer)) &&
	       text_ends_with(answer, " missing");
}

static bool is_staged_missing(const struct staged *staged, void *git)
{
	return is_missing(git, staged->id);
}

// Each line of the stash's log is a stash: "OLD NEW ...".
static bool is_stash_missing(struct refs *refs, struct git *git)
{
	uint32_t log = net_file_nodes(&refs->plan->net, refs->git, "/logs/refs/stash").old;
	char *line = NULL, id[GIT_ID_SIZE];
	struct file_state before;
	bool missing = false;
	size_t size = 0;
	FILE *file;

	if (!log)
		return false;
	versions_open_before(refs->plan, log, &before);
	file = fdopen(before.fd, "r");
	if (!file) {
		sys_close(before.fd);
		return false;
	}
	while (!missing && getline(&line, &size, file) > 0) {
		git_scan_id(id, line + strcspn(line, " ") + (strchr(line, ' ') != NULL));
		missing = is_missing(git, id);
	}
	free(line);
	fclose(file);
	return missing;
}

// Git keeps all that a kept commit needs, so the tips tell.
static bool was_pruned(struct refs *refs)
{
	uint32_t head = net_file_nodes(&refs->plan->net, refs->git, "/HEAD").old;
	char text[GIT_ID_SIZE + 1] = "", detached[GIT_ID_SIZE];
	struct git git;
	bool missing;

	if (!may_have_pruned(refs) ||
	    git_start(&git, refs->path, (const char *[]){ "cat-file", "--batch-check", NULL }) < 0)
		return false;
	if (head)
		refs_read_before(refs->plan, head, text, sizeof(text));
	git_scan_id(detached, text);
	missing = is_missing(&git, detached);
	for (size_t i = 0; i < refs->count && !missing; i++) {
		const struct ref_change *change = &refs->changes[i];

		// After a repacking, the list may hold refs that were deleted later.
		if (!net_is(&refs->plan->net, change->loose.old, NODE_LEFT) &&
		    (change->loose.old || !net_is(&refs->plan->net, refs->packed.new, NODE_LEFT)))
			missing = is_missing(&git, change->before.id);
	}
	missing = missing || is_stash_missing(refs, &git) ||
		  staged_each(refs, is_staged_missing, &git);
	git_stop(&git);
	return missing;
}

static void check_repository(struct refs *refs, void *group)
{
	enum reason reason = was_pruned(refs) ? REASON_PRUNED : check_worktrees(refs);

	if (reason)
		plan_obstruct(refs->plan, *(uint32_t *)group, reason);
}

void integrity_check(struct plan *plan, uint32_t group)
{
	refs_each_repository(plan, group, check_repository, &group);
}
