// SPDX-License-Identifier: MIT
#include "cli/agents/places.h"

#include "backends/trash/keep/housekeeping.h"
#include "common/path.h"
#include "common/resolve.h"

#include <stdio.h>
#include <stdlib.h>

static const char shell_state[] =
	"~/.bash_history*\0"
	"~/.ash_history*\0"
	"~/.sh_history\0"
	"~/.histfile*\0"
	"$HISTFILE*\0"
	"$ZDOTDIR/.zsh_history*|~/.zsh_history*\0"
	"$ZDOTDIR/.zhistory*|~/.zhistory*\0"
	"$ZDOTDIR/.zcompdump*|~/.zcompdump*\0"
	"$XDG_DATA_HOME/fish|~/.local/share/fish\0"
	"$XDG_CONFIG_HOME/fish/fish_variables*|~/.config/fish/fish_variables*\0";

const char *place_expand(char path[PATH_MAX], const char *place)
{
	while (place && *place) {
		size_t length = strcspn(place, "|"), first = strcspn(place, "/|*");
		const char *base = *place == '~' ? context_home() : "";
		char variable[64];

		if (*place == '$') {
			snprintf(variable, sizeof(variable), "%.*s", (int)first - 1, place + 1);
			base = getenv(variable);
		}
		if (base && (*place == '/' || *base == '/') &&
		    snprintf(path, PATH_MAX, "%s%.*s", base, (int)(length - first), place + first) <
			    PATH_MAX)
			return path;
		place += length + (place[length] == '|');
	}
	return NULL;
}

static void add_path(struct text *list, int owner, char *path)
{
	// Without its star, this would be the directory itself.
	bool is_prefix = text_ends_with(path, "*") && !text_ends_with(path, "/.*");
	char *real;

	path[strlen(path) - is_prefix] = '\0';
	real = resolve(path, NULL);
	if (real && real[1] && list->length + strlen(real) + 4 < list->size) {
		text_add_char(list, (char)owner);
		text_add(list, real);
		text_add_listed(list, is_prefix ? "*" : "");
	}
	free(real);
}

static void add_places(struct text *list, int owner, const char *places, const char *project)
{
	char path[PATH_MAX];

	FOR_EACH_LISTED (place, places ? places : "") {
		if (*place == '.')
			snprintf(path, sizeof(path), "%s%s", project, place + 1);
		if (*place == '.' || place_expand(path, place))
			add_path(list, owner, path);
	}
}

void places_list_housekeeping(struct run_state *state, const struct context *context)
{
	const struct config_list *configured = &context->config->trash.housekeeping;
	const char *project = context->settings.project;
	struct text list = TEXT_OVER(state->housekeeping);
	const struct agent_client *client;

	for (size_t i = 0; i < configured->count; i++)
		add_path(&list, STATE_OF_AGENT, configured->items[i]);
	add_places(&list, STATE_OF_SHELL, shell_state, project);
	for (int i = 0; (client = clients_at((size_t)i)); i++) {
		add_places(&list, STATE_OF_CLIENT + i, client->state, project);
		add_places(&list, STATE_OF_HELPERS + i, client->shared, project);
	}
}

bool places_is_wrapper(const struct context *context, const char *path)
{
	char wrappers[PATH_MAX], *real = resolve(path, NULL);
	bool is_wrapper;

	snprintf(wrappers, sizeof(wrappers), "%s/" WRAPPERS_DIRECTORY, context->settings.data);
	is_wrapper = real && path_within(real, wrappers);
	free(real);
	return is_wrapper;
}

const char *places_find_program(char path[PATH_MAX], const struct context *context,
				const char *name)
{
	struct text found = text_over(path, PATH_MAX);
	const char *rest = getenv("PATH");

	while ((rest = path_search(&found, rest, name)))
		if (!places_is_wrapper(context, path))
			return path;
	return NULL;
}

// Some package managers install a script that names the package, in place of a link into it.
bool places_is_client(const struct agent_client *client, const char *path)
{
	char real[PATH_MAX], start[4096] = "";

	if (!client->package || (realpath(path, real) && strcasestr(real, client->package)))
		return true;
	return sys_read_file(AT_FDCWD, path, start, sizeof(start)) > 0 &&
	       strcasestr(start, client->package);
}
