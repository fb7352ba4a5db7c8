// SPDX-License-Identifier: MIT
#include "backends/trash/undo/refs.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/undo/git.h"
#include "backends/trash/undo/trace.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/path.h"

#include <stdlib.h>
#include <unistd.h>

void refs_read_before(struct plan *plan, uint32_t node, char *text, size_t size)
{
	struct file_state before;
	ssize_t length;

	versions_open_before(plan, node, &before);
	length = pread(before.fd, text, size - 1, 0);
	text[length > 0 ? length : 0] = '\0';
	sys_close(before.fd);
}

// gc drops old lines, and adds a tab to those that have no message. A new line is longer than that.
bool refs_log_was_rewritten(const struct settled *left, const struct statx *status)
{
	return status->stx_size != left->size && status->stx_size < left->size + GIT_ID_SIZE;
}

bool refs_find_span_in_log(struct plan *plan, uint32_t log, int fd, off_t *start)
{
	const struct node *node = net_node(&plan->net, log);
	struct statx status;
	struct settled left;
	char previous = '\n';

	if (!node->first || node->flags & (NODE_GONE | NODE_WRITTEN | NODE_REPLACEMENT) ||
	    sys_stat(fd, "", &status) < 0)
		return false;
	*start = 0;
	if (!(node->flags & NODE_CREATED))
		*start = (off_t)timeline_read(&plan->net.timeline, node->first).entry.size;
	if (trace_outcome(plan, node->last, 0, &left) && refs_log_was_rewritten(&left, &status))
		*start += (off_t)status.stx_size - (off_t)left.size;
	if (*start > 0 && pread(fd, &previous, 1, *start - 1) != 1)
		return false;
	return *start >= 0 && previous == '\n';
}

bool refs_read_log(struct plan *plan, uint32_t log, char id[GIT_ID_SIZE])
{
	char *path = log ? tree_path(&plan->net.tree, log, NULL) : NULL, line[GIT_ID_SIZE + 1] = "";
	int fd = path ? path_open(path, LOOK_ONLY) : -1;
	off_t start;
	bool found = fd >= 0 && refs_find_span_in_log(plan, log, fd, &start) &&
		     pread(fd, line, sizeof(line) - 1, start) > 0;

	sys_close(fd);
	free(path);
	return git_scan_id(id, found ? line : "") > 0;
}

static const struct packed_refs *packed_now(struct refs *refs)
{
	if (!refs->has_read_packed &&
	    packed_refs_read(&refs->packed_now,
			     sys_open(refs->directory, "packed-refs", LOOK_ONLY, 0)) < 0)
		refs->repacked = false; // what git itself cannot read is compared as a file
	refs->has_read_packed = true;
	return &refs->packed_now;
}

bool refs_resolve(struct refs *refs, const char *name, char id[GIT_ID_SIZE])
{
	char text[GIT_ID_SIZE + 1];
	bool loose = sys_read_file(refs->directory, name, text, sizeof(text)) >= 0;

	git_scan_id(id, loose ? text : packed_refs_find(packed_now(refs), name)->id);
	return loose;
}

struct ref_change *refs_find(const struct refs *refs, const char *name)
{
	uint64_t number = map_get(&refs->by_name, hash_of_string(name));

	return number ? &refs->changes[number - 1] : NULL;
}

static struct ref_change *find_or_add(struct refs *refs, const char *name)
{
	struct ref_change *change = refs_find(refs, name);
	char *copy;

	if (change)
		return change;
	copy = strdup(name);
	change = copy ? ARRAY_PUSH(refs->changes, refs->count) : NULL;
	if (change)
		change->before.name = copy;
	else
		free(copy);
	if (change && map_set(&refs->by_name, hash_of_string(name), refs->count) == 0)
		return change;
	refs->plan->net.tree.failed = true;
	return NULL;
}

static void list_loose(struct refs *refs)
{
	const struct net *net = &refs->plan->net;
	uint32_t top = tree_find_path(&net->tree, refs->git, "/refs");

	for (uint32_t id = top; id && (id = tree_next(&net->tree, id, top, true));) {
		struct file_nodes nodes = { 0 };
		struct ref_change *change = NULL;
		char *path;

		net_add_file_node(net, id, &nodes);
		path = nodes.old || nodes.new ? tree_path(&net->tree, id, NULL) : NULL;
		if (path && !text_ends_with(path, ".lock"))
			change = find_or_add(refs, path + strlen(refs->path) + 1);
		if (change)
			net_add_file_node(net, id, &change->loose);
		free(path);
	}
}

