// SPDX-License-Identifier: MIT
// The rules are checked before any connection is made, on the paths as given, and again on each
// step.
#include "policy/gate/storage/plan.h"

#include "common/array.h"
#include "common/shown.h"

#include <stdlib.h>

struct plan_step *plan_add_step(struct storage_plan *plan)
{
	struct plan_step *step =
		plan->count < MOST_FILES ? ARRAY_PUSH(plan->steps, plan->count) : NULL;

	if (step)
		step->action = plan->action;
	else
		fault_set(&plan->request->fault, FAULT_TOO_LARGE,
			  "one request takes at most %s; do it in parts",
			  shown_count(MOST_FILES, "file"));
	return step;
}

static enum reach source_reach(const struct storage_plan *plan)
{
	return (plan->action == ACTION_DELETE || plan->action == ACTION_MOVE ? REACH_WRITE
									     : REACH_READ) |
	       (plan->recursive ? REACH_BELOW : 0);
}

// An FTP link may lead anywhere on the server, so it is never read through.
static bool reads_through_link(const struct storage_plan *plan, const struct storage_entry *entry)
{
	return entry->link && plan->action != ACTION_DELETE &&
	       !(plan->action == ACTION_MOVE && plan->from.section == plan->to.section);
}

// On a disk "a//b" would land on "a/b", and a name has a limit.
static bool fits_on_disk(const char *path)
{
	for (size_t length; *path; path += length + (path[length] != '\0')) {
		length = strcspn(path, "/");
		if (length == 0 || length > NAME_MAX)
			return false;
	}
	return true;
}

static bool must_stay(const struct storage_plan *plan, const struct storage_entry *entry)
{
	// A "key/" with bytes in it is no marker, and could be neither kept nor copied as one.
	if (entry->directory && entry->size > 0 && site_has(&plan->from, STORAGE_PREFIXES))
		return true;
	if (plan->action == ACTION_DOWNLOAD && !fits_on_disk(entry->path + strlen(plan->from.path)))
		return true;
	return reads_through_link(plan, entry) ||
	       !site_allows(&plan->from, entry->path, plan->action,
			    source_reach(plan) & ~REACH_BELOW);
}

// Among real directories the prefixes of a key have to be made, and an undo must know of them.
static int add_prefixes(struct storage_plan *plan, const char *path)
{
	const char *before = plan->count ? plan->steps[plan->count - 1].source.path : "";

	for (const char *slash = strchr(path + strlen(plan->from.path), '/'); slash && slash[1];
	     slash = strchr(slash + 1, '/')) {
		size_t length = (size_t)(slash - path) + 1;
		struct plan_step *step;

		if (strncmp(before, path, length) == 0)
			continue;
		step = plan_add_step(plan);
		if (!step)
			return -1;
		step->source = (struct storage_entry){ strndup(path, length), .directory = true };
		step->implied = true;
		if (!step->source.path)
			return fault_errno(&plan->request->fault, "cannot plan");
	}
	return 0;
}

static int add_source(struct storage_entry *entry, void *context)
{
	struct storage_plan *plan = context;
	struct plan_step *step;

	if (must_stay(plan, entry)) {
		if (plan->skipped++ == 0)
			plan->first_skipped = site_url(&plan->from, entry->path);
		return 0;
	}
	if (plan->action == ACTION_MOVE && site_has(&plan->from, STORAGE_PREFIXES) &&
	    !site_has(&plan->to, STORAGE_PREFIXES) && add_prefixes(plan, entry->path) < 0)
		return -1;
	step = plan_add_step(plan);
	if (!step)
		return -1;
	step->source = *entry;
	*entry = (struct storage_entry){ 0 };
	return site_permit(&plan->from, step->source.path, plan->action,
			   source_reach(plan) & ~REACH_BELOW, &plan->automatic);
}

static int refuse_contents(struct storage_entry *entry, void *context)
{
	struct storage_plan *plan = context;

	(void)entry;
	return fault_set(&plan->request->fault, FAULT_DIR_NOT_EMPTY,
			 "%s is not empty; add --recursive to delete all that is in it",
			 site_shown(&plan->from, plan->from.path));
}

