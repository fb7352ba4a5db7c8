// SPDX-License-Identifier: MIT
#include "cli/run/run-settings.h"

#include "backends/trash/keep/hidden.h"
#include "backends/trash/keep/run-state.h"
#include "backends/trash/keep/store.h"
#include "cli/run/secrets.h"
#include "cli/run/signer.h"
#include "common/hash.h"
#include "common/installed.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/walk.h"
#include "policy/credentials/credentials.h"
#include "policy/rules/rules.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

// Every process of the run carries the list: this is room for about 150 files.
#define IDS_LIMIT 2048

struct builder {
	char *root, *config, *config_folder, *data, *desktop, *project, *library, *preload;
	struct text scratch, exclude, protect, secrets, secret_ids, key_dirs;
	struct text secret_variables, startup_files, shims;
	char buffers[9][SETTINGS_SIZE];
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
static char *protect(struct builder *builder, const char *path)
{
	char buffer[SETTINGS_SIZE];
	struct text links = TEXT_OVER(buffer);
	char *real = resolve(path, &links);

	FOR_EACH_LISTED (link, buffer)
		add_once(&builder->protect, link);
	if (real)
		add_once(&builder->protect, real);
	return real;
}

// The directories before a pattern's first wildcard may be links.
static void add_pattern(struct text *list, const char *pattern)
{
	size_t fixed = strcspn(pattern, "*?[");
	const char *slash = *pattern == '/' ? memrchr(pattern, '/', fixed) : NULL;
	char *directory =
		slash && slash > pattern ? strndup(pattern, (size_t)(slash - pattern)) : NULL;
	char *real = directory ? resolve(directory, NULL) : NULL;

	if (real && real[1] && !strpbrk(real, "*?[")) {
		text_add(list, real);
		pattern = slash;
	}
	text_add_listed(list, pattern);
	free(directory);
	free(real);
}

static int add_lists(struct builder *builder, const struct config_trash *trash)
{
	for (size_t i = 0; i < trash->scratch.count; i++)
		add_pattern(&builder->scratch, trash->scratch.items[i]);
	for (size_t i = 0; i < trash->exclude.count; i++) {
		char *real = resolve(trash->exclude.items[i], NULL);

		if (!real)
			return -1;
		add_once(&builder->exclude, real);
		free(real);
	}
	return 0;
}

static int add_id(const struct walk_entry *entry, void *context)
{
	struct text *ids = context;
	char id[HIDDEN_ID_SIZE];

	if (ids->length > IDS_LIMIT)
		return -1;
	if (!S_ISDIR(entry->status.stx_mode))
		add_once(ids, hidden_id(id, &entry->status));
	return WALK_ON;
}

static void hide(struct builder *builder, const char *path)
{
	char *real = protect(builder, path);

	if (real)
		add_once(&builder->secrets, real);
	free(real);
}

// Single files come first, since a large directory may use up the room. What has no id is still
// hidden by its path.
static void add_secret_ids(struct builder *builder)
{
	char id[HIDDEN_ID_SIZE];
	struct statx status;

	FOR_EACH_LISTED (path, builder->secrets.bytes)
		if (path_stat(path, &status) == 0 && !S_ISDIR(status.stx_mode))
			add_once(&builder->secret_ids, hidden_id(id, &status));
	FOR_EACH_LISTED (path, builder->secrets.bytes)
		walk(AT_FDCWD, path, &(struct walker){ add_id, .context = &builder->secret_ids });
}

// A file that is hidden anyway, as a .env that ~/.bashrc sources may be, stays hidden from shells.
static int hide_startup_files(struct builder *builder, const struct config *config)
{
	struct config_list paths = { 0 };
	int result;

	secrets_list_variables(config, &builder->secret_variables);
	result = secrets_find_startup_files(config, builder->secret_variables.bytes, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		char *real = protect(builder, paths.items[i]);

		if (real &&
		    !hidden_covers(&(struct settings){ .secrets = builder->secrets.bytes }, real)) {
			add_once(&builder->secrets, real);
			add_once(&builder->startup_files, real);
		}
		free(real);
	}
	config_list_clear(&paths);
	return result;
}

static int hide_secrets(struct builder *builder, const struct config *config)
{
	struct config_list paths = { 0 }, key_dirs = { 0 };
	char signer[PATH_MAX];
	int result = secrets_find(config, &paths);

	if (result == 0)
		result = secrets_find_key_dirs(config, &key_dirs);
	for (size_t i = 0; i < paths.count; i++)
		hide(builder, paths.items[i]);
	for (size_t i = 0; i < key_dirs.count; i++) {
		char *real = resolve(key_dirs.items[i], NULL);

		if (real)
			add_once(&builder->key_dirs, real);
		free(real);
	}
	snprintf(signer, sizeof(signer), "%s/" SIGNER_DIRECTORY, builder->data);
	if (config->host_count > 0)
		hide(builder, signer);
	if (result == 0)
		result = hide_startup_files(builder, config);
	add_secret_ids(builder);
	config_list_clear(&paths);
	config_list_clear(&key_dirs);
	return result;
}

// Beside a belay.ini with no remotes, a .env is more likely the project's own.
static int hide_credentials(struct builder *builder, const struct context *context,
			    const char *config_path, const char *own_directory)
{
	static const char *const names[] = { CREDENTIALS_FILE, DOTENV_FILE };
	char *config = resolve_name(config_path), *own = resolve(own_directory, NULL);

	builder->config_folder = config && own ? strndup(config, path_dir_length(config)) : NULL;
	for (size_t i = 0; i < COUNT_OF(names) && builder->config_folder; i++) {
		char path[PATH_MAX];
		struct statx status;

		snprintf(path, sizeof(path), "%s/%s", builder->config_folder, names[i]);
		if (!context_has_remotes(context) &&
		    (strcmp(builder->config_folder, own) != 0 || path_stat(path, &status) < 0))
			continue;
		hide(builder, path);
	}
	free(config);
	free(own);
	return builder->config_folder ? 0 : -1;
}

// Takes over `path`.
static void protect_parent(struct builder *builder, const struct context *context, char *path)
{
	if (path)
		path[path_dir_length(path)] = '\0';
	// In a build tree the directory holds more than belay's installed files.
	if (path && !path_within(context->program, path))
		add_once(&builder->protect, path);
	free(path);
}

static int add_link(int directory, const char *name, const char *target)
{
	return SYS(symlinkat, (long)target, directory, (long)name) < 0 && errno != EEXIST ? -1 : 0;
}

// LD_PRELOAD and PATH have no way to quote, so files at such a path are reached by links: in the
// data directory, or if its own path needs quoting, in the session's. environment.c reports what is
// still unusable.
static void link_unquotable_paths(struct builder *builder, const char *shims)
{
	const char *session = getenv("XDG_RUNTIME_DIR");
	bool in_session = strpbrk(builder->data, UNFIT_FOR_PRELOAD) && session && *session == '/';
	uint64_t hash = hash_bytes(hash_of_string(builder->library), shims, strlen(shims));
	char id[ID_SIZE], platforms[PATH_MAX], *link;
	int directory;

	if ((!strpbrk(builder->library, UNFIT_FOR_PRELOAD) && !strchr(shims, ':')) ||
	    asprintf(&link, "%s%s/links-%s/" LIBRARY_NAME, in_session ? session : builder->data,
		     in_session ? "/belay" : "", id_format(id, hash)) < 0)
		return;
	link[path_dir_length(link)] = '\0';
	directory = store_open_home(link);
	if (in_session)
		free(protect(builder, link));
	link[strlen(link)] = '/';
	snprintf(platforms, sizeof(platforms), "%.*s/" PLATFORMS_NAME,
		 (int)path_dir_length(builder->library), builder->library);
	if (add_link(directory, LIBRARY_NAME, builder->library) == 0 &&
	    add_link(directory, PLATFORMS_NAME, platforms) == 0 &&
	    add_link(directory, SHIMS_LINK, shims) == 0) {
		free(builder->library);
		builder->library = link;
	} else {
		free(link);
	}
	sys_close(directory);
}

// Where it can, LD_PRELOAD names the library through $PLATFORM, which spares the programs that
// cannot load it: see preload/local.mk.
static char *preload_entry(const char *library)
{
	const char *platform = (const char *)getauxval(AT_PLATFORM);
	int directory = (int)path_dir_length(library);
	char link[PATH_MAX], *entry;

	snprintf(link, sizeof(link), "%.*s/" PLATFORMS_NAME "/%s/" LIBRARY_NAME, directory, library,
		 platform ? platform : "");
	if (sys_access(AT_FDCWD, link, R_OK) < 0)
		return strdup(library);
	if (asprintf(&entry, "%.*s/" PLATFORMS_NAME "/$PLATFORM/" LIBRARY_NAME, directory,
		     library) < 0)
		return NULL;
	return entry;
}

static int protect_installed(struct builder *builder, const struct context *context,
			     const char *library)
{
	builder->library = protect(builder, library);
	if (!builder->library)
		return -1;
	free(protect(builder, context->program));
	protect_parent(builder, context, strdup(builder->library));
	protect_parent(builder, context, protect(builder, context->shims));
	link_unquotable_paths(builder, context->shims);
	builder->preload = preload_entry(builder->library);
	return builder->preload ? 0 : -1;
}

// Someone who only wants the trash keeps their own ftp.
static void list_shims(struct builder *builder, const struct context *context)
{
	char link[PATH_MAX];
	const char *shims = strchr(context->shims, ':') ? link : context->shims;

	snprintf(link, sizeof(link), "%.*s/" SHIMS_LINK, (int)path_dir_length(builder->library),
		 builder->library);
	text_add(&builder->shims, shims);
	for (enum storage_kind kind = STORAGE_KIND_COUNT; kind-- > 0;) {
		if (!context->config->has_kind[kind])
			continue;
		text_add_char(&builder->shims, ':');
		text_add(&builder->shims, shims);
		text_add(&builder->shims, "/remote-");
		text_add(&builder->shims, rules_scheme(kind));
	}
}

static enum status encode(struct context *context, const struct builder *builder)
{
	const struct config_trash *trash = &context->config->trash;
	struct settings settings = {
		.run = TIME_TO_ID(sys_now()),
		.view = settings_view(),
		.max_copy = trash->max_copy,
		.proceed = trash->proceed,
		.hides = secrets_wanted(context),
		.root = builder->root,
		.config = builder->config,
		.config_dir = builder->config_folder,
		.data = builder->data,
		.desktop = builder->desktop ? builder->desktop : "",
		.library = builder->library,
		.preload = builder->preload,
		.project = builder->project ? builder->project : "/",
		.program = context->program,
		.shims = builder->shims.bytes,
		.scratch = builder->scratch.bytes,
		.exclude = builder->exclude.bytes,
		.protect = builder->protect.bytes,
		.secrets = builder->secrets.bytes,
		.secret_ids = builder->secret_ids.bytes,
		.key_dirs = builder->key_dirs.bytes,
		.secret_variables = builder->secret_variables.bytes,
		.startup_files = builder->startup_files.bytes,
	};

