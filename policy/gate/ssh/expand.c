// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/expand.h"

#include "common/path.h"
#include "common/shown.h"
#include "policy/gate/ssh/glob.h"
#include "policy/gate/ssh/root.h"
#include "policy/rules/hosts.h"

#include <stdlib.h>

// Of the words of one line. The script that carries them has a limit too.
#define MOST_BYTES ((size_t)48 << 10)

struct expansion {
	struct request *request;
	const struct config_host *host;
	char home[PATH_MAX];      // "" until it is needed
	char directory[PATH_MAX]; // if every cd so far has been made; "" for the home
	bool is_unsure;           // a cd may have been passed over
	bool needs_recheck;       // something may have run first, or is_unsure
	size_t bytes;
};

static int out_of_memory(struct expansion *expansion)
{
	return fault_errno(&expansion->request->fault, "cannot expand the command");
}

static int find_home(struct expansion *expansion)
{
	return *expansion->home
		       ? 0
		       : root_ask_home(expansion->request, expansion->host, expansion->home);
}

static int make_absolute(struct expansion *expansion, const char *path, struct text *absolute)
{
	if (*path != '/') {
		if (!*expansion->directory && find_home(expansion) < 0)
			return -1;
		text_add(absolute, *expansion->directory ? expansion->directory : expansion->home);
		path_add(absolute, "");
	}
	text_add(absolute, path);
	if (absolute->overflowed)
		return fault_set(&expansion->request->fault, FAULT_USAGE,
				 "a path is too long; use a shorter one");
	return 0;
}

static int add_word(struct expansion *expansion, struct config_list *words, const char *start,
		    const char *end)
{
	char *word;
	int result;

	expansion->bytes += strlen(start) + strlen(end) + strlen(" ''");
	if (expansion->bytes > MOST_BYTES)
		return fault_set(
			&expansion->request->fault, FAULT_TOO_LARGE,
			"the wildcards make the command longer than %s; use narrower ones, or name the directory",
			shown_size(MOST_BYTES));
	if (asprintf(&word, "%s%s", start, end) < 0)
		return out_of_memory(expansion);
	result = config_list_add(words, word);
	free(word);
	return result < 0 ? out_of_memory(expansion) : 0;
}

static int refuse_outside(struct expansion *expansion, const char *word)
{
	char buffer[FAULT_LIST_SIZE];
	struct text roots = TEXT_OVER(buffer);
	bool has_roots = hosts_list_roots(expansion->request->config, expansion->host, &roots) > 0;

	return fault_set(
		&expansion->request->fault, FAULT_DENIED,
		"the command is refused: wildcards are expanded only under a root, and %s is in none; "
		"put the word in quotes if the program is to get it as it is, or name each file%s%s",
		shown(word), has_roots ? ", or start in one of " : "", text_elided(&roots));
}

static int match(struct expansion *expansion, const char *word, const char *directory,
		 const char *pattern, struct config_list *matches)
{
	struct request *request = expansion->request;
	char buffer[PATH_MAX];
	struct text absolute = TEXT_OVER(buffer);
	struct site site;
	int result;

	if (hosts_list_roots(request->config, expansion->host, NULL) == 0)
		return refuse_outside(expansion, word);
	if (make_absolute(expansion, directory, &absolute) < 0)
		return -1;
	if (root_open_path(&site, request, expansion->host, "", buffer) < 0)
		result = refuse_outside(expansion, word);
	else
		result = glob_match(&site, pattern, matches);
	site_close(&site);
	return result;
}

// The words from `first` on are what the pattern matched. sh leaves one that matches nothing as it
// is.
static int add_recheck(struct expansion *expansion, struct config_list *rechecks,
		       const char *pattern, const struct config_list *words, size_t first)
{
	char buffer[MOST_BYTES + 1];
	struct text joined = TEXT_OVER(buffer);

	for (size_t i = first; i < words->count; i++) {
		text_add(&joined, i > first ? ":" : "");
		text_add(&joined, words->items[i]);
	}
	if (config_list_add(rechecks, pattern) < 0 ||
	    config_list_add(rechecks, joined.length ? buffer : pattern) < 0)
		return out_of_memory(expansion);
	return 0;
}

// `word` is the pattern as plain text.
static int expand_wildcards(struct expansion *expansion, struct shell_command *command,
			    const char *word, const char *pattern)
{
	struct config_list matches = { 0 }, *words = &command->words;
	char buffer[PATH_MAX];
	struct text directory = TEXT_OVER(buffer);
	const char *rest = glob_take_literal(pattern, &directory);
	size_t first = words->count;
	int result;

	if (!rest)
		return add_word(expansion, words, word, "");
	result = match(expansion, word, buffer, rest, &matches);
	for (size_t i = 0; i < matches.count && result == 0; i++) {
		if (!*buffer && *matches.items[i] == '-')
			result = fault_set(
				&expansion->request->fault, FAULT_DENIED,
				"the command is refused: %s matches %s, which would be taken for an option; write ./%s",
				shown(word), shown(matches.items[i]), shown(word));
		else
			result = add_word(expansion, words, buffer, matches.items[i]);
	}
	if (result == 0 && expansion->needs_recheck)
		result = add_recheck(expansion, &command->rechecks, pattern, words, first);
	if (result == 0 && matches.count == 0)
		result = add_word(expansion, words, word, "");
	config_list_clear(&matches);
	return result;
}

