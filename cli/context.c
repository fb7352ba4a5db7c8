// SPDX-License-Identifier: MIT
#include "cli/context.h"

#include "backends/trash/keep/environment.h"
#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/installed.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/credentials.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

// The settings of a new run, while they are being gathered.
struct draft {
	char *root, *config, *config_folder, *data, *desktop, *library;
	struct text scratch, exclude, protect, secrets;
	char buffers[4][SETTINGS_SIZE];
};

const char *context_home(void)
{
	const char *home = getenv("HOME");
	const struct passwd *user = home && *home == '/' ? NULL : getpwuid(geteuid());

	return user ? user->pw_dir : home && *home == '/' ? home : NULL;
}

// `name` under an XDG base directory.
static int xdg_path(char path[PATH_MAX], const char *variable, const char *fallback,
		    const char *name)
{
	const char *base = getenv(variable), *home = base && *base == '/' ? NULL : context_home();
	struct text text = text_over(path, PATH_MAX);

	if (!home && !(base && *base == '/'))
		return -1;
	text_add(&text, home ? home : base);
	if (home)
		path_add(&text, fallback);
	path_add(&text, name);
	return 0;
}

static int data_path(char path[PATH_MAX], const char *name)
{
	return xdg_path(path, "XDG_DATA_HOME", ".local/share", name);
}

static int config_path_of(char path[PATH_MAX], const char *name)
{
	return xdg_path(path, "XDG_CONFIG_HOME", ".config", name);
}

static void add_listed(struct text *list, const char *item)
{
	FOR_EACH_LISTED (present, list->bytes)
		if (strcmp(present, item) == 0)
			return;
	text_add_bytes(list, item, strlen(item) + 1);
}

// The links that lead to it are protected too. Returns the real path, to be freed.
static char *protect(struct draft *draft, const char *path)
{
	char buffer[SETTINGS_SIZE];
	struct text links = TEXT_OVER(buffer);
	char *real = resolve(path, &links);

	FOR_EACH_LISTED (link, buffer)
		add_listed(&draft->protect, link);
	if (real)
		add_listed(&draft->protect, real);
	return real;
}

// The folders before a pattern's first wildcard may be links.
static void add_pattern(struct text *list, const char *pattern)
{
	size_t fixed = strcspn(pattern, "*?[");
	const char *slash = *pattern == '/' ? memrchr(pattern, '/', fixed) : NULL;
	char *folder =
		slash && slash > pattern ? strndup(pattern, (size_t)(slash - pattern)) : NULL;
	char *real = folder ? resolve(folder, NULL) : NULL;

	if (real && real[1] && !strpbrk(real, "*?[")) {
		text_add(list, real);
		pattern = slash;
	}
	text_add_bytes(list, pattern, strlen(pattern) + 1);
	free(folder);
	free(real);
}

static int add_lists(struct draft *draft, const struct config_trash *trash)
{
	for (size_t i = 0; i < trash->scratch.count; i++)
		add_pattern(&draft->scratch, trash->scratch.items[i]);
	for (size_t i = 0; i < trash->exclude.count; i++) {
		char *real = resolve(trash->exclude.items[i], NULL);

		if (!real)
			return -1;
		add_listed(&draft->exclude, real);
		free(real);
	}
	return 0;
}

static void hide(struct draft *draft, const char *path)
{
	char *real = protect(draft, path);

	if (real)
		add_listed(&draft->secrets, real);
	free(real);
}

static void hide_ssh_keys(struct draft *draft, const struct config *config)
{
	const char *agent = getenv(AGENT_VARIABLE);

	for (size_t i = 0; i < config->key_files.count; i++)
		hide(draft, config->key_files.items[i]);
	if (config->host_count > 0 && agent && *agent)
		hide(draft, agent);
}

// Beside a belay.ini with no remotes, a .env is more likely the project's own.
static int hide_credentials(struct draft *draft, const struct context *context,
			    const char *config_path, const char *own_folder)
{
	static const char *const names[] = { CREDENTIALS_FILE, DOTENV_FILE };
	char *config = resolve_name(config_path), *own = resolve(own_folder, NULL);

	draft->config_folder = config && own ? strndup(config, path_folder_length(config)) : NULL;
	for (size_t i = 0; i < COUNT_OF(names) && draft->config_folder; i++) {
		char path[PATH_MAX];
		struct statx status;

		snprintf(path, sizeof(path), "%s/%s", draft->config_folder, names[i]);
		if (!context_has_remotes(context) &&
		    (strcmp(draft->config_folder, own) != 0 || path_stat(path, &status) < 0))
			continue;
		hide(draft, path);
	}
	hide_ssh_keys(draft, context->config);
	free(config);
	free(own);
	return draft->config_folder ? 0 : -1;
}

