// SPDX-License-Identifier: MIT
// rm. An operand that GNU rm would remove without a word goes to the trash in one step. From the
// first that needs more, the real rm takes over under the hooks, so that every prompt, message and
// status is its own.
#include "backends/trash/shim.h"
#include "common/macros.h"
#include "common/sys.h"
#include "common/text.h"
#include "shims/place.h"
#include "shims/real.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// -I asks when there are more operands than this.
#define FEW_OPERANDS 3

enum asking {
	ASK_IF_PROTECTED, // about write-protected files, on a terminal
	ASK_NEVER,
	ASK_ONCE, // that, and before a large job
	ASK_ALWAYS,
};

struct options {
	enum asking asking;
	bool ignore_missing;
	bool recursive;
	bool rare; // one that only the real rm can honour, or refuse
};

enum {
	OPTION_INTERACTIVE = 256,
	OPTION_PRESERVE_ROOT,
	OPTION_RARE
};

// All of GNU's, since they decide which abbreviations are ambiguous.
static const struct option long_options[] = {
	{ "dir", no_argument, NULL, 'd' },
	{ "force", no_argument, NULL, 'f' },
	{ "help", no_argument, NULL, OPTION_RARE },
	{ "interactive", optional_argument, NULL, OPTION_INTERACTIVE },
	{ "no-preserve-root", no_argument, NULL, OPTION_RARE },
	{ "one-file-system", no_argument, NULL, OPTION_RARE },
	{ "preserve-root", optional_argument, NULL, OPTION_PRESERVE_ROOT },
	{ "recursive", no_argument, NULL, 'r' },
	{ "verbose", no_argument, NULL, OPTION_RARE },
	{ "version", no_argument, NULL, OPTION_RARE },
	{ 0 },
};

static void set_asking(struct options *options, enum asking asking)
{
	options->asking = asking;
	if (asking != ASK_NEVER)
		options->ignore_missing = false;
}

// Any abbreviation will do: words with the same first letter mean the same.
static void set_interactive(struct options *options, const char *when)
{
	static const struct {
		const char *word;
		enum asking asking;
	} words[] = {
		{ "never", ASK_NEVER },   { "none", ASK_NEVER }, { "once", ASK_ONCE },
		{ "always", ASK_ALWAYS }, { "yes", ASK_ALWAYS },
	};

	for (size_t i = 0; *when && i < COUNT_OF(words); i++) {
		if (text_starts_with(words[i].word, when)) {
			set_asking(options, words[i].asking);
			return;
		}
	}
	options->rare = true;
}

// Moves the options to the front, and leaves optind at the first operand.
static struct options parse_options(int argc, char *argv[])
{
	struct options options = { .asking = ASK_IF_PROTECTED };
	int option;

	opterr = 0;
	while ((option = getopt_long(argc, argv, "dfiIrR", long_options, NULL)) != -1) {
		switch (option) {
		case 'd': // matters only for a directory, which is then handed over
			break;
		case 'f':
			set_asking(&options, ASK_NEVER);
			options.ignore_missing = true;
			break;
		case 'i':
			set_asking(&options, ASK_ALWAYS);
			break;
		case 'I':
			set_asking(&options, ASK_ONCE);
			break;
		case 'r':
		case 'R':
			options.recursive = true;
			break;
		case OPTION_INTERACTIVE:
			set_interactive(&options, optarg ? optarg : "always");
			break;
		case OPTION_PRESERVE_ROOT:
			options.rare |= optarg != NULL;
			break;
		default:
			options.rare = true;
		}
	}
	return options;
}

// Whether rm would say nothing unless an operand gave it cause.
static bool is_silent(const struct options *options, int operand_count)
{
	if (options->rare || options->asking == ASK_ALWAYS)
		return false;
	if (options->asking == ASK_ONCE && (options->recursive || operand_count > FEW_OPERANDS))
		return false;
	return operand_count > 0 || options->ignore_missing;
}

// The calling shell would move into the trash with a tree that it stands in, and go on working
// there. And the real rm, emptying a tree that its own path leads through, loses its way.
static bool is_in_use(char *path)
{
	struct statx status;

	return sys_stat(AT_FDCWD, path, &status) == 0 && S_ISDIR(status.stx_mode) &&
	       (place_holds_current(&status) || place_passes_through(path, &status));
}

static int discard(const char *operand, enum discard_flags flags)
{
	char buffer[PATH_MAX]; // a copy, so that the log shows the command as it was typed
	struct text path = TEXT_OVER(buffer);

	text_add(&path, operand);
	if (path.overflowed) {
		errno = ENAMETOOLONG;
		return -1;
	}
	place_stop_at_link(buffer);
	if ((flags & DISCARD_TREE) && is_in_use(buffer)) {
		errno = EBUSY;
		return -1;
	}
	return shim_discard(buffer, flags);
}

// Returns the first operand that is left to do, or the end of the list.
static char **discard_operands(const struct options *options, char *operands[])
{
	enum discard_flags flags = 0;

	if (options->recursive)
		flags |= DISCARD_TREE;
	if (options->asking != ASK_NEVER && isatty(STDIN_FILENO))
		flags |= DISCARD_WRITABLE;
	while (*operands &&
	       (discard(*operands, flags) == 0 || (errno == ENOENT && options->ignore_missing)))
		operands++;
	return operands;
}

// Runs the real rm with the same options, and with `rest` in place of `operands`.
static int hand_over(char *argv[], char *operands[], char *rest[])
{
	// With POSIXLY_CORRECT, an operand that is now gone may have been what ended the options.
	if (rest > operands && strcmp(operands[-1], "--") != 0)
		*operands++ = (char *)"--";
	for (; *rest; rest++) {
		place_stop_at_link(*rest);
		*operands++ = *rest;
	}
	*operands = NULL;
	return real_exec("rm", argv);
}

int main(int argc, char *argv[])
{
	struct options options = parse_options(argc, argv);
	char **operands = argv + optind, **rest = operands;

	if (is_silent(&options, argc - optind)) {
		rest = discard_operands(&options, operands);
		if (!*rest)
			return EXIT_SUCCESS;
	}
	return hand_over(argv, operands, rest);
}
