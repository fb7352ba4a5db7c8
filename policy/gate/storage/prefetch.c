// SPDX-License-Identifier: MIT
#include "policy/gate/storage/prefetch.h"

#include <stdlib.h>

#define MOST_PAGES (MOST_FILES / STORAGE_MOST_ENTRIES)

struct prefetch {
	struct request *request;
	char *directory; // NULL if it asks about versioning
	pthread_t thread;
	bool joined;
	atomic_bool wanted, cancelled;

	// The thread's, until it is joined.
	struct lease lease;
	struct fault fault;
	int result;
	bool versioned;
	struct storage_page pages[MOST_PAGES];
	size_t count, taken;
};

static bool goes_on(int64_t bytes, void *context)
{
	struct prefetch *prefetch = context;

	(void)bytes;
	return !prefetch->cancelled && request_goes_on(prefetch->request);
}

static int list_pages(struct prefetch *prefetch)
{
	struct storage_listing listing = { prefetch->directory, true,
					   .most = STORAGE_MOST_ENTRIES };

	do {
		struct storage_page *page = &prefetch->pages[prefetch->count];

		if (LEASED(&prefetch->lease, list, &listing, page) < 0)
			return -1;
		prefetch->count++;
		listing.token = page->token;
	} while (listing.token && prefetch->count < MOST_PAGES && !prefetch->wanted);
	return 0;
}

static void *ask(void *context)
{
	struct prefetch *prefetch = context;
	struct lease *lease = &prefetch->lease;

	if (prefetch->directory)
		prefetch->result = list_pages(prefetch);
	else
		prefetch->versioned = lease->backend->is_versioned(lease->storage, &lease->call);
	lease_end(lease, prefetch->result);
	return NULL;
}

// Takes `directory`.
static struct prefetch *start(struct request *request, struct connection *connection,
			      char *directory)
{
	struct prefetch *prefetch = calloc(1, sizeof(*prefetch));

	if (prefetch && lease_begin(&prefetch->lease, request, connection, LEASE_TO_LOOK,
				    &prefetch->fault) == 0) {
		// A copy of the request may not last as long.
		prefetch->request = request->parent ? request->parent : request;
		prefetch->directory = directory;
		prefetch->lease.call.progress = goes_on;
		prefetch->lease.call.context = prefetch;
		prefetch->lease.call.opens_spares = directory && !connection_is_warm(connection);
		if (pthread_create(&prefetch->thread, NULL, ask, prefetch) == 0)
			return prefetch;
		lease_end(&prefetch->lease, 0);
	}
	free(directory);
	free(prefetch);
	return NULL;
}

struct prefetch *prefetch_listing(struct request *request, struct connection *connection,
				  const char *directory)
{
	char *copy = strdup(directory);

	return copy ? start(request, connection, copy) : NULL;
}

struct prefetch *prefetch_versioning(struct request *request, struct connection *connection)
{
	return start(request, connection, NULL);
}

static void join(struct prefetch *prefetch)
{
	prefetch->wanted = true;
	if (!prefetch->joined)
		pthread_join(prefetch->thread, NULL);
	prefetch->joined = true;
}

bool prefetch_lists(const struct prefetch *prefetch, const char *directory)
{
	return prefetch && strcmp(prefetch->directory, directory) == 0;
}

int prefetch_take_page(struct prefetch *prefetch, struct storage_page *page, struct fault *fault)
{
	if (!prefetch)
		return 0;
	join(prefetch);
	if (prefetch->taken < prefetch->count) {
		*page = prefetch->pages[prefetch->taken++];
		return 1;
	}
	if (prefetch->result < 0)
		*fault = prefetch->fault;
	return prefetch->result;
}

void prefetch_free(struct prefetch *prefetch)
{
	if (!prefetch)
		return;
	prefetch->cancelled = true;
	join(prefetch);
	while (prefetch->taken < prefetch->count)
		storage_page_clear(&prefetch->pages[prefetch->taken++]);
	free(prefetch->directory);
	free(prefetch);
}

bool prefetch_is_versioned(struct prefetch *prefetch)
{
	join(prefetch);
	return prefetch->versioned;
}
