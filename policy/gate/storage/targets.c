// SPDX-License-Identifier: MIT
// As with `aws s3 cp`: a directory's contents go into the destination, and a file goes into it only
// if that is written as a directory.
#include "policy/gate/storage/plan.h"

#include "common/array.h"
#include "common/path.h"
#include "common/shown.h"
#include "policy/gate/ssh/root.h"
#include "policy/gate/workers.h"

#include <stdlib.h>
#include <sys/param.h>

// For up to this many, asking after each is cheaper than listing the destination.
#define MOST_LOOKED_UP 4
// Over FTP or SFTP, asking after one costs about as much as listing so many. So does entering a
// directory.
#define ENTRIES_PER_REQUEST 200

struct matching {
	struct plan_step **steps; // by target
	size_t count;
	bool prefixes;
	struct storage_page *extras; // takes the files that are no target; only for a sync
	uint64_t budget, spent;      // in entries
	bool is_root;
};

static const char *source_name(const struct storage_plan *plan)
{
	return path_name(plan->from.section ? plan->from.path
			 : plan->local_name ? plan->local_name
					    : "");
}

int targets_permit(struct storage_plan *plan)
{
	struct site *to = &plan->to;
	const char *name = path_is_dots(source_name(plan)) ? "" : source_name(plan);
	size_t length = strlen(to->path);
	int result;

	if (site_is_directory(to->path) != plan->recursive &&
	    site_extend(to, plan->recursive ? "/" : name) < 0)
		return -1;
	result = site_permit(to, to->path, plan->action, REACH_WRITE, NULL);
	to->path[length] = '\0';
	return result;
}

static int name_targets(struct storage_plan *plan, const char *base)
{
	size_t prefix = plan->from.section ? strlen(plan->from.path) : 0;

	for (size_t i = 0; i < plan->count; i++) {
		struct plan_step *step = &plan->steps[i];
		const char *below = step->source.path + prefix;
		const char *slash = step->source.directory && !site_is_directory(below) ? "/" : "";

		if (asprintf(&step->target, "%s%s%s", base, below, slash) < 0) {
			step->target = NULL;
			fault_errno(&plan->request->fault, "cannot plan");
			return -1;
		}
	}
	return 0;
}

static int check_collision(struct storage_plan *plan, const struct plan_step *step,
			   const char *where)
{
	struct fault *fault = &plan->request->fault;

	if (!step->replaced.path || (step->source.directory && step->replaced.directory))
		return 0;
	if (step->replaced.directory)
		return fault_set(
			fault, FAULT_IS_A_DIRECTORY,
			"%s is a directory; end the destination with a slash to put the file inside it",
			where);
	if (step->source.directory)
		return fault_set(
			fault, FAULT_EXISTS,
			"%s cannot be a directory, as a file or a link has that name; choose another",
			where);
	return plan->overwrite
		       ? 0
		       : fault_set(
				 fault, FAULT_EXISTS,
				 "%s exists; add --overwrite (for a tool, overwrite: true) to replace it",
				 where);
}

// Asks the client what is at each target; with no steps named yet, at the local path itself.
static cJSON *probe(struct storage_plan *plan, bool of_steps)
{
	cJSON *ask = plan_message(plan, "probe", NULL),
	      *names = cJSON_AddArrayToObject(ask, "names");

	for (size_t i = 0; i < (of_steps ? plan->count : 1); i++) {
		cJSON *name = cJSON_CreateString(of_steps ? plan->steps[i].target : "");

		if (name && text_ends_with(name->valuestring, "/"))
			name->valuestring[strlen(name->valuestring) - 1] = '\0';
		cJSON_AddItemToArray(names, name);
	}
	return request_ask(plan->request, ask, NULL, &plan->request->fault);
}

static bool is_kind(const cJSON *kind, const char *word)
{
	const char *said = cJSON_GetStringValue(kind);

	return said && strcmp(said, word) == 0;
}

