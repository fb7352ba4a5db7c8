// SPDX-License-Identifier: MIT
// A script of the client's name starts it under `belay run`, and a line in the shell's start-up
// files puts that script first on PATH. A hook in the client's settings speaks up where that fails.
#include "cli/agents/setup.h"

#include "cli/agents/files.h"
#include "cli/agents/json-edit.h"
#include "cli/agents/places.h"
#include "cli/agents/template.h"
#include "cli/output/terminal.h"
#include "common/path.h"
#include "common/shown.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define EMPTY_JSON "{}\n"
#define ZSH_STARTUP "$ZDOTDIR/.zshrc|~/.zshrc"
#define FISH_STARTUP "$XDG_CONFIG_HOME/fish/config.fish|~/.config/fish/config.fish"
#define MOST_EDITS 10

enum edit_kind {
	EDIT_FILE,  // the whole file is belay's
	EDIT_LINES, // lines at its end, each with a comment by which it is found again
	EDIT_JSON,
};

struct edit {
	enum edit_kind kind;
	char path[PATH_MAX];
	mode_t mode;
	char *added;
	char *before, *after; // NULL for no file
};

struct setup {
	struct template_values values;
	bool removes;
	char comment[64];
	struct edit edits[MOST_EDITS];
	size_t count;
	bool failed; // memory is short
};

// Takes over `added`.
static void add_edit(struct setup *setup, enum edit_kind kind, const char *place, char *added)
{
	struct edit *edit = &setup->edits[setup->count];

	*edit = (struct edit){ kind, .mode = S_IRUSR | S_IWUSR, .added = added };
	setup->failed |= !added;
	if (*place == '/')
		snprintf(edit->path, sizeof(edit->path), "%s", place);
	if (added && (*place == '/' || place_expand(edit->path, place)))
		setup->count++;
	else
		free(added);
}

static void add_wrapper(struct setup *setup, const char *directory)
{
	const char *name = setup->values.client->name;
	char path[PATH_MAX + 32], *script = NULL;
	size_t length;
	FILE *out = open_memstream(&script, &length);

	if (out) {
		fputs("#!/bin/sh\nexec ", out);
		template_write_command(out, &setup->values, "run");
		fprintf(out, " -- %s \"$@\"\n", name);
		setup->failed |= fclose(out) != 0;
	}
	snprintf(path, sizeof(path), "%s/%s", directory, name);
	add_edit(setup, EDIT_FILE, path, script);
	setup->edits[0].mode = S_IRWXU;
}

static void add_startup_file(struct setup *setup, const char *place, const char *directory)
{
	bool is_fish = strcmp(place, FISH_STARTUP) == 0;
	char line[5 * PATH_MAX];
	struct text text = TEXT_OVER(line);

	text_add(&text, is_fish ? "set -gx PATH " : "export PATH=");
	text_add_quoted(&text, directory);
	text_add(&text, is_fish ? " $PATH\n" : ":\"$PATH\"\n");
	add_edit(setup, EDIT_LINES, place, strdup(line));
}

static bool place_exists(const char *place)
{
	char path[PATH_MAX];

	return place_expand(path, place) && access(path, F_OK) == 0;
}

// To remove, those of every shell, since the user's may have changed.
static void add_startup_files(struct setup *setup, const char *directory)
{
	const char *shell = path_name(getenv("SHELL") ? getenv("SHELL") : "sh");
	bool all = setup->removes, bash = strcmp(shell, "bash") == 0;
	bool zsh = strcmp(shell, "zsh") == 0, fish = strcmp(shell, "fish") == 0;
	bool has_profile = bash && place_exists("~/.bash_profile");
	bool has_login = bash && !has_profile && place_exists("~/.bash_login");

	if (all || bash)
		add_startup_file(setup, "~/.bashrc", directory);
	if (all || has_profile)
		add_startup_file(setup, "~/.bash_profile", directory);
	if (all || has_login)
		add_startup_file(setup, "~/.bash_login", directory);
	if (all || !(zsh || fish || has_profile || has_login))
		add_startup_file(setup, "~/.profile", directory);
	if (all || zsh)
		add_startup_file(setup, ZSH_STARTUP, directory);
	if (all || fish)
		add_startup_file(setup, FISH_STARTUP, directory);
}

