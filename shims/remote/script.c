// SPDX-License-Identifier: MIT
#include "shims/remote/script.h"

#include "common/path.h"
#include "common/shown.h"
#include "shims/remote/print.h"
#include "shims/remote/script-lines.h"
#include "shims/remote/storage.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

struct script {
	struct session *session;
	const char *name;
	char directory[PATH_MAX]; // "/" or "/a/b"
	bool ended;
	cJSON *batch; // the changes of the current line
};

// Sets `path` to the word, from the current directory and with no "." or "..".
static int remote_path(const struct script *script, const char *word, struct text *path)
{
	text_add(path, *word == '/' ? "/" : script->directory);
	while (*(word += strspn(word, "/"))) {
		size_t length = strcspn(word, "/");

		if (length == 2 && text_starts_with(word, "..")) {
			if (path->length == 1)
				return fault_set(&script->session->fault, FAULT_DENIED,
						 "nothing above the login folder can be reached");
			text_cut(path, path_dir_length(path->bytes));
		} else if (length != 1 || *word != '.') {
			path_add(path, "");
			text_add_bytes(path, word, length);
		}
		word += length;
	}
	return path->overflowed
		       ? fault_set(&script->session->fault, FAULT_TOO_LARGE, "the path is too long")
		       : 0;
}

enum form {
	AS_WRITTEN,
	AS_DIRECTORY
};

// To be freed, or NULL.
static char *url_of(const struct script *script, const char *word, enum form form)
{
	char buffer[PATH_MAX], *url;
	struct text path = TEXT_OVER(buffer);

	if (remote_path(script, word, &path) < 0)
		return NULL;
	if (form == AS_DIRECTORY || text_ends_with(word, "/"))
		path_add(&path, "");
	if (asprintf(&url, "ftp://%s%s", script->name, buffer) >= 0)
		return url;
	fault_errno(&script->session->fault, "cannot go on");
	return NULL;
}

// To be freed, or NULL. A local name must not be taken for a URL or a pipe.
static char *local_of(const char *word)
{
	const char *home = *word == '~' && (!word[1] || word[1] == '/') ? getenv("HOME") : NULL;
	const char *start = *word == '/' ? "" : "./";
	char *path;

	return asprintf(&path, "%s%s", home ? home : start, home ? word + 1 : word) < 0 ? NULL
											: path;
}

// A name that the server chose is never the home directory.
static char *local_namesake(const char *remote)
{
	char *path;

	return asprintf(&path, "./%s", path_name(remote)) < 0 ? NULL : path;
}

// Frees the operands, which are NULL after a failure.
static int run(struct script *script, const char *verb, size_t count, char *first, char *second)
{
	struct words words = *script->session->words;
	char *operands[] = { first, second, NULL };
	int result = -1;

	words.verb = verb;
	words.operands = operands;
	words.operand_count = count;
	words.recursive = false;
	words.all = true;
	if (first && (count == 1 || second))
		result = storage_gather(script->session, &words, script->batch);
	free(first);
	free(second);
	return result;
}

// Frees the URL.
static cJSON *look(struct script *script, const char *operation, char *url)
{
	cJSON *arguments = cJSON_CreateObject(), *result = NULL;

	if (strcmp(operation, "webfile_list") == 0)
		cJSON_AddTrueToObject(arguments, "all");
	if (url && cJSON_AddStringToObject(arguments, "url", url))
		result = session_call(script->session, operation, arguments);
	cJSON_Delete(arguments);
	free(url);
	return result;
}

static int change_directory(struct script *script, char **words)
{
	const char *word = words[0] ? words[0] : "..";
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	cJSON *found;

	if (remote_path(script, word, &path) < 0)
		return -1;
	// The policy may hide a directory above one that it allows.
	if (!path_within(script->directory, buffer)) {
		found = look(script, "webfile_stat", url_of(script, word, AS_DIRECTORY));
		cJSON_Delete(found);
		if (!found)
			return -1;
	}
	memcpy(script->directory, buffer, sizeof(buffer));
	return 0;
}

static int change_local_directory(struct script *script, char **words)
{
	char *directory = local_of(words[0] ? words[0] : "~");
	int result = directory && chdir(directory) == 0
			     ? 0
			     : fault_errno(&script->session->fault, "cannot enter %s",
					   shown(words[0] ? words[0] : "~"));

	free(directory);
	return result;
}

