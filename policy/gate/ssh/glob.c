// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/glob.h"

#include "common/path.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

// One component of the pattern, applied to the directories that the ones before it have matched.
struct component {
	struct site *site;
	char pattern[PATH_MAX];
	bool is_directory;           // a slash follows it
	struct config_list doubtful; // paths that match if they are there, and of the right type
	struct config_list *matches;
};

const char *glob_take_literal(const char *pattern, struct text *literal)
{
	size_t kept = literal->length;
	const char *rest = pattern;

	for (const char *at = pattern; *at; at++) {
		if (strchr("*?[", *at)) {
			text_cut(literal, kept);
			return rest;
		}
		at += *at == '\\' && at[1];
		text_add_char(literal, *at);
		if (*at == '/') {
			kept = literal->length;
			rest = at + 1;
		}
	}
	return NULL;
}

// As in sh, what cannot be reached simply does not match.
static int pass_over(struct site *site, const struct fault *fault)
{
	if (fault->code == FAULT_NOT_FOUND || fault->code == FAULT_PERMISSION ||
	    fault->code == FAULT_DENIED)
		return 0;
	site->request->fault = *fault;
	return -1;
}

static int add_match(struct component *component, const char *directory, const char *name)
{
	struct fault *fault = &component->site->request->fault;
	char path[PATH_MAX];

	if (component->matches->count == MOST_FILES ||
	    snprintf(path, sizeof(path), "%s%s%s", directory, name,
		     component->is_directory ? "/" : "") >= PATH_MAX)
		return fault_set(fault, FAULT_TOO_LARGE,
				 "a wildcard matches too much; use a narrower one");
	return config_list_add(component->matches, path) < 0
		       ? fault_errno(fault, "cannot expand a wildcard")
		       : 0;
}

static int add_doubtful(struct component *component, const char *directory, const char *name)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s%s", directory, name) >= PATH_MAX ||
	    config_list_add(&component->doubtful, path) == 0)
		return 0;
	return fault_errno(&component->site->request->fault, "cannot expand a wildcard");
}

static int take_stat(struct site_answer *answer, void *context)
{
	struct component *component = context;

	if (answer->result < 0)
		return pass_over(component->site, &answer->fault);
	if (component->is_directory && !answer->entry.directory)
		return 0;
	return add_match(component, answer->path, "");
}

static int add_if_matching(struct component *component, const char *directory,
			   struct storage_entry *entry)
{
	char *name = entry->path + strlen(directory);

	name[strcspn(name, "/")] = '\0';
	if (fnmatch(component->pattern, name, FNM_PERIOD) != 0)
		return 0;
	if (!component->is_directory || entry->directory)
		return add_match(component, directory, name);
	return entry->link ? add_doubtful(component, directory, name) : 0;
}

static int take_listing(struct site_answer *answer, void *context)
{
	struct component *component = context;
	struct site *site = component->site;
	int result = 0;

	if (answer->result < 0 && answer->fault.code == FAULT_DENIED &&
	    strcmp(answer->path, site->path) == 0) {
		site->request->fault = answer->fault;
		return -1;
	}
	if (answer->result < 0)
		return pass_over(site, &answer->fault);
	if (answer->page.truncated)
		return fault_set(&site->request->fault, FAULT_TOO_LARGE,
				 "%s holds too much for a wildcard; name the files",
				 site_shown(site, answer->path));
	for (size_t i = 0; i < answer->page.count && result == 0; i++)
		result = add_if_matching(component, answer->path, &answer->page.entries[i]);
	return result;
}

static int match_in(struct component *component, const struct config_list *directories)
{
	struct config_list *doubtful = &component->doubtful;
	struct site *site = component->site;
	char buffer[PATH_MAX];
	struct text name = TEXT_OVER(buffer);
	int result = 0;

	if (glob_take_literal(component->pattern, &name))
		result = site_ask_each(site, SITE_LIST, directories->items, directories->count,
				       take_listing, component);
	else if (strcmp(buffer, "..") == 0 && directories->count > 0)
		result = fault_set(
			&site->request->fault, FAULT_DENIED,
			"a wildcard is not expanded across \"..\"; write the path without that");
	else
		for (size_t i = 0; i < directories->count && result == 0; i++)
			result = add_doubtful(component, directories->items[i], buffer);
	if (result == 0)
		result = site_ask_each(site, SITE_STAT, doubtful->items, doubtful->count, take_stat,
				       component);
	config_list_clear(doubtful);
	return result;
}

static int by_bytes(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

int glob_match(struct site *site, const char *pattern, struct config_list *matches)
{
	struct component component = { site, .matches = matches };
	int result = site_make_directory(site) < 0 ? -1 : add_match(&component, site->path, "");

	while (result == 0 && *pattern) {
		struct config_list directories = *matches;
		size_t length = strcspn(pattern, "/");

		snprintf(component.pattern, sizeof(component.pattern), "%.*s", (int)length,
			 pattern);
		component.is_directory = pattern[length] == '/';
		pattern += length + strspn(pattern + length, "/");
		*matches = (struct config_list){ 0 };
		result = match_in(&component, &directories);
		config_list_clear(&directories);
	}
	for (size_t i = 0, skipped = strlen(site->path); i < matches->count; i++)
		memmove(matches->items[i], matches->items[i] + skipped,
			strlen(matches->items[i] + skipped) + 1);
	if (matches->count > 1)
		qsort(matches->items, matches->count, sizeof(*matches->items), by_bytes);
	return result;
}