static int add_remote_directory(struct storage_plan *plan, struct storage_entry *directory)
{
	struct site *from = &plan->from;
	// Only a marker has a time.
	bool unmarked = site_has(from, STORAGE_PREFIXES) && directory->mtime == 0;

	plan->of_directory = true;
	if (!plan->recursive && plan->action != ACTION_DELETE)
		return fault_set(&plan->request->fault, FAULT_IS_A_DIRECTORY,
				 "%s is a directory; add --recursive",
				 site_shown(from, from->path));
	// The directory itself comes first. The top of a bucket or a login is never made or
	// removed.
	if (*from->path && add_source(directory, plan) < 0)
		return -1;
	if (site_walk(from, from->path, plan->recursive ? add_source : refuse_contents, plan) < 0)
		return -1;
	// A prefix with children need not have a marker, and a copy must not invent one.
	if (unmarked && *from->path && plan->count > 0)
		plan->steps[0].implied = plan->count + plan->skipped > 1;
	return 0;
}

static int add_remote_source(struct storage_plan *plan)
{
	struct storage_entry entry = { 0 };
	int result = site_resolve(&plan->from, plan->action, source_reach(plan), &entry, NULL);

	if (result == 0) {
		free(entry.path);
		entry.path = strdup(plan->from.path);
		if (!entry.path)
			result = fault_errno(&plan->request->fault, "cannot plan");
		else if (entry.link && (entry.directory || reads_through_link(plan, &entry)))
			result = fault_set(
				&plan->request->fault, FAULT_DENIED,
				"%s is a link, which may lead outside the policy; name its target instead",
				site_shown(&plan->from, entry.path));
		else
			result = entry.directory ? add_remote_directory(plan, &entry)
						 : add_source(&entry, plan);
	}
	storage_entry_clear(&entry);
	return result;
}

static int add_local_items(struct storage_plan *plan, const cJSON *survey)
{
	const cJSON *item;

	plan->of_directory = wire_flag(survey, "folder");
	plan->links_left = wire_count(survey, "skipped");
	plan->local = strdup(wire_string(survey, "path"));
	if (plan->of_directory && !plan->recursive)
		return fault_set(&plan->request->fault, FAULT_IS_A_DIRECTORY,
				 "%s is a directory; add --recursive",
				 shown(wire_string(survey, "path")));
	cJSON_ArrayForEach (item, wire_member(survey, "items")) {
		struct plan_step *step = plan_add_step(plan);

		if (!step)
			return -1;
		step->source = (struct storage_entry){ strdup(wire_string(item, "name")),
						       wire_flag(item, "folder"),
						       .size = wire_count(item, "size") };
		if (!step->source.path || !plan->local)
			return fault_errno(&plan->request->fault, "cannot plan");
	}
	if (plan->count != 1 && !plan->of_directory)
		return fault_set(&plan->request->fault, FAULT_USAGE, "there is nothing to upload");
	return 0;
}

static int add_local_source(struct storage_plan *plan)
{
	cJSON *ask = request_message("ask", "survey"), *survey;
	int result;

	cJSON_AddNumberToObject(ask, "most_files", plan->recursive ? MOST_FILES : 0);
	cJSON_AddNumberToObject(ask, "most_bytes",
				(double)plan->request->config->remote.max_transfer);
	survey = request_ask(plan->request, ask, NULL, &plan->request->fault);
	result = survey ? add_local_items(plan, survey) : -1;
	cJSON_Delete(survey);
	return result;
}

static int check_sizes(const struct storage_plan *plan)
{
	uint64_t most = plan->request->config->remote.max_transfer;
	bool renames = plan->action == ACTION_MOVE && plan->from.section == plan->to.section &&
		       connection_backend(plan->to.section)->rename;

	for (size_t i = 0; i < plan->count && plan->action != ACTION_DELETE && !renames; i++) {
		const struct storage_entry *source = &plan->steps[i].source;

		if (!source->directory && source->size > most)
			return fault_set(
				&plan->request->fault, FAULT_TOO_LARGE,
				"%s is over max_transfer (%s); split it, or ask the user to raise that in %s",
				plan->from.section
					? site_shown(&plan->from, source->path)
					: shown(*source->path ? source->path : plan->local),
				shown_size(most), shown(plan->request->config->path));
	}
	return 0;
}

const struct storage_entry *plan_victim(struct storage_plan *plan, const struct plan_step *step,
					struct site **site)
{
	*site = step->action == ACTION_DELETE ? &plan->from : &plan->to;
	if (step->action == ACTION_DELETE)
		return step->source.directory ? NULL : &step->source;
	return plan->to.section && step->replaced.path && !step->replaced.directory
		       ? &step->replaced
		       : NULL;
}

