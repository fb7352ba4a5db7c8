// SPDX-License-Identifier: MIT
#include "cli/run/secret-search.h"

#include "backends/trash/keep/secret-variables.h"
#include "cli/context.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/sys.h"
#include "common/walk.h"
#include "policy/config/lines.h"
#include "policy/config/trusted.h"
#include "policy/credentials/credentials.h"
#include "policy/credentials/secrets.h"

#include <dirent.h>
#include <glob.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define KEY_HEAD_SIZE 4096
#define DEEPEST_KEY 4
// Every command makes these searches, so they are bounded.
#define MOST_ENTRIES 4096
#define MOST_FOLLOWED 128

char *secret_read_text(const char *path, size_t *size)
{
	struct problem problem = { 0 };
	char *real = access(path, R_OK) == 0 ? resolve(path, NULL) : NULL;
	char *text = real ? trusted_read(real, TRUST_NOBODY, SCRIPT_LIMIT, size, &problem) : NULL;

	free(real);
	free(problem.cause);
	return text;
}

void secret_free_text(char *text, size_t size)
{
	if (text)
		explicit_bzero(text, size);
	free(text);
}

// For a file that the gate cannot read, as one in UTF-16. Drops its NUL bytes.
static bool mentions(char *text, size_t size, const char *name)
{
	size_t length = 0;

	for (size_t i = 0; i < size; i++)
		if (text[i])
			text[length++] = text[i];
	memset(text + length, 0, size - length);
	return strstr(text, name);
}

// A mistake in the variable's own line does not make its value any less secret.
static int add_if_dotenv(const struct config *config, const char *path, struct config_list *paths)
{
	struct problem problem = { 0 };
	struct secret secret;
	size_t size = 0;
	char *text = secret_read_text(path, &size);
	bool defines = false;

	for (size_t i = 0; text && i < config->references.count && !defines; i++) {
		secret.length = secret.line = 0;
		if (secrets_read_dotenv(text, size, config->references.items[i], &secret,
					&problem) < 0)
			defines = secret.line > 0 ||
				  mentions(text, size, config->references.items[i]);
		else
			defines = secret.length > 0;
	}
	explicit_bzero(&secret, sizeof(secret));
	secret_free_text(text, size);
	free(problem.cause);
	return defines ? config_list_add(paths, path) : 0;
}

// As .env.local, .env.bak and .envrc are.
static bool is_like_dotenv(const char *name)
{
	return text_starts_with(name, DOTENV_FILE) && strcmp(name, DOTENV_FILE) != 0 &&
	       !secret_is_template(name);
}

static int add_neighbours(const struct config *config, const char *directory,
			  struct config_list *paths)
{
	DIR *entries = opendir(directory);
	const struct dirent *entry;
	char path[2 * PATH_MAX];
	int result = 0;

	for (size_t n = 0; entries && n < MOST_ENTRIES && result == 0; n++) {
		entry = readdir(entries);
		if (!entry)
			break;
		if (is_like_dotenv(entry->d_name))
			snprintf(path, sizeof(path), "%s/%s", directory, entry->d_name);
		else if (entry->d_type == DT_DIR && *entry->d_name != '.')
			snprintf(path, sizeof(path), "%s/%s/" DOTENV_FILE, directory,
				 entry->d_name);
		else
			continue;
		result = add_if_dotenv(config, path, paths);
	}
	if (entries)
		closedir(entries);
	return result;
}

// The gate reads the .env of the current directory. Those above and below it are a run's from
// there.
int secret_search_dotenvs(const struct config *config, struct config_list *paths)
{
	char directory[PATH_MAX], path[PATH_MAX + sizeof(DOTENV_FILE)], *project;
	size_t top;
	int result = 0;

	if (config->references.count == 0 || !getcwd(directory, sizeof(directory)))
		return 0;
	project = resolve_project(directory);
	top = strlen(project ? project : directory);
	free(project);
	for (char *end = strchr(directory, '\0'); end && result == 0;
	     end = strrchr(directory, '/')) {
		*end = '\0';
		snprintf(path, sizeof(path), "%s/" DOTENV_FILE, directory);
		result = add_if_dotenv(config, path, paths);
		if (result == 0 && strlen(directory) >= top)
			result = add_neighbours(config, directory, paths);
	}
	return result;
}

// Adds the files that a word in a script or in ssh's configuration names, unless they are listed
// already. A relative one starts from `base`, below the home directory.
static int add_named(struct config_list *files, const char *word, const char *base)
{
	static const char *const homes[] = { "~/", "$HOME/", "${HOME}/", "%d/" };
	char buffer[PATH_MAX], unquoted[PATH_MAX];
	struct text pattern = TEXT_OVER(buffer), plain = TEXT_OVER(unquoted);
	glob_t matches;
	int result = 0;

	for (; *word; word++)
		if (*word != '"' && *word != '\'')
			text_add_char(&plain, *word);
	word = unquoted;
	for (size_t i = 0; i < COUNT_OF(homes) && word == unquoted; i++) {
		if (text_starts_with(word, homes[i])) {
			word += strlen(homes[i]);
			base = "";
		}
	}
	if (*word != '/') {
		text_add(&pattern, context_home());
		path_add(&pattern, base);
	}
	text_add(&pattern, word);
	if (glob(buffer, GLOB_BRACE, NULL, &matches) != 0)
		return 0;
	for (size_t i = 0; i < matches.gl_pathc && files->count < MOST_FOLLOWED && result == 0;
	     i++) {
		size_t known = 0;

		while (known < files->count &&
		       strcmp(files->items[known], matches.gl_pathv[i]) != 0)
			known++;
		if (known == files->count)
			result = config_list_add(files, matches.gl_pathv[i]);
	}
	globfree(&matches);
	return result;
}

