// SPDX-License-Identifier: MIT
#include "cli/complete/offer.h"

#include "common/hash.h"
#include "common/shown.h"

#include <stdio.h>
#include <string.h>

// Names in the trash are anyone's. One with a control character is left to be reached by its id.
static bool is_printable(const char *value)
{
	while (*value) {
		char buffer[PATH_MAX];
		struct text safe = TEXT_OVER(buffer);
		size_t length = strcspn(value, "\\");

		text_add_shown(&safe, value, length);
		if (safe.overflowed || safe.length != length)
			return false;
		value += length + (value[length] == '\\');
	}
	return true;
}

static bool is_on_line(const struct offer *offer, const char *value)
{
	for (int i = 0; i < offer->operand_count; i++)
		if (strcmp(offer->operands[i], value) == 0)
			return true;
	return false;
}

bool offer_fits(const struct offer *offer, const char *value)
{
	return text_starts_with(value, offer->typed);
}

void offer_word(struct offer *offer, const char *value, const char *about)
{
	uint64_t key = hash_of_string(value);

	if (!offer_fits(offer, value) || map_get(&offer->made, key) || is_on_line(offer, value) ||
	    !is_printable(value) || !is_printable(offer->word))
		return;
	map_set(&offer->made, key, 1);
	offer->count++;
	printf("word\t%s%s\t%s\n", offer->word, value + strlen(offer->typed), shown(about));
}

void offer_each(struct offer *offer, const char *list)
{
	while (*list) {
		int length = (int)strcspn(list, " ");
		char value[NAME_MAX];

		snprintf(value, sizeof(value), "%.*s", length, list);
		offer_word(offer, value, "");
		list += length + (list[length] == ' ');
	}
}

void offer_files(struct offer *offer)
{
	(void)offer;
	puts("files");
}

void offer_shell_command(struct offer *offer)
{
	printf("command\t%d\n", offer->first_operand);
}
