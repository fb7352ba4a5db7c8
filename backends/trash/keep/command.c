// SPDX-License-Identifier: MIT
#include "backends/trash/keep/command.h"

#include "backends/trash/keep/script.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define NAME_CHARACTERS LOWER UPPER DIGITS "_"
#define PATH_CHARACTERS NAME_CHARACTERS "./*?~+-,"
#define HIDDEN "..."
#define DEEPEST_SCRIPT 4

// A subcommand's own subcommand is shown only if it is one of these.
#define VERBS                                                                                              \
	" add apply branch build check clean clear cp create deinit delete dev down drop expire format"    \
	" init install lint list ls move mv pop prune push remove rename rm save set show start sync test" \
	" tidy uninstall up update "
// The git commands whose operands are revisions and paths.
#define GIT_BY_REVISION                                                                               \
	" add branch checkout cherry-pick clean fetch merge mv pull push rebase reset restore revert" \
	" rm stash switch tag update-ref worktree "
// The next word is a program again.
#define PREFIXES " ! { do elif else env exec if nohup sudo then time until while xargs "
// What clients put around a tool call, and what only closes a construct.
#define BOILERPLATE " : . } exit pgrep pwd setopt shopt source trap true "
#define SANDBOXES " bwrap codex-linux-sandbox "

struct writer {
	struct text *out;
	int cwd;
	int depth;
	size_t origin;         // where the script began in `out`
	const char *separator; // owed before the next command
	// Of the current command:
	size_t start;
	const struct program *program; // NULL until it is named
	char previous[16];             // the last word, if short
	unsigned operands;
	bool is_git, is_rclone, by_revision, skipped, takes_script;
};

static void add_script(struct writer *outer, char *script);

static bool is_among(const char *word, const char *list)
{
	size_t length = strlen(word);

	for (const char *at = list; length > 0 && (at = strstr(at + 1, word));)
		if (at[-1] == ' ' && at[length] == ' ')
			return !strchr(word, ' ');
	return false;
}

static bool is_made_of(const char *word, const char *allowed, size_t longest)
{
	size_t length = strspn(word, allowed);

	return !word[length] && length <= longest;
}

// Letters and digits that alternate as no name does, or a well-known issuer's prefix.
bool command_looks_secret(const char *bytes, size_t length)
{
	static const char prefixes[][12] = { "sk-",  "sk_",         "ghp_",   "gho_",
					     "ghs_", "github_pat_", "glpat-", "xoxb",
					     "xoxp", "AKIA",        "ASIA",   "AIza",
					     "eyJ",  "hf_",         "npm_",   "pypi-" };
	size_t run = 0, changes = 0;
	int previous = 0;

	for (size_t i = 0; i < length; i++) {
		const char *found = bytes[i] ? strchr(LOWER UPPER DIGITS, bytes[i]) : NULL;
		int class = found ? 1 + (bytes[i] < 'a') + (bytes[i] < 'A') : 0;

		for (size_t j = 0; run == 0 && length - i >= 16 && j < COUNT_OF(prefixes); j++)
			if (strncmp(bytes + i, prefixes[j], strlen(prefixes[j])) == 0)
				return true;
		// A capital that starts a word is no change.
		changes = class ? changes + (run > 0 && class != previous &&
					     !(previous == 2 && class == 1))
				: 0;
		run = class ? run + 1 : 0;
		previous = class;
		if (run >= 16 && changes >= 5)
			return true;
	}
	return false;
}

static bool is_plain(const char *word, const char *allowed)
{
	return *word && is_made_of(word, allowed, 100) && !command_looks_secret(word, strlen(word));
}

// How much of an option is its name. A value may be joined to a short one, as in -pSECRET.
static size_t option_length(const char *word)
{
	if (word[1] == '-') {
		size_t length = strspn(word, LOWER "-");

		return !word[length] || word[length] == '=' ? length + (word[length] == '=') : 2;
	}
	if (!word[1] ||
	    (word[1] != 'p' && word[1] != 'P' && is_made_of(word + 1, LOWER UPPER, 4)) ||
	    strcmp(word, "-delete") == 0)
		return strlen(word);
	return 2;
}

static bool is_path(const char *word, int cwd)
{
	struct statx status;
	size_t length = path_dir_length(word);
	int directory;

	if (*word && sys_stat(cwd, word, &status) == 0)
		return true;
	// A name about to be made, in a directory that exists.
	directory = length > 1 && !strpbrk(word, " \n=:") ? path_open_dir(cwd, word, length) : -1;
	sys_close(directory);
	return directory >= 0;
}

