// SPDX-License-Identifier: MIT
#include "backends/trash/undo/staged.h"

#include "backends/trash/undo/git.h"

#include <stdlib.h>

#define EMPTY_TREE "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
#define EMPTY_TREE_SHA256 "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"

// Each entry is ":MODE MODE ID ID STATUS\0PATH\0". Returns -1 if git knows no such base.
static int compare_index(const char *directory, int index, const char *base, staged_visit *visit,
			 void *context)
{
	const char *words[] = { "diff-index", "--cached",          "-z", "--ignore-submodules",
				base,         "--diff-filter=AMT", "--", NULL };
	char *line = NULL, *path = NULL, id[GIT_ID_SIZE];
	size_t line_size = 0, path_size = 0;
	bool found = false;
	struct git git;

	if (git_start_on_index(&git, directory, words, index) < 0)
		return 0;
	while (!found && getdelim(&line, &line_size, '\0', git.output) > 0 &&
	       getdelim(&path, &path_size, '\0', git.output) > 0) {
		const char *ids = line + strnlen(line, strlen(":100644 100644 "));
		size_t length = git_scan_id(id, ids);

		if (length > 0 && ids[length] && git_scan_id(id, ids + length + 1) && *id)
			found = visit(&(struct staged){ directory, path, id }, context);
	}
	free(line);
	free(path);
	return git_stop(&git) < 0 && !found ? -1 : found;
}

static bool visit_index(struct plan *plan, uint32_t git, staged_visit *visit, void *context)
{
	struct net *net = &plan->net;
	uint32_t index = net_file_nodes(net, git, "/index").old;
	char head[GIT_ID_SIZE], *directory;
	// Before the first commit, all is staged.
	const char *bases[] = { "HEAD", EMPTY_TREE, EMPTY_TREE_SHA256 };
	struct file_state before;
	int found = -1;

	if (!index || net_is(net, index, NODE_SAME) || net_is(net, git, NODE_GONE))
		return false;
	if (refs_read_log(plan, tree_find_path(&net->tree, git, "/logs/HEAD"), head))
		bases[0] = *head ? head : EMPTY_TREE;
	directory = tree_path(&net->tree, git, NULL);
	versions_open_before(plan, index, &before);
	for (size_t i = 0; directory && before.fd >= 0 && i < COUNT_OF(bases) && found < 0; i++)
		found = compare_index(directory, before.fd, bases[i], visit, context);
	sys_close(before.fd);
	free(directory);
	return found > 0;
}

bool staged_each(const struct refs *refs, staged_visit *visit, void *context)
{
	const struct net *net = &refs->plan->net;
	uint32_t linked = tree_find_path(&net->tree, refs->git, "/worktrees");
	bool found = visit_index(refs->plan, refs->git, visit, context);

	for (uint32_t id = linked ? net_node(net, linked)->child : 0; id && !found;
	     id = net_node(net, id)->sibling)
		found = visit_index(refs->plan, id, visit, context);
	return found;
}
