// SPDX-License-Identifier: MIT
#include "policy/gate/storage/site.h"

#include "common/shown.h"
#include "policy/gate/workers.h"
#include "policy/rules/urls.h"

#include <stdlib.h>
#include <sys/param.h>

// A login costs the round trips of several files.
#define JOBS_PER_LOGIN 6
// About the processor time of a small request.
#define REQUEST_COST_NS 100000
#define WORKERS_NEARBY 32

int site_open(struct site *site, struct request *request, const char *url)
{
	struct location location;

	*site = (struct site){ .request = request };
	if (urls_locate(request->config, url, &location, &request->fault) < 0)
		return -1;
	site->section = location.storage;
	site->path = strdup(location.path);
	return site->path ? 0 : fault_errno(&request->fault, "cannot read the URL");
}

void site_close(struct site *site)
{
	prefetch_free(site->listing);
	prefetch_free(site->versioning);
	connection_put(site->connection);
	free(site->path);
	*site = (struct site){ 0 };
}

bool site_is_directory(const char *path)
{
	return !*path || text_ends_with(path, "/");
}

int site_extend(struct site *site, const char *more)
{
	char *longer;

	if (asprintf(&longer, "%s%s", site->path, more) < 0)
		return fault_errno(&site->request->fault, "cannot read the URL");
	free(site->path);
	site->path = longer;
	return 0;
}

int site_make_directory(struct site *site)
{
	return site_is_directory(site->path) ? 0 : site_extend(site, "/");
}

char *site_url(const struct site *site, const char *path)
{
	char *url;

	return asprintf(&url, "%s://%s/%s", rules_scheme(site->section->kind), site->section->name,
			path) < 0
		       ? NULL
		       : url;
}

const char *site_shown(const struct site *site, const char *path)
{
	char *url = site_url(site, path);
	const char *words = shown(url ? url : path);

	free(url);
	return words;
}

// SFTP's refusals say "PATH on HOST", and a fault that has been blamed starts with its URL.
static bool names_path(const struct site *site, const char *path, const char *message)
{
	const struct config_root *root = site->section->root;
	char words[sizeof(site->request->fault.message)];

	if (text_starts_with(message, site_shown(site, path)))
		return true;
	if (!root)
		return false;
	snprintf(words, sizeof(words), "%s on %s", shown(path), shown(root->host->name));
	return strstr(message, words);
}

int site_blame(const struct site *site, const char *action, const char *path, struct fault *fault)
{
	const char *url;

	if (names_path(site, path, fault->message))
		return -1;
	url = site_shown(site, path);
	if (action)
		return fault_set(fault, fault->code, "cannot %s %s: %s", action, url,
				 fault->message);
	return fault_set(fault, fault->code, "%s: %s", url, fault->message);
}

int site_permit(struct site *site, const char *path, enum action action, enum reach reach,
		bool *automatic)
{
	struct request *request = site->request;
	struct ruling ruling = { 0 };
	int result = rules_decide(request->config, &(struct location){ site->section, path },
				  action, reach, &ruling, &request->fault);

	request->rule_line = ruling.line;
	if (automatic && !ruling.automatic) {
		*automatic = false;
		site->needs_approval = true;
	}
	return result;
}

bool site_allows(const struct site *site, const char *path, enum action action, enum reach reach)
{
	struct ruling ruling;
	struct fault ignored;

	return rules_decide(site->request->config, &(struct location){ site->section, path },
			    action, reach, &ruling, &ignored) == 0;
}

// With `allow = logs/`, "logs" can only mean the directory.
int site_permit_either(struct site *site, enum action action, enum reach reach)
{
	size_t length = strlen(site->path);
	bool as_file = !site_is_directory(site->path) &&
		       site_allows(site, site->path, action, reach & ~REACH_BELOW);

	if (site_make_directory(site) < 0)
		return -1;
	if (!site_allows(site, site->path, action, reach)) {
		if (reach & REACH_BELOW)
			return site_permit(site, site->path, action, reach, NULL);
		site->path[length] = '\0';
	} else if (as_file) {
		site->path[length] = '\0';
	}
	return site_permit(site, site->path, action,
			   site_is_directory(site->path) ? reach : reach & ~REACH_BELOW, NULL);
}

bool site_has(const struct site *site, enum storage_capability capability)
{
	return site->section && (connection_backend(site->section)->capabilities & capability);
}

int site_connect(struct site *site)
{
	const struct config_root *root = site->section->root;

	if (!site->connection)
		site->connection = root ? connection_get_ssh(site->request, root->host, root)
					: connection_get(site->request, site->section);
	return site->connection ? 0 : -1;
}

int site_lease(struct site *site, struct lease *lease, enum lease_use use, struct fault *fault)
{
	if (site_connect(site) < 0)
		return -1;
	return lease_begin(lease, site->request, site->connection, use, fault);
}

