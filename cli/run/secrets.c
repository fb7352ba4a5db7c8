// SPDX-License-Identifier: MIT
#include "cli/run/secrets.h"

#include "backends/trash/keep/secret-variables.h"
#include "cli/run/secret-search.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

// Listed by `belay doctor`, and hidden by no section.
#define NO_SECTION STORAGE_KIND_COUNT

// Each place is `name` below the value of `variable`. It is left out if the variable is not set.
static const struct {
	enum storage_kind kind;
	const char *variable, *name;
} usual_places[] = {
	{ STORAGE_S3, "HOME", ".aws/credentials" },
	{ STORAGE_S3, "HOME", ".aws/config" },
	{ STORAGE_S3, "HOME", ".aws/sso" },
	{ STORAGE_S3, "HOME", ".aws/cli/cache" },
	{ STORAGE_S3, "HOME", ".aws/login" },
	{ STORAGE_S3, "HOME", ".aws/boto/cache" },
	{ STORAGE_S3, "HOME", ".boto" },
	{ STORAGE_S3, "HOME", ".config/rclone" },
	{ STORAGE_S3, "HOME", ".rclone.conf" },
	{ STORAGE_S3, "HOME", ".s3cfg" },
	{ STORAGE_S3, "HOME", ".mc" },
	{ STORAGE_S3, "HOME", ".mcli" },
	{ STORAGE_S3, "XDG_CONFIG_HOME", "rclone" },
	{ STORAGE_S3, "AWS_SHARED_CREDENTIALS_FILE", "" },
	{ STORAGE_S3, "AWS_CONFIG_FILE", "" },
	{ STORAGE_S3, "AWS_CREDENTIAL_FILE", "" },
	{ STORAGE_S3, "AWS_WEB_IDENTITY_TOKEN_FILE", "" },
	{ STORAGE_S3, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "" },
	{ STORAGE_S3, "BOTO_CONFIG", "" },
	{ STORAGE_S3, "RCLONE_CONFIG", "" },
	{ STORAGE_S3, "S3CMD_CONFIG", "" },
	{ STORAGE_S3, "MC_CONFIG_DIR", "config.json" },
	{ STORAGE_FTP, "HOME", ".netrc" },
	{ STORAGE_FTP, "NETRC", "" },
	// The keys that exist are found by their contents. These may be made during the run.
	{ STORAGE_SSH, "HOME", ".ssh/id_rsa" },
	{ STORAGE_SSH, "HOME", ".ssh/id_ecdsa" },
	{ STORAGE_SSH, "HOME", ".ssh/id_ed25519" },
	{ STORAGE_SSH, "XDG_RUNTIME_DIR", "keyring/ssh" },
	{ STORAGE_SSH, "XDG_RUNTIME_DIR", "gcr/ssh" },
	{ STORAGE_SSH, "XDG_RUNTIME_DIR", "gnupg/S.gpg-agent.ssh" },
	{ STORAGE_SSH, "XDG_RUNTIME_DIR", "openssh_agent" },
	{ STORAGE_SSH, AGENT_VARIABLE, "" },
	{ NO_SECTION, "HOME", ".azure" },
	{ NO_SECTION, "HOME", ".cargo/credentials.toml" },
	{ NO_SECTION, "HOME", ".config/gcloud" },
	{ NO_SECTION, "HOME", ".config/gh/hosts.yml" },
	{ NO_SECTION, "HOME", ".docker/config.json" },
	{ NO_SECTION, "HOME", ".git-credentials" },
	{ NO_SECTION, "HOME", ".kube/config" },
	{ NO_SECTION, "HOME", ".npmrc" },
	{ NO_SECTION, "HOME", ".pgpass" },
	{ NO_SECTION, "HOME", ".pypirc" },
};

// Copies beside those files, as editors and people leave them.
static const struct {
	enum storage_kind kind;
	const char *directory, *pattern;
} backups[] = {
	{ STORAGE_S3, ".aws", "*credentials*" }, { STORAGE_S3, ".aws", "*config*" },
	{ STORAGE_S3, "", ".boto[-._~]*" },      { STORAGE_S3, "", ".rclone.conf?*" },
	{ STORAGE_S3, "", ".s3cfg?*" },          { STORAGE_FTP, "", ".netrc?*" },
};

static const char *const s3_variables[] = {
	"AWS_ACCESS_KEY*",
	"AWS_SECRET_*KEY",
	"AWS_SESSION_TOKEN",
	"AWS_SECURITY_TOKEN",
	"AWS_CONTAINER_*",
	"AWS_WEB_IDENTITY_TOKEN_FILE",
	"MC_HOST_*",
	"MINIO_ACCESS_KEY",
	"MINIO_SECRET_KEY",
	"RCLONE_*_ACCESS_KEY*",
	"RCLONE_*_SESSION_TOKEN",
	"RCLONE_CONFIG_PASS",
	"RCLONE_PASSWORD_COMMAND",
};

