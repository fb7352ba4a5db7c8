// SPDX-License-Identifier: MIT
#include "cli/run/label.h"

#include "backends/trash/keep/command.h"
#include "common/macros.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\r\n\v\f"
#define MASK "***"
#define LONGEST_WORD 512

// How sure it is that the next word is a secret.
enum expectation {
	EXPECT_NOTHING,
	EXPECT_MAYBE, // after "password"
	EXPECT_VALUE, // after "password:", "password is" or "--password"
	EXPECT_QUOTE, // the rest of a quoted value
};

static bool names_secret(const char *word)
{
	static const char *const names[] = { "pass", "pwd",        "secret", "token", "key",
					     "auth", "credential", "bearer", "cookie" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcasestr(word, names[i]))
			return true;
	return strcasecmp(word, "pin") == 0 || strcasecmp(word, "pw") == 0;
}

static bool is_ordinary_word(const char *word)
{
	size_t length = strspn(word + 1, "abcdefghijklmnopqrstuvwxyz") + 1;

	return isalpha((unsigned char)*word) && !word[length + strspn(word + length, ".,;:?!")];
}

// Where a word's secret part begins, or NULL. Sets what that says of the next word.
static char *find_secret(char *word, enum expectation *next)
{
	char *scheme = strstr(word, "://"), *at = strchr(word, '@'), *colon = strchr(word, ':');

	for (char *sign = word; (sign = strpbrk(sign, "=:")); sign++) {
		char separator = *sign;
		bool named;

		*sign = '\0';
		named = names_secret(word);
		*sign = separator;
		if (named && sign != scheme) {
			*next = sign[1 + strspn(sign + 1, "\"'")] ? EXPECT_NOTHING : EXPECT_VALUE;
			return *next == EXPECT_VALUE ? NULL : sign + 1;
		}
	}
	if (scheme)
		return at ? scheme + 3 : strchr(scheme, '?');
	if (colon && at > colon)
		return colon + 1;
	if (text_starts_with(word, "-p") && word[2])
		return word + 2;
	if (strcmp(word, "-u") == 0 || strcmp(word, "-p") == 0)
		*next = EXPECT_MAYBE;
	else if (names_secret(word))
		*next = *word == '-' || strcasestr(word, "bearer") ? EXPECT_VALUE : EXPECT_MAYBE;
	return NULL;
}

static void mask_word(char *word, enum expectation *expected)
{
	static const char *const links[] = { "is", "to", "as", "was", "=", ":", "bearer", "basic" };
	enum expectation before = *expected;
	size_t quotes = 0;
	char *secret;

	*expected = EXPECT_NOTHING;
	for (size_t i = 0; before != EXPECT_NOTHING && i < COUNT_OF(links); i++) {
		if (strcasecmp(word, links[i]) == 0) {
			*expected = EXPECT_VALUE;
			return;
		}
	}
	for (const char *at = word; (at = strpbrk(at, "\"'")); at++)
		quotes++;
	if (before == EXPECT_VALUE || (before == EXPECT_MAYBE && !is_ordinary_word(word)))
		secret = word;
	else
		secret = find_secret(word, expected);
	if (command_looks_secret(word, secret ? (size_t)(secret - word) : strlen(word)))
		secret = word;
	if (!secret)
		return;
	// A quoted value goes on.
	if (quotes % 2 == 1 && strpbrk(secret, "\"'") == secret)
		*expected = EXPECT_QUOTE;
	memcpy(secret, MASK, sizeof(MASK));
}

void label_make(char *label, size_t size, const char *text)
{
	struct text out = text_over(label, size);
	enum expectation expected = EXPECT_NOTHING;

	while (*(text += strspn(text, BLANKS))) {
		size_t length = strcspn(text, BLANKS);
		char word[LONGEST_WORD + sizeof(MASK)];

		if (expected == EXPECT_QUOTE) {
			text += strcspn(text, "\"'");
			text += strcspn(text, BLANKS);
			expected = EXPECT_NOTHING;
			continue;
		}
		if (length <= LONGEST_WORD) {
			*(char *)mempcpy(word, text, length) = '\0';
			mask_word(word, &expected);
		}
		text_add(&out, out.length ? " " : "");
		if (length > LONGEST_WORD || memmem(text, length, "-----BEGIN", 10) ||
		    out.length + strlen(word) + sizeof(" ...") > size) {
			text_add(&out, "...");
			return;
		}
		text_add(&out, word);
		text += length;
	}
}
