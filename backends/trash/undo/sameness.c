// SPDX-License-Identifier: MIT
#include "backends/trash/undo/sameness.h"

#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/undo/trace.h"
#include "common/copy.h"
#include "common/path.h"

#include <fcntl.h>
#include <stdlib.h>

static bool has_attributes(int original, const char *path)
{
	struct copy_space *space;
	bool found;
	int fd;

	if (SYS(flistxattr, original, 0, 0) <= 0)
		return true;
	space = malloc(sizeof(*space));
	fd = path_open(path, LOOK_ONLY);
	found = space && copy_has_attributes(original, fd, space);
	sys_close(fd);
	free(space);
	return found;
}

bool sameness_has_attributes(int dirfd, const char *name, const char *path)
{
	int original = sys_open(dirfd, name, LOOK_ONLY, 0);
	bool found = has_attributes(original, path);

	sys_close(original);
	return found;
}

// A save by rename drops them, unless the program takes care.
static bool kept_its_attributes(struct plan *plan, uint32_t id, uint32_t now)
{
	char *path = tree_path(&plan->net.tree, now, NULL);
	struct file_state before;
	bool kept;

	versions_open_before(plan, id, &before);
	kept = path && has_attributes(before.fd, path);
	sys_close(before.fd);
	free(path);
	return kept;
}

// Whether the span wrote the bytes that the file had. `now` is the file or its replacement.
static bool was_rewritten_alike(struct plan *plan, uint32_t id, uint32_t now)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	struct settled left;
	struct kept before;

	if (node->content != node->first ||
	    !trace_outcome(plan, net_node(net, now)->last, net_node(net, now)->next, &left))
		return false;
	before = timeline_read(&net->timeline, node->content);
	return left.hash && before.entry.mode == left.mode &&
	       (before.entry.size == left.size || fingerprint_is_git_index(before.entry.path)) &&
	       (now == id || before.entry.links <= 1) &&
	       blob_fingerprint(plan->settings->root, &before) == left.hash &&
	       (now == id || kept_its_attributes(plan, id, now));
}

// Whether someone has done what the undo would, as with `git checkout`.
static bool was_put_back(struct plan *plan, uint32_t id, uint32_t now)
{
	char *path = tree_path(&plan->net.tree, now, NULL);
	struct file_state before;
	struct statx status;
	uint64_t hash = 0;
	bool same;

	versions_open_before(plan, id, &before);
	// An append leaves only a size to go by, which a write under another name may happen to
	// have.
	if (path && path_stat(path, &status) == 0 && status.stx_mode == before.mode &&
	    status.stx_size == before.size &&
	    (status.stx_nlink == 1 || net_node(&plan->net, id)->content))
		hash = fingerprint_fd(before.fd, path);
	same = hash && hash == fingerprint_path(path) && has_attributes(before.fd, path);
	sys_close(before.fd);
	free(path);
	return same;
}

void sameness_check(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	uint32_t replacement = net_replacement(net, id), now = replacement ? replacement : id;
	bool changed_later = net_node(net, now)->obstacle == OBSTACLE_CHANGED_LATER;
	bool alike;

	if (net_is(net, id, NODE_REMOTE) ||
	    (!replacement && (net_has_moved(net, id) || net_is(net, id, NODE_ALTERED))))
		return;
	alike = was_rewritten_alike(plan, id, now);
	if (changed_later && !net_is(net, id, NODE_IN_GROUP) &&
	    (alike || was_put_back(plan, id, now))) {
		plan_pass_over(plan, id);
		plan_pass_over(plan, now);
	} else if (alike && !(changed_later && plan->flags & PLAN_FORCE)) {
		net_node(net, id)->flags |= NODE_SAME;
		net_node(net, now)->flags |= NODE_SAME;
	}
}
