// SPDX-License-Identifier: MIT
// The bytes of each file of a change, from before the span and from after it.
#include "backends/trash/undo/planner.h"

#include "common/copy.h"
#include "common/path.h"
#include "common/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// A walk over a directory whose files have no nodes, in the trash or on disk.
struct sweep {
	struct plan *plan;
	uint32_t top;
	const char *before, *after; // the directory's paths; NULL where it did not exist
	file_visit *visit;
	void *context;
	int result;
	int64_t removed; // when, if it is in the trash
};

static int open_link(int dirfd, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = sys_readlink(dirfd, name, target, sizeof(target));
	int fd = length < 0 ? -1 : memfd_create("link", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, target, (size_t)length, 0) != length) {
		sys_close(fd);
		return -1;
	}
	return fd;
}

static void withhold(struct file_state *state)
{
	sys_close(state->fd);
	state->fd = -1;
	errno = BLOB_WITHHELD;
}

static void open_state(int dirfd, const char *name, const struct statx *status,
		       struct file_state *state)
{
	state->mode = status->stx_mode;
	state->size = status->stx_size;
	if (S_ISLNK(status->stx_mode))
		state->fd = open_link(dirfd, name);
	else
		state->fd = S_ISREG(status->stx_mode) ? copy_open_source(dirfd, name, status) : -1;
	if (state->fd >= 0 && withhold_file(state->fd))
		withhold(state);
}

static bool open_entry(struct plan *plan, uint32_t event, struct file_state *state)
{
	const struct kept kept = timeline_read(&plan->net.timeline, event);
	struct blob blob;

	if (!kept_is_content(&kept) ||
	    blob_find_cached(&blob, plan->settings->root, &kept, &plan->blobs) < 0)
		return false;
	open_state(blob.dirfd, blob.name, &blob.status, state);
	blob_close(&blob);
	return true;
}

int versions_find_in_holder(struct plan *plan, uint32_t id, struct blob *blob)
{
	struct net *net = &plan->net;
	uint32_t holder = net_holder(net, id);
	char *top = tree_path(&net->tree, holder, NULL), *path = tree_path(&net->tree, id, NULL);
	int result = -1;

	errno = ENOENT;
	if (holder && top && path) {
		const struct kept kept = timeline_read(&net->timeline, net_node(net, holder)->last);

		result = blob_find(blob, plan->settings->root, &kept, path + strlen(top));
	}
	free(top);
	free(path);
	return result;
}

void versions_open_after(struct plan *plan, uint32_t id, struct file_state *state)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	const struct event *next = &net->timeline.events[node->next];
	char *path = tree_path(&net->tree, id, NULL);
	int parent = path ? path_open_dir(AT_FDCWD, path, path_dir_length(path)) : -1;
	// The first entry after the span has kept what the span left.
	bool superseded =
		node->next && next->flags & EVENT_STANDS && !(next->flags & EVENT_ARRIVES);
	struct statx status;

	*state = (struct file_state){ .mode = S_IFREG, .fd = -1 };
	if ((!superseded || !open_entry(plan, node->next, state)) && parent >= 0 &&
	    sys_stat(parent, path_name(path), &status) == 0)
		open_state(parent, path_name(path), &status, state);
	if (superseded && next->kind == RECORD_APPEND)
		state->size = timeline_read(&net->timeline, node->next).entry.size;
	sys_close(parent);
	free(path);
}

void versions_open_kept(struct plan *plan, uint32_t id, uint32_t event, struct file_state *state)
{
	struct blob blob;

	*state = (struct file_state){ .fd = -1 };
	if (event && plan->net.timeline.events[event].node == id) {
		open_entry(plan, event, state);
	} else if (versions_find_in_holder(plan, id, &blob) == 0) {
		open_state(blob.dirfd, blob.name, &blob.status, state);
		blob_close(&blob);
	}
}

void versions_open_before(struct plan *plan, uint32_t id, struct file_state *state)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);

	if (node->flags & NODE_NOT_KEPT)
		*state = (struct file_state){ .fd = -1 };
	else if (node->content || node->flags & NODE_GONE)
		versions_open_kept(plan, id, node->content, state);
	else
		versions_open_after(plan, id, state);
	// Whatever was appended or altered came after the first entry.
	if (node->first && !(net->timeline.events[node->first].flags & EVENT_SECOND)) {
		const struct entry entry = timeline_read(&net->timeline, node->first).entry;

		state->mode = entry.mode;
		state->size = entry.size;
	}
}

static int visit_file(struct plan *plan, uint32_t id, file_visit *visit, void *context)
{
	struct net *net = &plan->net;
	uint32_t heir = net_is(net, id, NODE_GONE) ? net_replacement(net, id) : id;
	struct file_state before = { .fd = -1 }, after = { .fd = -1 };
	char *old_path = NULL, *new_path = NULL;
	int result = 0;

	if (!net_is(net, id, NODE_CREATED)) {
		versions_open_before(plan, id, &before);
		before.path = old_path = tree_old_path(&net->tree, id);
	}
	if (heir) {
		versions_open_after(plan, heir, &after);
		after.path = new_path = tree_path(&net->tree, heir, NULL);
	}
	if (S_ISREG(before.mode) || S_ISLNK(before.mode) || S_ISREG(after.mode) ||
	    S_ISLNK(after.mode))
		result = visit(&before, &after, context);
	sys_close(before.fd);
	sys_close(after.fd);
	free(old_path);
	free(new_path);
	return result;
}

