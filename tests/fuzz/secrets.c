// SPDX-License-Identifier: MIT
// Input: a .env or a credentials.yaml, in which KEY is looked up. It also serves as a value.
#include "tests/fuzz/fuzz.h"

#include "policy/credentials/secrets.h"

#include <stdlib.h>

#define NAME "KEY"

struct finding {
	int result;
	unsigned line; // of the value or the problem
	struct secret secret;
};

static void look_up(struct finding *finding, secrets_reader *read, const char *text, size_t size)
{
	struct problem problem = { 0 };

	finding->secret.length = finding->secret.line = 0;
	finding->result = read(text, size, NAME, &finding->secret, &problem);
	finding->line = finding->result < 0 ? problem.line : finding->secret.line;
	REQUIRE(finding->result == 0 ||
		(problem.cause && is_fit_message(problem.cause) && !strstr(problem.cause, CANARY)));
	free(problem.cause);
}

static bool has_value(const struct finding *finding, const char *value, size_t length)
{
	return finding->result == 0 && finding->secret.length == length &&
	       (length > SECRET_LIMIT || memcmp(finding->secret.bytes, value, length) == 0);
}

static void check_file(secrets_reader *read, const char *text, size_t size)
{
	static struct finding plain, windows;
	const struct secret *secret = &plain.secret;
	char *saved;

	look_up(&plain, read, text, size);
	// A value with a line break is refused later, whichever kind it is.
	if (strcspn(text, "\r") < size || !is_utf8(text, size) || strstr(text, UTF8_BOM) ||
	    secret->length > SECRET_LIMIT || memchr(secret->bytes, '\n', secret->length))
		return;
	saved = fuzz_windows_copy(text, "", &size);
	look_up(&windows, read, saved, size);
	REQUIRE(windows.line == plain.line);
	REQUIRE(plain.result < 0 ? windows.result < 0
				 : has_value(&windows, secret->bytes, secret->length));
	free(saved);
}

// Quotes the value as the manual says: `escape` goes before each byte that is `special`.
static void check_value(secrets_reader *read, const char *start, const char *value,
			const char *special, char escape)
{
	static struct finding finding;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	REQUIRE(out);
	fputs(start, out);
	for (const char *at = value; *at; at++) {
		if (strchr(special, *at))
			fputc(escape, out);
		fputc(*at, out);
	}
	fprintf(out, "%c # a comment\n", start[strlen(start) - 1]);
	REQUIRE(fclose(out) == 0);
	look_up(&finding, read, text, size);
	REQUIRE(has_value(&finding, value, strlen(value)));
	free(text);
}

void fuzz_dotenv(const char *input, size_t size)
{
	check_file(secrets_read_dotenv, input, size);
	check_value(secrets_read_dotenv, "export " NAME "=\"", input, "\"\\$`", '\\');
	if (!strchr(input, '\''))
		check_value(secrets_read_dotenv, NAME "='", input, "", 0);
}

void fuzz_yaml(const char *input, size_t size)
{
	check_file(secrets_read_yaml, input, size);
	// YAML has more line breaks than ASCII has, and no place for U+FFFE and U+FFFF.
	if (is_fit_message(input) && !strstr(input, "\xe2\x80") && !strstr(input, "\xef\xbf"))
		check_value(secrets_read_yaml, NAME ": '", input, "'", '\'');
}
