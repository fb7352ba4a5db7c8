// SPDX-License-Identifier: MIT
// The kinds of value in belay.ini. Each function reads a setting whose key is known and whose
// value is not empty, and returns 0, or -1 with a problem that names the key but not the value.
#ifndef BELAY_VALUE_H
#define BELAY_VALUE_H

#include "policy/config/config.h"
#include "policy/config/lines.h"

#include <stdint.h>

// Sets the problem to `KEY: complaint`.
int value_refuse(const struct line *line, const char *complaint, struct problem *problem);

// One of two words, in any letter case. *second tells which.
int value_choice(const struct line *line, const char *const words[2], bool *second,
		 struct problem *problem);
// One of three.
int value_word(const struct line *line, const char *const words[3], unsigned *index,
	       struct problem *problem);
// yes or no, or one of their usual synonyms.
int value_switch(const struct line *line, bool *on, struct problem *problem);
// A whole number from 0 to `most`.
int value_number(const struct line *line, uint64_t most, uint64_t *number, struct problem *problem);
// Bytes, below 2^63: "4096", "512m", "1.5 GiB". Every unit is a power of 1024.
int value_size(const struct line *line, uint64_t *bytes, struct problem *problem);

// The results of these two are to be freed. They are shorter than PATH_MAX, have "~" expanded, and
// hold no ".", "..", "//" or final slash.

// One absolute path, other than "/".
int value_path(const struct line *line, char **path, struct problem *problem);
// One pattern of path components, absolute or not.
int value_pattern(const struct line *line, char **pattern, struct problem *problem);

// So are the results of the rest.

// The start of remote paths, with no leading slash and no final "*". It may be "".
int value_prefix(const struct line *line, char **prefix, struct problem *problem);
// Letters, digits, ".", "_" and "-": safe in a URL and in a header.
int value_name(const struct line *line, char **name, struct problem *problem);
bool value_is_name(const char *text);
// A host name or an address, in lower case. An IPv6 address is in brackets, as in a URL.
int value_host(const struct line *line, char **host, struct problem *problem);
// "http[s]://HOST[:PORT]", without the port if it is the scheme's own.
int value_endpoint(const struct line *line, char **endpoint, struct problem *problem);
// A program and its arguments, split and unquoted as a shell would, with nothing expanded.
int value_command(const struct line *line, struct config_list *words, struct problem *problem);

// Why a shell would read this value as something else, or NULL.
const char *value_shell_complaint(const struct line *line);

#endif
