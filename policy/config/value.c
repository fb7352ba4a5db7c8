// SPDX-License-Identifier: MIT
#include "policy/config/value.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

int value_refuse(const struct line *line, const char *complaint, struct problem *problem)
{
	return problem_set(problem, "%s: %s", line->name, complaint);
}

int value_choice(const struct line *line, const char *const words[2], bool *second,
		 struct problem *problem)
{
	*second = strcasecmp(line->value, words[1]) == 0;
	if (*second || strcasecmp(line->value, words[0]) == 0)
		return 0;
	return problem_set(problem, "%s: not a choice; write %s or %s", line->name, words[0],
			   words[1]);
}

int value_word(const struct line *line, const char *const words[3], unsigned *index,
	       struct problem *problem)
{
	for (*index = 0; *index < 3; ++*index)
		if (strcasecmp(line->value, words[*index]) == 0)
			return 0;
	return problem_set(problem, "%s: not a choice; write %s, %s or %s", line->name, words[0],
			   words[1], words[2]);
}

int value_switch(const struct line *line, bool *on, struct problem *problem)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		*on = i % 2;
		if (strcasecmp(line->value, words[i]) == 0)
			return 0;
	}
	return value_refuse(line, "not a choice; write yes or no", problem);
}

int value_number(const struct line *line, uint64_t most, uint64_t *number, struct problem *problem)
{
	if (line->value[0] == '-')
		return value_refuse(line, "it cannot be negative; remove the sign", problem);
	if (line->value[strspn(line->value, DIGITS)])
		return value_refuse(line, "not a whole number; write digits only", problem);
	if (!text_to_number(line->value, 10, number) || *number > most)
		return problem_set(problem, "%s: too large; write %" PRIu64 " at most", line->name,
				   most);
	return 0;
}

// 0 if it is not a unit.
static uint64_t unit_bytes(const char *unit)
{
	static const char *const prefixes[] = { "k", "m", "g", "t", "p" };

	while (lines_space_length(unit) > 0)
		unit += lines_space_length(unit);
	if (!*unit || strcasecmp(unit, "b") == 0)
		return 1;
	if (unit[1] && strcasecmp(unit + 1, "b") != 0 && strcasecmp(unit + 1, "ib") != 0)
		return 0;
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (strncasecmp(unit, prefixes[i], 1) == 0)
			return UINT64_C(1024) << (10 * i);
	return 0;
}

// strtod would round, follow the locale, and take "inf" and "0x10".
static uint64_t fraction_of(uint64_t unit, const char *digits, size_t count)
{
	uint64_t part = 0;

	while (count > 0)
		part = (part + (uint64_t)(digits[--count] - '0') * unit) / 10;
	return part;
}

int value_size(const struct line *line, uint64_t *bytes, struct problem *problem)
{
	const char *text = line->value;
	size_t whole = strspn(text, DIGITS);
	const char *fraction = text + whole + (text[whole] == '.');
	size_t decimals = strspn(fraction, DIGITS);
	uint64_t unit = unit_bytes(fraction + decimals);
	uint64_t count;

	if (*text == '-')
		return value_refuse(line, "it cannot be negative; remove the sign", problem);
	if (whole + decimals == 0 || unit == 0 || (unit == 1 && decimals > 0))
		return value_refuse(line, "not a size; write it like 512M, 1.5G or 2T", problem);
	count = strtoull(text, NULL, 10);
	if (count > INT64_MAX / unit)
		return value_refuse(line, "too large; write less than 8192P", problem);
	*bytes = count * unit + fraction_of(unit, fraction, decimals);
	return 0;
}
