// SPDX-License-Identifier: MIT
// Puts the undo of a git directory in a user's words. The reflogs tell most of it: one is made with
// its branch, removed with it, and gets a line each time that the branch moves.
#include "backends/trash/undo/planner.h"

#include "backends/trash/undo/git.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>
#include <unistd.h>

struct account {
	struct plan *plan;
	uint32_t git;
	char *directory;
	const char *submodule; // its name, or ""
	struct text *words;
	bool lost;
};

static void say(struct account *account, const char *subject, const char *predicate)
{
	text_add_item(account->words, account->submodule);
	text_add(account->words, *account->submodule ? "'s " : "");
	text_add(account->words, subject);
	text_add(account->words, predicate);
}

static bool has_changed(const struct net *net, uint32_t id)
{
	return id && !net_is(net, id, NODE_SAME) &&
	       (net_kind(net, id) != CHANGE_NONE || net_is(net, id, NODE_REPLACEMENT));
}

// The commit that the branch had before the span begins the first line that the span added.
static bool read_old_commit(struct plan *plan, uint32_t log, char *commit, size_t size)
{
	struct file_state before, after;
	ssize_t length;

	versions_open_before(plan, log, &before);
	versions_open_after(plan, log, &after);
	length = pread(after.fd, commit, size - 1, (off_t)before.size);
	sys_close(before.fd);
	sys_close(after.fd);
	commit[length > 0 ? length : 0] = '\0';
	commit[strspn(commit, "0123456789abcdef")] = '\0';
	return *commit;
}

static void describe_move(struct account *account, uint32_t log, const char *branch)
{
	char commit[80], answer[64] = "", *range, *rest;
	unsigned long dropped, added;
	struct git git;

	if (!read_old_commit(account->plan, log, commit, sizeof(commit)) ||
	    asprintf(&range, "%s...refs/heads/%s", commit, branch) < 0)
		return;
	if (git_start(&git, account->directory,
		      (const char *[]){ "rev-list", "--left-right", "--count", range, NULL }) ==
		    0 &&
	    !fgets(answer, sizeof(answer), git.output))
		*answer = '\0';
	git_stop(&git);
	free(range);
	dropped = strtoul(answer, &rest, 10);
	added = strtoul(rest, NULL, 10);
	if (added > 0) {
		say(account, branch, " goes back ");
		text_add(account->words, shown_count(added, "commit"));
	}
	if (dropped > 0) {
		say(account, branch, " gets back ");
		text_add(account->words, shown_count(dropped, "dropped commit"));
		account->lost = true;
	}
}

static void describe_refs(struct account *account, const char *directory, const char *noun)
{
	struct net *net = &account->plan->net;
	uint32_t top = tree_find_path(&net->tree, account->git, directory);
	char *top_path = top ? tree_path(&net->tree, top, NULL) : NULL;

	for (uint32_t id = top; top_path && (id = tree_next(&net->tree, id, top, true));) {
		enum change_kind kind = net_kind(net, id);
		char *path = tree_path(&net->tree, id, NULL);
		const char *name = path ? path + strlen(top_path) + 1 : "";

		if (net_is(net, id, NODE_DIRECTORY | NODE_SAME))
			kind = CHANGE_NONE;
		// A branch that was packed gets a file of its own when it moves.
		if (kind == CHANGE_CREATED && strcmp(directory, "/refs/heads") == 0)
			kind = CHANGE_MODIFIED;
		if (kind == CHANGE_CREATED || kind == CHANGE_REMOVED) {
			say(account, noun, name);
			text_add(account->words, kind == CHANGE_CREATED ? " goes" : " comes back");
			account->lost |= kind == CHANGE_REMOVED;
		} else if (kind == CHANGE_MODIFIED && net_is(net, id, NODE_APPENDED)) {
			describe_move(account, id, name);
		} else if (kind == CHANGE_MODIFIED && text_starts_with(directory, "/refs")) {
			say(account, noun, name);
			text_add(account->words, " is as before");
		}
		free(path);
	}
	free(top_path);
}

static bool has_lost_bytes(const struct net *net, uint32_t top)
{
	for (uint32_t id = top; id; id = tree_next(&net->tree, id, top, true))
		if (has_changed(net, id) && net_is(net, id, NODE_GONE | NODE_WRITTEN) &&
		    !net_is(net, id, NODE_CREATED))
			return true;
	return false;
}

// Dropping the only stash replaces its log and then removes that, so the name has two nodes.
static uint32_t find_stash_log(const struct net *net, uint32_t git)
{
	uint32_t logs = tree_find_path(&net->tree, git, "/logs/refs");

	for (uint32_t id = logs ? net_node(net, logs)->child : 0; id;
	     id = net_node(net, id)->sibling)
		if (net_kind(net, id) == CHANGE_REMOVED &&
		    strcmp(tree_name(&net->tree, id), "stash") == 0)
			return id;
	return tree_find_path(&net->tree, git, "/logs/refs/stash");
}

