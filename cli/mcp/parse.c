// SPDX-License-Identifier: MIT
// cJSON checks the structure. The text is then walked in step with the tree, token by token.
#include "cli/mcp/parse.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define ESCAPE_LENGTH 6
// What follows \ud in each half of a surrogate pair.
#define HIGH_HALF "89abAB"
#define LOW_HALF "cdefCDEF"

struct scanner {
	const char *at, *end;
	enum flaw flaw;
};

static void note(struct scanner *scanner, enum flaw flaw)
{
	if (flaw > scanner->flaw)
		scanner->flaw = flaw;
}

// Passes over white space, punctuation, true, false and null.
static void find_token(struct scanner *scanner)
{
	for (; scanner->at < scanner->end && !strchr("\"-" DIGITS, *scanner->at); scanner->at++)
		if ((unsigned char)*scanner->at < ' ' && !strchr("\t\r", *scanner->at))
			note(scanner, FLAW_NOT_JSON);
}

// Returns whether cJSON has all of it.
static bool scan_string(struct scanner *scanner)
{
	bool whole = true;

	find_token(scanner);
	for (scanner->at++; scanner->at < scanner->end && *scanner->at != '"';) {
		uint32_t code = 0;
		size_t size =
			text_character(scanner->at, (size_t)(scanner->end - scanner->at), &code);

		// cJSON reads a \u with bad digits as \u0000.
		if (size == 0 || code < ' ' ||
		    (text_starts_with(scanner->at, "\\u") &&
		     strspn(scanner->at + 2, HEX_DIGITS) < 4))
			note(scanner, FLAW_NOT_JSON);
		whole &= !text_starts_with(scanner->at, "\\u0000");
		scanner->at += *scanner->at == '\\' ? 2 : size ? size : 1;
	}
	scanner->at++;
	if (!whole)
		note(scanner, FLAW_NUL);
	return whole;
}

// The spelling goes into valuestring, which cJSON frees whatever the type.
static void scan_number(struct scanner *scanner, cJSON *number)
{
	const char *digits;
	size_t length, count;

	find_token(scanner);
	length = strspn(scanner->at, DIGITS "+-.eE");
	digits = scanner->at + (*scanner->at == '-');
	count = strspn(digits, DIGITS);
	if (count == 0 || (count > 1 && *digits == '0') ||
	    (digits[count] == '.' && strspn(digits + count + 1, DIGITS) == 0))
		note(scanner, FLAW_NOT_JSON);
	number->valuestring = strndup(scanner->at, length);
	scanner->at += length;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void check_keys(struct scanner *scanner, const cJSON *object)
{
	const char **keys = calloc((size_t)cJSON_GetArraySize(object) + 1, sizeof(*keys));
	size_t count = 0;

	if (!keys) {
		note(scanner, FLAW_NOT_JSON);
		return;
	}
	for (const cJSON *member = object->child; member; member = member->next)
		keys[count++] = member->string;
	qsort(keys, count, sizeof(*keys), compare_keys);
	for (size_t i = 1; i < count; i++)
		if (strcmp(keys[i - 1], keys[i]) == 0)
			note(scanner, FLAW_DUPLICATE_KEY);
	free(keys);
}

// No deeper than CJSON_NESTING_LIMIT.
static void scan(struct scanner *scanner, cJSON *value)
{
	if (value->string && !scan_string(scanner))
		*value->string = '\0';
	if (cJSON_IsNumber(value))
		scan_number(scanner, value);
	else if (cJSON_IsString(value) && !scan_string(scanner))
		value->type = cJSON_Invalid;
	for (cJSON *member = value->child; member; member = member->next)
		scan(scanner, member);
	if (cJSON_IsObject(value))
		check_keys(scanner, value);
}

static bool is_surrogate(const char *escape, const char *second_digits)
{
	return text_starts_with(escape, "\\u") && strspn(escape + 2, HEX_DIGITS) >= 4 &&
	       strchr("dD", escape[2]) && strchr(second_digits, escape[3]);
}

// Half a pair is JSON, but cJSON would give up on the line, and its id with it.
static void zero_lone_surrogates(char *line)
{
	for (char *at = line; (at = strchr(at, '\\')) && at[1]; at += 2) {
		if (is_surrogate(at, HIGH_HALF) && is_surrogate(at + ESCAPE_LENGTH, LOW_HALF))
			at += ESCAPE_LENGTH;
		else if (is_surrogate(at, HIGH_HALF LOW_HALF))
			memset(at + 2, '0', 4);
	}
}

cJSON *parse_line(char *line, size_t length, enum flaw *flaw)
{
	struct scanner scanner = { line, line + length, FLAW_NONE };
	cJSON *value;

	zero_lone_surrogates(line);
	value = strlen(line) == length ? cJSON_ParseWithOpts(line, NULL, true) : NULL;
	if (value) {
		scan(&scanner, value);
		find_token(&scanner);
	}
	*flaw = value ? scanner.flaw : FLAW_NOT_JSON;
	if (*flaw != FLAW_NOT_JSON)
		return value;
	cJSON_Delete(value);
	return NULL;
}

size_t parse_count_values(const char *line)
{
	bool quoted = false;
	size_t count = 1;

	for (const char *at = line; (at = strpbrk(at, quoted ? "\"\\" : "\",[{")); at++) {
		if (*at == '"')
			quoted = !quoted;
		else if (!quoted)
			count++;
		else if (at[1])
			at++;
	}
	return count;
}

cJSON *parse_copy_id(const cJSON *id)
{
	if (cJSON_IsNumber(id))
		return cJSON_CreateRaw(id->valuestring);
	return cJSON_IsString(id) ? cJSON_CreateString(id->valuestring) : NULL;
}

bool parse_same_id(const cJSON *a, const cJSON *b)
{
	return cJSON_Compare(a, b, true);
}
