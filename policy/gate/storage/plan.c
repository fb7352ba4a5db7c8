// SPDX-License-Identifier: MIT
// The rules are checked before any connection is made, on the paths as given, and again on each
// step.
#include "policy/gate/storage/plan.h"

#include "common/array.h"
#include "common/hash.h"
#include "common/shown.h"
#include "policy/client/filters.h"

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

static uint64_t name_hash(const char *name, size_t length)
{
	return hash_bytes(HASH_START, name, length - (length > 0 && name[length - 1] == '/'));
}

static int leave_out(struct storage_plan *plan, const char *name, struct map *names)
{
	int result = names ? map_set(names, name_hash(name, strlen(name)), 1) : 0;

	for (size_t end = 0; result == 0 && name[end]; end++)
		if (end == 0 || name[end - 1] == '/')
			result = map_set(&plan->occupied, name_hash(name, end), 1);
	return result < 0 ? fault_errno(&plan->request->fault, "cannot plan") : 0;
}

bool plan_leaves_out(const struct storage_plan *plan, const char *name)
{
	for (size_t end = 1; name[end - 1]; end++)
		if ((!name[end] || name[end] == '/') &&
		    map_get(&plan->left_out, name_hash(name, end)))
			return true;
	return false;
}

// Under an SSH root, a link to a file that is inside the root counts as that file.
static int follow_if_inside(struct storage_plan *plan, struct storage_entry *entry)
{
	struct storage_entry real = { 0 };
	struct fault fault;

	if (site_stat(&plan->from, entry->path, &real, NULL, &fault) < 0 &&
	    fault.code != FAULT_DENIED && fault.code != FAULT_NOT_FOUND &&
	    fault.code != FAULT_PERMISSION) {
		plan->request->fault = fault;
		return -1;
	}
	if (real.path && !real.directory) {
		storage_entry_clear(entry);
		*entry = real;
	} else {
		storage_entry_clear(&real);
	}
	return 0;
}

static int add_source(struct storage_entry *entry, void *context)
{
	struct storage_plan *plan = context;
	const char *name = entry->path + strlen(plan->from.path);
	struct plan_step *step;

	if (!filters_admit(plan->filters, name)) {
		if (leave_out(plan, name, NULL) < 0)
			return -1;
		return *name && entry->directory && filters_prune(plan->filters, name) ? SITE_SKIP
										       : 0;
	}
	if (plan->from.section->root && entry->link && follow_if_inside(plan, entry) < 0)
		return -1;
	name = entry->path + strlen(plan->from.path);
	if (plan->from.section->root && *name && (entry->link || entry->special)) {
		plan->links_left++;
		return leave_out(plan, name, &plan->left_out);
	}
	if (must_stay(plan, entry)) {
		if (plan->skipped++ == 0)
			plan->first_skipped = site_url(&plan->from, entry->path);
		return leave_out(plan, name, &plan->left_out);
	}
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
	return fault_set(
		&plan->request->fault, FAULT_DIR_NOT_EMPTY,
		"%s is not empty; add --recursive (for a tool, recursive: true) to delete all that is in it",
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
				 "%s is a directory; add --recursive (for a tool, recursive: true)",
				 site_shown(from, from->path));
	// The directory itself comes first. The top of a bucket or a login is never made or
	// removed.
	if (*from->path && add_source(directory, plan) < 0)
		return -1;
	if (site_walk(from, from->path, plan->recursive ? add_source : refuse_contents, plan) < 0)
		return -1;
	// A prefix with children need not have a marker, and a copy must not invent one.
	if (unmarked && plan->count > 0 && strcmp(plan->steps->source.path, from->path) == 0)
		plan->steps->implied = plan->count > 1 || plan->occupied.count > 0;
	for (size_t i = 0; i < plan->count; i++) {
		const char *name = plan->steps[i].source.path + strlen(from->path);

		plan->steps[i].stays = map_get(&plan->occupied, name_hash(name, strlen(name))) != 0;
	}
	return 0;
}

