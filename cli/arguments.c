// SPDX-License-Identifier: MIT
#include "cli/arguments.h"

#include "common/duration.h"
#include "common/shown.h"
#include "common/sys.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <time.h>

#define DEFAULT_LIMIT 100

bool arguments_parse_id(const char *word, struct id *id)
{
	size_t length = strcspn(word, ".");
	char digits[ID_SIZE] = "";
	uint64_t number = 0;

	if (length < ID_LENGTH || length >= sizeof(digits))
		return false;
	for (size_t i = 0; i < length; i++)
		digits[i] = (char)tolower((unsigned char)word[i]);
	if (word[length] && (!text_to_number(word + length + 1, 10, &number) || number == 0))
		return false;
	id->number = number;
	return text_to_number(digits, ID_BASE, &id->op);
}

int arguments_id(const char *word, struct id *id, struct fault *fault)
{
	if (arguments_parse_id(word, id))
		return 0;
	return fault_set(fault, FAULT_NOT_FOUND,
			 "the trash has nothing with the id %s; `belay log` lists what it has",
			 shown(word));
}

// "90s", "10m", "2 hours ago"
static bool parse_age(const char *word, time_t now, time_t *time)
{
	size_t length = strlen(word);
	uint64_t seconds;
	char age[64];

	if (length > strlen(" ago") && strcasecmp(word + length - strlen(" ago"), " ago") == 0)
		length -= strlen(" ago");
	// A bare number has no unit here.
	if (snprintf(age, sizeof(age), "%.*s", (int)length, word) >= (int)sizeof(age) ||
	    !duration_parse(age, &seconds) || !isalpha((unsigned char)age[length - 1]))
		return false;
	*time = seconds < (uint64_t)now ? now - (time_t)seconds : 0;
	return true;
}

// strptime takes the 31st of any month.
static bool is_in_calendar(const struct tm *parts)
{
	struct tm day = { .tm_year = parts->tm_year,
			  .tm_mon = parts->tm_mon,
			  .tm_mday = parts->tm_mday };

	timegm(&day);
	return day.tm_mday == parts->tm_mday;
}

static bool parse_moment(const char *word, time_t now, time_t *time)
{
	static const char *const forms[] = { "%FT%T%z", "%F %T%z", "%FT%T", "%F %T",
					     "%FT%R",   "%F %R",   "%F",    "%T",
					     "%R",      "@%s",     "today", "yesterday" };

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		struct tm parts;
		const char *end;
		long offset;

		localtime_r(&now, &parts);
		parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
		parts.tm_isdst = -1;
		end = strptime(word, forms[i], &parts);
		if (!end || *end || !is_in_calendar(&parts))
			continue;
		offset = parts.tm_gmtoff;
		parts.tm_mday -= strcmp(word, "yesterday") == 0;
		*time = strstr(forms[i], "%z") ? timegm(&parts) - offset : mktime(&parts);
		return true;
	}
	return false;
}

bool arguments_parse_time(const char *word, int64_t *time)
{
	time_t now = sys_now() / NS_PER_SECOND, seconds;

	if (!parse_age(word, now, &seconds) && !parse_moment(word, now, &seconds))
		return false;
	*time = MIN(MAX(seconds, 0), INT64_MAX / NS_PER_SECOND) * NS_PER_SECOND;
	return true;
}

enum status arguments_limit(const char *command, const struct options *options, size_t *limit)
{
	const char *word = options->given[OPTION_LIMIT];
	uint64_t number =
		options->given[OPTION_ALL] || options->given[OPTION_JSON] ? 0 : DEFAULT_LIMIT;

	if (word && !text_to_number(word, 10, &number))
		return report_usage(command, "--limit takes a number, not %s", shown(word));
	*limit = number ? number : SIZE_MAX;
	return STATUS_DONE;
}
