// SPDX-License-Identifier: MIT
#include "backends/trash/keep/command.h"

#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HIDDEN "..."

static bool has_subcommands(const char *program)
{
	static const char *const tools[] = {
		"apt",  "apt-get", "bun", "busybox", "cargo", "conda", "deno", "dotnet", "git",
		"go",   "gradle",  "hg",  "jj",      "make",  "mvn",   "npm",  "pip",    "pip3",
		"pnpm", "poetry",  "svn", "uv",      "yarn",  "s3",    "fds",  "ftp",
	};

	for (size_t i = 0; i < COUNT_OF(tools); i++)
		if (strcmp(program, tools[i]) == 0)
			return true;
	return false;
}

static bool is_made_of(const char *word, const char *allowed, size_t longest)
{
	size_t length = strspn(word, allowed);

	return !word[length] && length <= longest;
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
	size_t folder_length = path_dir_length(word);
	int folder;

	if (*word && sys_stat(cwd, word, &status) == 0)
		return true;
	// A name about to be made, in a folder that exists.
	folder = folder_length > 1 && !strpbrk(word, " \n=:")
			 ? path_open_dir(cwd, word, folder_length)
			 : -1;
	sys_close(folder);
	return folder >= 0;
}

static void add_word(struct text *out, const char *word, size_t shown)
{
	bool quoted = memchr(word, ' ', shown);

	if (shown == 0 && text_ends_with(out->bytes, " " HIDDEN))
		return;
	text_add(out, quoted ? " '" : " ");
	text_add_bytes(out, word, shown);
	if (word[shown] || shown == 0)
		text_add(out, HIDDEN);
	text_add(out, quoted ? "'" : "");
}

void command_describe(struct text *out, const char *arguments, size_t length, int cwd)
{
	const char *word = arguments;
	// A program may have put a whole title in place of its name.
	size_t first = is_path(word, cwd) ? strlen(word) : strcspn(word, " ");
	const char *slash = memrchr(word, '/', first), *program = slash ? slash + 1 : word;
	bool subcommand;

	text_add_bytes(out, program, first - (size_t)(program - word));
	subcommand = has_subcommands(out->bytes);
	for (word += strlen(word) + 1; word < arguments + length; word += strlen(word) + 1) {
		size_t before = out->length, shown = 0;

		if ((subcommand && is_made_of(word, LOWER "-", 16)) || is_path(word, cwd))
			shown = strlen(word);
		else if (*word == '-')
			shown = option_length(word);
		subcommand = false;
		add_word(out, word, shown);
		if (out->length + sizeof(" " HIDDEN) >= out->size) {
			text_cut(out, before);
			add_word(out, "", 0);
			break;
		}
	}
}