static int refuse_file(struct storage_plan *plan, const char *name)
{
	return fault_set(&plan->request->fault, FAULT_USAGE,
			 "%s is a file, and sync takes directories; use cp", name);
}

static int add_remote_source(struct storage_plan *plan)
{
	struct storage_entry entry = { 0 };
	int result;

	// A download has no use for the directory's marker, so a listing with anything in it will
	// do.
	if (plan->action == ACTION_DOWNLOAD && plan->recursive &&
	    site_is_directory(plan->from.path) && site_has(&plan->from, STORAGE_PREFIXES)) {
		plan->of_directory = true;
		if (site_walk(&plan->from, plan->from.path, add_source, plan) < 0)
			return -1;
		if (plan->count > 0 || plan->occupied.count > 0)
			return 0;
	}
	result = site_resolve(&plan->from, plan->action, source_reach(plan), &entry, NULL);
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
		else if (plan->sync && !entry.directory)
			result = refuse_file(plan, site_shown(&plan->from, entry.path));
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
	plan->links_left = (uint64_t)cJSON_GetArraySize(wire_member(survey, "skipped"));
	plan->local = strdup(wire_string(survey, "path"));
	if (plan->of_directory && !plan->recursive)
		return fault_set(&plan->request->fault, FAULT_IS_A_DIRECTORY,
				 "%s is a directory; add --recursive (for a tool, recursive: true)",
				 shown(wire_string(survey, "path")));
	if (plan->sync && !plan->of_directory)
		return refuse_file(plan, shown(wire_string(survey, "path")));
	cJSON_ArrayForEach (item, wire_member(survey, "skipped"))
		if (cJSON_IsString(item) && leave_out(plan, item->valuestring, &plan->left_out) < 0)
			return -1;
	cJSON_ArrayForEach (item, wire_member(survey, "items")) {
		struct plan_step *step = plan_add_step(plan);

		if (!step)
			return -1;
		step->source = (struct storage_entry){ strdup(wire_string(item, "name")),
						       wire_flag(item, "folder"),
						       .size = wire_count(item, "size") };
		// A file that is moved into place keeps its old mtime, but not its ctime.
		if (plan->sync)
			step->source.mtime = (int64_t)wire_count(item, "ctime");
		if (!step->source.path || !plan->local)
			return fault_errno(&plan->request->fault, "cannot plan");
	}
	if (plan->count != 1 && !plan->of_directory)
		return fault_set(&plan->request->fault, FAULT_USAGE, "there is nothing to upload");
	return directories_note(plan, wire_member(survey, "folders"));
}

cJSON *plan_message(const struct storage_plan *plan, const char *ask, const char *name)
{
	cJSON *message = request_message("ask", ask);

	cJSON_AddNumberToObject(message, "operand", (double)plan->operand);
	if (name)
		cJSON_AddStringToObject(message, "name", name);
	return message;
}

cJSON *plan_survey(struct storage_plan *plan)
{
	cJSON *ask = plan_message(plan, "survey", NULL);

	cJSON_AddNumberToObject(ask, "most_files", plan->recursive ? MOST_FILES : 0);
	cJSON_AddNumberToObject(ask, "most_bytes",
				(double)plan->request->config->remote.max_transfer);
	cJSON_AddBoolToObject(ask, "all_folders", plan->to.section && plan->to.section->root);
	cJSON_AddItemToObject(ask, "filters", cJSON_Duplicate(plan->filters, true));
	return request_ask(plan->request, ask, NULL, &plan->request->fault);
}

static int add_local_source(struct storage_plan *plan)
{
	cJSON *survey = plan_survey(plan);
	int result = survey ? add_local_items(plan, survey) : -1;

	cJSON_Delete(survey);
	return result;
}

