// SPDX-License-Identifier: MIT
// Fuzz targets, and what they check with. A target aborts when a promise is broken.
#ifndef BELAY_FUZZ_H
#define BELAY_FUZZ_H

#include "common/text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Stands for a secret in the seeds and dictionaries. No message may repeat it.
#define CANARY "Zq9x7K2mW4pL8vB1nT6r"

// `input` has a NUL after its `size` bytes.
typedef void fuzz_target(const char *input, size_t size);

fuzz_target fuzz_commands, fuzz_dotenv, fuzz_ftp, fuzz_journal, fuzz_mcp, fuzz_objects, fuzz_policy,
	fuzz_s3_delete, fuzz_s3_listing, fuzz_s3_request, fuzz_script, fuzz_settings, fuzz_urls,
	fuzz_wire, fuzz_yaml;

// libFuzzer's interface, which replay.c calls too. $FUZZ_TARGET names the target.
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

// With a NUL added and no room to spare, so that ASan sees a read past it. To be freed.
char *fuzz_copy(const char *bytes, size_t size);
// The text as Windows saves it, with a BOM and CRLF, and `indent` before each line. To be freed.
char *fuzz_windows_copy(const char *text, const char *indent, size_t *size);
// Replaces what a file holds.
void fuzz_fill(int fd, const char *bytes, size_t size);
// Loads a policy from its text. Its path is always the same.
struct config *fuzz_load_policy(const char *text, size_t size, char **error);

// These owe nothing to belay's own code.
bool is_utf8(const char *bytes, size_t size);
// Not empty, UTF-8, and with no control character.
bool is_fit_message(const char *message);
// No name in it is "." or "..".
bool has_no_dots(const char *path);
// By the grammar of RFC 8259.
bool is_json(const char *text, size_t size);

#endif
