// SPDX-License-Identifier: MIT
// The operations that only look, and need no approval.
#include "common/path.h"
#include "policy/gate/methods.h"
#include "policy/gate/ssh/exec.h"
#include "policy/gate/storage/metadata.h"
#include "policy/gate/storage/site.h"

#include <stdlib.h>
#include <time.h>

#define DEFAULT_ENTRIES 200

struct list_reply {
	struct site site;
	cJSON *result;
	cJSON *entries;
	const char *prefix; // of the paths to list, if it is more than the directory
	size_t most, count, hidden;
	bool truncated;
};

static void add_url(cJSON *object, const struct site *site, const char *path)
{
	char *url = site_url(site, path);

	cJSON_AddStringToObject(object, "url", url ? url : "");
	free(url);
}

static void describe(cJSON *object, const struct site *site, const char *path,
		     const struct storage_entry *entry)
{
	time_t mtime = entry->mtime;
	char modified[32];
	struct tm parts;

	add_url(object, site, path);
	cJSON_AddStringToObject(object, "path", path);
	cJSON_AddStringToObject(object, "type",
				entry->link        ? "link"
				: entry->directory ? "directory"
						   : "file");
	cJSON_AddNumberToObject(object, "size", entry->directory ? 0 : (double)entry->size);
	if (mtime > 0 && gmtime_r(&mtime, &parts) &&
	    strftime(modified, sizeof(modified), "%FT%TZ", &parts) > 0)
		cJSON_AddStringToObject(object, "modified", modified);
	if (entry->etag)
		cJSON_AddStringToObject(object, "etag", entry->etag);
}

static cJSON *list_connections(const struct config *config)
{
	cJSON *result = cJSON_CreateObject(),
	      *connections = cJSON_AddArrayToObject(result, "connections");

	for (size_t i = 0; i < config->storage_count; i++) {
		const struct config_storage *section = &config->storages[i];
		cJSON *connection = wire_append(connections), *allow;

		add_url(connection, &(struct site){ .section = section }, "");
		cJSON_AddStringToObject(connection, "kind", rules_scheme(section->kind));
		cJSON_AddStringToObject(connection, "name", section->name);
		cJSON_AddStringToObject(connection, section->access.bucket ? "bucket" : "host",
					section->access.bucket ? section->access.bucket
							       : section->access.host);
		cJSON_AddBoolToObject(connection, "read_only", section->read_only != 0);
		cJSON_AddBoolToObject(connection, "disabled", section->disabled != 0);
		allow = cJSON_AddArrayToObject(connection, "allow");
		for (size_t j = 0; j < section->allow.count; j++)
			cJSON_AddItemToArray(allow,
					     cJSON_CreateString(section->allow.items[j].prefix));
	}
	return result;
}

// What the rules would refuse is not shown either. Fails, with no fault, once the list is full.
static int add_entry(struct storage_entry *entry, void *context)
{
	struct list_reply *listing = context;
	const char *directory = listing->site.path;
	cJSON *object;

	if (listing->prefix && !text_starts_with(entry->path, listing->prefix))
		return 0;
	if (!text_starts_with(entry->path, directory) ||
	    !site_allows(&listing->site, entry->path, ACTION_LIST, REACH_READ)) {
		listing->hidden++;
		return 0;
	}
	if (listing->count == listing->most) {
		listing->truncated = true;
		return -1;
	}
	listing->count++;
	object = wire_append(listing->entries);
	cJSON_AddStringToObject(object, "name", entry->path + strlen(directory));
	describe(object, &listing->site, entry->path, entry);
	return 0;
}

// Whether the page's names, which are in order, have gone past those with the prefix.
static bool passes_prefix(const struct storage_page *page, const char *prefix)
{
	return prefix && page->count > 0 &&
	       strncmp(page->entries[page->count - 1].path, prefix, strlen(prefix)) > 0;
}

static int fetch_page(struct site *site, const struct storage_listing *asked,
		      struct storage_page *page)
{
	struct lease lease;

	if (site_lease(site, &lease, LEASE_TO_LOOK, &site->request->fault) < 0)
		return -1;
	if (lease_end(&lease, LEASED(&lease, list, asked, page)) < 0)
		return site_blame(site, NULL, site->path, &site->request->fault);
	return 0;
}