static void describe_git(struct account *account)
{
	const struct net *net = &account->plan->net;
	uint32_t git = account->git, stash = find_stash_log(net, git);
	size_t length = account->words->length;

	// A bare repository keeps no reflogs.
	describe_refs(account,
		      tree_find_path(&net->tree, git, "/logs") ? "/logs/refs/heads" : "/refs/heads",
		      "branch ");
	describe_refs(account, "/refs/tags", "tag ");
	if (has_changed(net, stash)) {
		bool dropped = net_is(net, stash, NODE_GONE | NODE_REPLACEMENT);

		say(account, dropped ? "the dropped stash" : "the new stash",
		    dropped ? " comes back" : " goes");
		account->lost |= dropped;
	}
	if (has_changed(net, tree_find_path(&net->tree, git, "/HEAD")))
		say(account, "HEAD", " goes back");
	if (account->words->length == length &&
	    has_changed(net, tree_find_path(&net->tree, git, "/index")))
		say(account, "what was staged", " is as before");
	if (has_changed(net, tree_find_path(&net->tree, git, "/config")))
		say(account, "config", " goes back");
}

static void describe_submodules(struct account *account)
{
	const struct net *net = &account->plan->net;
	uint32_t top = tree_find_path(&net->tree, account->git, "/modules");

	for (uint32_t id = top; id && (id = tree_next(&net->tree, id, top, true));) {
		struct account inner = { account->plan,  id,   NULL, tree_name(&net->tree, id),
					 account->words, false };

		if (!tree_find_path(&net->tree, id, "/logs") ||
		    net_is(net, id, NODE_CREATED | NODE_GONE))
			continue;
		inner.directory = tree_path(&net->tree, id, NULL);
		if (inner.directory)
			describe_git(&inner);
		account->lost |= inner.lost;
		free(inner.directory);
	}
}

// What some other program has done in the directory, such as to a hook, is named by its path.
static void describe_foreign(struct account *account)
{
	struct net *net = &account->plan->net;

	for (uint32_t id = tree_next(&net->tree, account->git, account->git, true); id;) {
		enum change_kind kind =
			net_is(net, id, NODE_SAME) ? CHANGE_NONE : net_kind(net, id);
		bool foreign =
			kind != CHANGE_NONE && net_node(net, id)->class == CLASS_WORK &&
			!class_is_git(&timeline_operation(&net->timeline, net_node(net, id)->last)
					       ->header);
		char *path = foreign ? tree_path(&net->tree, id, NULL) : NULL;

		if (path) {
			say(account, path + strlen(account->directory) + 1,
			    kind == CHANGE_CREATED   ? " goes"
			    : kind == CHANGE_REMOVED ? " comes back"
						     : " goes back");
			account->lost |= has_lost_bytes(net, id);
		}
		free(path);
		id = tree_next(&net->tree, id, account->git, !foreign);
	}
}

bool repository_describe(struct plan *plan, uint32_t git, struct text *words)
{
	struct account account = { plan, git,   tree_path(&plan->net.tree, git, NULL),
				   "",   words, false };

	if (!account.directory)
		return false;
	if (git_is_directory(account.directory)) {
		describe_git(&account);
		describe_submodules(&account);
		describe_foreign(&account);
		text_add(words, words->length == 0 ? "no branch moves" : "");
	} else {
		text_add(words, "the whole database goes back");
		account.lost = has_lost_bytes(&plan->net, git);
	}
	free(account.directory);
	return account.lost;
}

uint32_t repository_culprit(struct plan *plan, uint32_t git)
{
	struct net *net = &plan->net;
	uint32_t logs = tree_find_path(&net->tree, git, "/logs/refs"), culprit = 0;

	for (uint32_t id = logs; id; id = tree_next(&net->tree, id, logs, true))
		if (net_kind(net, id) == CHANGE_REMOVED && net_node(net, id)->last > culprit)
			culprit = net_node(net, id)->last;
	for (uint32_t number = (uint32_t)net->timeline.count - 1; number > 0 && !culprit;
	     number--) {
		const struct event *event = &net->timeline.events[number];
		struct kept kept;

		if (!(event->flags & EVENT_IN_SPAN) || !net_is(net, event->node, NODE_IN_GROUP) ||
		    !tree_is_below(&net->tree, event->node, git))
			continue;
		kept = timeline_read(&net->timeline, number);
		if (class_of(&kept) == CLASS_WORK)
			culprit = number;
	}
	return culprit;
}
