// SPDX-License-Identifier: MIT
#include "cli/mcp/fence.h"

#include "backends/trash/keep/protect.h"
#include "backends/trash/shim.h"
#include "backends/trash/trash.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/walk.h"
#include "policy/credentials/credentials.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

// With the links that lead to it.
static void add_resolved(struct text *list, const char *path)
{
	char *real = resolve(path, list);

	if (real)
		text_add_listed(list, real);
	free(real);
}

// A key in ~/.ssh may really live elsewhere, as among someone's dotfiles.
static void add_ssh_directory(struct text *list, const char *home)
{
	char buffer[PATH_MAX + NAME_MAX + 2];
	struct text path = TEXT_OVER(buffer);
	const struct dirent *entry;
	size_t length;
	DIR *directory;

	text_add(&path, home);
	path_add(&path, ".ssh");
	add_resolved(list, buffer);
	length = path.length;
	directory = opendir(buffer);
	while (directory && (entry = readdir(directory))) {
		struct statx status;

		text_cut(&path, length);
		path_add(&path, entry->d_name);
		if (path_stat(buffer, &status) == 0 &&
		    (S_ISLNK(status.stx_mode) ||
		     (S_ISREG(status.stx_mode) && status.stx_nlink > 1)))
			add_resolved(list, buffer);
	}
	if (directory)
		closedir(directory);
}

static void add_from_directory(struct text *list, const char *directory, const char *name)
{
	char buffer[PATH_MAX + NAME_MAX + 2];
	struct text path = TEXT_OVER(buffer);

	text_add(&path, directory);
	path_add(&path, name);
	add_resolved(list, buffer);
}

static void add_from_policy(struct text *list, const struct config *config, const char *directory)
{
	for (size_t i = 0; i < config->key_files.count; i++)
		add_resolved(list, config->key_files.items[i]);
	if (config->trash.root)
		add_resolved(list, config->trash.root);
	add_from_directory(list, directory, CREDENTIALS_FILE);
	if (config->references.count > 0) {
		add_from_directory(list, directory, DOTENV_FILE);
		add_resolved(list, DOTENV_FILE);
	}
}

// Outside a run the keep path has no settings to inherit, and would not know of --config. They
// must not stay in the environment, or the gate would take itself to be inside one.
static int join_trash(const struct context *context, struct fault *fault)
{
	if (context->inside_run)
		return 0;
	if (setenv(SETTINGS_VARIABLE, strchr(context->assignment, '=') + 1, 1) < 0 ||
	    !shim_settings())
		return fault_errno(fault, "cannot find the trash");
	return unsetenv(SETTINGS_VARIABLE);
}

int fence_build(struct fence *fence, const struct context *context, struct fault *fault)
{
	struct text list = TEXT_OVER(fence->protect);
	const char *home = context_home();
	char *error = NULL;
	struct config *config;

	if (join_trash(context, fault) < 0)
		return -1;
	withhold_begin(&context->settings);
	// The gate reads the policy afresh, so it may use keys that are new since the start.
	config = config_load(context->settings.config, &error);
	FOR_EACH_LISTED (path, context->settings.protect)
		text_add_listed(&list, path);
	FOR_EACH_LISTED (path, context->settings.secrets)
		text_add_listed(&list, path);
	text_add_listed(&list, "/proc");
	if (home)
		add_ssh_directory(&list, home);
	add_from_policy(&list, config ? config : context->config, context->settings.config_dir);
	config_free(config);
	free(error);
	fence->settings = context->settings;
	fence->settings.protect = fence->protect;
	return list.overflowed ? fault_set(fault, FAULT_TOO_LARGE,
					   "belay.ini names too many key files to protect")
			       : 0;
}

static bool is_stream(const char *path)
{
	struct statx status;

	return strcmp(path, "-") == 0 || resolve_passes_proc(path) ||
	       (sys_stat_following(AT_FDCWD, path, &status) == 0 && !S_ISREG(status.stx_mode) &&
		!S_ISDIR(status.stx_mode));
}