static int print_directory(struct script *script, char **words)
{
	cJSON *object = cJSON_CreateObject();

	(void)words;
	cJSON_AddStringToObject(object, "directory", script->directory);
	if (script->session->words->json)
		print_json(object);
	else
		printf("Remote directory: %s\n", shown(script->directory));
	cJSON_Delete(object);
	return 0;
}

static int list_one(struct script *script, char **words)
{
	return run(script, "ls", 1, url_of(script, words[0] ? words[0] : ".", AS_WRITTEN), NULL);
}

static int get(struct script *script, char **words)
{
	bool to_output = words[1] && strcmp(words[1], "-") == 0;

	return run(script, "cp", 2, url_of(script, words[0], AS_WRITTEN),
		   to_output  ? strdup("-")
		   : words[1] ? local_of(words[1])
			      : local_namesake(words[0]));
}

static int put(struct script *script, char **words)
{
	return run(script, "cp", 2, local_of(words[0]),
		   url_of(script, words[1] ? words[1] : path_name(words[0]), AS_WRITTEN));
}

static int remove_file(struct script *script, char **words)
{
	return run(script, "rm", 1, url_of(script, words[0], AS_WRITTEN), NULL);
}

static int remove_directory(struct script *script, char **words)
{
	return run(script, "rm", 1, url_of(script, words[0], AS_DIRECTORY), NULL);
}

static int make_directory(struct script *script, char **words)
{
	return run(script, "mkdir", 1, url_of(script, words[0], AS_DIRECTORY), NULL);
}

static int move(struct script *script, char **words)
{
	return run(script, "mv", 2, url_of(script, words[0], AS_WRITTEN),
		   url_of(script, words[1], AS_WRITTEN));
}

typedef int script_command(struct script *script, char **words);

static int no_match(struct script *script, const char *pattern)
{
	return fault_set(&script->session->fault, FAULT_NOT_FOUND, "no file matches %s",
			 shown(pattern));
}

static int for_remote_matches(struct script *script, const char *pattern, script_command *command)
{
	char *directory = strndup(pattern, (size_t)(path_name(pattern) - pattern));
	cJSON *listing =
		directory ? look(script, "webfile_list", url_of(script, directory, AS_DIRECTORY))
			  : NULL;
	const cJSON *entry;
	size_t matches = 0;
	int result = listing ? 0 : -1;

	if (wire_flag(listing, "truncated"))
		result = fault_set(&script->session->fault, FAULT_TOO_LARGE,
				   "the directory is too large to match %s in", shown(pattern));
	cJSON_ArrayForEach (entry, wire_member(listing, "entries")) {
		char path[PATH_MAX];

		if (result < 0 || strcmp(wire_string(entry, "type"), "file") != 0 ||
		    fnmatch(path_name(pattern), wire_string(entry, "name"), FNM_PERIOD) != 0)
			continue;
		snprintf(path, sizeof(path), "/%s", wire_string(entry, "path"));
		result = command(script, (char *[]){ path, NULL });
		matches++;
	}
	cJSON_Delete(listing);
	free(directory);
	return result == 0 && matches == 0 ? no_match(script, pattern) : result;
}

static int for_local_matches(struct script *script, const char *pattern, script_command *command)
{
	size_t matches = 0;
	glob_t found = { 0 };
	int result = 0;

	glob(pattern, GLOB_MARK | GLOB_TILDE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && result == 0; i++) {
		if (text_ends_with(found.gl_pathv[i], "/"))
			continue;
		result = command(script, (char *[]){ found.gl_pathv[i], NULL });
		matches++;
	}
	globfree(&found);
	return result == 0 && matches == 0 ? no_match(script, pattern) : result;
}

static int list(struct script *script, char **words)
{
	// "ls -l" and its like ask for nothing that is not shown anyway.
	words += words[0] && *words[0] == '-';
	if (words[0] && words[1])
		return fault_set(&script->session->fault, FAULT_USAGE,
				 "ls takes one path, and writes to standard output");
	return words[0] && strpbrk(path_name(words[0]), "*?")
		       ? for_remote_matches(script, words[0], list_one)
		       : list_one(script, words);
}

static int end(struct script *script, char **words)
{
	(void)words;
	script->ended = true;
	return 0;
}

