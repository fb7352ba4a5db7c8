// SPDX-License-Identifier: MIT
// Doubt counts against a command: a rule that permits is read narrowly, and one that denies widely.
#include "policy/rules/match.h"

#include "common/path.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

typedef bool matcher(const struct config_command *rule, const struct config_list *words);

// The ".." components of a path, also of one that follows an option as in --to=../x and -o../x.
static size_t count_dot_dots(const char *word)
{
	size_t count = 0;

	for (const char *at = word; (at = strstr(at, "..")); at++) {
		unsigned char before = at > word ? (unsigned char)at[-1] : '/';

		if ((!at[2] || at[2] == '/') && before != '.' && (!isalnum(before) || *word == '-'))
			count++;
	}
	return count;
}

// A wildcard must not bring in an option, or a way out of a directory.
bool match_word(const char *pattern, const char *word)
{
	return (*word != '-' || *pattern == '-') &&
	       count_dot_dots(word) <= count_dot_dots(pattern) && fnmatch(pattern, word, 0) == 0;
}

static bool has_length_for(const struct config_command *rule, const struct config_list *words)
{
	return rule->takes_more ? words->count >= rule->words.count
				: words->count == rule->words.count;
}

static bool permits(const struct config_command *rule, const struct config_list *words)
{
	if (!has_length_for(rule, words))
		return false;
	for (size_t i = 0; i < rule->words.count; i++)
		if (!match_word(rule->words.items[i], words->items[i]))
			return false;
	return true;
}

// Whether `count` patterns match the words from `start` on. A program is known in any directory.
static bool occurs_at(char *const *patterns, size_t count, const struct config_list *words,
		      size_t start)
{
	for (size_t i = 0, at = start; i < count; i++, at++)
		if (at >= words->count ||
		    (fnmatch(patterns[i], words->items[at], 0) != 0 &&
		     (at > 0 || fnmatch(patterns[i], path_name(words->items[at]), 0) != 0)))
			return false;
	return true;
}

static bool occurs_from(char *const *patterns, size_t count, const struct config_list *words,
			size_t start)
{
	while (start < words->count && !occurs_at(patterns, count, words, start))
		start++;
	return start < words->count;
}

// Where the next option of the rule stands, after `start`.
static size_t next_option(const struct config_list *patterns, size_t start)
{
	do
		start++;
	while (start < patterns->count && *patterns->items[start] != '-');
	return start < patterns->count ? start : patterns->count;
}

// Programs take their options in any order, so with "..." each option of the rule, with the words
// that follow it, is looked for anywhere.
static bool denies_as_written(const struct config_command *rule, const struct config_list *words)
{
	const struct config_list *patterns = &rule->words;
	size_t head = rule->takes_more ? next_option(patterns, 0) : patterns->count;

	if (!has_length_for(rule, words) || !occurs_at(patterns->items, head, words, 0))
		return false;
	for (size_t start = head, end; start < patterns->count; start = end) {
		end = next_option(patterns, start);
		if (!occurs_from(patterns->items + start, end - start, words, head))
			return false;
	}
	return true;
}

// Makes two words of each --option=value.
static int split_values(const struct config_list *words, struct config_list *split)
{
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		const char *sign = text_starts_with(word, "--") ? strchr(word, '=') : NULL;

		if (config_list_add(split, word) < 0)
			return -1;
		if (!sign)
			continue;
		split->items[split->count - 1][sign - word] = '\0';
		if (config_list_add(split, sign + 1) < 0)
			return -1;
	}
	return 0;
}

static bool denies(const struct config_command *rule, const struct config_list *words)
{
	struct config_command split_rule = { .takes_more = rule->takes_more };
	struct config_list split = { 0 };
	bool denied = denies_as_written(rule, words) ||
		      split_values(&rule->words, &split_rule.words) < 0 ||
		      split_values(words, &split) < 0 || denies_as_written(&split_rule, &split);

	config_list_clear(&split_rule.words);
	config_list_clear(&split);
	return denied;
}

static const struct config_command *find(const struct config_commands *rules, matcher *matches,
					 const struct config_list *words)
{
	for (size_t i = 0; i < rules->count; i++)
		if (matches(&rules->items[i], words))
			return &rules->items[i];
	return NULL;
}

const struct config_command *match_permission(const struct config_commands *rules,
					      const struct config_list *words)
{
	return find(rules, permits, words);
}

const struct config_command *match_denial(const struct config_commands *rules,
					  const struct config_list *words)
{
	return find(rules, denies, words);
}
