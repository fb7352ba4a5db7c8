// SPDX-License-Identifier: MIT
#include "policy/credentials/secrets.h"

#include "common/text.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <yaml.h>

#define NOT_FLAT "not a flat mapping; write NAME: 'value' on each line"
#define ODD_SPACE "a no-break or wide space, as in text copied from a page; type a plain one"
// libyaml compares each %TAG directive with all those before it.
#define MOST_DIRECTIVES 100

// YAML takes these for letters.
static const char *const odd_spaces[] = { "\u00a0", "\u3000" };

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	const char *rest, *end; // what the parser has yet to get
	struct problem *problem;
};

static void drop_event(yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		explicit_bzero(event->data.scalar.value, event->data.scalar.length);
	yaml_event_delete(event);
}

static void drop_parser(yaml_parser_t *parser)
{
	for (yaml_token_t *token = parser->tokens.head; token < parser->tokens.tail; token++)
		if (token->type == YAML_SCALAR_TOKEN)
			explicit_bzero(token->data.scalar.value, token->data.scalar.length);
	explicit_bzero(parser->raw_buffer.start,
		       (size_t)(parser->raw_buffer.end - parser->raw_buffer.start));
	explicit_bzero(parser->buffer.start, (size_t)(parser->buffer.end - parser->buffer.start));
	yaml_parser_delete(parser);
}

static bool has_many_directives(const yaml_parser_t *parser)
{
	return parser->tag_directives.top - parser->tag_directives.start > MOST_DIRECTIVES;
}

static int feed(void *context, unsigned char *buffer, size_t size, size_t *length)
{
	struct reader *reader = context;
	size_t left = (size_t)(reader->end - reader->rest);

	*length = left < size ? left : size;
	memcpy(buffer, reader->rest, *length);
	reader->rest += *length;
	return !has_many_directives(&reader->parser);
}

static int advance(struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	struct problem *problem = reader->problem;

	drop_event(&reader->event);
	if (yaml_parser_parse(&reader->parser, &reader->event)) {
		problem->line = (unsigned)reader->event.start_mark.line + 1;
		return 0;
	}
	problem->line = 0;
	errno = ENOMEM;
	if (parser->error == YAML_MEMORY_ERROR)
		return -1;
	if (has_many_directives(parser))
		return problem_set(problem, NOT_FLAT);
	// libyaml's messages are constants: they hold nothing of the file.
	if (parser->error == YAML_READER_ERROR)
		return problem_set(problem, "%s; save it as UTF-8 text", parser->problem);
	// An open quote is noticed only at the end, and the scanner knows where it began.
	problem->line = 1 + (unsigned)(parser->error == YAML_SCANNER_ERROR && parser->context
					       ? parser->context_mark.line
					       : parser->problem_mark.line);
	return problem_set(problem, "not YAML (%s); write NAME: 'value' on each line, unindented",
			   parser->problem);
}

static bool is_text(const yaml_event_t *event, const char *text)
{
	return event->data.scalar.length == strlen(text) &&
	       memcmp(event->data.scalar.value, text, strlen(text)) == 0;
}

static bool is_null(const yaml_event_t *event)
{
	return event->type == YAML_SCALAR_EVENT &&
	       event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	       (is_text(event, "") || is_text(event, "~") || is_text(event, "null") ||
		is_text(event, "Null") || is_text(event, "NULL"));
}

// What reads as a number or a boolean counts as the string that was typed: many keys are digits.
static const char *string_complaint(const yaml_event_t *event)
{
	const char *tag;

	if (event->type != YAML_SCALAR_EVENT)
		return NOT_FLAT;
	tag = (const char *)event->data.scalar.tag;
	if (event->data.scalar.anchor || (tag && strcmp(tag, YAML_STR_TAG) != 0))
		return "YAML takes a leading ! or & for its own; put the value in single quotes";
	if (event->data.scalar.length == 0 || is_null(event))
		return "the value is empty; give one in single quotes, or remove the line";
	if (event->data.scalar.style != YAML_LITERAL_SCALAR_STYLE &&
	    event->data.scalar.style != YAML_FOLDED_SCALAR_STYLE &&
	    event->start_mark.line != event->end_mark.line)
		return "the value runs on to the next line; put it on one";
	return NULL;
}