// What does not fit becomes "...", and ends the text.
static void add_word(struct writer *writer, const char *word, size_t shown)
{
	struct text *out = writer->out;
	bool quoted = memchr(word, ' ', shown);

	if (out->overflowed || (shown == 0 && !writer->separator && out->length > writer->start &&
				text_ends_with(out->bytes, " " HIDDEN)))
		return;
	if (writer->separator && out->length > writer->origin)
		text_add(out, writer->separator);
	writer->separator = NULL;
	if (out->length > writer->origin)
		text_add_char(out, ' ');
	if (out->length + shown + sizeof("'" HIDDEN "' &&  " HIDDEN "'") >= out->size) {
		text_add(out, HIDDEN);
		out->overflowed = true;
		return;
	}
	text_add(out, quoted ? "'" : "");
	text_add_bytes(out, word, shown);
	if (word[shown] || shown == 0)
		text_add(out, HIDDEN);
	text_add(out, quoted ? "'" : "");
}

static void name_program(struct writer *writer, const char *name)
{
	writer->program = program_find(name);
	writer->is_git = strcmp(name, "git") == 0;
	writer->is_rclone = strcmp(name, "rclone") == 0;
}

// s3://BUCKET/KEY, or rclone's REMOTE:PATH. Neither has room for a login.
static bool is_storage_path(const struct writer *writer, const char *word)
{
	size_t name = strspn(word, NAME_CHARACTERS "-");
	bool is_rclones = writer->is_rclone && writer->operands > 1 && *writer->previous != '-';

	return (text_starts_with(word, "s3://") || (is_rclones && word[name] == ':')) &&
	       is_plain(word + name + 1, PATH_CHARACTERS);
}

static bool is_harmless_operand(struct writer *writer, const char *word)
{
	const char *previous = writer->previous;
	enum program_operands operands = writer->program->operands;

	if (writer->is_git && writer->operands == 0 &&
	    is_among(previous, " -C -c --git-dir --work-tree --namespace "))
		return false;
	// These are find's.
	if (is_among(previous, " -exec -name -iname -path "))
		return is_plain(word, PATH_CHARACTERS) &&
		       (strchr(word, '*') || program_find(word)->kind != PROGRAM_OTHER);
	writer->operands++;
	if (operands == OPERANDS_FILES)
		return strcmp(previous, "-P") != 0 && is_plain(word, PATH_CHARACTERS);
	if (operands == OPERANDS_SUBCOMMAND && is_storage_path(writer, word))
		return true;
	if (operands != OPERANDS_SUBCOMMAND)
		return writer->operands == 1 && strcmp(previous, "-m") == 0 &&
		       is_made_of(word, LOWER "._", 20);
	// After a long option, the word may be its value.
	if (writer->operands == 1 && (writer->is_git || *previous != '-')) {
		writer->by_revision = writer->is_git && is_among(word, GIT_BY_REVISION);
		return is_made_of(word, LOWER "-", 16) || text_starts_with("s3api", word);
	}
	if (is_among(previous, " -m -am --message -o --push-option save "))
		return false;
	return (writer->operands == 2 && is_among(word, VERBS)) ||
	       (writer->by_revision && is_plain(word, PATH_CHARACTERS "^@{}"));
}

static void add_argument(struct writer *writer, char *word)
{
	struct text previous;
	size_t shown = 0;

	if (writer->takes_script && *word != '-') {
		writer->takes_script = false;
		add_script(writer, word);
		writer->program = program_find("");
		return;
	}
	if ((*word != '-' && is_harmless_operand(writer, word)) || is_path(word, writer->cwd))
		shown = strlen(word);
	else if (*word == '-')
		shown = option_length(word);
	if (writer->program->kind == PROGRAM_SHELL && writer->operands == 0 &&
	    program_option_takes_script(word))
		writer->takes_script = true;
	// Such as the many --config=... that a client is started with.
	if (shown == 0 || word[shown - 1] != '=' || strncmp(writer->previous, word, shown) != 0)
		add_word(writer, word, shown);
	previous = TEXT_OVER(writer->previous);
	text_add(&previous, word);
}

// A word of a script where a command's name is due.
static void add_head(struct writer *writer, char *word)
{
	size_t variable = strspn(word, NAME_CHARACTERS);
	const char *name = path_name(word);

	if (variable > 0 && word[variable] == '=') {
		if (!text_starts_with(word, "_") && !command_looks_secret(word, variable))
			add_word(writer, word, variable + 1);
	} else if (*word == '-') {
		add_word(writer, word, option_length(word));
	} else if (is_among(word, BOILERPLATE)) {
		writer->skipped = true;
	} else if (is_among(word, PREFIXES)) {
		if (*word != '{')
			add_word(writer, word, strlen(word));
	} else {
		add_word(writer, name, is_plain(name, PATH_CHARACTERS "[") ? strlen(name) : 0);
		name_program(writer, name);
		writer->takes_script = strcmp(word, "eval") == 0;
	}
}

static void begin_command(struct writer *writer, const char *separator)
{
	*writer = (struct writer){
		.out = writer->out,
		.cwd = writer->cwd,
		.depth = writer->depth,
		.origin = writer->origin,
		.separator = writer->separator ? writer->separator : separator,
		.start = writer->out->length,
	};
}

