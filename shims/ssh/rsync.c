// SPDX-License-Identifier: MIT
#include "shims/ssh/rsync.h"

#include "common/path.h"
#include "common/sys.h"
#include "policy/rules/shell.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_WORDS 256
// Those that scp can match, or that change only how rsync goes about it.
#define LETTERS "-:46aAcCDe:ghHiLlnOoPpqrStvWxXz"

enum {
	OPTION_DELETE = 256,
	OPTION_EXCLUDE,
	OPTION_IGNORED,
};

struct translation {
	char *options[2 * MOST_WORDS], *operands[MOST_WORDS];
	size_t option_count, operand_count;
	bool preserves, dry_run, deletes;
};

// False at an option that scp has no match for.
static bool read_words(struct translation *scp, int argc, char **argv)
{
	static const struct option known[] = {
		{ "archive", no_argument, NULL, 'a' },
		{ "checksum", no_argument, NULL, 'c' },
		{ "compress", no_argument, NULL, 'z' },
		{ "delete", no_argument, NULL, OPTION_DELETE },
		{ "delete-after", no_argument, NULL, OPTION_DELETE },
		{ "dry-run", no_argument, NULL, 'n' },
		{ "exclude", required_argument, NULL, OPTION_EXCLUDE },
		{ "human-readable", no_argument, NULL, 'h' },
		{ "info", required_argument, NULL, OPTION_IGNORED },
		{ "mkpath", no_argument, NULL, OPTION_IGNORED },
		{ "partial", no_argument, NULL, 'P' },
		{ "perms", no_argument, NULL, 'p' },
		{ "progress", no_argument, NULL, 'P' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "recursive", no_argument, NULL, 'r' },
		{ "rsh", required_argument, NULL, 'e' },
		{ "stats", no_argument, NULL, OPTION_IGNORED },
		{ "times", no_argument, NULL, 't' },
		{ "verbose", no_argument, NULL, 'v' },
		{ 0 },
	};
	int letter;

	optind = 0;
	while ((letter = getopt_long(argc, argv, LETTERS, known, NULL)) != -1) {
		if (letter == '?' || letter == ':')
			return false;
		if (letter == 1)
			scp->operands[scp->operand_count++] = optarg;
		if (letter == OPTION_EXCLUDE) {
			scp->options[scp->option_count++] = (char *)"--exclude";
			scp->options[scp->option_count++] = optarg;
		}
		scp->preserves |= letter == 'a' || letter == 'p' || letter == 't';
		scp->dry_run |= letter == 'n';
		scp->deletes |= letter == OPTION_DELETE;
	}
	while (optind < argc)
		scp->operands[scp->operand_count++] = argv[optind++];
	return scp->operand_count >= 2;
}

static int add_operand(struct config_list *words, const char *operand, const char *suffix)
{
	char word[PATH_MAX];

	snprintf(word, sizeof(word), "%s%s%s", *operand == '-' ? "./" : "", operand, suffix);
	return config_list_add(words, word);
}

// To rsync "dir/" is the contents, which scp spells "dir/."; and a directory goes into a target
// that is missing, as it does for scp if the target ends in a slash.
static char *make_command(const struct translation *scp)
{
	const char *target = scp->operands[scp->operand_count - 1];
	struct shell_command command = { 0 };
	struct config_list *words = &command.words;
	int result = config_list_add(words, "scp") |
		     config_list_add(words, scp->preserves ? "-rp" : "-r");
	bool sends_directory = false;
	char *line;

	if (scp->dry_run)
		result |= config_list_add(words, "--dry-run");
	for (size_t i = 0; i < scp->option_count; i++)
		result |= config_list_add(words, scp->options[i]);
	for (size_t i = 0; i + 1 < scp->operand_count; i++) {
		struct stat status;

		sends_directory |= stat(scp->operands[i], &status) == 0 && S_ISDIR(status.st_mode);
		result |= add_operand(words, scp->operands[i],
				      text_ends_with(scp->operands[i], "/") ? "." : "");
	}
	result |= add_operand(
		words, target,
		sends_directory && !strchr("/:", target[strlen(target) - (*target != '\0')]) ? "/"
											     : "");
	line = result == 0 ? shell_join(&command, 1, SHELL_TO_SHOW) : NULL;
	config_list_clear(words);
	return line;
}

int rsync_refuse(const char *command, struct fault *fault)
{
	char path[64], bytes[SHELL_LONGEST], *argv[MOST_WORDS + 1] = { 0 }, *line = NULL;
	struct translation scp = { 0 };
	ssize_t size;
	int argc = 0;

	if (!text_starts_with(command, "rsync --server "))
		return 0;
	snprintf(path, sizeof(path), "/proc/%d/cmdline", getppid());
	size = sys_read_file(AT_FDCWD, path, bytes, sizeof(bytes));
	for (ssize_t at = 0; at < size && argc < MOST_WORDS; at += (ssize_t)strlen(bytes + at) + 1)
		argv[argc++] = bytes + at;
	if (argc > 0 && argc < MOST_WORDS && strcmp(path_name(argv[0]), "rsync") == 0 &&
	    read_words(&scp, argc, argv))
		line = make_command(&scp);
	if (line && strlen(line) < 2 * FAULT_LIST_SIZE)
		fault_set(
			fault, FAULT_DENIED,
			"rsync is refused, as nothing that it replaces or deletes would be kept; run `%s` instead%s",
			line, scp.deletes ? ", which deletes nothing" : "");
	free(line);
	return fault->code ? -1 : 0;
}