static int check_local_collision(struct storage_plan *plan, const struct plan_step *step)
{
	char buffer[PATH_MAX];
	struct text where = TEXT_OVER(buffer);

	text_add(&where, plan->local);
	if (*step->target)
		path_add(&where, step->target);
	return check_collision(plan, step, shown(buffer));
}

static int note_local_kinds(struct storage_plan *plan, const cJSON *kinds)
{
	const cJSON *kind = kinds ? kinds->child : NULL;

	for (size_t i = 0; i < plan->count; i++) {
		struct plan_step *step = &plan->steps[i];

		if (!is_kind(kind, "none")) {
			step->replaced =
				(struct storage_entry){ strdup(step->target),
							.directory = is_kind(kind, "folder") };
			if (!step->replaced.path)
				return fault_errno(&plan->request->fault, "cannot plan");
		}
		if (check_local_collision(plan, step) < 0)
			return -1;
		kind = kind ? kind->next : NULL;
	}
	return 0;
}

static int find_local_targets(struct storage_plan *plan)
{
	cJSON *reply = probe(plan, false);
	bool into_directory =
		is_kind(cJSON_GetArrayItem(wire_member(reply, "kinds"), 0), "folder") ||
		text_ends_with(plan->local_name, "/");
	int result;

	plan->local = reply ? strdup(wire_string(reply, "path")) : NULL;
	cJSON_Delete(reply);
	if (!plan->local)
		return reply ? fault_errno(&plan->request->fault, "cannot plan") : -1;
	if (plan->of_directory && strcmp(plan->local_name, "-") == 0)
		return fault_set(&plan->request->fault, FAULT_USAGE,
				 "a directory cannot go to standard output; name a folder");
	if (name_targets(plan, into_directory && !plan->of_directory ? source_name(plan) : "") < 0)
		return -1;
	reply = probe(plan, true);
	result = reply ? note_local_kinds(plan, wire_member(reply, "kinds")) : -1;
	cJSON_Delete(reply);
	return result;
}

static int by_target(const void *a, const void *b)
{
	return strcmp((*(struct plan_step *const *)a)->target,
		      (*(struct plan_step *const *)b)->target);
}

static struct plan_step *step_at(const struct matching *matching, const char *path)
{
	struct plan_step wanted = { .target = (char *)path }, *key = &wanted;
	struct plan_step **found = bsearch(&key, matching->steps, matching->count,
					   sizeof(struct plan_step *), by_target);

	return found ? *found : NULL;
}

static int by_prefix(const void *prefix, const void *step)
{
	return strncmp(prefix, (*(struct plan_step *const *)step)->target, strlen(prefix));
}

// Any step whose target lies in the directory, or behind the link, of that name.
static struct plan_step *step_below(const struct matching *matching, const char *path)
{
	struct plan_step **found;
	char prefix[PATH_MAX];

	snprintf(prefix, sizeof(prefix), "%s%s", path, site_is_directory(path) ? "" : "/");
	found = bsearch(prefix, matching->steps, matching->count, sizeof(struct plan_step *),
			by_prefix);
	return found ? *found : NULL;
}

// On a server with real directories, a file and a directory cannot share a name.
static struct plan_step *step_of_other_type(const struct matching *matching, const char *path)
{
	bool directory = site_is_directory(path);
	struct plan_step *step;
	char *other;

	if (asprintf(&other, "%.*s%s", (int)strlen(path) - directory, path, directory ? "" : "/") <
	    0)
		return NULL;
	step = step_at(matching, other);
	free(other);
	return step;
}