static void add_commands(struct writer *writer, char *script)
{
	struct script_reader reader = { 0 };
	struct script_token token;

	reader.next = script;
	while (!writer->out->overflowed && script_read(&reader, &token)) {
		if (token.kind == SCRIPT_SEPARATOR) {
			begin_command(writer, token.symbol);
		} else if (token.kind == SCRIPT_OUTPUT) {
			if (text_starts_with(token.word, "/dev/") ||
			    (writer->skipped && *token.word == '/'))
				continue;
			add_word(writer, token.symbol, strlen(token.symbol));
			add_word(writer, token.word,
				 is_plain(token.word, PATH_CHARACTERS) ? strlen(token.word) : 0);
		} else if (!writer->program && strcmp(token.word, "case") == 0) {
			// Its patterns are data, in the place of commands.
			add_word(writer, "case ", strlen("case"));
			return;
		} else if (writer->program) {
			add_argument(writer, token.word);
		} else if (!writer->skipped) {
			add_head(writer, token.word);
		}
	}
}

// Claude Code and Codex load a snapshot of the user's shell, and then run the tool call with eval
// or another shell, perhaps inside bubblewrap. Returns the tool call, or "" if it has been cut off.
static char *unwrap(char *script)
{
	for (int depth = 0; depth < DEEPEST_SCRIPT; depth++) {
		struct script_reader reader = { .next = script };
		struct script_token token;
		bool is_due = false;

		if (!strstr(script, "/shell-snapshots/snapshot-") &&
		    !strstr(script, "&& pwd -P >|") &&
		    !text_starts_with(script, "__CODEX_SNAPSHOT"))
			break;
		script += strlen(script);
		while (script_read(&reader, &token)) {
			bool is_word = token.kind == SCRIPT_WORD;

			if (is_word && is_due)
				script = token.word;
			is_due = is_word && is_among(token.word, " eval -c -lc ");
		}
	}
	return script;
}

static void add_script(struct writer *outer, char *script)
{
	struct text *out = outer->out;
	bool quoted = out->length > outer->origin;
	struct writer writer = { .out = out, .cwd = outer->cwd, .depth = outer->depth + 1 };

	if (out->overflowed)
		return;
	text_add(out, quoted ? " '" : "");
	writer.origin = out->length;
	if (writer.depth <= DEEPEST_SCRIPT)
		add_commands(&writer, unwrap(script));
	if (out->length == writer.origin && (quoted || writer.depth > 1))
		text_add(out, HIDDEN);
	text_add(out, quoted ? "'" : "");
}

static void describe(struct text *out, char *arguments, size_t length, int cwd,
		     enum command_style style)
{
	struct writer writer = { .out = out, .cwd = cwd };
	bool script_alone = style == COMMAND_SCRIPT_ALONE &&
			    command_classify(arguments, length) == PROGRAM_SHELL_COMMAND;
	// A program may have put a whole title in place of its name.
	size_t first = is_path(arguments, cwd) ? strlen(arguments) : strcspn(arguments, " ");
	const char *slash = memrchr(arguments, '/', first), *name = slash ? slash + 1 : arguments;
	char *next = arguments + strlen(arguments) + 1;

	text_add_bytes(out, name, first - (size_t)(name - arguments));
	name_program(&writer, out->bytes);
	// A known tool that is a script, such as aws or npm, goes by its own name.
	if (next < arguments + length && writer.program->kind == PROGRAM_OTHER &&
	    writer.program->operands == OPERANDS_HIDDEN && strchr(next, '/') &&
	    command_classify(arguments, length) == PROGRAM_TOOL) {
		text_cut(out, 0);
		text_add(out, path_name(next));
		name_program(&writer, out->bytes);
		next += strlen(next) + 1;
	}
	while (next < arguments + length) {
		char *word = next;

		next += strlen(word) + 1;
		if (script_alone && writer.takes_script && *word != '-') {
			text_cut(out, 0);
			add_script(&writer, word);
			return;
		}
		if (strcmp(out->bytes, "busybox") == 0 && is_made_of(word, LOWER, 16)) {
			add_word(&writer, word, strlen(word));
			name_program(&writer, word);
		} else {
			add_argument(&writer, word);
		}
	}
}

void command_describe(struct text *out, char *arguments, size_t length, int cwd,
		      enum command_style style)
{
	const char *name = path_name(arguments);
	char *second = arguments + strlen(arguments) + 1, *end = arguments + length;

	// The command inside says more.
	if (style == COMMAND_SCRIPT_ALONE && is_among(name, SANDBOXES))
		return;
	if (strcmp(name, "belay") == 0 && second + sizeof("launch") < end &&
	    strcmp(second, "launch") == 0)
		arguments = second + sizeof("launch");
	describe(out, arguments, (size_t)(end - arguments), cwd, style);
}