static const struct command {
	const char *names; // each with a space on both sides
	size_t least, most;
	script_command *run; // NULL: nothing to do
	int (*for_matches)(struct script *script, const char *pattern, script_command *command);
} commands[] = {
	{ " cd ", 1, 1, change_directory, NULL },
	{ " cdup ", 0, 0, change_directory, NULL },
	{ " lcd ", 0, 1, change_local_directory, NULL },
	{ " pwd ", 0, 0, print_directory, NULL },
	{ " ls dir ", 0, 2, list, NULL },
	{ " get recv ", 1, 2, get, NULL },
	{ " put send ", 1, 2, put, NULL },
	{ " mget ", 1, SCRIPT_MOST_WORDS, get, for_remote_matches },
	{ " mput ", 1, SCRIPT_MOST_WORDS, put, for_local_matches },
	{ " delete del ", 1, 1, remove_file, NULL },
	{ " mdelete ", 1, SCRIPT_MOST_WORDS, remove_file, for_remote_matches },
	{ " rename ren ", 2, 2, move, NULL },
	{ " mkdir ", 1, 1, make_directory, NULL },
	{ " rmdir ", 1, 1, remove_directory, NULL },
	{ " bye quit exit close ", 0, 0, end, NULL },
	// Transfers are always binary and passive, and belay.ini says who logs in.
	{ " binary bin ascii passive prompt hash verbose user ", 0, SCRIPT_MOST_WORDS, NULL, NULL },
};

static const struct command *find_command(const char *word)
{
	char name[32];

	snprintf(name, sizeof(name), " %s ", word);
	for (size_t i = 0; i < COUNT_OF(commands) && !strchr(word, ' '); i++)
		if (strcasestr(commands[i].names, name))
			return &commands[i];
	return NULL;
}

// A line that is not understood may be a password, so it is never repeated.
static int run_line(struct script *script, char **words, size_t count)
{
	const struct command *command = find_command(words[0]);
	struct fault *fault = &script->session->fault;
	int result = 0;

	if (!command)
		return fault_set(
			fault, FAULT_USAGE,
			"unknown command; there are cd, lcd, pwd, ls, get, put, mget, mput, delete, rename, mkdir, rmdir, binary and bye");
	if (count - 1 < command->least || count - 1 > command->most)
		return fault_set(
			fault, FAULT_USAGE,
			"too few or too many words after %s; quote a name that has a space",
			words[0]);
	script->batch = cJSON_CreateArray();
	if (!command->for_matches && command->run)
		result = command->run(script, words + 1);
	for (char **word = words + 1; command->for_matches && *word && result == 0; word++)
		result = command->for_matches(script, *word, command->run);
	return storage_send(script->session, script->session->words, script->batch) < 0 ? -1
											: result;
}

static bool is_named(const cJSON *connection, const char *name)
{
	const char *host = wire_string(connection, "host");

	return strcmp(wire_string(connection, "kind"), "ftp") == 0 &&
	       (strcasecmp(wire_string(connection, "name"), name) == 0 ||
		(strncasecmp(host, name, strlen(host)) == 0 &&
		 (!name[strlen(host)] || name[strlen(host)] == ':')));
}

// Else a mistyped command would be a script, which waits for input or does nothing and succeeds.
static int check_name(struct script *script)
{
	cJSON *arguments = cJSON_CreateObject(),
	      *result = session_call(script->session, "webfile_list", arguments);
	const cJSON *connection;
	bool known = false;

	cJSON_ArrayForEach (connection, wire_member(result, "connections"))
		known |= is_named(connection, script->name);
	// The name is not repeated: it may hold a password.
	if (result && !known)
		fault_set(
			&script->session->fault, FAULT_DENIED,
			"that is neither a command nor a connection's name; see `ftp --help` and `ftp ls`");
	cJSON_Delete(arguments);
	cJSON_Delete(result);
	return known ? 0 : -1;
}

int script_run(struct session *session, const char *name)
{
	struct script script = { session, name, "/", .ended = false };
	struct fault *fault = &session->fault;
	struct script_line line = { 0 };
	int result = 1;

	if (name[strcspn(name, "/@")])
		return fault_set(fault, FAULT_USAGE,
				 "a script takes a connection's name alone; `ftp ls` lists them");
	if (check_name(&script) < 0)
		return -1;
	while (result > 0 && !script.ended) {
		if (isatty(STDIN_FILENO))
			fputs("ftp> ", stderr);
		result = script_line_read(&line, stdin, fault);
		if (result > 0 && line.count > 0 && run_line(&script, line.words, line.count) < 0)
			result = -1;
	}
	return result < 0 ? fault_set(fault, fault->code ? fault->code : FAULT_IO_ERROR,
				      "line %zu: %s", line.number, fault->message)
			  : 0;
}
