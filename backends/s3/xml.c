// SPDX-License-Identifier: MIT
#include "backends/s3/xml.h"

#include <expat.h>
#include <stdlib.h>

struct reader {
	XML_Parser parser;
	const char *root;
	xml_visit *visit;
	void *context;
	unsigned depth;
	struct text path; // with a slash before each name
	struct text text;
	bool stopped;
};

struct xml_search {
	const char *path;
	char *found;
};

static void stop(struct reader *reader)
{
	reader->stopped = true;
	XML_StopParser(reader->parser, XML_FALSE);
}

static void clear_text(struct reader *reader)
{
	reader->text = text_over(reader->text.bytes, reader->text.size);
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct reader *reader = context;
	const char *colon = strchr(name, ':');

	(void)attributes;
	if (colon)
		name = colon + 1;
	clear_text(reader);
	if (reader->depth++ == 0) {
		if (strcmp(name, reader->root) != 0)
			stop(reader);
		return;
	}
	text_add_char(&reader->path, '/');
	text_add(&reader->path, name);
	if (reader->path.overflowed)
		stop(reader);
}

static void on_end(void *context, const char *name)
{
	struct reader *reader = context;
	char *path = reader->path.bytes;

	(void)name;
	if (reader->stopped || --reader->depth == 0)
		return;
	if (reader->text.overflowed ||
	    reader->visit(path + 1, reader->text.bytes, reader->context) != 0)
		stop(reader);
	text_cut(&reader->path, (size_t)(strrchr(path, '/') - path));
	clear_text(reader);
}

static void on_text(void *context, const char *bytes, int length)
{
	struct reader *reader = context;

	text_add_bytes(&reader->text, bytes, (size_t)length);
}

static void on_doctype(void *context, const char *name, const char *system, const char *public,
		       int has_subset)
{
	(void)name, (void)system, (void)public, (void)has_subset;
	stop(context);
}

int xml_read(const struct http_reply *reply, const char *root, xml_visit *visit, void *context)
{
	char path[256], text[HTTP_LONGEST_URL];
	struct reader reader = {
		.parser = XML_ParserCreate(NULL),
		.root = root,
		.visit = visit,
		.context = context,
		.path = TEXT_OVER(path),
		.text = TEXT_OVER(text),
	};
	// A busy server sends white space to keep the connection alive, even before the
	// declaration.
	size_t idle = strspn(reply->body, " \t\r\n");
	enum XML_Status status;

	if (!reader.parser)
		return -1;
	XML_SetUserData(reader.parser, &reader);
	XML_SetElementHandler(reader.parser, on_start, on_end);
	XML_SetCharacterDataHandler(reader.parser, on_text);
	XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
	status =
		XML_Parse(reader.parser, reply->body + idle, (int)(reply->length - idle), XML_TRUE);
	XML_ParserFree(reader.parser);
	return status == XML_STATUS_OK && !reader.stopped ? 0 : -1;
}

static int keep_match(const char *path, char *text, void *context)
{
	struct xml_search *search = context;

	if (!search->found && strcmp(path, search->path) == 0)
		search->found = strdup(text);
	return 0;
}

char *xml_find(const struct http_reply *reply, const char *root, const char *path)
{
	struct xml_search search = { .path = path };

	if (xml_read(reply, root, keep_match, &search) == 0)
		return search.found;
	free(search.found);
	return NULL;
}

void xml_write(FILE *stream, const char *name, const char *text)
{
	fprintf(stream, "<%s>", name);
	for (; *text; text++) {
		if (strchr("<>&", *text))
			fprintf(stream, "&#%d;", *text);
		else
			fputc(*text, stream);
	}
	fprintf(stream, "</%s>", name);
}

char *xml_finish(FILE *stream, char **text)
{
	bool failed = ferror(stream);

	if (fclose(stream) == 0 && !failed)
		return *text;
	free(*text);
	return NULL;
}
