// SPDX-License-Identifier: MIT
#include "backends/trash/undo/locked.h"

#include "backends/trash/undo/trace.h"
#include "common/path.h"

#include <stdlib.h>

#define MAY_LOOK (S_IRUSR | S_IXUSR)

static bool may_be_locked(struct plan *plan, uint32_t id)
{
	const struct node *node = net_node(&plan->net, id);
	struct settled left;

	return (node->flags & (NODE_DIRECTORY | NODE_GONE)) == NODE_DIRECTORY &&
	       node->flags & (NODE_ALTERED | NODE_CREATED) &&
	       (!trace_outcome(plan, node->last, 0, &left) || (left.mode & MAY_LOOK) != MAY_LOOK);
}

static void open_directory(struct plan *plan, uint32_t id)
{
	char *path = tree_path(&plan->net.tree, id, NULL);
	int parent = path ? path_open_dir(AT_FDCWD, path, path_dir_length(path)) : -1;
	struct statx status;

	if (parent >= 0 && sys_stat(parent, path_name(path), &status) == 0 &&
	    (status.stx_mode & MAY_LOOK) != MAY_LOOK) {
		if (plan->loans.count == 0)
			loans_recover(plan->settings->root);
		if (loan_take(&plan->loans, parent, path_name(path)))
			map_set(&plan->true_modes, id, status.stx_mode);
	}
	sys_close(parent);
	free(path);
}

void locked_open(struct plan *plan)
{
	plan->loans = LOANS_IN(plan->settings->root);
	for (uint32_t id = TREE_ROOT; id; id = tree_next(&plan->net.tree, id, TREE_ROOT, true))
		if (may_be_locked(plan, id))
			open_directory(plan, id);
}

uint64_t locked_true_mode(const struct plan *plan, uint32_t id, uint64_t mode)
{
	uint64_t true_mode = map_get(&plan->true_modes, id);

	return true_mode ? true_mode : mode;
}

void locked_close(struct plan *plan)
{
	loans_settle(&plan->loans);
	map_clear(&plan->true_modes);
}