// Takes over `path`.
static void protect_folder_of(struct draft *draft, const struct context *context, char *path)
{
	if (path)
		path[path_folder_length(path)] = '\0';
	// In a build tree the folder holds more than belay's installed files.
	if (path && !path_within(context->program, path))
		add_listed(&draft->protect, path);
	free(path);
}

// LD_PRELOAD has no way to quote these, so such a library goes by a link in the data folder.
static char *nameable_library(char *library, const char *data)
{
	char id[ID_SIZE], *link;
	int folder;

	if (!library || !strpbrk(library, UNFIT_FOR_PRELOAD) ||
	    asprintf(&link, "%s/library-%s/" LIBRARY_NAME, data,
		     id_format(id, hash_of_string(library))) < 0)
		return library;
	link[path_folder_length(link)] = '\0';
	folder = store_open_home(link);
	link[strlen(link)] = '/';
	if (SYS(symlinkat, (long)library, folder, (long)LIBRARY_NAME) < 0 && errno != EEXIST) {
		free(link);
		link = NULL;
	}
	sys_close(folder);
	if (link)
		free(library);
	return link ? link : library;
}

static int protect_installed(struct draft *draft, const struct context *context,
			     const char *library)
{
	draft->library = protect(draft, library);
	if (!draft->library)
		return -1;
	free(protect(draft, context->program));
	protect_folder_of(draft, context, strdup(draft->library));
	protect_folder_of(draft, context, protect(draft, context->shims));
	draft->library = nameable_library(draft->library, draft->data);
	return 0;
}

static enum status find_installed(struct context *context, struct text *library)
{
	struct text shims = TEXT_OVER(context->shims);

	if (sys_readlink(AT_FDCWD, "/proc/self/exe", context->program, sizeof(context->program)) <
	    0)
		return report_errno(errno, "cannot find belay's own files without /proc");
	if (installed_find(library, PART_LIBRARY, PART_PROGRAM, context->program) < 0 ||
	    installed_find(&shims, PART_SHIM, PART_PROGRAM, context->program) < 0)
		return report(
			"NOT_FOUND",
			"%s or the shims are missing from the installation of %s; run `make install` again",
			LIBRARY_NAME, shown(context->program));
	text_cut(&shims, path_folder_length(shims.bytes));
	return STATUS_DONE;
}

enum absence {
	ABSENCE_IS_AN_ERROR,
	ABSENCE_MEANS_DEFAULTS
};

static enum status load_config(struct context *context, const char *path, enum absence absence)
{
	char *error = NULL;
	enum status status = STATUS_DONE;

	context->config = config_load(path, &error);
	if (!context->config && errno == ENOENT && absence == ABSENCE_MEANS_DEFAULTS) {
		free(error);
		error = NULL;
		context->config = config_load(NULL, &error);
	}
	if (!context->config)
		status = error ? report("BAD_CONFIG", "%s", error)
			       : report_errno(errno, "cannot read %s", shown(path));
	free(error);
	return status;
}

int context_change(struct context *context, const struct settings *settings)
{
	struct text assignment = TEXT_OVER(context->assignment);

	text_add(&assignment, SETTINGS_VARIABLE "=");
	settings_encode(settings, &assignment);
	return assignment.overflowed
		       ? -1
		       : settings_decode(&context->settings, strchr(assignment.bytes, '=') + 1,
					 context->storage);
}

bool context_has_remotes(const struct context *context)
{
	for (size_t kind = 0; kind < STORAGE_KIND_COUNT; kind++)
		if (context->config->has_kind[kind])
			return true;
	return false;
}

static enum status encode(struct context *context, const struct draft *draft)
{
	const struct config_trash *trash = &context->config->trash;
	const struct settings settings = {
		.run = TIME_TO_ID(sys_now()),
		.view = settings_view(),
		.max_copy = trash->max_copy,
		.proceed = trash->proceed,
		.root = draft->root,
		.config = draft->config,
		.config_folder = draft->config_folder,
		.data = draft->data,
		.desktop = draft->desktop ? draft->desktop : "",
		.library = draft->library,
		.scratch = draft->scratch.bytes,
		.exclude = draft->exclude.bytes,
		.protect = draft->protect.bytes,
		.secrets = draft->secrets.bytes,
	};

