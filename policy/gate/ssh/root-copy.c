// SPDX-License-Identifier: MIT
// Copies to and from a root. These methods only turn host, root and path into URLs: the copy is
// then planned, approved and kept like any other.
#include "common/path.h"
#include "common/shown.h"
#include "policy/client/filters.h"
#include "policy/client/mailbox.h"
#include "policy/gate/methods.h"
#include "policy/gate/ssh/glob.h"
#include "policy/gate/ssh/root.h"

#include <fnmatch.h>
#include <stdlib.h>

// Adds {url, name, type} for site->path. A link that stays inside the root is given by its target.
static int add_place(struct site *site, const char *name, bool must_exist, cJSON *places)
{
	struct storage_entry entry = { 0 };
	struct fault *fault = &site->request->fault;
	const char *type = "none";
	cJSON *place;

	if (site_permit(site, site->path, ACTION_STAT, REACH_READ, NULL) < 0 ||
	    (must_exist ? site_stat(site, site->path, &entry, NULL, fault)
			: site_look(site, site->path, &entry, fault)) < 0)
		return -1;
	if (entry.path)
		type = entry.directory ? "directory" : "file";
	storage_entry_clear(&entry);
	if (root_resolve(site) < 0 || !(place = root_result(site)))
		return -1;
	cJSON_AddStringToObject(place, "name", name);
	cJSON_AddStringToObject(place, "type", type);
	cJSON_AddItemToArray(places, place);
	return 0;
}

// A match that cannot be reached gets its error, and the others are copied all the same.
static int add_matches(struct site *site, const struct config_list *matches, cJSON *places)
{
	struct fault *fault = &site->request->fault;
	char *directory = site->path, name[PATH_MAX];
	int result = 0;

	for (size_t i = 0; i < matches->count && result == 0; i++) {
		if (asprintf(&site->path, "%s%s", directory, matches->items[i]) < 0) {
			result = fault_errno(fault, "cannot expand a wildcard");
			break;
		}
		result = add_place(site, path_last_name(matches->items[i], name), true, places);
		if (result < 0 && (fault->code == FAULT_DENIED || fault->code == FAULT_NOT_FOUND)) {
			cJSON_AddItemToArray(places, wire_from_fault(fault));
			result = 0;
		}
		free(site->path);
	}
	site->path = directory;
	return result;
}

static int expand_or_fail(struct site *site, const char *typed, const char *pattern,
			  struct config_list *matches)
{
	if (glob_match(site, pattern, matches) < 0)
		return -1;
	if (matches->count == 0)
		return fault_set(&site->request->fault, FAULT_NOT_FOUND,
				 "nothing matches %s; list the directory to see what is there",
				 shown(typed));
	return 0;
}

// For a path that names no file as it stands.
static int add_pattern(struct request *request, const char *pattern, cJSON *places)
{
	char buffer[PATH_MAX], name[PATH_MAX];
	struct text directory = TEXT_OVER(buffer);
	const char *rest = glob_take_literal(pattern, &directory);
	struct config_list matches = { 0 };
	struct site site;
	int result;

	request->fault.code = FAULT_NONE;
	if ((result = root_open_typed(&site, request, buffer)) == 0)
		result = rest ? expand_or_fail(&site, pattern, rest, &matches)
			      : add_place(&site, path_last_name(buffer, name), true, places);
	if (result == 0)
		result = add_matches(&site, &matches, places);
	config_list_clear(&matches);
	site_close(&site);
	return result;
}

cJSON *method_locate(struct request *request, enum action action)
{
	const char *path = wire_string(request->arguments, "path");
	bool is_source = wire_flag(request->arguments, "source");
	cJSON *result = cJSON_CreateObject(), *places = cJSON_AddArrayToObject(result, "places");
	char name[PATH_MAX];
	struct site site;
	int status = root_open_typed(&site, request, path);

	(void)action;
	if (status == 0)
		status = add_place(&site, path_last_name(path, name), is_source, places);
	site_close(&site);
	if (status < 0 && is_source && request->fault.code == FAULT_NOT_FOUND &&
	    strpbrk(path, "*?[\\"))
		status = add_pattern(request, path, places);
	if (status < 0 && request->fault.code == FAULT_NOT_FOUND &&
	    fnmatch("*{*,*}*", path, 0) == 0)
		fault_set(
			&request->fault, FAULT_NOT_FOUND,
			"cannot find %s, and braces are not expanded on the host; give each path as a source of its own",
			shown(path));
	if (status == 0)
		return result;
	cJSON_Delete(result);
	return NULL;
}

// Lets nothing through but these paths, and what they hold.
static cJSON *filters_for(const struct config_list *paths)
{
	cJSON *filters = cJSON_CreateArray();
	int result = filters_add(filters, false, "*");

	for (size_t i = 0; i < paths->count && result == 0; i++)
		result = filters_include_exactly(filters, paths->items[i], true);
	if (result == 0)
		return filters;
	cJSON_Delete(filters);
	return NULL;
}

// A download whose path names no file, but has wildcards, takes the directory above them, and of
// that only the matches.
static int open_copied(struct site *site, struct request *request, enum action action,
		       cJSON *arguments)
{
	const char *path = wire_string(request->arguments, "path"), *rest;
	struct storage_entry entry = { 0 };
	struct config_list matches = { 0 };
	char buffer[PATH_MAX];
	struct text directory = TEXT_OVER(buffer);
	int result = root_open_typed(site, request, path);
	bool exists;

	if (result < 0 || action != ACTION_DOWNLOAD ||
	    !(rest = glob_take_literal(path, &directory)))
		return result;
	result = site_look(site, site->path, &entry, &request->fault);
	exists = entry.path != NULL;
	storage_entry_clear(&entry);
	if (result < 0 || exists)
		return result;
	site_close(site);
	if ((result = root_open_typed(site, request, buffer)) == 0)
		result = expand_or_fail(site, path, rest, &matches);
	if (result == 0 && !cJSON_AddItemToObject(arguments, "filters", filters_for(&matches)))
		result = fault_errno(&request->fault, "cannot expand a wildcard");
	mailbox_set(arguments, "recursive", cJSON_CreateTrue());
	config_list_clear(&matches);
	return result;
}

static int add_exclusions(cJSON *arguments)
{
	cJSON *filters = cJSON_GetObjectItemCaseSensitive(arguments, "filters");
	const cJSON *pattern;

	cJSON_ArrayForEach (pattern, wire_member(arguments, "exclude")) {
		if (!filters)
			filters = cJSON_AddArrayToObject(arguments, "filters");
		if (filters_exclude_anywhere(filters, cJSON_IsString(pattern) ? pattern->valuestring
									      : "") < 0)
			return -1;
	}
	return 0;
}

cJSON *method_root_copy(struct request *request, enum action action)
{
	const cJSON *given = request->arguments;
	cJSON *arguments = cJSON_Duplicate(given, true), *result = NULL;
	struct site site;
	char *url = NULL;

	if (open_copied(&site, request, action, arguments) == 0 &&
	    (url = site_url(&site, site.path)) && cJSON_AddStringToObject(arguments, "url", url) &&
	    add_exclusions(arguments) == 0) {
		request->arguments = arguments;
		result = method_change(request, action);
		request->arguments = given;
	}
	cJSON_Delete(arguments);
	site_close(&site);
	free(url);
	return result;
}