void plan_count(struct storage_plan *plan)
{
	plan->undoable = true;
	for (const struct plan_step *step = plan->steps; step && step < plan->steps + plan->count;
	     step++) {
		struct site *site;
		const struct storage_entry *victim = plan_victim(plan, step, &site);

		plan->files += !step->source.directory;
		plan->bytes += step->source.directory ? 0 : step->source.size;
		plan->replaced += step->replaced.path && !step->replaced.directory;
		plan->victims += victim != NULL;
		plan->victim_bytes += victim ? victim->size : 0;
		plan->undoable &= !victim || !victim->link;
	}
	plan->over_limit = plan->victim_bytes > plan->request->config->remote.keep_limit;
	plan->undoable &= !plan->over_limit;
	plan->automatic &= plan->undoable;
}

static int plan_mkdir(struct storage_plan *plan)
{
	struct plan_step *step = plan_add_step(plan);

	if (!step || site_make_directory(&plan->to) < 0 ||
	    site_permit(&plan->to, plan->to.path, ACTION_MKDIR, REACH_WRITE, &plan->automatic) < 0)
		return -1;
	plan->of_directory = step->source.directory = true;
	step->target = strdup(plan->to.path);
	return step->target ? targets_look_at_directory(plan, step)
			    : fault_errno(&plan->request->fault, "cannot plan");
}

static int open_sites(struct storage_plan *plan, const cJSON *arguments)
{
	const char *url = wire_string(arguments, "url");

	switch (plan->action) {
	case ACTION_MOVE:
	case ACTION_COPY:
		if (site_open(&plan->from, plan->request, wire_string(arguments, "source")) < 0)
			return -1;
		return site_open(&plan->to, plan->request, wire_string(arguments, "destination"));
	case ACTION_MKDIR:
	case ACTION_UPLOAD:
		return site_open(&plan->to, plan->request, url);
	default:
		return site_open(&plan->from, plan->request, url);
	}
}

static int add_steps(struct storage_plan *plan)
{
	if (plan->action == ACTION_MKDIR)
		return plan_mkdir(plan);
	if (plan->from.section &&
	    site_permit_either(&plan->from, plan->action, source_reach(plan)) < 0)
		return -1;
	if (plan->to.section && targets_permit(plan) < 0)
		return -1;
	if ((plan->from.section ? add_remote_source(plan) : add_local_source(plan)) < 0 ||
	    check_sizes(plan) < 0)
		return -1;
	return plan->action == ACTION_DELETE ? 0 : targets_find(plan);
}

int plan_make(struct storage_plan *plan, struct request *request, enum action action,
	      const cJSON *arguments)
{
	*plan = (struct storage_plan){
		request,
		action,
		.local_name = wire_string(arguments, "local_path"),
		.overwrite = wire_flag(arguments, "overwrite"),
		.recursive = wire_flag(arguments, "recursive"),
		.automatic = true,
		.blob = -1,
	};
	if (open_sites(plan, arguments) < 0 || add_steps(plan) < 0 ||
	    (plan->to.section && site_connect(&plan->to) < 0))
		return -1;
	plan_count(plan);
	return 0;
}

int plan_put_back(struct storage_plan *plan, struct request *request, const char *url, int blob,
		  const struct storage_metadata *metadata)
{
	struct statx status;
	struct plan_step *step;

	*plan = (struct storage_plan){ request,           ACTION_UPLOAD, .overwrite = true,
				       .automatic = true, .blob = blob,  .metadata = metadata };
	step = plan_add_step(plan);
	if (!step || site_open(&plan->to, request, url) < 0)
		return -1;
	if (sys_stat(blob, "", &status) < 0 || !(step->source.path = strdup("")))
		return fault_errno(&request->fault, "cannot read the trash");
	step->source.size = status.stx_size;
	if (targets_find(plan) < 0)
		return -1;
	plan_count(plan);
	return 0;
}

void plan_clear(struct storage_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		storage_entry_clear(&plan->steps[i].source);
		storage_entry_clear(&plan->steps[i].replaced);
		free(plan->steps[i].target);
	}
	site_close(&plan->from);
	site_close(&plan->to);
	free(plan->steps);
	free(plan->local);
	free(plan->first_skipped);
	*plan = (struct storage_plan){ 0 };
}