// Enough to fill the wait for a reply. More would only cost connections.
static size_t workers_for_distance(struct connection *connection)
{
	size_t wait = connection ? (size_t)connection_findings(connection)->quickest_reply : 0;

	return wait ? MIN(MAX(wait / REQUEST_COST_NS, WORKERS_NEARBY), MANY_WORKERS) : MANY_WORKERS;
}

size_t site_workers(struct site *site, size_t jobs)
{
	size_t wanted = MIN(1 + jobs / JOBS_PER_LOGIN, MOST_LOGINS);

	if (!site->section || site_has(site, STORAGE_PARALLEL))
		return workers_for_distance(site->connection);
	// More are tried only if the server has turned none away.
	if (site->connection && wanted > 1 && wanted > site->logins_tried &&
	    site->logins == site->logins_tried) {
		site->logins_tried = wanted;
		site->logins = connection_log_in(site->connection, site->request, wanted);
	}
	return site->logins ? site->logins : 1;
}

// A "no" holds for the rest of a stock client's command: if it is out of date, a file is only kept
// twice. A "yes" never does.
bool site_is_versioned(struct site *site)
{
	uint64_t series = site->request->observer ? site->request->series.id : 0;
	struct fault ignored;
	struct lease lease;
	bool versioned;

	if (site->versioning) {
		versioned = prefetch_is_versioned(site->versioning);
		prefetch_free(site->versioning);
		site->versioning = NULL;
		return versioned;
	}
	if (!connection_backend(site->section)->is_versioned ||
	    (series && site->connection &&
	     connection_findings(site->connection)->unversioned_in == series) ||
	    site_lease(site, &lease, LEASE_TO_LOOK, &ignored) < 0)
		return false;
	versioned = lease.backend->is_versioned(lease.storage, &lease.call);
	lease_end(&lease, 0);
	if (!versioned)
		connection_findings(site->connection)->unversioned_in = series;
	return versioned;
}

// A failure is left for the first real use to meet.
static bool connects_early(struct site *site)
{
	struct fault before = site->request->fault;
	bool connected = site_connect(site) == 0;

	site->request->fault = before;
	return connected;
}

void site_prefetch_listing(struct site *site)
{
	char *directory;

	if (!site_has(site, STORAGE_PAGING) || !connects_early(site) ||
	    asprintf(&directory, "%s%s", site->path, site_is_directory(site->path) ? "" : "/") < 0)
		return;
	site->listing = prefetch_listing(site->request, site->connection, directory);
	free(directory);
}

void site_prefetch_versioning(struct site *site)
{
	if (site->section && connection_backend(site->section)->is_versioned &&
	    connects_early(site))
		site->versioning = prefetch_versioning(site->request, site->connection);
}

void site_drop_listing(struct site *site)
{
	prefetch_free(site->listing);
	site->listing = NULL;
}

int site_check_name(struct site *site, const char *path)
{
	struct fault *fault = &site->request->fault;
	struct lease lease;

	if (!connection_backend(site->section)->check_name)
		return 0;
	if (site_lease(site, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	if (lease_end(&lease, LEASED(&lease, check_name, path)) < 0)
		return site_blame(site, NULL, path, fault);
	return 0;
}

int site_stat(struct site *site, const char *path, struct storage_entry *entry,
	      struct storage_metadata *metadata, struct fault *fault)
{
	struct lease lease;

	if (site_lease(site, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	if (lease_end(&lease, LEASED(&lease, stat, path, entry, metadata)) < 0)
		return site_blame(site, NULL, path, fault);
	return 0;
}

int site_look(struct site *site, const char *path, struct storage_entry *entry, struct fault *fault)
{
	if (site_stat(site, path, entry, NULL, fault) < 0 && fault->code != FAULT_NOT_FOUND)
		return -1;
	fault->code = FAULT_NONE;
	return 0;
}

bool site_is_same_version(const struct storage_entry *a, const struct storage_entry *b,
			  enum likeness likeness)
{
	if (!a->path || !b->path || a->directory != b->directory || a->size != b->size)
		return false;
	if (a->etag && b->etag && strcmp(a->etag, b->etag) != 0)
		return false;
	return likeness == BY_SIZE_AND_ETAG || a->mtime == b->mtime;
}

int site_confirm(struct site *site, const struct storage_entry *seen, enum likeness likeness,
		 struct fault *fault)
{
	struct storage_entry now = { 0 };
	int result = site_look(site, seen->path, &now, fault);

	if (result == 0 && !site_is_same_version(seen, &now, likeness))
		result =
			fault_set(fault, FAULT_CHANGED,
				  "%s changed meanwhile, so it was left; look at it, and try again",
				  site_shown(site, seen->path));
	storage_entry_clear(&now);
	return result;
}

int site_resolve(struct site *site, enum action action, enum reach reach,
		 struct storage_entry *entry, struct storage_metadata *metadata)
{
	if (site_permit_either(site, action, reach) < 0 ||
	    site_stat(site, site->path, entry, metadata, &site->request->fault) < 0)
		return -1;
	if (!entry->directory)
		return 0;
	return site_make_directory(site) < 0 ? -1
					     : site_permit(site, site->path, action, reach, NULL);
}
