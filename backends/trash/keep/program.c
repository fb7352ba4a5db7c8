// SPDX-License-Identifier: MIT
// What is known of programs by their names.
#include "backends/trash/keep/command.h"
#include "common/clients.h"
#include "common/macros.h"
#include "common/path.h"

#include <string.h>

// Names are in lists, not in rows, so that the library has few pointers to relocate at each start.
static const struct program groups[] = {
	{ " ash bash dash fish ksh mksh sh zsh ", PROGRAM_SHELL, OPERANDS_HIDDEN },
	{ " apt apt-get aws belay bundle cargo composer conda docker dotnet fds ftp gem git go gradle hg jj"
	  " just make mvn npm pip pip3 pipx pnpm poetry rclone s3 s5cmd svn terraform uv yarn ",
	  PROGRAM_TOOL, OPERANDS_SUBCOMMAND },
	{ " bun busybox deno ", PROGRAM_OTHER, OPERANDS_SUBCOMMAND },
	{ " cat cd chgrp chmod chown cp del gunzip gzip install ln ls mkdir mkfifo mv patch rd rm rmdir shred"
	  " sleep tar tee touch truncate unlink unzip xz zip ",
	  PROGRAM_TOOL, OPERANDS_FILES },
	{ " awk bunx bwrap c++ cc clang cmake configure curl dd env find flock g++ gcc grep ld meson"
	  " nice ninja nohup npx npx-cli.js npm-cli.js pytest rsync rustc scp sed setsid sort ssh"
	  " stdbuf sudo time timeout tsc uvx wget xargs ",
	  PROGRAM_TOOL, OPERANDS_HIDDEN },
};

const struct program *program_find(const char *path)
{
	static const struct program other = { "", PROGRAM_OTHER, OPERANDS_HIDDEN };
	static const struct program client = { "", PROGRAM_CLIENT, OPERANDS_HIDDEN };
	const char *name = path_name(path);
	char buffer[24];
	struct text key = TEXT_OVER(buffer);

	if (clients_find(name))
		return &client;
	// A login shell's name starts with a dash, and npm puts a title in place of its own.
	name += *name == '-';
	text_add_char(&key, ' ');
	text_add_bytes(&key, name, strcspn(name, " "));
	text_add_char(&key, ' ');
	for (size_t i = 0; i < COUNT_OF(groups) && !key.overflowed; i++)
		if (strstr(groups[i].name, buffer))
			return &groups[i];
	return &other;
}

bool program_option_takes_script(const char *option)
{
	return option[0] == '-' && option[1] != '-' && strchr(option, 'c');
}

static enum program_kind classify_shell(const char *word, const char *end)
{
	for (; word < end; word += strlen(word) + 1) {
		if (program_option_takes_script(word))
			return PROGRAM_SHELL_COMMAND;
		if (*word != '-' && *word != '+')
			return PROGRAM_TOOL;
		if (word[1] != '-' && strchr(word, 's'))
			break;
		// These take a value.
		if ((word[1] != '-' && strpbrk(word, "oO")) || strcmp(word, "--rcfile") == 0 ||
		    strcmp(word, "--init-file") == 0)
			word += strlen(word) + 1;
		if (word >= end)
			break;
	}
	return PROGRAM_SHELL;
}

const char *command_program(const char *arguments, size_t length)
{
	const char *end = arguments + length, *word = arguments, *name = path_name(arguments);

	if (!words_include("node nodejs python*", name, strlen(name)))
		return name;
	do
		word += strlen(word) + 1;
	while (word < end && text_starts_with(word, "--"));
	return word < end && *word != '-' ? path_name(word) : name;
}

enum program_kind command_classify(const char *arguments, size_t length)
{
	const char *end = arguments + length, *second = arguments + strlen(arguments) + 1;
	const char *name = path_name(arguments);
	enum program_kind kind = program_find(arguments)->kind;

	if (kind == PROGRAM_SHELL)
		return classify_shell(second, end);
	if (second >= end)
		return kind;
	if (strcmp(name, "busybox") == 0)
		return command_classify(second, (size_t)(end - second));
	// npx and its like are scripts.
	kind = program_find(command_program(arguments, length))->kind;
	return kind == PROGRAM_SHELL ? PROGRAM_OTHER : kind;
}