static int check_sizes(const struct storage_plan *plan)
{
	uint64_t most = plan->request->config->remote.max_transfer;
	bool renames = plan->action == ACTION_MOVE && plan->from.section == plan->to.section &&
		       connection_backend(plan->to.section)->rename;

	for (size_t i = 0; i < plan->count && !renames; i++) {
		const struct storage_entry *source = &plan->steps[i].source;

		if (plan->steps[i].action != ACTION_DELETE && !source->directory &&
		    source->size > most)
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

// What the plan will need to know, but for the source itself, is asked at the same time as that.
static void prefetch(struct storage_plan *plan)
{
	if (plan->recursive) {
		site_prefetch_listing(&plan->from);
		site_prefetch_listing(&plan->to);
	}
	if (plan->operand == 0 && plan->action == ACTION_DELETE)
		site_prefetch_versioning(&plan->from);
	else if (plan->operand == 0 && plan->overwrite)
		site_prefetch_versioning(&plan->to);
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
	prefetch(plan);
	if ((plan->from.section ? add_remote_source(plan) : add_local_source(plan)) < 0)
		return -1;
	if (plan->action == ACTION_DELETE)
		return 0;
	if (!plan->sync)
		return check_sizes(plan) < 0 ? -1 : targets_find(plan);
	// A file over the limit is no obstacle if it need not be sent.
	if (targets_find(plan) < 0 || sync_finish(plan) < 0)
		return -1;
	return check_sizes(plan);
}

void plan_begin(struct storage_plan *plan, struct request *request, enum action action)
{
	*plan = (struct storage_plan){
		.request = request, .action = action, .automatic = true, .blob = -1
	};
}

int plan_make_part(struct storage_plan *plan, struct request *request, enum action action,
		   const cJSON *arguments, size_t operand)
{
	plan_begin(plan, request, action);
	plan->operand = operand;
	plan->local_name = wire_string(arguments, "local_path");
	plan->sync = wire_flag(arguments, "sync");
	plan->delete_extras = plan->sync && wire_flag(arguments, "delete");
	plan->overwrite = plan->sync || wire_flag(arguments, "overwrite");
	plan->recursive = plan->sync || wire_flag(arguments, "recursive");
	plan->filters = plan->recursive ? wire_member(arguments, "filters") : NULL;
	plan->content_type = wire_string(arguments, "content_type");
	plan->preserve = wire_flag(arguments, "preserve");
	if (open_sites(plan, arguments) < 0 || add_steps(plan) < 0)
		return -1;
	site_drop_listing(&plan->from);
	site_drop_listing(&plan->to);
	return plan->to.section ? site_connect(&plan->to) : 0;
}

int plan_make(struct storage_plan *plan, struct request *request, enum action action,
	      const cJSON *arguments)
{
	return plan_make_part(plan, request, action, arguments, 0) < 0 ? -1
								       : plan_count(plan, NULL);
}

int plan_put_back(struct storage_plan *plan, struct request *request, const char *url, int blob,
		  const struct storage_metadata *metadata)
{
	struct statx status;
	struct plan_step *step;

	plan_begin(plan, request, ACTION_UPLOAD);
	plan->overwrite = true;
	plan->blob = blob;
	plan->metadata = metadata;
	step = plan_add_step(plan);
	if (!step || site_open(&plan->to, request, url) < 0)
		return -1;
	step->source.path = strdup("");
	if (!step->source.path || sys_stat(blob, "", &status) < 0)
		return fault_errno(&request->fault, "cannot plan");
	step->source.size = status.stx_size;
	return targets_find(plan) < 0 ? -1 : plan_count(plan, NULL);
}

void plan_clear_step(struct plan_step *step)
{
	storage_entry_clear(&step->source);
	storage_entry_clear(&step->replaced);
	free(step->target);
	free(step->failure);
	free(step->local_sum);
}

void plan_clear(struct storage_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		plan_clear_step(&plan->steps[i]);
	site_close(&plan->from);
	site_close(&plan->to);
	map_clear(&plan->left_out);
	map_clear(&plan->occupied);
	storage_page_clear(&plan->extra_files);
	storage_page_clear(&plan->directories);
	free(plan->steps);
	free(plan->local);
	free(plan->first_skipped);
	*plan = (struct storage_plan){ 0 };
}
