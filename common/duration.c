// SPDX-License-Identifier: MIT
#include "common/duration.h"

#include "common/macros.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool duration_parse(const char *text, uint64_t *seconds)
{
	static const struct {
		const char *name;
		uint64_t seconds;
	} units[] = { { "seconds", 1 },  { "secs", 1 },   { "minutes", 60 }, { "mins", 60 },
		      { "hours", 3600 }, { "hrs", 3600 }, { "days", DAY },   { "weeks", 7 * DAY } };
	char *unit;
	uint64_t amount = strtoull(text, &unit, 10);

	unit += strspn(unit, " ");
	for (size_t i = 0; i < COUNT_OF(units) && isdigit((unsigned char)*text); i++)
		if (strncasecmp(unit, units[i].name, strlen(unit)) == 0) {
			*seconds = amount > UINT64_MAX / units[i].seconds
					   ? UINT64_MAX
					   : amount * units[i].seconds;
			return true;
		}
	return false;
}

const char *duration_format(char text[DURATION_SIZE], uint64_t seconds)
{
	if (seconds % 3600 == 0)
		snprintf(text, DURATION_SIZE, "%" PRIu64 "h", seconds / 3600);
	else if (seconds % 60 == 0)
		snprintf(text, DURATION_SIZE, "%" PRIu64 "m", seconds / 60);
	else
		snprintf(text, DURATION_SIZE, "%" PRIu64 "s", seconds);
	return text;
}
