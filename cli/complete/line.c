// SPDX-License-Identifier: MIT
// Works out what belongs at the end of a command line that is still being typed.
#include "cli/command-table.h"
#include "cli/complete/complete.h"
#include "cli/complete/operands.h"
#include "cli/complete/trash.h"

#include <stdlib.h>

static offer_maker *const value_makers[OPTION_COUNT] = {
	[OPTION_CONFIG] = offer_files, [OPTION_FROM] = offer_entries,
	[OPTION_RUN] = offer_runs,     [OPTION_SCAN] = offer_hosts,
	[OPTION_SHELL] = offer_shells, [OPTION_TO] = offer_files,
	[OPTION_TURN] = offer_turns,   [OPTION_SINCE] = offer_marks_and_steps,
};

// What the words before the last have settled.
struct line {
	const struct command_row *row; // NULL until the command's name is whole
	char *name[3];                 // as much of that as there is
	const char *config;
	int awaited; // the option whose value comes next, or -1
	bool options_ended;
};

static unsigned taken_on(const struct line *line)
{
	return line->row ? line->row->command->takes : 0;
}

static void read_option(struct line *line, const char *word)
{
	const char *equals = strchr(word, '=');
	int id = options_find(taken_on(line), word);

	if (strcmp(word, "--") == 0)
		line->options_ended = line->row != NULL;
	else if (id >= 0 && options_has_value(id) && !equals)
		line->awaited = id;
	else if (id == OPTION_CONFIG)
		line->config = equals + 1;
}

static void read_word(struct line *line, struct offer *offer, char *word)
{
	if (line->awaited >= 0) {
		if (line->awaited == OPTION_CONFIG)
			line->config = word;
		line->awaited = -1;
	} else if (*word == '-' && word[1] && !line->options_ended) {
		read_option(line, word);
	} else if (line->row) {
		offer->operands[offer->operand_count++] = word;
		line->options_ended |= (taken_on(line) & TAKES_COMMAND) != 0;
	} else if (!line->name[1] && (line->name[0] || strcmp(word, "help") != 0)) {
		line->name[line->name[0] != NULL] = word;
		line->row = command_find(line->name);
	}
}

static void offer_commands(struct offer *offer, const struct line *line)
{
	char group[NAME_MAX] = "";

	if (line->name[0])
		snprintf(group, sizeof(group), "%s ", line->name[0]);
	for (const struct command_row *row = command_table; row->command && !line->name[1]; row++) {
		const char *name = row->command->name;

		if (text_starts_with(name, group) && !strchr(name + strlen(group), ' '))
			offer_word(offer, name + strlen(group), row->command->summary);
		else if (!*group)
			offer_word(offer, "trash", "List, restore or delete what the trash holds");
	}
}

// What the command's help says beside the option, if it has a line for it.
static const char *about_option(char about[NAME_MAX], const struct line *line, const char *option)
{
	const char *start = line->row ? line->row->command->help : "";
	size_t length;

	snprintf(about, NAME_MAX, "  %s ", option);
	start = strstr(start, about);
	start = start ? strstr(start + 1, "  ") : NULL;
	if (!start)
		return "";
	start += strspn(start, " ");
	length = strcspn(start, "\n");
	snprintf(about, NAME_MAX, "%.*s", (int)length, start);
	return about;
}

static void offer_options(struct offer *offer, const struct line *line)
{
	// --settings is for the library's use.
	unsigned takes = (taken_on(line) | TAKEN_BY_ALL) & ~TAKES(SETTINGS);

	for (int id = 0; id < OPTION_COUNT; id++) {
		char option[32], about[NAME_MAX];

		snprintf(option, sizeof(option), "--%s", options_name(id));
		if (takes & 1U << id)
			offer_word(offer, option, about_option(about, line, option));
	}
}

static void offer_value(struct offer *offer, int id)
{
	if (id >= 0 && value_makers[id])
		value_makers[id](offer);
}

static void make_offers(struct offer *offer, const struct line *line)
{
	const struct command_row *row = line->row;
	bool is_option = *offer->word == '-' && !line->options_ended;
	const char *equals = strchr(offer->word, '=');

	if (line->awaited >= 0) {
		offer_value(offer, line->awaited);
	} else if (is_option && equals) {
		offer->typed = equals + 1;
		offer_value(offer, options_find(taken_on(line), offer->word));
	} else if (!is_option && !row) {
		offer_commands(offer, line);
	} else if (!is_option && row->operands &&
		   offer->operand_count < row->command->most_operands) {
		row->operands(offer);
	} else if (!line->options_ended) {
		offer_options(offer, line);
	}
}

// The shell has not expanded a ~ yet.
static enum status open_context(struct context *context, const char *config)
{
	const char *home = config && text_starts_with(config, "~/") ? context_home() : NULL;
	char path[PATH_MAX];

	if (home)
		snprintf(path, sizeof(path), "%s%s", home, config + 1);
	return context_open(context, home ? path : config);
}

enum status complete(int count, char **words)
{
	static struct context context;
	struct line line = { .awaited = -1 };
	// Operands are gathered at the front of `words`, behind the reading.
	struct offer offer = { .word = count ? words[count - 1] : "", .operands = words };

	for (int i = 0; i < count - 1; i++)
		read_word(&line, &offer, words[i]);
	offer.typed = offer.word;
	offer.first_operand = count - offer.operand_count;
	if (line.row && open_context(&context, line.config) == STATUS_DONE)
		offer.context = &context;
	make_offers(&offer, &line);
	map_clear(&offer.made);
	context_close(&context);
	return STATUS_DONE;
}