static int list_page(struct list_reply *listing, bool recursive, const char *token)
{
	struct site *site = &listing->site;
	bool sifts = listing->prefix && !site_has(site, STORAGE_ANY_PREFIX);
	struct storage_listing asked = { listing->prefix && !sifts ? listing->prefix : site->path,
					 recursive, listing->most, .token = *token ? token : NULL };
	struct storage_page page = { 0 }, before = { 0 };
	int result;

	if (sifts)
		asked.most = site_has(site, STORAGE_PAGING) ? STORAGE_MOST_ENTRIES : MOST_FILES;
	if (sifts && site_has(site, STORAGE_PAGING))
		listing->most = SIZE_MAX;
	do {
		storage_page_clear(&before);
		before = page;
		page = (struct storage_page){ 0 };
		asked.token = before.token ? before.token : asked.token;
		result = fetch_page(site, &asked, &page);
		page.truncated &= !passes_prefix(&page, listing->prefix);
		// A token is set after all that the server has sent, even if that is more than was
		// asked for.
		if (page.token)
			listing->most = SIZE_MAX;
		for (size_t i = 0; result == 0 && i < page.count; i++)
			add_entry(&page.entries[i], listing);
	} while (result == 0 && sifts && listing->count == 0 && page.truncated && page.token);
	listing->truncated |= page.truncated;
	if (result == 0 && page.truncated && page.token)
		cJSON_AddStringToObject(listing->result, "next_token", page.token);
	storage_page_clear(&before);
	storage_page_clear(&page);
	return result;
}

static int list_directory(struct list_reply *listing, const cJSON *arguments)
{
	struct site *site = &listing->site;
	const char *token = wire_string(arguments, "token");
	bool recursive = wire_flag(arguments, "recursive");

	if (site_has(site, STORAGE_PAGING))
		return list_page(listing, recursive, token);
	if (*token)
		return fault_set(&site->request->fault, FAULT_USAGE,
				 "FTP has no tokens; ask for more entries instead");
	if (wire_flag(arguments, "all"))
		listing->most = MOST_FILES;
	if (!recursive)
		return list_page(listing, false, "");
	return site_walk(site, site->path, add_entry, listing) < 0 && !listing->truncated ? -1 : 0;
}

static bool has_found(const struct list_reply *listing)
{
	return listing->count + listing->hidden > 0 || listing->truncated;
}

static int list_by_prefix(struct list_reply *listing, const cJSON *arguments)
{
	struct site *site = &listing->site;
	char *prefix = site->path;
	int result;

	site->path = strndup(prefix, (size_t)(path_name(prefix) - prefix));
	listing->prefix = prefix;
	result = site->path ? list_directory(listing, arguments)
			    : fault_errno(&site->request->fault, "cannot list");
	listing->prefix = NULL;
	free(site->path);
	site->path = prefix;
	return result;
}

// A token carries on the kind of listing that the first page turned out to be.
static int list_more(struct list_reply *listing, const cJSON *arguments)
{
	struct site *site = &listing->site;
	struct storage_entry entry = { 0 };
	size_t length = strlen(site->path);
	int result = site_make_directory(site);

	if (result == 0 && site_allows(site, site->path, ACTION_LIST, REACH_READ))
		result = site_look(site, site->path, &entry, &site->request->fault);
	if (result == 0 && !entry.path)
		site->path[length] = '\0';
	if (result == 0)
		result = entry.path ? list_directory(listing, arguments)
				    : list_by_prefix(listing, arguments);
	storage_entry_clear(&entry);
	return result;
}

