// SPDX-License-Identifier: MIT
#include "cli/options.h"

#include "cli/output/report.h"
#include "common/shown.h"

#include <getopt.h>
#include <string.h>

// Clear of the letters that getopt returns.
#define FIRST_VALUE 256
#define OPTION(name, word, argument)                                                               \
	[OPTION_##name] = { word, argument, NULL, FIRST_VALUE + OPTION_##name }

static const struct option known[OPTION_COUNT] = {
	OPTION(ALL, "all", no_argument),
	OPTION(APPLY, "apply", no_argument),
	OPTION(CONFIG, "config", required_argument),
	OPTION(DIFF, "diff", no_argument),
	OPTION(DRY_RUN, "dry-run", no_argument),
	OPTION(FOLLOW, "follow", no_argument),
	OPTION(FORCE, "force", no_argument),
	OPTION(FOR_RUN, "for-run", no_argument),
	OPTION(FROM, "from", required_argument),
	OPTION(HELP, "help", no_argument),
	OPTION(HOOK, "hook", required_argument),
	OPTION(JSON, "json", no_argument),
	OPTION(KEEP_NEW, "keep-new", no_argument),
	OPTION(LIMIT, "limit", required_argument),
	OPTION(PIN, "pin", no_argument),
	OPTION(PORT, "port", required_argument),
	OPTION(PRELOAD_ONLY, "preload-only", no_argument),
	OPTION(REMOVE, "remove", no_argument),
	OPTION(RUN, "run", required_argument),
	OPTION(SCAN, "scan", required_argument),
	OPTION(SETTINGS, "settings", no_argument),
	OPTION(SHELL, "shell", required_argument),
	OPTION(SINCE, "since", required_argument),
	OPTION(STAT, "stat", no_argument),
	OPTION(TO, "to", required_argument),
	OPTION(TURN, "turn", required_argument),
	OPTION(VERSION, "version", no_argument),
	OPTION(YES, "yes", no_argument),
};

static int id_of(int found)
{
	switch (found) {
	case 'a':
		return OPTION_ALL;
	case 'h':
		return OPTION_HELP;
	case 'n':
		return OPTION_DRY_RUN;
	case 'y':
		return OPTION_YES;
	default:
		return found - FIRST_VALUE;
	}
}

int options_parse(struct options *options, const char *command, unsigned takes, int argc,
		  char **argv)
{
	struct option taken[OPTION_COUNT + 1] = { 0 };
	int count = 0, found;

	takes |= TAKEN_BY_ALL;
	for (int id = 0; id < OPTION_COUNT; id++)
		if (takes & 1U << id)
			taken[count++] = known[id];
	// Before getopt reorders the words.
	options->literal_count = 0;
	for (int i = argc; i-- > 1;)
		if (strcmp(argv[i], "--") == 0)
			options->literal_count = argc - 1 - i;
	optind = 0;
	while ((found = getopt_long(argc, argv, takes & TAKES_COMMAND ? "+:ahny" : ":ahny", taken,
				    NULL)) != -1) {
		int id = id_of(found);
		bool is_letter = found < FIRST_VALUE &&
				 (found != '?' || (optopt > 0 && optopt < FIRST_VALUE));
		char letter[] = { '-', (char)(found == '?' ? optopt : found), '\0' };

		if (found == ':' || (id >= 0 && optarg && !*optarg)) {
			report_usage(command, "--%s needs a value",
				     known[found == ':' ? optopt - FIRST_VALUE : id].name);
			return -1;
		}
		if (id < 0 || !(takes & 1U << id)) {
			report_usage(command, "unknown option %s",
				     shown(is_letter ? letter : argv[optind - 1]));
			return -1;
		}
		options->given[id] = known[id].has_arg ? optarg : "";
	}
	options->operands = argv + optind;
	options->operand_count = argc - optind;
	return 0;
}

int options_find(unsigned takes, const char *word)
{
	size_t length = strcspn(word, "=");

	for (int id = 0; id < OPTION_COUNT && strncmp(word, "--", 2) == 0; id++)
		if ((takes | TAKEN_BY_ALL) & 1U << id && length == 2 + strlen(known[id].name) &&
		    strncmp(word + 2, known[id].name, length - 2) == 0)
			return id;
	return -1;
}

const char *options_name(enum option_id id)
{
	return known[id].name;
}

bool options_has_value(enum option_id id)
{
	return known[id].has_arg == required_argument;
}
