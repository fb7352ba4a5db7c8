// SPDX-License-Identifier: MIT
// The rules come from names of the form NAME.EXT:
//   *  matches anything; before a dot, anything but the name's last dot
//   ?  matches one character, or nothing at a dot or the end
//   .  before a wildcard or at the end, also matches the end: "a.*" matches "a"
// Every place in the name that the pattern so far can reach is tracked, so nothing is tried twice.
#include "shims/cmd/wildcard.h"

#include "common/text.h"

#include <limits.h>
#include <string.h>

// Where in the name the first character of the pattern leads from `at`, or NULL. Not for '*'.
static const char *step(const char *pattern, const char *at)
{
	uint32_t code;
	size_t length;

	if (*pattern == '.' && *at == '\0')
		return strchr("*?", pattern[1]) ? at : NULL;
	if (*pattern != '?')
		return *pattern == *at ? at + 1 : NULL;
	if (*at == '.' || *at == '\0')
		return at;
	length = text_character(at, strlen(at), &code);
	return at + (length ? length : 1);
}

bool wildcard_matches(const char *pattern, const char *name)
{
	const char *last_dot = strrchr(name, '.');
	// A name of NAME_MAX characters on NTFS or exFAT can take three times as many bytes.
	bool reached[3 * NAME_MAX + 1] = { true };
	size_t length = strlen(name);

	if (length >= sizeof(reached))
		return false;
	for (; *pattern; pattern++) {
		if (*pattern == '*') {
			for (size_t i = 0; i < length; i++)
				reached[i + 1] |=
					reached[i] && (pattern[1] != '.' || name + i != last_dot);
			continue;
		}
		// Backwards, since a step never leads back.
		for (size_t i = length + 1; i-- > 0;) {
			const char *next = reached[i] ? step(pattern, name + i) : NULL;

			reached[i] = false;
			if (next)
				reached[next - name] = true;
		}
	}
	return reached[length];
}

bool wildcard_is_global(const char *pattern)
{
	return pattern[strspn(pattern, "*?.")] == '\0' && wildcard_matches(pattern, "name") &&
	       wildcard_matches(pattern, "name.ext");
}
