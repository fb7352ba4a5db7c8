// SPDX-License-Identifier: MIT
#include "cli/agents/template.h"

#include "cli/agents/places.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-"
#define WORD_SIZE (4 * PATH_MAX + 3)

static const char *as_word(char buffer[WORD_SIZE], const char *word)
{
	struct text quoted = text_over(buffer, WORD_SIZE);

	text_add_quoted(&quoted, word);
	return word[strspn(word, PLAIN_IN_SHELL)] ? buffer : word;
}

void template_write_word(FILE *out, const char *word)
{
	char buffer[WORD_SIZE];

	fputs(as_word(buffer, word), out);
}

void template_write_command(FILE *out, const struct template_values *values, const char *command)
{
	template_write_word(out, values->context->program);
	fprintf(out, " %s", command);
	if (values->config) {
		fputs(" --config ", out);
		template_write_word(out, values->config);
	}
}

static void write_escaped(FILE *out, const char *string)
{
	for (; *string; string++) {
		if (*string == '"' || *string == '\\')
			fprintf(out, "\\%c", *string);
		else if ((unsigned char)*string < ' ')
			fprintf(out, "\\u%04x", (unsigned)*string);
		else
			fputc(*string, out);
	}
}

static void write_arguments(FILE *out, const char *config)
{
	fputs("[\"mcp\"", out);
	if (config) {
		fputs(",\"--config\",\"", out);
		write_escaped(out, config);
		fputc('"', out);
	}
	fputc(']', out);
}

static void write_place(FILE *out, const char *place)
{
	const char *home = context_home();
	char path[PATH_MAX];

	if (!place_expand(path, place))
		return;
	if (home && home[1] && path_within(path, home))
		fprintf(out, "~%s", shown(path + strlen(home)));
	else
		fputs(shown(path), out);
}

// Returns false if `at` starts no placeholder.
static bool write_value(FILE *out, const char *at, const struct template_values *values)
{
	const struct context *context = values->context;
	const char *preload = getenv("LD_PRELOAD");
	char word[WORD_SIZE];

	if (text_starts_with(at, "@BELAY@"))
		write_escaped(out, context->program);
	else if (text_starts_with(at, "@COMMAND@"))
		write_escaped(out, as_word(word, context->program));
	else if (text_starts_with(at, "@FILES_QUOTED@"))
		write_escaped(out, values->files);
	else if (text_starts_with(at, "@RUN@"))
		write_escaped(out, strchr(context->assignment, '=') + 1);
	else if (text_starts_with(at, "@PRELOAD@"))
		write_escaped(out, preload ? preload : "");
	else if (text_starts_with(at, "@FILES@"))
		fputs(values->files, out);
	else if (text_starts_with(at, "@MCP_ARGUMENTS@"))
		write_arguments(out, values->config);
	else if (text_starts_with(at, "@MCP_COMMAND@"))
		template_write_command(out, values, "mcp");
	else if (text_starts_with(at, "@CONFIG@"))
		write_place(out, values->client->config);
	else
		return false;
	return true;
}

char *template_expand(const char *template, const struct template_values *values)
{
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	for (const char *at = template; *at; at++) {
		if (*at == '@' && write_value(out, at, values))
			at += 1 + strcspn(at + 1, "@");
		else
			fputc(*at == '\'' ? '"' : *at, out);
	}
	if (fclose(out) == 0)
		return text;
	free(text);
	return NULL;
}
