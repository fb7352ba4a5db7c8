// SPDX-License-Identifier: MIT
// A later `git gc` packs the loose refs and expires old lines of the reflogs. That is nobody's
// work, so it is no conflict. The undo then takes the span's changes out of the files that gc has
// left.
#include "backends/trash/undo/refs.h"

#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/undo/trace.h"
#include "common/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool left_these_bytes(struct plan *plan, uint32_t id, const char *bytes, size_t size)
{
	struct settled left;

	return trace_outcome(plan, net_node(&plan->net, id)->last, 0, &left) &&
	       left.hash == fingerprint_bytes(bytes, size);
}

// Whether all that the span did to packed-refs was to delete the refs that it lacks now.
static bool only_deleted(struct refs *refs)
{
	struct packed_refs left = { .header = refs->packed_now.header };
	bool same = true;
	char *bytes;
	size_t size;

	for (size_t i = 0; i < refs->packed_before.count && same; i++) {
		const struct packed_ref *ref = &refs->packed_before.items[i];

		if (*packed_refs_find(&refs->packed_now, ref->name)->id)
			same = packed_refs_set(&left, ref) == 0;
	}
	bytes = packed_refs_format(&left, &size);
	same = same && bytes && left_these_bytes(refs->plan, refs->packed.new, bytes, size);
	free(bytes);
	left.header = NULL;
	packed_refs_clear(&left);
	return same;
}

// Returns whether the ref is yet to go back.
static bool check_ref(struct refs *refs, const struct ref_change *change)
{
	struct plan *plan = refs->plan;
	const struct file_nodes loose = change->loose;
	char now[GIT_ID_SIZE], line[GIT_ID_SIZE + 1];
	uint32_t log = refs_find_log(refs, change->before.name);
	bool is_back;

	// An undo that was killed had written packed-refs before it touched any log.
	if (net_is(&plan->net, log, NODE_RESUMED)) {
		plan_waive(plan, loose.new, WAIVE_CHECK);
		return false;
	}
	// A gc between two steps takes the file away. Any other change would be in the log too.
	if (loose.new &&log && !net_is(&plan->net, log, NODE_DIVERGED))
		net_node(&plan->net, loose.new)->flags &= ~(uint32_t)NODE_DIVERGED;
	if (refs_resolve(refs, change->before.name, now) || !*now)
		return true;
	is_back = change->known && strcmp(now, change->before.id) == 0;
	snprintf(line, sizeof(line), "%s\n", now);
	if (!loose.new) {
		if (loose.old && !is_back && !net_is(&plan->net, loose.old, NODE_RESUMED))
			plan_obstruct(plan, loose.old, REASON_OCCUPIED);
		return true;
	}
	if (net_is(&plan->net, loose.new, NODE_DIVERGED))
		plan_obstruct(plan, loose.new, REASON_DIVERGED);
	else if (is_back ||
		 (change->known && left_these_bytes(plan, loose.new, line, strlen(line))))
		plan_waive(plan, loose.new, WAIVE_CHECK);
	else
		plan_obstruct(plan, loose.new, REASON_CHANGED);
	return plan_is_undone(plan, loose.new);
}

static void unpack_changes(struct refs *refs)
{
	struct plan *plan = refs->plan;
	bool edited = false;
	char *bytes;
	size_t size;

	// Not even force may put the old file back, which lacks the refs that have been packed
	// since.
	if (refs->packed.new && !net_is(&plan->net, refs->packed.new, NODE_RESUMED) &&
	    (net_is(&plan->net, refs->packed.new, NODE_DIVERGED) || !only_deleted(refs)))
		plan_obstruct(plan, refs->packed.new, REASON_CHANGED);
	plan_waive(plan, refs->packed.old, WAIVE_ALL);
	plan_waive(plan, refs->packed.new, WAIVE_ALL);
	for (size_t i = 0; i < refs->count; i++) {
		const struct ref_change *change = &refs->changes[i];
		const char *packed = packed_refs_find(&refs->packed_now, change->before.name)->id;

		// A loose file that comes back hides the packed ref.
		if (!check_ref(refs, change) || change->loose.old || !change->known ||
		    strcmp(packed, change->before.id) == 0)
			continue;
		plan->net.tree.failed |= packed_refs_set(&refs->packed_now, &change->before) < 0;
		edited = true;
	}
	if (!edited)
		return;
	bytes = packed_refs_format(&refs->packed_now, &size);
	plan_substitute(plan, refs->git, tree_path(&plan->net.tree, refs->git, "packed-refs"),
			bytes, size);
}

