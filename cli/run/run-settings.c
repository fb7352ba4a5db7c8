// SPDX-License-Identifier: MIT
#include "cli/run/run-settings.h"

#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/installed.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/credentials/credentials.h"

#include <errno.h>
#include <stdlib.h>

struct draft {
	char *root, *config, *config_folder, *data, *desktop, *library;
	struct text scratch, exclude, protect, secrets;
	char buffers[4][SETTINGS_SIZE];
};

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

int places_find(struct places *places)
{
	if (data_path(places->data, "belay") < 0 || data_path(places->trash, "belay/trash") < 0 ||
	    data_path(places->desktop, "Trash") < 0 ||
	    config_path_of(places->config_folder, "belay") < 0)
		return -1;
	return config_path_of(places->config, "belay/belay.ini");
}

static void add_once(struct text *list, const char *item)
{
	FOR_EACH_LISTED (present, list->bytes)
		if (strcmp(present, item) == 0)
			return;
	text_add_listed(list, item);
}

// The links that lead to it are protected too. Returns the real path, to be freed.
static char *protect(struct draft *draft, const char *path)
{
	char buffer[SETTINGS_SIZE];
	struct text links = TEXT_OVER(buffer);
	char *real = resolve(path, &links);

	FOR_EACH_LISTED (link, buffer)
		add_once(&draft->protect, link);
	if (real)
		add_once(&draft->protect, real);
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
	text_add_listed(list, pattern);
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
		add_once(&draft->exclude, real);
		free(real);
	}
	return 0;
}

static void hide(struct draft *draft, const char *path)
{
	char *real = protect(draft, path);

	if (real)
		add_once(&draft->secrets, real);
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
		add_once(&draft->protect, path);
	free(path);
}

static int add_link(int folder, const char *name, const char *target)
{
	return SYS(symlinkat, (long)target, folder, (long)name) < 0 && errno != EEXIST ? -1 : 0;
}

// LD_PRELOAD and PATH have no way to quote, so parts at an awkward path go by links: in the data
// folder, or if its own path is awkward, in the session's. guarded.c reports what stays unfit.
static void link_awkward_parts(struct draft *draft, const char *shims)
{
	const char *session = getenv("XDG_RUNTIME_DIR");
	bool in_session = strpbrk(draft->data, UNFIT_FOR_PRELOAD) && session && *session == '/';
	uint64_t hash = hash_bytes(hash_of_string(draft->library), shims, strlen(shims));
	char id[ID_SIZE], *link;
	int folder;

	if ((!strpbrk(draft->library, UNFIT_FOR_PRELOAD) && !strchr(shims, ':')) ||
	    asprintf(&link, "%s%s/links-%s/" LIBRARY_NAME, in_session ? session : draft->data,
		     in_session ? "/belay" : "", id_format(id, hash)) < 0)
		return;
	link[path_folder_length(link)] = '\0';
	folder = store_open_home(link);
	if (in_session)
		free(protect(draft, link));
	link[strlen(link)] = '/';
	if (add_link(folder, LIBRARY_NAME, draft->library) == 0 &&
	    add_link(folder, SHIMS_LINK, shims) == 0) {
		free(draft->library);
		draft->library = link;
	} else {
		free(link);
	}
	sys_close(folder);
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
	link_awkward_parts(draft, context->shims);
	return 0;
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

static int gather(struct draft *draft, const struct context *context, const struct places *places,
		  const char *config_path, const char *library)
{
	const struct config_trash *trash = &context->config->trash;

	draft->desktop = trash->desktop ? resolve(places->desktop, NULL) : NULL;
	draft->data = protect(draft, places->data);
	free(protect(draft, places->config_folder));
	free(protect(draft, places->config));
	draft->config = protect(draft, config_path);
	draft->root = protect(draft, trash->root ? trash->root : places->trash);
	if (!draft->config || !draft->root || !draft->data ||
	    hide_credentials(draft, context, config_path, places->config_folder) < 0 ||
	    protect_installed(draft, context, library) < 0)
		return -1;
	return add_lists(draft, trash);
}

enum status draft_settings(struct context *context, const struct places *places,
			   const char *config_path, const char *library)
{
	struct draft *draft = calloc(1, sizeof(*draft));
	enum status status;

	if (!draft)
		return report_errno(errno, "cannot start");
	draft->scratch = TEXT_OVER(draft->buffers[0]);
	draft->exclude = TEXT_OVER(draft->buffers[1]);
	draft->protect = TEXT_OVER(draft->buffers[2]);
	draft->secrets = TEXT_OVER(draft->buffers[3]);
	if (gather(draft, context, places, config_path, library) < 0)
		status = report_errno(errno,
				      "cannot resolve the paths of the trash and its settings");
	else
		status = encode(context, draft);
	free(draft->root);
	free(draft->config);
	free(draft->config_folder);
	free(draft->data);
	free(draft->desktop);
	free(draft->library);
	free(draft);
	return status;
}
