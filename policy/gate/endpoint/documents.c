// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/documents.h"

#include "backends/s3/xml.h"
#include "common/array.h"
#include "common/macros.h"

#include <ctype.h>
#include <stdlib.h>

// U+10FFFF: after a prefix, it sorts behind the keys that start with that prefix.
#define LAST_CHARACTER "\xf4\x8f\xbf\xbf"

struct delete_reader {
	struct delete_list *list;
	struct delete_item item; // that is being read
};

static int read_delete_element(const char *path, char *text, void *context)
{
	struct delete_reader *reader = context;
	struct delete_list *list = reader->list;
	struct delete_item *slot;

	if (strcmp(path, "Quiet") == 0) {
		list->quiet = strcasestr(text, "true");
	} else if (strcmp(path, "Object/Key") == 0) {
		if (reader->item.key || !*text || strlen(text) > HEAD_LONGEST_KEY)
			return -1;
		reader->item.key = strdup(text);
	} else if (text_starts_with(path, "Object/")) {
		reader->item.qualified |= *text != '\0';
	} else {
		if (strcmp(path, "Object") != 0 || !reader->item.key ||
		    list->count == STORAGE_MOST_ENTRIES)
			return -1;
		slot = ARRAY_PUSH(list->items, list->count);
		if (!slot)
			return -1;
		*slot = reader->item;
		reader->item = (struct delete_item){ 0 };
	}
	return 0;
}

int delete_list_parse(struct delete_list *list, const char *xml, size_t length,
		      struct refusal *refusal)
{
	const struct http_reply document = { .body = (char *)xml, .length = length };
	struct delete_reader reader = { .list = list };
	int result = xml_read(&document, "Delete", read_delete_element, &reader);

	free(reader.item.key);
	if (result == 0 && list->count > 0)
		return 0;
	return refuse(refusal, S3_MALFORMED_XML,
		      "the body is not a <Delete> with 1 to %d objects, each with one key",
		      STORAGE_MOST_ENTRIES);
}

void delete_list_clear(struct delete_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].key);
	free(list->items);
	*list = (struct delete_list){ 0 };
}

// What the store says of the next page may spell out the last key of this one.
static const char *const next_elements[] = {
	[PAGING_MARKER] = "NextMarker",
	[PAGING_TOKEN] = "NextContinuationToken",
	[PAGING_KEY_MARKER] = "NextKeyMarker",
	"NextUploadIdMarker",
};

// Writes the elements out again as xml_read reports them, which is at their ends.
struct rewriter {
	const struct listing_filter *filter;
	bool encoded, truncated;
	bool counted;   // the listing has a KeyCount
	size_t visible; // what that must become
	FILE *out;
	char open[256]; // the path of the elements that are open in `out`, each name with a slash
	long start;     // in `out`, of the current child of the root
	bool hidden;    // that child is
	char last[3 * HEAD_LONGEST_KEY + 1]; // the greatest key so far, decoded
	char *next[COUNT_OF(next_elements)]; // held back until the last key is known
};

static void copy_element(struct rewriter *rewriter, const char *path, const char *text)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	size_t open = strlen(rewriter->open);

	if (open > strlen(path) && text_starts_with(rewriter->open, path) &&
	    rewriter->open[strlen(path)] == '/') {
		fprintf(rewriter->out, "</%s>", name);
	} else {
		for (const char *at = path + open; at < name; at = strchr(at, '/') + 1)
			fprintf(rewriter->out, "<%.*s>", (int)strcspn(at, "/"), at);
		xml_write(rewriter->out, name, text);
	}
	snprintf(rewriter->open, sizeof(rewriter->open), "%.*s", (int)(name - path), path);
}

static int judge_key(struct rewriter *rewriter, char *key)
{
	if ((rewriter->encoded && !http_decode(key)) || strlen(key) >= sizeof(rewriter->last))
		return -1;
	rewriter->hidden |= !rewriter->filter->allows(key, rewriter->filter->context);
	rewriter->visible += !rewriter->hidden;
	if (strcmp(key, rewriter->last) > 0)
		memcpy(rewriter->last, key, strlen(key) + 1);
	return 0;
}

// xml_read drops a namespace prefix, and what is left of a name need not be one.
static bool has_plain_names(const char *path)
{
	for (const char *at = path; *at; at++)
		if (*at == ':' || (*at == '/' && !isalpha((unsigned char)at[1])))
			return false;
	return isalpha((unsigned char)*path);
}

