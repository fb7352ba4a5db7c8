// SPDX-License-Identifier: MIT
// The belay command. docs/architecture.md has the map of all files.
#include "autoconfig.h"

#include "cli/agents/launch.h"
#include "cli/command-table.h"
#include "cli/complete/complete.h"
#include "common/shown.h"
#include "policy/client/client.h"

#include <errno.h>
#include <stdlib.h>

// Lists the commands whose names begin with `group`.
static void print_overview(const char *group)
{
	printf("usage: belay %sCOMMAND [OPTION...]\n\n", group);
	if (!*group)
		puts("Keeps whatever a command deletes or overwrites, and brings it back.\n");
	for (const struct command_row *row = command_table; row->command; row++)
		if (text_starts_with(row->command->name, group))
			printf("  %-15s%s%s\n", row->command->name + strlen(group),
			       row->command->summary,
			       row->remote && !WITH_REMOTE ? " (not in this build)" : "");
	printf("\nExample:\n  belay run -- rm -rf src\n  belay status\n  belay %s\n\n"
	       "`belay %sCOMMAND --help` and `man belay` tell more.\n",
	       *group ? "trash restore src" : "undo", group);
}

static enum status print_help(const struct command *command)
{
	printf("usage: belay %s %s\n\n%s.\n\n%s", command->name, command->synopsis,
	       command->summary, command->help);
	return STATUS_DONE;
}

static enum status print_version(void)
{
	puts(WITH_REMOTE ? PACKAGE_STRING : PACKAGE_STRING "\nBuilt with --disable-remote.");
	return STATUS_DONE;
}

// words[0] is the last word of the command's name.
static enum status run_command(const struct command_row *row, struct options *options, int count,
			       char **words)
{
	static struct context context;
	const struct command *command = row->command;
	struct fault fault;
	enum status status;

	if (options_parse(options, command->name, command->takes, count, words) < 0)
		return STATUS_USAGE;
	if (options->given[OPTION_HELP])
		return print_help(command);
	if (options->given[OPTION_VERSION])
		return print_version();
	if (row->remote && client_check_built(&fault) < 0)
		return report_fault(&fault);
	if (options->operand_count < command->least_operands)
		return report_usage(command->name, "expected %s", command->synopsis);
	if (options->operand_count > command->most_operands)
		return report_usage(command->name, "unexpected argument %s",
				    shown(options->operands[command->most_operands]));
	status = command->opens_context ? STATUS_DONE
					: context_open(&context, options->given[OPTION_CONFIG]);
	if (status == STATUS_DONE)
		status = command->run(&context, options);
	context_close(&context);
	return status;
}

// `belay trash`, with none of its commands after it.
static enum status explain_trash(struct options *options, int count, char **words)
{
	if (options_parse(options, "trash", TAKES_COMMAND, count, words) < 0)
		return STATUS_USAGE;
	if (options->given[OPTION_HELP]) {
		print_overview("trash ");
		return STATUS_DONE;
	}
	if (options->given[OPTION_VERSION])
		return print_version();
	if (words[1] && *words[1] != '-')
		return report_usage("trash", "unknown command %s", shown(words[1]));
	return report_usage("trash", "trash needs a command after it, such as list or restore");
}

static enum status dispatch(int argc, char **argv)
{
	const struct command_row *row;
	struct options options = { 0 };
	char **words, **end = argv + argc;

	if (argc > 1 && strcmp(argv[1], "complete") == 0)
		return complete(argc - 2, argv + 2);
	if (argc > 1 && strcmp(argv[1], "launch") == 0)
		return (enum status)agents_launch(argv + 2);
	if (options_parse(&options, "", TAKES_COMMAND, argc, argv) < 0)
		return STATUS_USAGE;
	words = options.operands;
	if (*words && strcmp(*words, "help") == 0)
		options.given[OPTION_HELP] = *words++;
	if (!*words && options.given[OPTION_VERSION])
		return print_version();
	if (!*words) {
		print_overview("");
		return options.given[OPTION_HELP] ? STATUS_DONE : STATUS_USAGE;
	}
	row = command_find(words);
	if (row) {
		words += command_word_count(row->command) - 1;
		return run_command(row, &options, (int)(end - words), words);
	}
	if (strcmp(*words, "trash") == 0)
		return explain_trash(&options, (int)(end - words), words);
	return report_usage("", "unknown command %s", shown(*words));
}

int main(int argc, char **argv)
{
	enum status status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout))
		return (int)report_errno(errno, "cannot write the output");
	return (int)status;
}