static void list_edits(struct setup *setup)
{
	const struct template_values *values = &setup->values;
	const struct agent_client *client = values->client;
	char directory[PATH_MAX];

	snprintf(directory, sizeof(directory), "%s/" WRAPPERS_DIRECTORY "/%s",
		 values->context->settings.data, client->name);
	add_wrapper(setup, directory);
	add_startup_files(setup, directory);
	if (client->json_added)
		add_edit(setup, EDIT_JSON, client->json,
			 template_expand(client->json_added, values));
	if (client->config_added)
		add_edit(setup, client->traits & CLIENT_OWNS_CONFIG ? EDIT_FILE : EDIT_LINES,
			 client->config, template_expand(client->config_added, values));
}

static size_t line_length(const char *line)
{
	size_t length = strcspn(line, "\n");

	return length + (line[length] == '\n');
}

static bool is_ours(const char *line, const char *comment)
{
	size_t length = strcspn(line, "\r\n"), size = strlen(comment);

	return length >= size && memcmp(line + length - size, comment, size) == 0;
}

// A TOML table that the user has already is left to them.
static void append_lines(FILE *out, const char *added, const char *theirs, const char *comment)
{
	bool skips = false, is_ended = !*theirs || text_ends_with(theirs, "\n");

	for (const char *line = added; *line; line += line_length(line)) {
		size_t length = strcspn(line, "\n");

		if (*line == '[')
			skips = memmem(theirs, strlen(theirs), line, length);
		if (!skips)
			fprintf(out, "%s%.*s%s\n", is_ended ? "" : "\n", (int)length, line,
				comment);
		is_ended |= !skips;
	}
}

static char *edit_lines(const struct setup *setup, const struct edit *edit)
{
	char *text = NULL, *theirs;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	bool is_complete = true;

	if (!out)
		return NULL;
	for (const char *line = edit->before ? edit->before : ""; *line; line += line_length(line))
		if (!is_ours(line, setup->comment))
			fwrite(line, 1, line_length(line), out);
	theirs = fflush(out) == 0 ? strdup(text) : NULL;
	// Written as a key, the same table would be there twice.
	if (theirs && !setup->removes && *edit->added == '[')
		is_complete = !strstr(theirs, "\nbelay") && !strstr(theirs, "\nmcp_servers") &&
			      !text_starts_with(theirs, "mcp_servers");
	if (theirs && !setup->removes && is_complete)
		append_lines(out, edit->added, theirs, setup->comment);
	if (fclose(out) != 0 || !theirs) {
		free(text);
		text = NULL;
	}
	free(theirs);
	return text;
}

static enum status work_out(const struct setup *setup, struct edit *edit)
{
	const char *nothing = edit->kind == EDIT_JSON ? EMPTY_JSON : "";
	struct stat link;

	edit->before = file_read_text(edit->path);
	if (!edit->before && errno != ENOENT)
		return report_errno(errno, "nothing was changed: cannot read %s",
				    shown(edit->path));
	if (edit->kind == EDIT_FILE)
		edit->after = strdup(setup->removes ? "" : edit->added);
	else if (edit->kind == EDIT_LINES)
		edit->after = edit_lines(setup, edit);
	else if (setup->removes && edit->before && !strstr(edit->before, "--hook"))
		edit->after = strdup(edit->before);
	else
		edit->after = json_edit(edit->before && *edit->before ? edit->before : nothing,
					edit->added, setup->removes ? JSON_UNMERGE : JSON_MERGE);
	if (!edit->after && errno == EINVAL)
		return report(
			FAULT_BAD_CONFIG,
			"nothing was changed: %s is not the JSON that %s reads; mend it first",
			shown(edit->path), setup->values.client->title);
	if (!edit->after)
		return report_errno(errno, "cannot change %s", shown(edit->path));
	// A file that held belay's part alone goes with it.
	if (strcmp(edit->after, nothing) == 0 &&
	    (!edit->before || (strcmp(edit->before, nothing) != 0 &&
			       lstat(edit->path, &link) == 0 && !S_ISLNK(link.st_mode)))) {
		free(edit->after);
		edit->after = NULL;
	}
	return STATUS_DONE;
}

static bool changes(const struct edit *edit)
{
	return edit->before && edit->after ? strcmp(edit->before, edit->after) != 0
					   : edit->before != edit->after;
}