static bool is_protected(const struct settings *fenced, const char *real)
{
	struct statx status;

	return protect_covers(fenced, real) ||
	       (path_stat(real, &status) == 0 && protect_has_inode(fenced, &status));
}

static bool has_twins(const struct settings *fenced)
{
	struct statx own;

	FOR_EACH_LISTED (path, fenced->protect)
		if (path_stat(path, &own) == 0 && S_ISREG(own.stx_mode) && own.stx_nlink > 1)
			return true;
	return false;
}

struct link_search {
	const struct settings *fenced;
	const char *directory;
	struct fault *fault;
};

static int refuse_twin(const struct walk_entry *entry, void *context)
{
	const struct link_search *search = context;

	if (!S_ISREG(entry->status.stx_mode) || entry->status.stx_nlink == 1 ||
	    !protect_has_inode(search->fenced, &entry->status))
		return WALK_ON;
	return fault_set(
		search->fault, FAULT_DENIED,
		"%s%s is a hard link to one of belay's own files or the user's keys, which no tool reads",
		shown(search->directory), shown(entry->path));
}

int fence_check_contents(const struct settings *fenced, const char *path, struct fault *fault)
{
	struct link_search search = { fenced, path, fault };
	int directory = has_twins(fenced) ? sys_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0) : -1;
	int result = directory < 0
			     ? 0
			     : walk(directory, ".", &(struct walker){ refuse_twin, NULL, &search });

	if (result < 0 && !fault->code)
		fault_errno(fault, "cannot read all of %s", shown(path));
	sys_close(directory);
	return result;
}

// Sandboxes keep .git, .mcp.json and their like read-only, since what is there is run outside.
static int check_unapproved(const char *real, struct fault *fault)
{
	char *here = resolve(".", NULL);
	bool within = here && path_within(real, here);
	bool hidden = within && strstr(real + strlen(here) - text_ends_with(here, "/"), "/.");

	free(here);
	if (!within)
		return fault_set(
			fault, FAULT_DENIED,
			"%s is outside the working folder; give `to` a relative name, or leave it out",
			shown(real));
	if (hidden)
		return fault_set(
			fault, FAULT_DENIED,
			"%s is hidden, or in a hidden folder; give `to` a name that does not start with a dot, or leave it out",
			shown(real));
	return 0;
}

int fence_check_spelling(const char *path, struct fault *fault)
{
	if (strcmp(path, "~") == 0 || text_starts_with(path, "~/"))
		return fault_set(fault, FAULT_USAGE,
				 "no shell expands the ~ in %s; give the full path", shown(path));
	if (text_starts_with(path, "file://"))
		return fault_set(fault, FAULT_USAGE, "give %s as a plain path, without file://",
				 shown(path));
	return 0;
}

int fence_check(const struct settings *fenced, const char *path, struct fault *fault)
{
	char *real = resolve(path, NULL);
	int result = 0;

	if (is_stream(path))
		result = fault_set(
			fault, FAULT_USAGE,
			"%s is a stream or a device; a tool takes only an ordinary file or folder",
			shown(path));
	else if (!real)
		result = fault_errno(fault, "cannot resolve %s", shown(path));
	else if (fence_check_spelling(path, fault) < 0)
		result = -1;
	else if (resolve_is_url(path))
		result = fault_set(fault, FAULT_USAGE, "%s is a URL, where a local path is needed",
				   shown(path));
	else if (is_protected(fenced, real))
		result = fault_set(
			fault, FAULT_DENIED,
			"%s is among belay's own files or the user's keys, which no tool reads or writes",
			shown(real));
	free(real);
	return result;
}

// A copy of a key is the key, and a copy of a directory could land on what is protected.
int fence_check_restore(const struct settings *fenced, const char *path, const char *to,
			struct fault *fault)
{
	if (protect_covers(fenced, path) ||
	    (to && (protect_lies_below(fenced, path) || protect_lies_below(fenced, to))))
		return fault_set(
			fault, FAULT_DENIED,
			"this would touch belay's own files or the user's keys; the user can do it with `belay trash restore`");
	return to ? check_unapproved(to, fault) : 0;
}

bool fence_hides(const char *path, const void *fenced)
{
	return protect_covers(fenced, path);
}
