// SPDX-License-Identifier: MIT
// A remote file or directory that a request names: what the rules say of it, and what is there.
// Failures are in request->fault, unless a fault is passed.
#ifndef BELAY_STORAGE_SITE_H
#define BELAY_STORAGE_SITE_H

#include "policy/gate/storage/prefetch.h"

#include <sys/param.h>

struct site {
	struct request *request;
	const struct config_storage *section;
	char *path;
	size_t logins_tried;
	size_t logins;                 // that its server has allowed at once; 0 if not tried
	bool needs_approval;           // by a rule that site_permit has met
	struct connection *connection; // made on first use, after the rules have been checked
	struct prefetch *listing, *versioning; // asked early, for one use each; or NULL
};

int site_open(struct site *site, struct request *request, const char *url);
// Accepts one that is zeroed.
void site_close(struct site *site);

bool site_is_directory(const char *path);
// Appends to site->path.
int site_extend(struct site *site, const char *more);
// Gives site->path a directory's form.
int site_make_directory(struct site *site);
// The URL of a path on the site, to be freed.
char *site_url(const struct site *site, const char *path);
// The same as from shown().
const char *site_shown(const struct site *site, const char *path);
// Puts that, and the action unless it is NULL, in front of a fault that gives only the cause.
// Returns -1.
int site_blame(const struct site *site, const char *action, const char *path, struct fault *fault);

// Asks the rules about a path. Clears *automatic, unless that is NULL, if it needs approval.
int site_permit(struct site *site, const char *path, enum action action, enum reach reach,
		bool *automatic);
// Whether the rules would, without making it the request's fault.
bool site_allows(const struct site *site, const char *path, enum action action, enum reach reach);
// For site->path, which may be a file's or a directory's: fails if the rules refuse both.
int site_permit_either(struct site *site, enum action action, enum reach reach);

// False for a local site.
bool site_has(const struct site *site, enum storage_capability capability);
// How many of so many jobs it can be sent at once, which may take logging in to find out.
size_t site_workers(struct site *site, size_t jobs);
// Whether what is replaced or removed there stays, as an earlier version. It asks the server.
bool site_is_versioned(struct site *site);
// These let an object store start early on a site_walk of site->path, or on site_is_versioned.
// Elsewhere they do nothing.
void site_prefetch_listing(struct site *site);
void site_prefetch_versioning(struct site *site);
// Drops an early listing, which would be out of date for a later walk.
void site_drop_listing(struct site *site);
// Fails if the server could not be given a file of that name.
int site_check_name(struct site *site, const char *path);
int site_connect(struct site *site);
int site_lease(struct site *site, struct lease *lease, enum lease_use use, struct fault *fault);
int site_stat(struct site *site, const char *path, struct storage_entry *entry,
	      struct storage_metadata *metadata, struct fault *fault);
// The same, but what is not there leaves `entry` zeroed and is no error.
int site_look(struct site *site, const char *path, struct storage_entry *entry,
	      struct fault *fault);
// A listing may give a rougher time than stat does.
enum likeness {
	BY_SIZE_AND_ETAG,
	BY_TIME_TOO
};
bool site_is_same_version(const struct storage_entry *a, const struct storage_entry *b,
			  enum likeness likeness);
// Fails with CHANGED unless the file is still as it was seen.
int site_confirm(struct site *site, const struct storage_entry *seen, enum likeness likeness,
		 struct fault *fault);
// Finds out what site->path is, within the rules. A directory's path gets its slash.
int site_resolve(struct site *site, enum action action, enum reach reach,
		 struct storage_entry *entry, struct storage_metadata *metadata);

// In site-survey.c: many questions at once.

struct site_answer {
	const char *path;
	int result;
	struct fault fault;
	struct storage_page page;   // of a listing
	struct storage_entry entry; // of a stat
};

enum site_question {
	SITE_LIST, // the whole of a directory, on a site without STORAGE_PAGING
	SITE_STAT,
};

// Takes a failed answer too. It may keep an entry by zeroing it.
typedef int site_take(struct site_answer *answer, void *context);
// Asks about several paths side by side, and hands the answers over in order, in this thread.
int site_ask_each(struct site *site, enum site_question question, char *const paths[], size_t count,
		  site_take *take, void *context);
// How many entries of an object store are as soon listed as `keys` are asked after, side by side.
static inline size_t site_listing_budget(size_t keys)
{
	return MAX(8 * keys, STORAGE_MOST_ENTRIES);
}
// Looks for exact keys in one listing, where that is cheaper than asking after each. Fills in the
// zeroed found[i] of those that it sees. True if the others are sure to be absent.
bool site_find_listed(struct site *site, const char *const keys[], size_t count,
		      struct storage_entry found[]);

// In site-walk.c. Visits all that is below a directory, parents first. A visitor that keeps the
// entry zeroes it. One that returns SITE_SKIP for a directory may be spared what that holds.
#define SITE_SKIP 1
typedef int site_visit(struct storage_entry *entry, void *context);
int site_walk(struct site *site, const char *directory, site_visit *visit, void *context);

#endif