// Fails, with no fault, once the listing has cost more than asking after each target would.
static int note_if_target(struct storage_entry *entry, void *context)
{
	struct matching *matching = context;
	struct plan_step *step = step_at(matching, entry->path);

	if (entry->directory && !matching->prefixes && !matching->extras &&
	    !step_below(matching, entry->path) && !step_of_other_type(matching, entry->path))
		return SITE_SKIP;
	if (!step && entry->link && matching->is_root)
		step = step_below(matching, entry->path);
	matching->spent += entry->directory && !matching->prefixes ? ENTRIES_PER_REQUEST : 1;
	if (!step && !matching->prefixes)
		step = step_of_other_type(matching, entry->path);
	if (step) {
		storage_entry_clear(&step->replaced);
		step->replaced = *entry;
		*entry = (struct storage_entry){ 0 };
	} else if (matching->extras && !entry->directory) {
		struct storage_entry *slot =
			matching->extras->count < MOST_FILES
				? ARRAY_PUSH(matching->extras->entries, matching->extras->count)
				: NULL;

		if (!slot)
			return -1;
		*slot = *entry;
		*entry = (struct storage_entry){ 0 };
	}
	return !matching->extras && matching->spent > matching->budget ? -1 : 0;
}

// Returns 1 if it has seen all that is there, and 0 if listing is not the way to.
static int list_destination(struct storage_plan *plan)
{
	struct matching matching = { calloc(plan->count + 1, sizeof(struct plan_step *)),
				     plan->count,
				     site_has(&plan->to, STORAGE_PREFIXES),
				     plan->delete_extras ? &plan->extra_files : NULL,
				     site_has(&plan->to, STORAGE_PARALLEL)
					     ? site_listing_budget(plan->count)
					     : plan->count * ENTRIES_PER_REQUEST,
				     0,
				     plan->to.section->root != NULL };
	struct fault *fault = &plan->request->fault;
	enum fault_code cause;
	int result;

	if (!matching.steps)
		return fault_errno(fault, "cannot plan");
	for (size_t i = 0; i < plan->count; i++)
		matching.steps[i] = &plan->steps[i];
	qsort(matching.steps, matching.count, sizeof(struct plan_step *), by_target);
	fault->code = FAULT_NONE;
	result = site_walk(&plan->to, plan->to.path, note_if_target, &matching);
	free(matching.steps);
	cause = result < 0 ? fault->code : FAULT_NONE;
	if (result < 0 && plan->delete_extras && cause == FAULT_NONE)
		return fault_set(fault, FAULT_TOO_LARGE,
				 "%s has over %s that the source lacks; sync it in parts",
				 site_shown(&plan->to, plan->to.path),
				 shown_count(MOST_FILES, "file"));
	if (result < 0 && plan->delete_extras && cause != FAULT_NOT_FOUND)
		return -1;
	if (cause && cause != FAULT_NOT_FOUND && cause != FAULT_PERMISSION &&
	    cause != FAULT_TOO_LARGE)
		return -1;
	fault->code = FAULT_NONE;
	return result == 0 || cause == FAULT_NOT_FOUND;
}

// Credentials that may only write cannot look. What was not seen is never replaced.
static int look_at(struct storage_plan *plan, struct plan_step *step, const char *path,
		   struct fault *fault)
{
	if (site_look(&plan->to, path, &step->replaced, fault) < 0 &&
	    (fault->code != FAULT_PERMISSION || plan->overwrite))
		return -1;
	fault->code = FAULT_NONE;
	return 0;
}

static int look_at_target(size_t index, void *context, struct fault *fault)
{
	struct storage_plan *plan = context;
	struct plan_step *step = &plan->steps[index];
	// A listing leaves out its own directory.
	bool known = step->replaced.path ||
		     (plan->targets_listed && strcmp(step->target, plan->to.path) != 0);

	return known || step->source.directory ? 0 : look_at(plan, step, step->target, fault);
}

static int look_at_targets(struct storage_plan *plan)
{
	bool lists = plan->count > MOST_LOOKED_UP || plan->sync ||
		     prefetch_lists(plan->to.listing, plan->to.path);
	int listed = lists ? list_destination(plan) : 0;

	if (listed < 0)
		return -1;
	plan->targets_listed = listed;
	return workers_run(plan->request, listed ? 1 : site_workers(&plan->to, plan->count),
			   plan->count, look_at_target, plan);
}

