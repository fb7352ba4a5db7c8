// SPDX-License-Identifier: MIT
// Input: a script for the ftp shim. It is split into words, and not run.
#include "tests/fuzz/fuzz.h"

#include "shims/remote/script-lines.h"

#include <stdlib.h>

// Each word on a line, after the number of its own; or the fault.
static char *words_of(const char *text, size_t size)
{
	struct script_line line = { 0 };
	struct fault fault;
	char *words;
	FILE *in = fmemopen((char *)text, size, "r"), *out = open_memstream(&words, &size);
	int result;

	REQUIRE(in && out);
	while ((result = script_line_read(&line, in, &fault)) > 0) {
		REQUIRE(line.count <= SCRIPT_MOST_WORDS && !line.words[line.count]);
		for (size_t i = 0; i < line.count; i++) {
			REQUIRE(*line.words[i] && !strpbrk(line.words[i], "\r\n"));
			fprintf(out, "%zu %s\n", line.number, line.words[i]);
		}
	}
	if (result < 0) {
		REQUIRE(is_fit_message(fault.message) && !strstr(fault.message, CANARY));
		fprintf(out, "%zu: %s\n", line.number, fault.message);
	}
	REQUIRE(fclose(in) == 0 && fclose(out) == 0);
	return words;
}

void fuzz_script(const char *input, size_t size)
{
	char *words = words_of(input, size);

	if (strcspn(input, "\r") == size && size < SCRIPT_LONGEST_LINE / 2 &&
	    !strstr(input, UTF8_BOM)) {
		char *saved = fuzz_windows_copy(input, " \t", &size);
		char *again = words_of(saved, size);

		REQUIRE(strcmp(words, again) == 0);
		free(again);
		free(saved);
	}
	free(words);
}