static bool has_section(const struct config *config, enum storage_kind kind)
{
	if (kind == STORAGE_SSH)
		return config->host_count > 0 || config->has_kind[kind];
	return kind != NO_SECTION && config->has_kind[kind];
}

bool secrets_wanted(const struct context *context)
{
	return context_has_remotes(context) || context->config->secrets.hide.count > 0;
}

// `name` below a variable's value. Returns false if that is not set.
static bool expand(char path[PATH_MAX], const char *variable, const char *name)
{
	const char *base = strcmp(variable, "HOME") == 0 ? context_home() : getenv(variable);
	struct text text = text_over(path, PATH_MAX);

	if (base && text_starts_with(base, "~/") && context_home()) {
		text_add(&text, context_home());
		base++;
	}
	text_add(&text, base ? base : "");
	if (*name)
		path_add(&text, name);
	return base && *base && !text.overflowed;
}

static bool names_variable(const struct config_list *items, const char *name)
{
	for (size_t i = 0; i < items->count; i++)
		if (fnmatch(items->items[i], name, 0) == 0)
			return true;
	return false;
}

bool secrets_exposes_variable(const struct config *config, const char *name)
{
	return names_variable(&config->secrets.expose, name);
}

enum exposure {
	EXPOSED_NOT,
	EXPOSED_IN_PART, // something below it is
	EXPOSED_WHOLLY,
};

// By its name as well as by its real path, since ~/.aws/credentials may be a link out of ~/.aws.
static enum exposure exposure_of(const struct config *config, const char *path)
{
	const struct config_list *expose = &config->secrets.expose;
	enum exposure exposure = EXPOSED_NOT;

	for (size_t i = 0; i < expose->count && exposure != EXPOSED_WHOLLY; i++) {
		char *real = resolve(path, NULL), *exposed = resolve(expose->items[i], NULL);

		if (*expose->items[i] == '/' && real && exposed) {
			if (path_within(path, expose->items[i]) || path_within(real, exposed))
				exposure = EXPOSED_WHOLLY;
			else if (path_within(exposed, real))
				exposure = EXPOSED_IN_PART;
		}
		free(real);
		free(exposed);
	}
	return exposure;
}

struct collection {
	const struct config *config; // NULL if nothing is exposed
	struct config_list *paths;
};

static int add(const struct collection *collection, const char *path);

// Adds each entry of a directory whose name matches.
static int add_entries(const struct collection *collection, const char *directory,
		       const char *pattern)
{
	DIR *entries = opendir(directory);
	const struct dirent *entry;
	char path[PATH_MAX + NAME_MAX + 1];
	int result = 0;

	while (entries && result == 0 && (entry = readdir(entries))) {
		snprintf(path, sizeof(path), "%s/%s", directory, entry->d_name);
		if (!path_is_dots(entry->d_name) && fnmatch(pattern, entry->d_name, 0) == 0)
			result = add(collection, path);
	}
	if (entries)
		closedir(entries);
	return result;
}

static int add(const struct collection *collection, const char *path)
{
	enum exposure exposure =
		collection->config ? exposure_of(collection->config, path) : EXPOSED_NOT;
	struct statx status;

	// People turn a file off by naming /dev/null in its place.
	if (exposure == EXPOSED_WHOLLY ||
	    (sys_stat_following(AT_FDCWD, path, &status) == 0 && S_ISCHR(status.stx_mode)))
		return 0;
	if (exposure == EXPOSED_IN_PART)
		return add_entries(collection, path, "*");
	return config_list_add(collection->paths, path);
}

static int add_paths(const struct collection *collection, const struct config_list *items)
{
	for (size_t i = 0; i < items->count; i++)
		if (*items->items[i] == '/' && add(collection, items->items[i]) < 0)
			return -1;
	return 0;
}

// Takes over what a search has found. `result` is that search's.
static int add_found(const struct collection *collection, struct config_list *found, int result)
{
	if (result == 0)
		result = add_paths(collection, found);
	config_list_clear(found);
	return result;
}

static int add_usual(const struct collection *collection, enum storage_kind kind)
{
	struct config_list found = { 0 };
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(usual_places); i++) {
		const char *variable = usual_places[i].variable;

		if (usual_places[i].kind != kind || !expand(path, variable, usual_places[i].name) ||
		    (collection->config && secrets_exposes_variable(collection->config, variable)))
			continue;
		if (add(collection, path) < 0)
			return -1;
	}
	for (size_t i = 0; i < COUNT_OF(backups); i++)
		if (backups[i].kind == kind && expand(path, "HOME", backups[i].directory) &&
		    add_entries(collection, path, backups[i].pattern) < 0)
			return -1;
	return kind == STORAGE_SSH ? add_found(collection, &found, secret_search_ssh(&found)) : 0;
}

