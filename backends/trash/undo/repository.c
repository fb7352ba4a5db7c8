// SPDX-License-Identifier: MIT
// Puts the undo of a git directory in a user's words.
#include "backends/trash/undo/git.h"
#include "backends/trash/undo/refs.h"
#include "common/array.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>

// Each commit costs git a diff.
#define MOST_COMPARED 50

struct narration {
	struct plan *plan;
	uint32_t group;
	char *directory;       // the group's
	const char *submodule; // its name, or ""
	struct text *words;
	bool lost;
};

static void say(struct narration *narration, const char *subject, const char *predicate)
{
	text_add_item(narration->words, narration->submodule);
	text_add(narration->words, *narration->submodule ? "'s " : "");
	text_add(narration->words, subject);
	text_add(narration->words, predicate);
}

static bool has_changed(const struct net *net, uint32_t id)
{
	return id && !net_is(net, id, NODE_SAME) &&
	       ((net_kind(net, id) != CHANGE_NONE && net_kind(net, id) != CHANGE_METADATA) ||
		net_is(net, id, NODE_REPLACEMENT));
}

// As by a rebase, or a new message: each of the old commits has a new one with the same patch.
static bool were_rewritten(const struct refs *refs, const char *range)
{
	char answer[32];

	git_ask(refs->path,
		(const char *[]){ "rev-list", "--cherry-pick", "--left-only", "--count", range,
				  NULL },
		answer, sizeof(answer));
	return strcmp(answer, "0") == 0;
}

static void describe_move(struct narration *narration, const struct refs *refs, const char *branch,
			  const char *before, const char *now)
{
	char range[2 * GIT_ID_SIZE + 2], answer[64], *rest;
	unsigned long dropped, added;

	snprintf(range, sizeof(range), "%s...%s", before, now);
	git_ask(refs->path, (const char *[]){ "rev-list", "--left-right", "--count", range, NULL },
		answer, sizeof(answer));
	dropped = strtoul(answer, &rest, 10);
	added = strtoul(rest, NULL, 10);
	if (added > 0) {
		say(narration, branch, " goes back ");
		text_add(narration->words, shown_count(added, "commit"));
	}
	if (dropped > 0) {
		bool rewritten = added > 0 && added <= MOST_COMPARED && dropped <= added &&
				 were_rewritten(refs, range);

		say(narration, branch, " gets back ");
		text_add(narration->words,
			 shown_count(dropped, rewritten ? "earlier commit" : "dropped commit"));
		narration->lost |= !rewritten;
	}
	// git cannot count commits that it has pruned.
	if (added + dropped == 0) {
		say(narration, branch, " gets back its earlier history");
		narration->lost = true;
	}
}

// Whether `git branch -d` or a rename took the branch away, and its commits are on another.
static bool was_retired(const struct refs *refs, const struct ref_change *change)
{
	const struct net *net = &refs->plan->net;
	uint32_t file = change->loose.old ? change->loose.old : refs->packed.old;
	const char *command =
		file ? timeline_operation(&net->timeline, net_node(net, file)->last)->header.command
		     : "";
	char answer[32];

	if (!(strstr(command, " branch -d") || strstr(command, " branch --delete") ||
	      strcasestr(command, " branch -m")))
		return false;
	git_ask(refs->path,
		(const char *[]){ "rev-list", "--count", "-1", change->before.id, "--not", "--all",
				  NULL },
		answer, sizeof(answer));
	return strcmp(answer, "0") == 0;
}

