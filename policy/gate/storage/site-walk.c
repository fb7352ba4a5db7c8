// SPDX-License-Identifier: MIT
// Visits all that is below a remote directory, by pages or by directories.
#include "common/array.h"
#include "policy/gate/storage/site.h"

#include <stdlib.h>

// A server that never stops listing must not be followed for ever.
#define MOST_LISTINGS (2 * MOST_FILES)

struct walking {
	struct site *site;
	site_visit *visit;
	void *context;
	char **directories; // still to be listed
	size_t count;
	size_t listings;
};

static int visit_page(struct walking *walking, const struct storage_listing *listing,
		      struct storage_page *page)
{
	struct site *site = walking->site;

	for (struct storage_entry *entry = page->entries;
	     entry && entry < page->entries + page->count; entry++) {
		size_t queued = walking->count;
		char **slot;
		int result;

		if (!text_starts_with(entry->path, listing->directory) ||
		    strcmp(entry->path, listing->directory) == 0)
			continue;
		if (!listing->recursive && entry->directory && !entry->link &&
		    site_allows(site, entry->path, ACTION_LIST, REACH_READ) &&
		    (!(slot = ARRAY_PUSH(walking->directories, walking->count)) ||
		     !(*slot = strdup(entry->path))))
			return fault_errno(&site->request->fault, "cannot list %s",
					   site_shown(site, entry->path));
		if ((result = walking->visit(entry, walking->context)) < 0)
			return -1;
		if (result == SITE_SKIP && walking->count > queued)
			free(walking->directories[--walking->count]);
	}
	return 0;
}

static int next_page(struct walking *walking, struct lease *lease,
		     const struct storage_listing *listing, struct storage_page *page)
{
	struct site *site = walking->site;
	int taken = prefetch_take_page(site->listing, page, lease->call.fault);

	if (taken < 0 || (taken == 0 && LEASED(lease, list, listing, page) < 0))
		return -1;
	if (walking->listings == 0)
		site->listed = taken ? prefetch_arrival(site->listing) : sys_uptime();
	return 0;
}

static int walk_directory(struct walking *walking, struct lease *lease, const char *directory)
{
	bool paged = site_has(walking->site, STORAGE_PAGING);
	struct storage_listing listing = { directory, paged,
					   .most = paged ? STORAGE_MOST_ENTRIES : MOST_FILES };
	struct storage_page page = { 0 }, before = { 0 };
	struct fault *fault = lease->call.fault;
	int result;

	do {
		storage_page_clear(&before);
		before = page;
		page = (struct storage_page){ 0 };
		listing.token = before.token;
		result = next_page(walking, lease, &listing, &page);
		if (result < 0)
			site_blame(walking->site, NULL, directory, fault);
		if (result == 0 &&
		    (++walking->listings > MOST_LISTINGS || (page.truncated && !page.token)))
			result = fault_set(fault, FAULT_TOO_LARGE,
					   "%s is too large to go through; take it in parts",
					   site_shown(walking->site, directory));
		if (result == 0)
			result = visit_page(walking, &listing, &page);
	} while (result == 0 && page.truncated);
	storage_page_clear(&before);
	storage_page_clear(&page);
	return result;
}

int site_walk(struct site *site, const char *directory, site_visit *visit, void *context)
{
	struct walking walking = { site, visit, .context = context };
	struct lease lease;
	int result;

	if (!prefetch_lists(site->listing, directory))
		site_drop_listing(site);
	if (site_lease(site, &lease, LEASE_TO_LOOK, &site->request->fault) < 0)
		return -1;
	result = walk_directory(&walking, &lease, directory);
	for (size_t next = 0; next < walking.count; next++) {
		if (result == 0)
			result = walk_directory(&walking, &lease, walking.directories[next]);
		free(walking.directories[next]);
	}
	free(walking.directories);
	site_drop_listing(site);
	return lease_end(&lease, result);
}