// To delete a packed ref is the only change that git makes in that file alone.
static void list_packed(struct refs *refs)
{
	struct file_state before;

	if (!refs->packed.old)
		return;
	versions_open_before(refs->plan, refs->packed.old, &before);
	packed_refs_read(&refs->packed_before, before.fd);
	for (size_t i = 0; i < refs->packed_before.count; i++) {
		const char *name = refs->packed_before.items[i].name;

		if (!*packed_refs_find(packed_now(refs), name)->id)
			find_or_add(refs, name);
	}
}

static bool was_repacked(const struct refs *refs)
{
	struct plan *plan = refs->plan;
	struct statx status;
	struct settled left;

	if (sys_stat(refs->directory, "packed-refs", &status) < 0)
		return false;
	if (refs->packed.new)
		return trace_outcome(plan, net_node(&plan->net, refs->packed.new)->last, 0,
				     &left) &&
		       left.hash != fingerprint_file(refs->directory, "packed-refs", "");
	for (size_t i = 0; i < refs->count; i++) {
		const struct file_nodes *loose = &refs->changes[i].loose;
		uint32_t first = net_node(&plan->net, loose->old ? loose->old : loose->new)->first;

		if (first && sys_nanoseconds(status.stx_ctime) + FILE_TIME_LAG >
				     timeline_read(&plan->net.timeline, first).entry.time)
			return true;
	}
	return false;
}

uint32_t refs_find_log(const struct refs *refs, const char *name)
{
	char buffer[PATH_MAX];
	struct text inside = TEXT_OVER(buffer);

	text_add(&inside, "/logs/");
	text_add(&inside, name);
	return tree_find_path(&refs->plan->net.tree, refs->git, buffer);
}

// For a ref that had no loose file, when packed-refs no longer tells.
static void infer_before(struct refs *refs, struct ref_change *change)
{
	struct net *net = &refs->plan->net;
	uint32_t log = refs_find_log(refs, change->before.name);

	if (!log) {
		// Tags have no reflog, and are replaced only by force.
		const struct operation *maker =
			timeline_operation(&net->timeline, net_node(net, change->loose.new)->first);

		change->known = text_starts_with(change->before.name, "refs/tags/") &&
				class_is_git_tagging(&maker->header);
	} else if (net_has_moved(net, log)) {
		change->known = true;
	} else {
		// A new log that begins with a commit may be a copy of another branch's.
		change->known = refs_read_log(refs->plan, log, change->before.id) &&
				!(*change->before.id && net_is(net, log, NODE_CREATED));
	}
	if (!change->known)
		*change->before.id = '\0';
}

static void find_before(struct refs *refs, struct ref_change *change)
{
	char text[GIT_ID_SIZE + 1], *name = change->before.name;

	change->known = true;
	if (change->loose.old) {
		refs_read_before(refs->plan, change->loose.old, text, sizeof(text));
		change->known = git_scan_id(change->before.id, text) > 0;
	} else if (refs->packed.old || refs->packed.new) {
		change->before = *packed_refs_find(&refs->packed_before, name);
	} else if (refs->repacked) {
		infer_before(refs, change);
	} else {
		change->before = *packed_refs_find(packed_now(refs), name);
	}
	change->before.name = name;
}

static void visit_repository(struct plan *plan, uint32_t git, refs_visit *visit, void *context)
{
	char *path = tree_path(&plan->net.tree, git, NULL);
	struct refs refs = { plan, git, path, .directory = -1 };

	if (path && !net_is(&plan->net, git, NODE_CREATED | NODE_GONE) && git_is_directory(path))
		refs.directory = path_open_dir(AT_FDCWD, path, strlen(path));
	if (refs.directory >= 0) {
		refs.packed = net_file_nodes(&plan->net, git, "/packed-refs");
		list_loose(&refs);
		refs.repacked = was_repacked(&refs);
		if (refs.repacked)
			packed_now(&refs);
		list_packed(&refs);
		for (size_t i = 0; i < refs.count; i++)
			find_before(&refs, &refs.changes[i]);
		visit(&refs, context);
	}
	for (size_t i = 0; i < refs.count; i++)
		free(refs.changes[i].before.name);
	free(refs.changes);
	map_clear(&refs.by_name);
	packed_refs_clear(&refs.packed_before);
	packed_refs_clear(&refs.packed_now);
	sys_close(refs.directory);
	free(path);
}

void refs_each_repository(struct plan *plan, uint32_t group, refs_visit *visit, void *context)
{
	const struct net *net = &plan->net;
	uint32_t top = tree_find_path(&net->tree, group, "/modules");

	visit_repository(plan, group, visit, context);
	for (uint32_t id = top; id; id = tree_next(&net->tree, id, top, true))
		if (net_node(net, id)->child && !net_is(net, id, NODE_GIT_OBJECT))
			visit_repository(plan, id, visit, context);
}