static int check_string(struct reader *reader)
{
	const char *complaint = string_complaint(&reader->event);

	return complaint ? problem_set(reader->problem, "%s", complaint) : 0;
}

// Without quotes, these would become part of the wanted name or value, unseen.
static int check_pasted(struct reader *reader)
{
	const char *text = (const char *)reader->event.data.scalar.value;

	if (reader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
		return 0;
	for (size_t i = 0; i < COUNT_OF(odd_spaces); i++)
		if (text_starts_with(text, odd_spaces[i]) || text_ends_with(text, odd_spaces[i]))
			return problem_set(reader->problem, ODD_SPACE);
	if (text_starts_with(text, "\u201c") || text_starts_with(text, "\u2018"))
		return problem_set(reader->problem,
				   "curly quotes do not quote; write straight ones");
	return 0;
}

static int read_mapping(struct reader *reader, const char *name, struct secret *secret)
{
	const yaml_event_t *event = &reader->event;

	while (advance(reader) == 0) {
		bool wanted;

		if (event->type == YAML_MAPPING_END_EVENT)
			return 0;
		if (check_string(reader) < 0 ||
		    (strstr((const char *)event->data.scalar.value, name) &&
		     check_pasted(reader) < 0))
			return -1;
		wanted = is_text(event, name);
		if (wanted && secret->line)
			return problem_set(reader->problem,
					   "%s is already set on line %u; remove one of the two",
					   name, secret->line);
		if (advance(reader) < 0 || check_string(reader) < 0 ||
		    (wanted && check_pasted(reader) < 0))
			return -1;
		if (wanted) {
			secret->line = reader->problem->line;
			secret_add(secret, (const char *)event->data.scalar.value,
				   event->data.scalar.length);
		}
	}
	return -1;
}

static int read_stream(struct reader *reader, const char *name, struct secret *secret)
{
	while (advance(reader) == 0) {
		switch (reader->event.type) {
		case YAML_STREAM_END_EVENT:
			return 0;
		case YAML_STREAM_START_EVENT:
		case YAML_DOCUMENT_START_EVENT:
		case YAML_DOCUMENT_END_EVENT:
			break;
		case YAML_MAPPING_START_EVENT:
			if (read_mapping(reader, name, secret) < 0)
				return -1;
			break;
		default:
			if (!is_null(&reader->event))
				return problem_set(reader->problem, NOT_FLAT);
		}
	}
	return -1;
}

// A line that is refused for one looks faultless, so the space must be named.
static void blame_odd_space(const char *text, struct problem *problem)
{
	for (unsigned line = 1; text && line < problem->line; line++)
		if ((text = strchr(text, '\n')))
			text++;
	for (size_t i = 0; text && i < COUNT_OF(odd_spaces); i++)
		if (memmem(text, strcspn(text, "\n"), odd_spaces[i], strlen(odd_spaces[i])))
			problem_set(problem, ODD_SPACE);
}

int secrets_read_yaml(const char *text, size_t size, const char *name, struct secret *secret,
		      struct problem *problem)
{
	struct reader reader = { .rest = text, .end = text + size, .problem = problem };
	int result;

	if (!yaml_parser_initialize(&reader.parser))
		return -1;
	yaml_parser_set_input(&reader.parser, feed, &reader);
	result = read_stream(&reader, name, secret);
	if (result < 0 && problem->line > 0)
		blame_odd_space(text, problem);
	drop_event(&reader.event);
	drop_parser(&reader.parser);
	return result;
}