// Only belay's part is shown: the rest may hold keys.
static void show(const struct setup *setup, const struct edit *edit)
{
	const char *text = edit->added;

	if (edit->kind == EDIT_LINES)
		text = setup->removes ? edit->before : edit->after;
	else if (edit->kind == EDIT_FILE && edit->mode & S_IXUSR)
		text = "(a script that starts the client under `belay run`)";
	printf("%s\n", terminal_path(edit->path));
	for (const char *line = text; line && *line; line += line_length(line))
		if (edit->kind != EDIT_LINES || is_ours(line, setup->comment))
			printf("  %c %.*s\n", setup->removes ? '-' : '+', (int)strcspn(line, "\n"),
			       line);
}

static enum status make(const struct edit *edit)
{
	if (edit->after ? file_replace_text(edit->path, edit->after, edit->mode) < 0
			: unlink(edit->path) < 0)
		return report_errno(errno, "cannot change %s; make that change by hand",
				    shown(edit->path));
	return STATUS_DONE;
}

static void print_advice(const struct setup *setup)
{
	const struct agent_client *client = setup->values.client;
	char *registration = template_expand(client->registration, &setup->values);

	printf("\nWith no setup, this starts %s guarded:\n\n", client->title);
	template_write_command(stdout, &setup->values, "run");
	printf(" -- %s%s%s\n\n", client->name, client->leading ? " " : "",
	       client->leading ? client->leading : "");
	if (client->consent)
		printf("%s Until then, pauses tell its steps apart.\n\n", client->consent);
	printf("To offer belay's MCP server to sessions outside a run too:\n\n%s",
	       registration ? registration : "");
	free(registration);
}

static void print_outcome(const struct setup *setup, size_t changed)
{
	const struct agent_client *client = setup->values.client;

	if (setup->removes)
		printf(changed ? "\nRemoved. In a new shell, plain `%s` is no longer guarded.\n"
			       : "`belay setup %s` has nothing to remove.\n",
		       client->name);
	else
		printf("%s In a new shell, plain `%s` is guarded.\n"
		       "`belay setup %s --remove` takes that out.\n",
		       changed ? "\nDone." : "It is set up already.", client->name, client->name);
	if (!setup->removes && client->consent && client->config_added)
		puts(client->consent);
}

static enum status carry_out(struct setup *setup, bool applies)
{
	const char *name = setup->values.client->name;
	enum status status = setup->failed ? report_errno(ENOMEM, "cannot set up") : STATUS_DONE;
	size_t changed = 0;

	for (size_t i = 0; i < setup->count && status == STATUS_DONE; i++)
		status = work_out(setup, &setup->edits[i]);
	if (status != STATUS_DONE)
		return status;
	for (size_t i = 0; i < setup->count; i++) {
		if (!changes(&setup->edits[i]))
			continue;
		if (changed++ == 0 && !applies)
			printf("`belay setup %s --apply` keeps plain `%s` guarded, by these changes:\n\n",
			       name, name);
		show(setup, &setup->edits[i]);
	}
	for (size_t i = 0; applies && i < setup->count; i++)
		if (changes(&setup->edits[i]) && make(&setup->edits[i]) != STATUS_DONE)
			status = STATUS_FAILED;
	if (status == STATUS_DONE && (applies || changed == 0))
		print_outcome(setup, changed);
	if (!applies)
		print_advice(setup);
	return status;
}

enum status setup_client(const struct context *context, const struct agent_client *client,
			 const struct options *options)
{
	struct setup setup = {
		.values = { context, client,
			    options->given[OPTION_CONFIG] ? context->settings.config : NULL, "" },
		.removes = options->given[OPTION_REMOVE],
	};
	bool applies = setup.removes || options->given[OPTION_APPLY];
	enum status status = applies ? context_require_outside(context, "setup") : STATUS_DONE;

	if (status != STATUS_DONE)
		return status;
	if (setup.removes && options->given[OPTION_APPLY])
		return report_usage("setup", "give --apply or --remove, not both");
	snprintf(setup.comment, sizeof(setup.comment), " # belay setup %s", client->name);
	list_edits(&setup);
	status = carry_out(&setup, applies);
	for (size_t i = 0; i < setup.count; i++) {
		free(setup.edits[i].added);
		free(setup.edits[i].before);
		free(setup.edits[i].after);
	}
	return status;
}
