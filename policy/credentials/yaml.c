// SPDX-License-Identifier: MIT
#include "policy/credentials/secrets.h"

#include "policy/config/lines.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <yaml.h>

#define NOT_FLAT "not a flat mapping; write NAME: 'value' on each line"
// libyaml compares each %TAG directive with all those before it.
#define MOST_DIRECTIVES 100

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	struct problem *problem;
};

static void drop_event(yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		explicit_bzero(event->data.scalar.value, event->data.scalar.length);
	yaml_event_delete(event);
}

static size_t count_directives(const char *text, size_t size)
{
	size_t count = 0;

	// In UTF-16, a NUL lies between the line break and the sign.
	for (size_t i = 1; i < size; i++)
		count += text[i] == '%' && strchr("\r\n", text[i - 1]);
	return count;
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
	const char *text = (const char *)reader->event.data.scalar.value, *complaint;
	size_t last = reader->event.data.scalar.length - 1;

	if (reader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
		return 0;
	while (last > 0 && (text[last] & 0xc0) == 0x80)
		last--;
	complaint = lines_pasted_complaint(text, 1);
	if (!complaint)
		complaint = lines_pasted_complaint(text + last, 1);
	return complaint ? problem_set(reader->problem, "%s", complaint) : 0;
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

// A line with a pasted character looks faultless, so the error must name the character.
static void blame_pasted(const char *text, struct problem *problem)
{
	const char *complaint;

	for (unsigned line = 1; text && line < problem->line; line++)
		if ((text = strchr(text, '\n')))
			text++;
	complaint = text ? lines_pasted_complaint(text, strcspn(text, "\n")) : NULL;
	if (complaint)
		problem_set(problem, "%s", complaint);
}

int secrets_read_yaml(const char *text, size_t size, const char *name, struct secret *secret,
		      struct problem *problem)
{
	struct reader reader = { .problem = problem };
	int result;

	if (count_directives(text, size) > MOST_DIRECTIVES)
		return problem_set(problem, NOT_FLAT);
	if (!yaml_parser_initialize(&reader.parser))
		return -1;
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);
	result = read_stream(&reader, name, secret);
	if (result < 0 && problem->line > 0)
		blame_pasted(text, problem);
	drop_event(&reader.event);
	yaml_parser_delete(&reader.parser);
	return result;
}
