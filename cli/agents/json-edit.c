// SPDX-License-Identifier: MIT
#include "cli/agents/json-edit.h"

#include "common/text.h"

#include <cJSON.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
// An object this deep, such as one server, is one setting.
#define DEEPEST 1

struct document {
	char *text;
	char *bare; // the same, with spaces for comments
};

// Offsets of a member or a list item. If there is none, all are the end of the last one.
struct item {
	size_t previous_end, start, value, end;
	bool is_first;
};

static char *without_comments(const char *text)
{
	char *bare = strdup(text), *end;
	bool in_string = false;

	if (bare && text_starts_with(bare, UTF8_BOM))
		memset(bare, ' ', strlen(UTF8_BOM));
	for (char *at = bare; at && *at; at++) {
		if (in_string && at[0] == '\\' && at[1])
			at++;
		else if (*at == '"')
			in_string = !in_string;
		else if (!in_string && text_starts_with(at, "//"))
			memset(at, ' ', strcspn(at, "\n"));
		else if (!in_string && text_starts_with(at, "/*") && (end = strstr(at + 2, "*/")))
			memset(at, ' ', (size_t)(end + 2 - at));
	}
	return bare;
}

static int splice(struct document *document, size_t start, size_t end, const char *insert)
{
	char *text;

	if (asprintf(&text, "%.*s%s%s", (int)start, document->text, insert, document->text + end) <
	    0)
		return -1;
	free(document->text);
	free(document->bare);
	document->text = text;
	document->bare = without_comments(text);
	return document->bare ? 0 : -1;
}

// Parses the value at *at, and moves past it.
static cJSON *take_value(const struct document *document, size_t *at)
{
	const char *end = NULL;
	cJSON *value = cJSON_ParseWithOpts(document->bare + *at, &end, false);

	*at = value ? (size_t)(end - document->bare) : strlen(document->bare);
	return value;
}

// Looks in the object or list that opens at `open`: for a member by name, for an item by value.
// Returns its value, to be deleted, or NULL.
static cJSON *find_item(const struct document *document, size_t open, const cJSON *wanted,
			struct item *item)
{
	const char *bare = document->bare;

	*item = (struct item){ .previous_end = open + 1, .is_first = true };
	for (size_t at = open + 1;; item->previous_end = at, item->is_first = false) {
		cJSON *name = NULL, *value;
		bool found;

		at += strspn(bare + at, BLANKS ",");
		if (strchr("]}", bare[at]))
			break;
		item->start = at;
		if (wanted->string)
			name = take_value(document, &at);
		at += strspn(bare + at, BLANKS ":");
		item->value = at;
		value = take_value(document, &at);
		item->end = at;
		found = name ? strcmp(name->valuestring, wanted->string) == 0
			     : cJSON_Compare(value, wanted, true);
		cJSON_Delete(name);
		if (found)
			return value;
		cJSON_Delete(value);
	}
	item->start = item->value = item->end = item->previous_end;
	return NULL;
}

static int add_item(struct document *document, const struct item *last, const cJSON *added,
		    int depth)
{
	const char *newline = strstr(document->text, "\r\n") ? "\r\n" : "\n";
	char *value = cJSON_PrintUnformatted(added), *insert = NULL;
	size_t length;
	FILE *out = value ? open_memstream(&insert, &length) : NULL;
	int result = -1;

	if (out) {
		if (!last->is_first)
			fprintf(out, ",%s%*s", newline, 2 * depth + 2, "");
		if (added->string)
			fprintf(out, "\"%s\": ", added->string);
		fputs(value, out);
		if (fclose(out) == 0)
			result = splice(document, last->end, last->end, insert);
	}
	cJSON_free(value);
	free(insert);
	return result;
}

static int remove_item(struct document *document, const struct item *item)
{
	size_t next = item->end + strspn(document->bare + item->end, BLANKS);

	if (!item->is_first)
		return splice(document, item->previous_end, item->end, "");
	if (document->bare[next] != ',')
		return splice(document, item->start, item->end, "");
	next += 1 + strspn(document->text + next + 1, BLANKS);
	return splice(document, item->start, next, "");
}

static int edit_items(struct document *document, size_t open, const cJSON *settings,
		      enum json_edit edit, int depth)
{
	int result = 0;

	for (const cJSON *setting = settings->child; setting && result == 0;
	     setting = setting->next) {
		struct item item;
		cJSON *present = find_item(document, open, setting, &item);
		bool nests = setting->string && (cJSON_IsArray(setting) ||
						 (cJSON_IsObject(setting) && depth < DEEPEST));

		if (!present) {
			result = edit == JSON_MERGE ? add_item(document, &item, setting, depth) : 0;
		} else if (cJSON_Compare(present, setting, true)) {
			result = edit == JSON_UNMERGE ? remove_item(document, &item) : 0;
		} else if (nests && present->type == setting->type) {
			result = edit_items(document, item.value, setting, edit, depth + 1);
		} else if (nests && edit == JSON_MERGE) {
			errno = EINVAL;
			result = -1;
		}
		cJSON_Delete(present);
	}
	return result;
}

char *json_edit(const char *text, const char *settings, enum json_edit edit)
{
	struct document document = { strdup(text), without_comments(text) };
	cJSON *whole = cJSON_ParseWithOpts(document.bare, NULL, true);
	cJSON *parsed = cJSON_Parse(settings);
	int result = -1;

	errno = EINVAL;
	if (document.text && document.bare && cJSON_IsObject(whole) && parsed)
		result = edit_items(&document, strcspn(document.bare, "{"), parsed, edit, 0);
	cJSON_Delete(whole);
	cJSON_Delete(parsed);
	free(document.bare);
	if (result == 0)
		return document.text;
	free(document.text);
	return NULL;
}