static int expand_word(struct expansion *expansion, struct shell_command *command, const char *word,
		       const char *pattern)
{
	char word_buffer[PATH_MAX], pattern_buffer[2 * PATH_MAX];
	struct text full_word = TEXT_OVER(word_buffer), full_pattern = TEXT_OVER(pattern_buffer);
	bool is_in_home = *pattern == '~';

	if (!*pattern)
		return config_list_add(&command->words, word) < 0 ? out_of_memory(expansion) : 0;
	if (is_in_home) {
		if (find_home(expansion) < 0)
			return -1;
		text_add(&full_word, expansion->home);
		shell_escape(&full_pattern, expansion->home, strlen(expansion->home));
	}
	text_add(&full_word, word + is_in_home);
	text_add(&full_pattern, pattern + is_in_home);
	if (full_word.overflowed || full_pattern.length >= PATH_MAX)
		return fault_set(
			&expansion->request->fault, FAULT_DENIED,
			"the command is refused: a word with a wildcard or ~ is too long for a path; put it in quotes");
	return expand_wildcards(expansion, command, word_buffer, pattern_buffer);
}

static int expand_words(struct expansion *expansion, struct shell_command *command)
{
	struct config_list typed = command->words, patterns = command->patterns;
	int result = 0;

	if (!shell_has_patterns(command))
		return 0;
	command->words = command->patterns = (struct config_list){ 0 };
	for (size_t i = 0; i < typed.count && result == 0; i++)
		result = expand_word(expansion, command, typed.items[i], patterns.items[i]);
	config_list_clear(&typed);
	config_list_clear(&patterns);
	return result;
}

// As cd does: ".." takes away the name before it, even that of a link.
static void set_directory(struct expansion *expansion, const char *path)
{
	struct text directory = TEXT_OVER(expansion->directory);

	text_add(&directory, "/");
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && text_starts_with(path, "..")) {
			text_cut(&directory, path_dir_length(directory.bytes));
		} else if (length > 1 || *path != '.') {
			path_add(&directory, "");
			text_add_bytes(&directory, path, length);
		}
	}
}

// A directory that is not there yet counts too: the line may make it. One outside the roots is left
// to the rules.
static int follow_cd(struct expansion *expansion, struct shell_command *command)
{
	struct request *request = expansion->request;
	const char *operand = command->words.items[1];
	struct storage_entry entry = { 0 };
	char buffer[PATH_MAX];
	struct text absolute = TEXT_OVER(buffer);
	struct site site;
	bool is_inside;

	if (make_absolute(expansion, operand, &absolute) < 0)
		return -1;
	set_directory(expansion, buffer);
	expansion->is_unsure &= *operand != '/';
	is_inside =
		root_open_path(&site, request, expansion->host, "", expansion->directory) == 0 &&
		site_look(&site, site.path, &entry, &request->fault) == 0;
	storage_entry_clear(&entry);
	site_close(&site);
	if (!is_inside && request->fault.code != FAULT_DENIED &&
	    request->fault.code != FAULT_PERMISSION && request->fault.code != FAULT_REMOTE_ERROR)
		return -1;
	request->fault.code = FAULT_NONE;
	command->enters_root = is_inside && !expansion->is_unsure;
	command->follows_unsure_cd = is_inside && expansion->is_unsure;
	return 0;
}

int expand_line(struct request *request, const struct config_host *host,
		const struct config_root *root, struct shell_line *line)
{
	struct expansion expansion = { .request = request, .host = host };
	bool has_roots = hosts_list_roots(request->config, host, NULL) > 0, has_moved = false;

	snprintf(expansion.directory, sizeof(expansion.directory), "%s", root ? root->path : "");
	for (size_t i = 0; i < line->count; i++) {
		struct shell_command *command = &line->commands[i];
		enum shell_operator before = i > 0 ? command[-1].followed_by : OPERATOR_NONE,
				    after = command->followed_by;
		bool moves = strcmp(command->words.items[0], "cd") == 0 &&
			     before != OPERATOR_PIPE && after != OPERATOR_PIPE;

		if (expand_words(&expansion, command) < 0)
			return -1;
		if (moves && has_roots && shell_is_cd(command) &&
		    follow_cd(&expansion, command) < 0)
			return -1;
		has_moved |= moves;
		// Only && makes sure that what follows runs where a cd has led.
		expansion.is_unsure |=
			(moves && (before == OPERATOR_OR || !shell_is_cd(command))) ||
			(has_moved && (after == OPERATOR_THEN || after == OPERATOR_OR));
		expansion.needs_recheck |=
			expansion.is_unsure || (!moves && after != OPERATOR_PIPE);
	}
	line->expanded = true;
	return 0;
}