int secrets_find(const struct config *config, struct config_list *paths)
{
	const struct collection collection = { config, paths };
	struct config_list found = { 0 };

	for (enum storage_kind kind = 0; kind < STORAGE_KIND_COUNT; kind++)
		if (has_section(config, kind) && add_usual(&collection, kind) < 0)
			return -1;
	if (add_paths(&collection, &config->key_files) < 0 ||
	    add_paths(&collection, &config->secrets.hide) < 0)
		return -1;
	return add_found(&collection, &found, secret_search_dotenvs(config, &found));
}

int secrets_find_startup_files(const struct config *config, const char *patterns,
			       struct config_list *paths)
{
	struct config_list found = { 0 };

	return add_found(&(struct collection){ config, paths }, &found,
			 secret_search_startup_files(patterns, &found));
}

int secrets_find_key_dirs(const struct config *config, struct config_list *paths)
{
	static const char *const names[STORAGE_KIND_COUNT] = {
		[STORAGE_S3] = ".aws", [STORAGE_SSH] = ".ssh"
	};
	const struct collection collection = { config, paths };
	char path[PATH_MAX];

	for (enum storage_kind kind = 0; kind < STORAGE_KIND_COUNT; kind++)
		if (names[kind] && has_section(config, kind) && expand(path, "HOME", names[kind]) &&
		    add(&collection, path) < 0)
			return -1;
	return 0;
}

int secrets_find_usual(struct config_list *paths)
{
	for (enum storage_kind kind = 0; kind <= NO_SECTION; kind++)
		if (add_usual(&(struct collection){ NULL, paths }, kind) < 0)
			return -1;
	return 0;
}

static void list_names(struct text *patterns, const struct config_list *items, bool excepted)
{
	for (size_t i = 0; i < items->count; i++) {
		if (*items->items[i] == '/')
			continue;
		if (excepted)
			text_add_char(patterns, SECRET_EXCEPTION);
		text_add_listed(patterns, items->items[i]);
	}
}

void secrets_list_variables(const struct config *config, struct text *patterns)
{
	list_names(patterns, &config->secrets.expose, true);
	list_names(patterns, &config->secrets.hide, false);
	list_names(patterns, &config->references, false);
	for (size_t i = 0; i < COUNT_OF(s3_variables) && has_section(config, STORAGE_S3); i++)
		text_add_listed(patterns, s3_variables[i]);
}

// /proc shows the bytes that a process began with, so unsetenv would not do.
void secrets_wipe_variables(const struct settings *settings)
{
	char **kept = environ;

	for (char **variable = environ; *variable; variable++) {
		if (secret_variable(settings->secret_variables, *variable))
			explicit_bzero(*variable, strlen(*variable));
		else
			*kept++ = *variable;
	}
	*kept = NULL;
}

bool secrets_exposes_aws(const struct context *context)
{
	static const char *const files[] = { ".aws/credentials", ".aws/config" };
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (expand(path, "HOME", files[i]) &&
		    exposure_of(context->config, path) == EXPOSED_WHOLLY)
			return true;
	return secrets_exposes_variable(context->config, "AWS_SECRET_ACCESS_KEY");
}

// The variable that tells an agent to reach its model through Amazon Bedrock, or NULL.
static const char *find_bedrock_switch(void)
{
	static const char *const signs[] = { "*_USE_BEDROCK=[!0Ff]*", "*MODEL=*[Bb]edrock*",
					     "*PROVIDER=*[Bb]edrock*" };

	for (char **variable = environ; *variable; variable++)
		for (size_t i = 0; i < COUNT_OF(signs); i++)
			if (fnmatch(signs[i], *variable, 0) == 0)
				return *variable;
	return NULL;
}

void secrets_warn(const struct context *context)
{
	const char *sign = find_bedrock_switch();

	if (!sign || !has_section(context->config, STORAGE_S3) ||
	    getenv("AWS_BEARER_TOKEN_BEDROCK") || secrets_exposes_aws(context))
		return;
	sign = shown(sign);
	fprintf(stderr,
		"belay: %.*s says that the agent reaches its model with AWS keys, which an [s3] section "
		"hides. To leave them to it, add `expose = ~/.aws` and `expose = AWS_*` under [secrets] in %s\n",
		(int)strcspn(sign, "="), sign, shown(context->settings.config));
}