// Among keys a file and a directory can share a name. It is a mistake only in a name that was
// typed.
static int check_remote_collision(struct storage_plan *plan, struct plan_step *step)
{
	bool typed = !plan->of_directory || plan->action == ACTION_MKDIR;

	if (plan->to.section->root && step->replaced.link)
		return fault_set(
			&plan->request->fault, FAULT_DENIED,
			"%s is a link, so another file would be written; copy to where it leads, or exclude it",
			site_shown(&plan->to, step->replaced.path));
	if (site_has(&plan->to, STORAGE_PREFIXES) && !typed &&
	    step->replaced.directory != step->source.directory)
		storage_entry_clear(&step->replaced);
	return check_collision(plan, step, site_shown(&plan->to, step->target));
}

int targets_look_at_directory(struct storage_plan *plan, struct plan_step *step)
{
	char *name = strndup(step->target, strlen(step->target) - (*step->target != '\0'));
	int result;

	if (!name)
		return fault_errno(&plan->request->fault, "cannot plan");
	result =
		look_at(plan, step,
			site_allows(&plan->to, name, ACTION_STAT, REACH_READ) ? name : step->target,
			&plan->request->fault);
	free(name);
	if (result == 0)
		result = site_check_name(&plan->to, step->target);
	return result < 0 ? -1 : check_remote_collision(plan, step);
}

// Such a move would remove what it had just written.
static int check_overlap(struct storage_plan *plan)
{
	struct site *from = &plan->from, *to = &plan->to;

	if (!from->section || !connection_is_same(from->connection, to->connection))
		return 0;
	if (strcmp(from->path, to->path) == 0)
		return fault_set(&plan->request->fault, FAULT_USAGE,
				 "%s is both source and destination, so nothing was done",
				 site_shown(from, from->path));
	if (plan->delete_extras && text_starts_with(from->path, to->path))
		return fault_set(
			&plan->request->fault, FAULT_USAGE,
			"%s lies within the destination, so --delete would take it too; choose a destination outside it",
			site_shown(from, from->path));
	for (size_t i = 0; i < plan->count && plan->of_directory; i++)
		if (text_starts_with(plan->steps[i].target, from->path))
			return fault_set(
				&plan->request->fault, FAULT_USAGE,
				"%s lies within the source, %s; choose a destination outside it",
				site_shown(to, plan->steps[i].target),
				site_shown(from, from->path));
	return 0;
}

// Under a root, the rules, the approval and the trash must name the file that is really written.
static int follow_links(struct storage_plan *plan)
{
	struct site *to = &plan->to;

	if (!to->section->root)
		return 0;
	if (site_permit(to, to->path, plan->action, REACH_WRITE, NULL) < 0)
		return -1;
	return root_resolve(to);
}

static int find_remote_targets(struct storage_plan *plan)
{
	struct site *to = &plan->to;

	if (!plan->of_directory && site_is_directory(to->path) && !plan->from.section &&
	    strcmp(plan->local_name, "-") == 0)
		return fault_set(&plan->request->fault, FAULT_USAGE,
				 "standard input has no name; give the destination one");
	if (plan->of_directory && site_make_directory(to) < 0)
		return -1;
	if (!plan->of_directory && site_is_directory(to->path) &&
	    site_extend(to, source_name(plan)) < 0)
		return -1;
	if (follow_links(plan) < 0 || name_targets(plan, to->path) < 0)
		return -1;
	for (size_t i = 0; i < plan->count; i++)
		if (site_permit(to, plan->steps[i].target, plan->action, REACH_WRITE,
				&plan->automatic) < 0)
			return -1;
	for (size_t i = 0; i < plan->count; i++)
		if (site_check_name(to, plan->steps[i].target) < 0)
			return -1;
	if (site_connect(to) < 0 || check_overlap(plan) < 0 || look_at_targets(plan) < 0)
		return -1;
	for (size_t i = 0; i < plan->count; i++)
		if (check_remote_collision(plan, &plan->steps[i]) < 0)
			return -1;
	return 0;
}

int targets_find(struct storage_plan *plan)
{
	return plan->to.section ? find_remote_targets(plan) : find_local_targets(plan);
}