// A line is "OLD NEW NAME <ADDRESS> SECONDS ZONE\tMESSAGE".
static int64_t time_of_last_line(const char *log, size_t size)
{
	const char *line = size > 0 ? memrchr(log, '\n', size - 1) : NULL;
	const char *address_end = strchr(line ? line : log, '>');

	return address_end ? strtoll(address_end + 1, NULL, 10) : 0;
}

static void check_log(struct plan *plan, uint32_t id, int fd)
{
	struct statx status;
	struct settled left;
	off_t start;
	char *log;

	if (sys_stat(fd, "", &status) < 0 ||
	    !trace_outcome(plan, net_node(&plan->net, id)->last, 0, &left) ||
	    !refs_log_was_rewritten(&left, &status) ||
	    net_is(&plan->net, id, NODE_WRITTEN | NODE_DIVERGED))
		return;
	log = calloc(1, status.stx_size + 1);
	if (!log || pread(fd, log, status.stx_size, 0) != (ssize_t)status.stx_size ||
	    time_of_last_line(log, status.stx_size) > left.mtime / NS_PER_SECOND) {
		free(log);
		return;
	}
	if (net_is(&plan->net, id, NODE_CREATED | NODE_MOVED)) {
		plan_waive(plan, id, WAIVE_CHECK);
		free(log);
		return;
	}
	plan_waive(plan, id, WAIVE_ALL);
	// An undo that was killed may have cut it already.
	plan->wants_later = true;
	if (!net_is(&plan->net, id, NODE_RESUMED) && refs_find_span_in_log(plan, id, fd, &start))
		plan_substitute(plan, id, tree_path(&plan->net.tree, id, NULL), log, (size_t)start);
	else
		free(log);
}

// Whether the span made the ref, and someone has deleted it since, as by `git stash pop`.
static bool is_gone_again(struct refs *refs, const char *name)
{
	const struct ref_change *change = refs_find(refs, name);
	char now[GIT_ID_SIZE];

	// The log that would tell has gone with the ref, but it was new too.
	return change &&
	       (change->known ||
		net_is(&refs->plan->net, refs_find_log(refs, name), NODE_CREATED)) &&
	       !*change->before.id && !refs_resolve(refs, name, now) && !*now;
}

// `inside` is the node's path within the git directory.
static void check_node(struct refs *refs, uint32_t id, const char *inside)
{
	const struct net *net = &refs->plan->net;
	bool is_log = text_starts_with(inside, "logs/") ||
		      (text_starts_with(inside, "worktrees/") && strstr(inside, "/logs/"));
	int fd;

	if (!is_log && !text_starts_with(inside, "refs/"))
		return;
	fd = sys_open(refs->directory, inside, LOOK_ONLY, 0);
	if (fd < 0 && errno == ENOENT && net_is(net, id, NODE_CREATED)) {
		// git removes the directories that it has emptied.
		if (net_is(net, id, NODE_DIRECTORY) ||
		    is_gone_again(refs, inside + (is_log ? strlen("logs/") : 0)))
			plan_waive(refs->plan, id, WAIVE_CHECK);
	} else if (is_log && !net_is(net, id, NODE_DIRECTORY) &&
		   strcmp(inside, "logs/refs/stash") != 0) {
		// The stash's log is the stash itself, and never expires.
		check_log(refs->plan, id, fd);
	}
	sys_close(fd);
}

static void allow_for_gc(struct refs *refs, void *context)
{
	const struct net *net = &refs->plan->net;

	(void)context;
	if (refs->repacked)
		unpack_changes(refs);
	for (uint32_t id = refs->git;
	     (id = tree_next(&net->tree, id, refs->git, !net_is(net, id, NODE_GIT_OBJECT)));) {
		bool present = net_node(net, id)->first && !net_is(net, id, NODE_GONE);
		char *path = present ? tree_path(&net->tree, id, NULL) : NULL;

		if (path)
			check_node(refs, id, path + strlen(refs->path) + 1);
		free(path);
	}
}

void repacked_allow(struct plan *plan, uint32_t group)
{
	refs_each_repository(plan, group, allow_for_gc, NULL);
}