// Cuts the script up. Only the user's own files are followed.
static int add_sourced(struct config_list *files, char *script)
{
	bool sources = false;

	for (char *word; (word = strsep(&script, " \t\r\n;"));) {
		if (!*word)
			continue;
		if (sources && (*word != '/' || path_within(word, context_home())) &&
		    add_named(files, word, "") < 0)
			return -1;
		sources = strcmp(word, ".") == 0 || strcmp(word, "source") == 0;
	}
	return 0;
}

int secret_search_startup_files(const char *patterns, struct config_list *paths)
{
	static const char usual[] =
		"{.profile,.bash{rc,_profile,_login,_aliases},.bashrc.d/*,.{,config/zsh/.}z{shenv,shrc,profile,login},"
		".{k,c,tc}shrc,.config/{fish/{config,conf.d/*}.fish,environment.d/*.conf}}";
	struct config_list files = { 0 };
	int result = *patterns && context_home() ? add_named(&files, usual, "") : 0;

	for (size_t i = 0; i < files.count && result == 0; i++) {
		size_t size = 0;
		char *script = secret_read_text(files.items[i], &size);

		if (script && secret_variables_blank(patterns, script))
			result = config_list_add(paths, files.items[i]);
		if (script && result == 0)
			result = add_sourced(&files, script);
		secret_free_text(script, size);
	}
	config_list_clear(&files);
	return result;
}

bool secret_is_private_key(const char *path)
{
	char head[KEY_HEAD_SIZE] = "";
	struct statx status;
	bool is_key;

	if (sys_stat_following(AT_FDCWD, path, &status) == 0 && S_ISREG(status.stx_mode))
		sys_read_file(AT_FDCWD, path, head, sizeof(head));
	is_key = strstr(head, "PRIVATE KEY") || strstr(head, "PuTTY-User-Key-File");
	explicit_bzero(head, sizeof(head));
	return is_key;
}

// A socket is an agent's, or that of a connection which is logged in already.
static int add_if_key(struct config_list *paths, const char *path)
{
	struct statx status;

	if (sys_stat_following(AT_FDCWD, path, &status) < 0)
		return 0;
	return S_ISSOCK(status.stx_mode) || secret_is_private_key(path)
		       ? config_list_add(paths, path)
		       : 0;
}

static int visit_ssh_entry(const struct walk_entry *entry, void *paths)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/.ssh%s", context_home(), entry->path);
	if (!S_ISDIR(entry->status.stx_mode))
		return add_if_key(paths, path);
	return entry->depth < DEEPEST_KEY && access(path, R_OK | X_OK) == 0 ? WALK_ON : WALK_PAST;
}

struct ssh_configuration {
	struct config_list files, identities;
};

static int read_ssh_line(const struct line *line, void *context)
{
	struct ssh_configuration *ssh = context;

	if (strcasecmp(line->name, "Include") == 0)
		return add_named(&ssh->files, line->value, ".ssh/");
	if (strcasecmp(line->name, "IdentityFile") == 0 ||
	    strcasecmp(line->name, "IdentityAgent") == 0)
		return add_named(&ssh->identities, line->value, "");
	return 0;
}

static int add_configured_keys(struct config_list *paths)
{
	struct ssh_configuration ssh = { 0 };
	struct problem problem = { 0 };
	int result = add_named(&ssh.files, "config", ".ssh/");

	for (size_t i = 0; i < ssh.files.count; i++) {
		size_t size = 0;
		char *text = secret_read_text(ssh.files.items[i], &size);

		// A file that is not text is of no use to ssh either.
		if (text)
			lines_read(text, size, read_ssh_line, &ssh, &problem);
		secret_free_text(text, size);
	}
	for (size_t i = 0; i < ssh.identities.count && result == 0; i++)
		result = add_if_key(paths, ssh.identities.items[i]);
	config_list_clear(&ssh.files);
	config_list_clear(&ssh.identities);
	free(problem.cause);
	return result;
}

int secret_search_ssh(struct config_list *paths)
{
	char top[PATH_MAX];

	if (!context_home())
		return 0;
	// The final dot follows ~/.ssh where that is a link.
	snprintf(top, sizeof(top), "%s/.ssh/.", context_home());
	if (access(top, F_OK) < 0)
		return 0;
	if (walk(AT_FDCWD, top, &(struct walker){ visit_ssh_entry, .context = paths }) < 0)
		return -1;
	return add_configured_keys(paths);
}