static int rewrite_element(const char *path, char *text, void *context)
{
	struct rewriter *rewriter = context;

	if (!has_plain_names(path))
		return -1;
	if (strcmp(path, "IsTruncated") == 0)
		rewriter->truncated = strcasestr(text, "true");
	if (strcmp(path, "KeyCount") == 0) {
		rewriter->counted = true;
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(next_elements); i++) {
		if (strcmp(path, next_elements[i]) == 0) {
			free(rewriter->next[i]);
			rewriter->next[i] = strdup(text);
			return rewriter->next[i] ? 0 : -1;
		}
	}
	copy_element(rewriter, path, text);
	if (list_has_word("Contents/Key CommonPrefixes/Prefix Upload/Key", ' ', path))
		return judge_key(rewriter, text);
	if (strchr(path, '/'))
		return 0;
	if (rewriter->hidden && fseek(rewriter->out, rewriter->start, SEEK_SET) < 0)
		return -1;
	rewriter->start = ftell(rewriter->out);
	rewriter->hidden = false;
	return 0;
}

// In place of a hidden key, the marker skips the whole hidden prefix, and so names no key in it.
static void write_marker(const struct rewriter *rewriter, bool hidden)
{
	const struct listing_filter *filter = rewriter->filter;
	char skip[sizeof(rewriter->last) + sizeof(LAST_CHARACTER)],
		encoded[sizeof(OWN_TOKEN) + 3 * sizeof(skip)];
	struct text text = TEXT_OVER(encoded);
	const char *marker = rewriter->last;

	for (size_t n = strlen(filter->prefix) + 1; hidden && n <= strlen(marker); n++) {
		if ((marker[n] & 0xc0) == 0x80) // inside a UTF-8 character
			continue;
		snprintf(skip, sizeof(skip), "%.*s" LAST_CHARACTER, (int)n, marker);
		if (!filter->allows(skip, filter->context)) {
			marker = skip;
			break;
		}
	}
	text_add(&text, filter->paging == PAGING_TOKEN ? OWN_TOKEN : "");
	http_add_encoded(&text, marker, "/");
	xml_write(rewriter->out, next_elements[filter->paging],
		  rewriter->encoded || filter->paging == PAGING_TOKEN ? encoded : marker);
}

// A ListObjects client that is given no marker goes on from the last key that it sees, and there
// may be none, so it always gets one.
static void write_next_page(const struct rewriter *rewriter)
{
	const struct listing_filter *filter = rewriter->filter;
	bool hidden = *rewriter->last && !filter->allows(rewriter->last, filter->context);

	if (hidden || filter->paging == PAGING_MARKER) {
		if (rewriter->truncated && *rewriter->last)
			write_marker(rewriter, hidden);
		return;
	}
	for (size_t i = 0; i < COUNT_OF(next_elements); i++)
		if (rewriter->next[i])
			xml_write(rewriter->out, next_elements[i], rewriter->next[i]);
}

char *listing_filter(const struct listing_filter *filter, const char *xml, size_t length)
{
	const struct http_reply document = { .body = (char *)xml, .length = length };
	// In a pass of its own, since it may follow the keys.
	char *encoding = xml_find(&document, filter->root, "EncodingType"), *text = NULL;
	struct rewriter rewriter = { filter, .encoded = encoding && strcmp(encoding, "url") == 0 };
	size_t size;
	int result;

	free(encoding);
	rewriter.out = open_memstream(&text, &size);
	if (!rewriter.out)
		return NULL;
	fprintf(rewriter.out, XML_DECLARATION "<%s " S3_NAMESPACE ">", filter->root);
	rewriter.start = ftell(rewriter.out);
	result = xml_read(&document, filter->root, rewrite_element, &rewriter);
	write_next_page(&rewriter);
	for (size_t i = 0; i < COUNT_OF(next_elements); i++)
		free(rewriter.next[i]);
	if (rewriter.counted)
		fprintf(rewriter.out, "<KeyCount>%zu</KeyCount>", rewriter.visible);
	// The NUL cuts off what is left of a hidden element.
	fprintf(rewriter.out, "</%s>%c", filter->root, '\0');
	text = xml_finish(rewriter.out, &text);
	if (result == 0)
		return text;
	free(text);
	return NULL;
}

void error_write(FILE *stream, const struct refusal *refusal)
{
	char message[sizeof(refusal->fault->message) + 64];

	snprintf(message, sizeof(message), "belay: %s: %s", fault_name(refusal->fault->code),
		 refusal->fault->message);
	xml_write(stream, "Code", refusal->code);
	xml_write(stream, "Message", message);
}
