// SPDX-License-Identifier: MIT
// Finds out about many paths in fewer round trips than one after another would take.
#include "common/hash.h"
#include "common/map.h"
#include "policy/gate/storage/site.h"
#include "policy/gate/workers.h"

#include <stdlib.h>
#include <sys/param.h>

// How many answers are gathered before they are handed over.
#define WINDOW 256
// A listing takes several round trips, and most bring further directories.
#define JOBS_PER_LISTING 4
#define FEWEST_LISTED 5

struct window {
	struct site *site;
	enum site_question question;
	struct site_answer answers[WINDOW];
	bool asked[WINDOW];
	atomic_size_t entries;
};

static void ask(struct window *window, struct site_answer *answer)
{
	const struct storage_listing listing = { answer->path, .most = MOST_FILES };
	struct lease lease;

	if (window->question == SITE_STAT)
		answer->result =
			site_stat(window->site, answer->path, &answer->entry, NULL, &answer->fault);
	else if (site_lease(window->site, &lease, LEASE_TO_LOOK, &answer->fault) < 0)
		answer->result = -1;
	else
		answer->result = lease_end(&lease, LEASED(&lease, list, &listing, &answer->page));
	window->entries += answer->page.count;
}

// Once huge directories have filled the window, the rest wait for their turn.
static int ask_ahead(size_t index, void *context, struct fault *fault)
{
	struct window *window = context;

	(void)fault;
	window->asked[index] = window->entries < MOST_FILES;
	if (window->asked[index])
		ask(window, &window->answers[index]);
	return 0;
}

static int ask_window(struct window *window, size_t workers, size_t count, site_take *take,
		      void *context)
{
	int result = workers_run(window->site->request, workers, count, ask_ahead, window);

	for (size_t i = 0; i < count; i++) {
		struct site_answer *answer = &window->answers[i];

		if (result == 0 && !window->asked[i])
			ask(window, answer);
		if (result == 0)
			result = take(answer, context);
		storage_page_clear(&answer->page);
		storage_entry_clear(&answer->entry);
	}
	return result;
}

int site_ask_each(struct site *site, enum site_question question, char *const paths[], size_t count,
		  site_take *take, void *context)
{
	struct window *window;
	size_t workers;
	int result = 0;

	if (site_connect(site) < 0)
		return -1;
	window = calloc(1, sizeof(*window));
	if (!window)
		return fault_errno(&site->request->fault, "cannot list");
	window->site = site;
	window->question = question;
	workers = site_workers(site, question == SITE_LIST && count > 2 ? count * JOBS_PER_LISTING
									: count);
	for (size_t first = 0; first < count && result == 0; first += WINDOW) {
		size_t size = MIN(WINDOW, count - first);

		window->entries = 0;
		for (size_t i = 0; i < size; i++)
			window->answers[i] = (struct site_answer){ .path = paths[first + i] };
		result = ask_window(window, workers, size, take, context);
	}
	free(window);
	return result;
}

struct search {
	const char *const *keys;
	struct storage_entry *found;
	struct map numbers; // of the keys, from 1
	size_t missing, budget;
};

// Fails, with no fault, once there is no reason to list on.
static int note_if_wanted(struct storage_entry *entry, void *context)
{
	struct search *search = context;
	size_t number = map_get(&search->numbers, hash_of_string(entry->path));

	if (number && !search->found[number - 1].path &&
	    strcmp(search->keys[number - 1], entry->path) == 0) {
		search->found[number - 1] = *entry;
		*entry = (struct storage_entry){ 0 };
		search->missing--;
	}
	return search->missing > 0 && --search->budget > 0 ? 0 : -1;
}

// A listing leaves out its own marker, so this is never one of the keys.
static char *common_directory(const char *const keys[], size_t count)
{
	size_t length = strlen(keys[0]);

	for (size_t i = 0; i < count; i++)
		while (length > 0 && (keys[0][length - 1] != '/' ||
				      strncmp(keys[0], keys[i], length) != 0 || !keys[i][length]))
			length--;
	return strndup(keys[0], length);
}

bool site_find_listed(struct site *site, const char *const keys[], size_t count,
		      struct storage_entry found[])
{
	struct search search = { keys, found, .missing = count,
				 .budget = site_listing_budget(count) };
	const struct fault before = site->request->fault;
	char *directory;
	bool whole;

	// Elsewhere a listing's etag may not be that of a stat.
	if (count < FEWEST_LISTED || !site_has(site, STORAGE_ANY_PREFIX))
		return false;
	directory = common_directory(keys, count);
	whole = directory && site_allows(site, directory, ACTION_LIST, REACH_READ);
	for (size_t i = 0; whole && i < count; i++)
		whole = map_set(&search.numbers, hash_of_string(keys[i]), i + 1) == 0;
	if (whole && site_walk(site, directory, note_if_wanted, &search) < 0)
		whole = search.missing == 0;
	// Of two equal keys, only one is filled in.
	whole &= search.numbers.count == count;
	site->request->fault = before;
	map_clear(&search.numbers);
	free(directory);
	return whole;
}
