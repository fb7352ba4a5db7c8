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
	char **directories; // of the next level, on a site without STORAGE_PAGING
	size_t count;
	size_t listings;
};

static int visit_page(struct walking *walking, const char *directory, struct storage_page *page)
{
	struct site *site = walking->site;
	bool recursive = site_has(site, STORAGE_PAGING);

	if (++walking->listings > MOST_LISTINGS || (page->truncated && !page->token))
		return fault_set(&site->request->fault, FAULT_TOO_LARGE,
				 "%s is too large to go through; take it in parts",
				 site_shown(site, directory));
	for (struct storage_entry *entry = page->entries;
	     entry && entry < page->entries + page->count; entry++) {
		size_t queued = walking->count;
		char **slot;
		int result;

		if (!text_starts_with(entry->path, directory) ||
		    strcmp(entry->path, directory) == 0)
			continue;
		if (!recursive && entry->directory && !entry->link &&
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
	int taken = prefetch_take_page(walking->site->listing, page, lease->call.fault);

	if (taken != 0)
		return taken < 0 ? -1 : 0;
	return LEASED(lease, list, listing, page);
}

static int walk_pages(struct walking *walking, const char *directory)
{
	struct storage_listing listing = { directory, true, .most = STORAGE_MOST_ENTRIES };
	struct storage_page page = { 0 }, before = { 0 };
	struct site *site = walking->site;
	struct fault *fault = &site->request->fault;
	struct lease lease;
	int result;

	if (!prefetch_lists(site->listing, directory))
		site_drop_listing(site);
	if (site_lease(site, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	do {
		storage_page_clear(&before);
		before = page;
		page = (struct storage_page){ 0 };
		listing.token = before.token;
		if (next_page(walking, &lease, &listing, &page) < 0)
			result = site_blame(site, NULL, directory, fault);
		else
			result = visit_page(walking, directory, &page);
	} while (result == 0 && page.truncated);
	storage_page_clear(&before);
	storage_page_clear(&page);
	site_drop_listing(site);
	return lease_end(&lease, result);
}

static int visit_directory(struct site_answer *answer, void *context)
{
	struct walking *walking = context;
	struct fault *fault = &walking->site->request->fault;

	if (answer->result == 0)
		return visit_page(walking, answer->path, &answer->page);
	*fault = answer->fault;
	return site_blame(walking->site, NULL, answer->path, fault);
}

// The directories of one level are listed side by side.
static int walk_levels(struct walking *walking, const char *top)
{
	int result = site_ask_each(walking->site, SITE_LIST, &(char *){ (char *)top }, 1,
				   visit_directory, walking);

	while (walking->directories) {
		struct config_list level = { walking->directories, walking->count };

		walking->directories = NULL;
		walking->count = 0;
		if (result == 0)
			result = site_ask_each(walking->site, SITE_LIST, level.items, level.count,
					       visit_directory, walking);
		config_list_clear(&level);
	}
	return result;
}

int site_walk(struct site *site, const char *directory, site_visit *visit, void *context)
{
	struct walking walking = { site, visit, .context = context };

	return site_has(site, STORAGE_PAGING) ? walk_pages(&walking, directory)
					      : walk_levels(&walking, directory);
}