static void describe_refs(struct narration *narration, struct refs *refs, const char *prefix,
			  const char *noun)
{
	bool branches = strcmp(prefix, "refs/heads/") == 0;

	for (size_t i = 0; i < refs->count && !narration->words->overflowed; i++) {
		const struct ref_change *change = &refs->changes[i];
		const char *before = change->before.id, *name = change->before.name;
		char now[GIT_ID_SIZE];

		if (!text_starts_with(name, prefix))
			continue;
		refs_resolve(refs, name, now);
		name += strlen(prefix);
		if (change->known && strcmp(before, now) == 0)
			continue;
		if (branches && *before && *now) {
			describe_move(narration, refs, name, before, now);
			continue;
		}
		say(narration, noun, name);
		if (change->known && !*before) {
			text_add(narration->words, " goes");
		} else if (change->known && !*now) {
			text_add(narration->words, " comes back");
			narration->lost = narration->lost || !was_retired(refs, change);
		} else {
			text_add(narration->words, " is as before");
		}
	}
	// In doubt, it is lost.
	narration->lost |= narration->words->overflowed;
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

// `git stash pop` drops a stash only once its changes are back in the work tree.
static bool were_all_popped(const struct net *net, uint32_t log)
{
	for (uint32_t id = net_node(net, net_node(net, log)->parent)->child; id;
	     id = net_node(net, id)->sibling) {
		const struct node *node = net_node(net, id);

		if (node->flags & NODE_GONE && node->last &&
		    strcmp(tree_name(&net->tree, id), "stash") == 0 &&
		    !strstr(timeline_operation(&net->timeline, node->last)->header.command,
			    " stash pop"))
			return false;
	}
	return true;
}

static void describe_git(struct refs *refs, void *context)
{
	struct narration *narration = context;
	const struct net *net = &narration->plan->net;
	uint32_t git = refs->git, stash = find_stash_log(net, git);
	size_t length = git == narration->group ? 0 : narration->words->length;

	narration->submodule = git == narration->group ? "" : tree_name(&net->tree, git);
	describe_refs(narration, refs, "refs/heads/", "branch ");
	describe_refs(narration, refs, "refs/tags/", "tag ");
	if (has_changed(net, stash)) {
		bool dropped = net_is(net, stash, NODE_GONE | NODE_REPLACEMENT);

		say(narration, dropped ? "the dropped stash" : "the new stash",
		    dropped ? " comes back" : " goes");
		narration->lost |= dropped && !were_all_popped(net, stash);
	}
	if (has_changed(net, tree_find_path(&net->tree, git, "/HEAD")))
		say(narration, "HEAD", " goes back");
	if (narration->words->length == length &&
	    has_changed(net, tree_find_path(&net->tree, git, "/index")))
		say(narration, "what was staged", " is as before");
	if (has_changed(net, tree_find_path(&net->tree, git, "/config")))
		say(narration, "config", " goes back");
}

// What some other program has done in the directory, such as to a hook, is named by its path.
static void describe_foreign(struct narration *narration)
{
	struct net *net = &narration->plan->net;
	bool altered = false;

	for (uint32_t id = tree_next(&net->tree, narration->group, narration->group, true); id;) {
		enum change_kind kind =
			net_is(net, id, NODE_SAME) ? CHANGE_NONE : net_kind(net, id);
		bool foreign =
			kind != CHANGE_NONE && net_node(net, id)->class == CLASS_WORK &&
			!class_is_git(&timeline_operation(&net->timeline, net_node(net, id)->last)
					       ->header);
		bool named = foreign && kind != CHANGE_METADATA;
		char *path = named ? tree_path(&net->tree, id, NULL) : NULL;

		altered |= foreign && !named;
		if (path) {
			say(narration, path + strlen(narration->directory) + 1,
			    kind == CHANGE_CREATED   ? " goes"
			    : kind == CHANGE_REMOVED ? " comes back"
						     : " goes back");
			narration->lost |= has_lost_bytes(net, id);
		}
		free(path);
		id = tree_next(&net->tree, id, narration->group, !named);
	}
	if (altered)
		say(narration, "the metadata of its files", " goes back");
}

static void narrate(struct plan *plan, struct account *account, const char *staged)
{
	struct text words = TEXT_OVER(account->words);
	struct narration narration = {
		plan, account->node, tree_path(&plan->net.tree, account->node, NULL),
		"",   &words,        staged != NULL
	};

	if (!narration.directory)
		return;
	if (git_is_directory(narration.directory)) {
		if (staged) {
			say(&narration, "the staged version of ", staged);
			text_add(&words, " comes back");
		}
		refs_each_repository(plan, account->node, describe_git, &narration);
		narration.submodule = "";
		describe_foreign(&narration);
		text_add(&words, words.length == 0 ? "no branch moves" : "");
	} else {
		text_add(&words, "the whole database goes back");
		narration.lost = has_lost_bytes(&plan->net, account->node);
	}
	text_elided(&words);
	account->lost = narration.lost;
	free(narration.directory);
}

const struct account *repository_describe(struct plan *plan, uint32_t node, const char *staged)
{
	static const struct account nothing;
	struct account *account;

	for (size_t i = 0; i < plan->account_count; i++)
		if (plan->accounts[i].node == node)
			return &plan->accounts[i];
	account = ARRAY_PUSH(plan->accounts, plan->account_count);
	if (!account) {
		plan->net.tree.failed = true;
		return &nothing;
	}
	account->node = node;
	narrate(plan, account, staged);
	return account;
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
