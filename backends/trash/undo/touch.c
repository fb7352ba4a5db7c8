// SPDX-License-Identifier: MIT
#include "backends/trash/undo/touch.h"

#include "common/path.h"
#include "common/walk.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

bool touch_is_due(const struct plan *plan, uint32_t id)
{
	const struct node *node = net_node(&plan->net, id);
	const uint32_t exempt =
		NODE_GONE | NODE_SAME | NODE_IN_GROUP | NODE_GROUP | NODE_FORMAT_1 | NODE_REMOTE;
	uint32_t changed = NODE_MOVED;

	if (!(node->flags & NODE_DIRECTORY))
		changed |= NODE_CREATED | NODE_WRITTEN | NODE_APPENDED;
	return node->flags & changed && !(node->flags & exempt) && node->class == CLASS_WORK &&
	       plan_is_undone(plan, id);
}

static void touch(int dirfd, const char *name)
{
	SYS(utimensat, dirfd, (long)name, 0, AT_SYMLINK_NOFOLLOW);
}

// Touches the files that have a namesake in the directory that had this one's path.
static int touch_if_replaced(const struct walk_entry *entry, void *predecessor)
{
	struct statx status;
	bool replaced;
	char *other;

	if (asprintf(&other, "%s%s", (const char *)predecessor, entry->path) < 0)
		return -1;
	replaced = path_stat(other, &status) == 0 && !sys_same_inode(&status, &entry->status);
	free(other);
	if (replaced && S_ISREG(entry->status.stx_mode))
		touch(entry->dirfd, entry->name);
	return replaced && !path_is_git_directory(entry->name) ? WALK_ON : WALK_PAST;
}

// Under another of its names, which has come back with its old time.
static bool was_missing(const struct net *net, const struct statx *status)
{
	return status->stx_nlink > 1 &&
	       map_get(&net->split, inode_key(sys_device(status), status->stx_ino));
}

void touch_successor(const struct plan *plan, uint32_t id, const char *path)
{
	const struct net *net = &plan->net;
	struct statx status;

	if (path_stat(path, &status) < 0)
		return;
	if (net_is(net, id, NODE_DIRECTORY)) {
		char *predecessor = tree_path(&net->tree, id, NULL);

		if (predecessor)
			walk(AT_FDCWD, path,
			     &(struct walker){ touch_if_replaced, NULL, predecessor });
		free(predecessor);
	} else if (S_ISREG(status.stx_mode) &&
		   (net_is(net, id, NODE_REPLACEMENT) || !was_missing(net, &status))) {
		touch(AT_FDCWD, path);
	}
}
