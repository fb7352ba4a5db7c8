// SPDX-License-Identifier: MIT
// An SQLite database that has a write-ahead log is judged by its image (wal.h), not by its two
// files. A checkpoint is then no change, and a write that is still in the log is one.
#include "backends/trash/undo/planner.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/journal/wal.h"
#include "backends/trash/undo/trace.h"
#include "common/macros.h"

#include <stdlib.h>

struct database_nodes {
	uint32_t file;
	struct file_nodes log;
};

// By either node. The file must be one whose earlier state the span has.
static bool find_database(const struct net *net, uint32_t id, struct database_nodes *nodes)
{
	uint32_t directory = net_node(net, id)->parent;
	char buffer[NAME_MAX + sizeof("/" WRITE_AHEAD_LOG)];
	struct text inside = TEXT_OVER(buffer);

	if (!net_is(net, id, NODE_IN_GROUP))
		return false;
	text_add_char(&inside, '/');
	text_add(&inside, tree_name(&net->tree, id));
	text_cut(&inside, database_path_length(buffer));
	nodes->file = tree_find_path(&net->tree, directory, buffer);
	text_add(&inside, WRITE_AHEAD_LOG);
	nodes->log = net_file_nodes(net, directory, buffer);
	return (nodes->log.old || nodes->log.new) && !net_is(net, nodes->file, NODE_GONE) &&
	       net_is(net, nodes->file, NODE_WRITTEN | NODE_CREATED);
}

// 0 if it is not known.
static uint64_t image_as_left(struct plan *plan, const struct database_nodes *nodes)
{
	struct settled left;

	if (nodes->log.new) {
		if (!trace_outcome(plan, net_node(&plan->net, nodes->log.new)->last, 0, &left))
			return 0;
		if (left.size > 0)
			return left.image;
	}
	return trace_outcome(plan, net_node(&plan->net, nodes->file)->last, 0, &left) ? left.hash
										      : 0;
}

static uint64_t image_before(struct plan *plan, const struct database_nodes *nodes)
{
	struct file_state file, log = { .fd = -1 };
	uint64_t image;

	versions_open_before(plan, nodes->file, &file);
	if (nodes->log.old)
		versions_open_before(plan, nodes->log.old, &log);
	image = wal_image(file.fd, log.fd);
	sys_close(file.fd);
	sys_close(log.fd);
	return image;
}

bool checkpoints_explain(struct plan *plan, uint32_t id)
{
	struct database_nodes nodes;
	uint64_t image;
	char *log;
	bool same;

	if (!find_database(&plan->net, id, &nodes) || !nodes.log.new)
		return false;
	image = image_as_left(plan, &nodes);
	log = image ? tree_path(&plan->net.tree, nodes.log.new, NULL) : NULL;
	same = log && wal_image_at(log, UINT64_MAX) == image;
	free(log);
	return same;
}

// The span only read the database. Whatever has happened to it since is no concern of the undo.
static void dismiss(struct plan *plan, const struct database_nodes *nodes)
{
	const uint32_t all[] = { nodes->file, nodes->log.old, nodes->log.new };
	bool obstructed = false;

	for (size_t i = 0; i < COUNT_OF(all); i++)
		obstructed |= net_node(&plan->net, all[i])->obstacle != OBSTACLE_NONE;
	for (size_t i = 0; i < COUNT_OF(all); i++) {
		if (all[i] && obstructed)
			plan_pass_over(plan, all[i]);
		else if (all[i])
			net_node(&plan->net, all[i])->flags |= NODE_SAME;
	}
}

// The log is no change of its own, since the database stands for both.
static void fold_log(struct net *net, uint32_t log)
{
	if (log && !net_node(net, log)->obstacle)
		net_node(net, log)->flags |= NODE_SAME;
}

bool checkpoints_compare(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	struct database_nodes nodes;
	uint64_t image;

	// Every reader writes to the log's index, and SQLite makes it again at need.
	if (net_node(net, id)->obstacle && net_node(net, id)->class == CLASS_ROUTINE &&
	    text_ends_with(tree_name(&net->tree, id), "-shm")) {
		plan_pass_over(plan, id);
		return true;
	}
	if (!find_database(net, id, &nodes) ||
	    net_is(net, nodes.file, NODE_CREATED | NODE_MOVED | NODE_ALTERED))
		return false;
	image = image_as_left(plan, &nodes);
	if (!image || id != nodes.file)
		return image;
	if (image_before(plan, &nodes) == image) {
		dismiss(plan, &nodes);
	} else {
		fold_log(net, nodes.log.old);
		fold_log(net, nodes.log.new);
	}
	return true;
}
