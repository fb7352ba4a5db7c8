// SPDX-License-Identifier: MIT
// Which roots there are, and what a directory in one holds.
#include "policy/gate/methods.h"
#include "policy/gate/ssh/root.h"
#include "policy/rules/hosts.h"

#include <sys/param.h>
#include <time.h>

#define DEFAULT_ENTRIES 200

cJSON *method_list_roots(struct request *request, enum action action)
{
	const struct config *config = request->config;
	const char *name = wire_string(request->arguments, "host");
	const struct config_host *host = *name ? hosts_find(config, name, &request->fault) : NULL;
	cJSON *result, *roots;

	(void)action;
	if (*name && !host)
		return NULL;
	result = cJSON_CreateObject();
	roots = cJSON_AddArrayToObject(result, "roots");
	for (size_t i = 0; i < config->root_count; i++) {
		const struct config_root *root = &config->roots[i];
		cJSON *item;

		if (host && root->host != host)
			continue;
		item = wire_append(roots);
		cJSON_AddStringToObject(item, "host", root->host->name);
		cJSON_AddStringToObject(item, "root", hosts_root_name(root));
		cJSON_AddStringToObject(item, "access",
					root->writable ? "read-write" : "read-only");
		cJSON_AddBoolToObject(item, "needs_approval", root->writable && !root->automatic);
		cJSON_AddNumberToObject(item, "max_file", (double)root->max_file);
	}
	cJSON_AddBoolToObject(result, "artifacts_enabled", config->artifacts.enabled);
	return result;
}

static void add_entry(cJSON *entries, const char *directory, struct storage_entry *entry)
{
	cJSON *item = wire_append(entries);
	time_t mtime = entry->mtime;
	char modified[32];
	struct tm parts;

	if (entry->directory)
		entry->path[strlen(entry->path) - 1] = '\0';
	cJSON_AddStringToObject(item, "name", entry->path + strlen(directory));
	cJSON_AddStringToObject(item, "type",
				entry->link        ? "link"
				: entry->directory ? "directory"
						   : "file");
	cJSON_AddNumberToObject(item, "size", (double)entry->size);
	if (gmtime_r(&mtime, &parts) && strftime(modified, sizeof(modified), "%FT%TZ", &parts) > 0)
		cJSON_AddStringToObject(item, "modified", modified);
}

static cJSON *list_page(struct site *site, uint64_t offset, uint64_t most)
{
	const struct storage_listing listing = { site->path, .most = offset + most };
	struct storage_page page = { 0 };
	cJSON *result, *entries;
	struct lease lease;

	if (site_lease(site, &lease, LEASE_TO_LOOK, &site->request->fault) < 0 ||
	    lease_end(&lease, LEASED(&lease, list, &listing, &page)) < 0)
		return NULL;
	result = root_result(site);
	entries = cJSON_AddArrayToObject(result, "entries");
	for (size_t i = offset; i < page.count; i++)
		add_entry(entries, site->path, &page.entries[i]);
	cJSON_AddBoolToObject(result, "truncated", page.truncated);
	if (page.truncated)
		cJSON_AddNumberToObject(result, "next_offset", (double)page.count);
	storage_page_clear(&page);
	return result;
}

cJSON *method_list_directory(struct request *request, enum action action)
{
	uint64_t most = wire_count(request->arguments, "max_entries"),
		 offset = wire_count(request->arguments, "offset");
	cJSON *result = NULL;
	struct site site;

	if (offset > MOST_FILES) {
		fault_set(&request->fault, FAULT_TOO_LARGE,
			  "only the first %d entries can be listed; name the file itself",
			  MOST_FILES);
		return NULL;
	}
	if (root_open(&site, request, action, REACH_READ, NULL) == 0 &&
	    site_make_directory(&site) == 0)
		result = list_page(&site, offset,
				   most ? MIN(most, STORAGE_MOST_ENTRIES) : DEFAULT_ENTRIES);
	site_close(&site);
	return result;
}