static int visit_stranger(const struct sweep *sweep, const struct walk_entry *entry)
{
	struct file_state sides[2] = { { .fd = -1 }, { .fd = -1 } };
	const char *tops[2] = { sweep->before, sweep->after };
	char *paths[2] = { NULL, NULL };
	int result = 0;

	for (size_t i = 0; i < 2; i++) {
		if (!tops[i])
			continue;
		if (asprintf(&paths[i], "%s%s", tops[i], entry->path) < 0) {
			paths[i] = NULL;
			result = -1;
		}
		open_state(entry->dirfd, entry->name, &entry->status, &sides[i]);
		if (sweep->removed &&
		    withhold_contents(sweep->removed, entry->name, entry->dirfd, entry->name))
			withhold(&sides[i]);
		sides[i].path = paths[i];
	}
	if (result == 0)
		result = sweep->visit(&sides[0], &sides[1], sweep->context);
	for (size_t i = 0; i < 2; i++) {
		sys_close(sides[i].fd);
		free(paths[i]);
	}
	return result;
}

static int sweep_entry(const struct walk_entry *entry, void *context)
{
	struct sweep *sweep = context;
	struct net *net = &sweep->plan->net;
	uint32_t id = tree_find_path(&net->tree, sweep->top, entry->path);
	bool known = entry->depth > 0 && id && net_node(net, id)->first &&
		     !net_is(net, id, NODE_REMOVED);

	// One that was saved with the bytes that it had has only come along.
	if (known && net_is(net, id, NODE_SAME) && !net_is(net, id, NODE_GONE))
		known = false;
	if (known &&
	    (net_is(net, id, NODE_CREATED | NODE_LISTED) && !S_ISDIR(entry->status.stx_mode)))
		return WALK_PAST;
	if (known && (net_is(net, id, NODE_CREATED) || net_has_moved(net, id)))
		return WALK_PAST;
	if (S_ISDIR(entry->status.stx_mode))
		return sys_access(entry->dirfd, entry->name, R_OK | X_OK) == 0 ? WALK_ON
									       : WALK_PAST;
	if (known)
		sweep->result = visit_file(sweep->plan, id, sweep->visit, sweep->context);
	else if (S_ISREG(entry->status.stx_mode) || S_ISLNK(entry->status.stx_mode))
		sweep->result = visit_stranger(sweep, entry);
	return sweep->result == 0 ? WALK_ON : -1;
}

static int visit_directory(struct plan *plan, uint32_t id, file_visit *visit, void *context)
{
	struct net *net = &plan->net;
	char *before = tree_old_path(&net->tree, id), *after = tree_path(&net->tree, id, NULL);
	struct sweep sweep = { plan, id, before, after, visit, context, 0, 0 };
	const struct walker walker = { sweep_entry, NULL, &sweep };
	struct blob blob = { .dirfd = -1 };

	if (!before || !after) {
		sweep.result = -1;
	} else if (net_is(net, id, NODE_GONE)) {
		sweep.after = NULL;
		if (versions_find_in_holder(plan, id, &blob) == 0) {
			sweep.removed = timeline_read(&net->timeline,
						      net_node(net, net_holder(net, id))->last)
						.entry.time;
			walk(blob.dirfd, blob.name, &walker);
		}
	} else {
		if (net_is(net, id, NODE_CREATED))
			sweep.before = NULL;
		blob.dirfd = path_open_dir(AT_FDCWD, after, path_dir_length(after));
		walk(blob.dirfd, path_name(after), &walker);
	}
	blob_close(&blob);
	free(before);
	free(after);
	return sweep.result;
}

// Whether the files in it went or came with it, and have no entries of their own.
static bool travels_whole(const struct net *net, uint32_t id, uint32_t top)
{
	if (net_is(net, id, NODE_GONE))
		return net_is(net, id, NODE_TREE) || (id == top && net_holder(net, id));
	if (net_is(net, id, NODE_CREATED))
		return net_is(net, id, NODE_FILLED);
	return net_has_moved(net, id);
}

int plan_each_file(struct plan *plan, const struct change *change, file_visit *visit, void *context)
{
	struct net *net = &plan->net;
	uint32_t top = change->handle;
	int result = 0;

	if (change->remote || change->kind == CHANGE_REPOSITORY || change->kind == CHANGE_EFFECT)
		return 0;
	for (uint32_t id = top; id && result == 0;) {
		bool part =
			id == top || (changes_is_folded(plan, id) && change->kind != CHANGE_MOVED &&
				      change->kind != CHANGE_METADATA);
		bool in_tree =
			id != top && net_is(net, id, NODE_GONE) && !net_is(net, id, NODE_REMOVED);

		if (part && !in_tree && (id == top || net_kind(net, id) != CHANGE_NONE)) {
			if (travels_whole(net, id, top) &&
			    (net_is(net, id, NODE_DIRECTORY) || !net_node(net, id)->first))
				result = visit_directory(plan, id, visit, context);
			else if (!net_is(net, id, NODE_DIRECTORY))
				result = visit_file(plan, id, visit, context);
		}
		id = tree_next(&net->tree, id, top, part);
	}
	return result;
}