	if (strlen(draft->root) > PATH_MAX / 2 || context_change(context, &settings) < 0)
		return report("TOO_LARGE",
			      "the paths and patterns in %s are too long; shorten them",
			      shown(draft->config));
	return STATUS_DONE;
}

static enum status draft_run(struct context *context, struct draft *draft, const char *config_path,
			     const char *library)
{
	char data[PATH_MAX], root[PATH_MAX], desktop[PATH_MAX], folder[PATH_MAX], ini[PATH_MAX];
	enum status status;

	if (data_path(data, "belay") < 0 || data_path(root, "belay/trash") < 0 ||
	    data_path(desktop, "Trash") < 0 || config_path_of(folder, "belay") < 0 ||
	    config_path_of(ini, "belay/belay.ini") < 0)
		return report("NOT_FOUND",
			      "this user has no home folder to keep the trash in; set HOME");
	status = load_config(context, config_path ? config_path : ini,
			     config_path ? ABSENCE_IS_AN_ERROR : ABSENCE_MEANS_DEFAULTS);
	if (status != STATUS_DONE)
		return status;
	draft->desktop = context->config->trash.desktop ? resolve(desktop, NULL) : NULL;
	draft->data = protect(draft, data);
	free(protect(draft, folder));
	free(protect(draft, ini));
	draft->config = protect(draft, config_path ? config_path : ini);
	draft->root =
		protect(draft, context->config->trash.root ? context->config->trash.root : root);
	if (!draft->config || !draft->root || !draft->data ||
	    hide_credentials(draft, context, config_path ? config_path : ini, folder) < 0 ||
	    protect_installed(draft, context, library) < 0 ||
	    add_lists(draft, &context->config->trash) < 0)
		return report_errno(errno,
				    "cannot resolve the paths of the trash and its settings");
	return encode(context, draft);
}

static enum status start_run(struct context *context, const char *config_path, const char *library)
{
	struct draft *draft = calloc(1, sizeof(*draft));
	enum status status;

	if (!draft)
		return report_errno(errno, "cannot start");
	draft->scratch = TEXT_OVER(draft->buffers[0]);
	draft->exclude = TEXT_OVER(draft->buffers[1]);
	draft->protect = TEXT_OVER(draft->buffers[2]);
	draft->secrets = TEXT_OVER(draft->buffers[3]);
	status = draft_run(context, draft, config_path, library);
	free(draft->root);
	free(draft->config);
	free(draft->config_folder);
	free(draft->data);
	free(draft->desktop);
	free(draft->library);
	free(draft);
	return status;
}

// The run has its settings, so a belay.ini that has since been broken must not stop an undo.
static enum status join_run(struct context *context, const char *inherited)
{
	snprintf(context->assignment, sizeof(context->assignment), SETTINGS_VARIABLE "=%s",
		 inherited);
	context->config = config_load(context->settings.config, &context->config_error);
	if (context->config)
		return STATUS_DONE;
	if (errno == ENOENT) {
		free(context->config_error);
		context->config_error = NULL;
	}
	return load_config(context, NULL, ABSENCE_MEANS_DEFAULTS);
}

static bool is_this_runs(const struct context *context, const char *config_path)
{
	char *real = resolve(config_path, NULL);
	bool same = real && strcmp(real, context->settings.config) == 0;

	free(real);
	return same;
}

enum status context_open(struct context *context, const char *config_path)
{
	const char *inherited = getenv(SETTINGS_VARIABLE);
	bool joins =
		inherited && settings_decode(&context->settings, inherited, context->storage) == 0;
	char buffer[PATH_MAX];
	struct text library = TEXT_OVER(buffer);
	enum status status = find_installed(context, &library);

	context->config = NULL;
	context->config_error = NULL;
	context->inside_run = joins || environment_preloads(environ) || sys_supervised();
	if (status != STATUS_DONE)
		return status;
	if (config_path && context->inside_run && !(joins && is_this_runs(context, config_path)))
		return report(
			"DENIED",
			"a run keeps the settings that it started with; use --config from outside it");
	return joins ? join_run(context, inherited) : start_run(context, config_path, buffer);
}

void context_close(struct context *context)
{
	config_free(context->config);
	free(context->config_error);
}

enum status context_require_outside(const struct context *context, const char *command)
{
	if (!context->inside_run)
		return STATUS_DONE;
	return report(
		"DENIED",
		"`belay %s` is refused inside a run; the user can do it from a shell that belay does not guard",
		command);
}