// The path is no directory with anything in it. It may be an empty one, a file, or the start of
// some names.
static int list_other(struct list_reply *listing, const cJSON *arguments)
{
	struct site *site = &listing->site;
	struct fault *fault = &site->request->fault, first;
	struct storage_entry entry = { 0 };
	int result = site_resolve(site, ACTION_STAT, REACH_READ, &entry, NULL);

	first = *fault;
	if (!site_is_directory(site->path) && (result == 0 || first.code == FAULT_NOT_FOUND)) {
		// Keys that may not list can still be shown the one file.
		if (list_by_prefix(listing, arguments) == 0 && listing->count > 0) {
			result = 0;
		} else if (result == 0) {
			cJSON *object = wire_append(listing->entries);

			cJSON_AddStringToObject(object, "name", path_name(site->path));
			describe(object, site, site->path, &entry);
		} else if (!fault->code || fault->code == FAULT_NOT_FOUND) {
			*fault = first;
		}
	}
	storage_entry_clear(&entry);
	return result;
}

// Most paths that are listed are directories with something in them, which one request shows.
static int list(struct list_reply *listing, const cJSON *arguments)
{
	struct site *site = &listing->site;
	struct fault *fault = &site->request->fault;
	bool continues = *wire_string(arguments, "token");
	size_t length;
	int result;

	if (site_permit_either(site, ACTION_LIST, REACH_READ) < 0)
		return -1;
	length = strlen(site->path);
	if (continues && !site_is_directory(site->path) && site_has(site, STORAGE_PAGING))
		return list_more(listing, arguments);
	result = site_make_directory(site);
	if (result == 0)
		result = site_permit(site, site->path, ACTION_LIST, REACH_READ, NULL);
	if (result == 0)
		result = list_directory(listing, arguments);
	if (result == 0 && (has_found(listing) || length == 0 || continues))
		return 0;
	if (result < 0 && fault->code != FAULT_NOT_FOUND && fault->code != FAULT_DENIED)
		return -1;
	fault->code = FAULT_NONE;
	site->path[length] = '\0';
	return list_other(listing, arguments);
}

cJSON *method_list(struct request *request, enum action action)
{
	const cJSON *arguments = request->arguments;
	struct list_reply listing = { .most = wire_count(arguments, "max_entries") };
	int result;

	(void)action;
	if (!*wire_string(arguments, "url"))
		return list_connections(request->config);
	if (listing.most == 0 || listing.most > STORAGE_MOST_ENTRIES)
		listing.most = listing.most ? STORAGE_MOST_ENTRIES : DEFAULT_ENTRIES;
	listing.result = cJSON_CreateObject();
	listing.entries = cJSON_AddArrayToObject(listing.result, "entries");
	result = site_open(&listing.site, request, wire_string(arguments, "url")) < 0
			 ? -1
			 : list(&listing, arguments);
	if (result == 0) {
		add_url(listing.result, &listing.site, listing.site.path);
		cJSON_AddBoolToObject(listing.result, "truncated", listing.truncated);
		cJSON_AddNumberToObject(listing.result, "hidden", (double)listing.hidden);
	}
	site_close(&listing.site);
	if (result == 0)
		return listing.result;
	cJSON_Delete(listing.result);
	return NULL;
}

cJSON *method_stat(struct request *request, enum action action)
{
	struct storage_metadata metadata = { 0 };
	struct storage_entry entry = { 0 };
	cJSON *result = NULL;
	struct site site;

	if (site_open(&site, request, wire_string(request->arguments, "url")) == 0 &&
	    site_resolve(&site, action, REACH_READ, &entry, &metadata) == 0) {
		result = cJSON_CreateObject();
		describe(result, &site, site.path, &entry);
		cJSON_AddItemToObject(result, "metadata", metadata_to_json(&metadata));
	}
	site_close(&site);
	storage_entry_clear(&entry);
	storage_metadata_clear(&metadata);
	return result;
}

cJSON *method_check_credentials(struct request *request, enum action action)
{
	cJSON *result = cJSON_CreateObject(),
	      *connections = cJSON_AddArrayToObject(result, "connections");

	(void)action;
	for (size_t i = 0; i < request->config->storage_count && connections; i++) {
		struct site site = { request, .section = &request->config->storages[i] };
		cJSON *connection = site_connect(&site) < 0 ? wire_from_fault(&request->fault)
							    : cJSON_CreateObject();

		add_url(connection, &site, "");
		cJSON_AddItemToArray(connections, connection);
		site_close(&site);
	}
	hosts_check_credentials(request, connections);
	return result;
}