	run_state_set_clock(&settings);
	if (strlen(builder->root) > PATH_MAX / 2 || context_change(context, &settings) < 0)
		return report(FAULT_TOO_LARGE,
			      "the paths and patterns in %s are too long; shorten them",
			      shown(builder->config));
	return STATUS_DONE;
}

static char *find_project(void)
{
	char *directory = realpath(".", NULL),
	     *repository = directory ? resolve_project(directory) : NULL;

	if (!repository)
		return directory;
	free(directory);
	return repository;
}

static int collect(struct builder *builder, const struct context *context,
		   const struct places *places, const char *config_path, const char *library)
{
	const struct config_trash *trash = &context->config->trash;

	builder->desktop = trash->desktop ? resolve(places->desktop, NULL) : NULL;
	builder->project = find_project();
	builder->data = protect(builder, places->data);
	free(protect(builder, places->config_folder));
	free(protect(builder, places->config));
	builder->config = protect(builder, config_path);
	builder->root = protect(builder, trash->root ? trash->root : places->trash);
	if (!builder->config || !builder->root || !builder->data ||
	    hide_credentials(builder, context, config_path, places->config_folder) < 0 ||
	    hide_secrets(builder, context->config) < 0 ||
	    protect_installed(builder, context, library) < 0)
		return -1;
	list_shims(builder, context);
	return add_lists(builder, trash);
}

enum status run_settings_build(struct context *context, const struct places *places,
			       const char *config_path, const char *library)
{
	struct builder *builder = calloc(1, sizeof(*builder));
	enum status status;

	if (!builder)
		return report_errno(errno, "cannot start");
	builder->scratch = TEXT_OVER(builder->buffers[0]);
	builder->exclude = TEXT_OVER(builder->buffers[1]);
	builder->protect = TEXT_OVER(builder->buffers[2]);
	builder->secrets = TEXT_OVER(builder->buffers[3]);
	builder->secret_ids = TEXT_OVER(builder->buffers[4]);
	builder->key_dirs = TEXT_OVER(builder->buffers[5]);
	builder->secret_variables = TEXT_OVER(builder->buffers[6]);
	builder->startup_files = TEXT_OVER(builder->buffers[7]);
	builder->shims = TEXT_OVER(builder->buffers[8]);
	if (collect(builder, context, places, config_path, library) < 0)
		status = report_errno(errno,
				      "cannot resolve the paths of the trash and its settings");
	else
		status = encode(context, builder);
	free(builder->root);
	free(builder->config);
	free(builder->config_folder);
	free(builder->data);
	free(builder->desktop);
	free(builder->project);
	free(builder->library);
	free(builder->preload);
	free(builder);
	return status;
}
