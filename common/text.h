// SPDX-License-Identifier: MIT
// Builds a string in a buffer of fixed size. It always ends in a NUL; what does not fit is dropped
// and sets `overflowed`, so one check at the end is enough.
#ifndef BELAY_TEXT_H
#define BELAY_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTF8_BOM "\xef\xbb\xbf"

struct text {
	char *bytes;
	size_t length;
	size_t size;
	bool overflowed;
};

struct text text_over(char *buffer, size_t size);
#define TEXT_OVER(array) text_over(array, sizeof(array))

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add_char(struct text *text, char c);
// base is 2 to 36.
void text_add_number(struct text *text, uint64_t number, unsigned base);
void text_cut(struct text *text, size_t length);
// Adds the string with its NUL, as one of a list that FOR_EACH_LISTED goes through.
void text_add_listed(struct text *list, const char *string);
// Adds the string to a list for people, after a comma unless it is the first.
void text_add_item(struct text *list, const char *string);
// Adds the string in single quotes, as one word for a POSIX shell.
void text_add_quoted(struct text *text, const char *word);
// Returns the string, made to end in "..." if it has overflowed.
const char *text_elided(struct text *text);
// The same for what text_add_item has made. Only whole items stay, unless the first does not fit.
const char *text_elided_list(struct text *list);

// Writes two lower-case digits for each byte, and a NUL. Returns `hex`.
char *text_hex(char *hex, const void *bytes, size_t size);

// Writes control bytes, '%' and `separator` as %XX, so that any string fits in one field.
void text_add_field(struct text *text, const char *string, char separator);
// Takes the next such field from *rest and decodes it in place. NULL when none is left.
char *text_take_field(char **rest, char separator);
// Decodes a URL's %XX in place. False for a malformed escape or a NUL.
bool text_unescape(char *string);
// Bare or escaped. cJSON ends a string there without a word, which turns one name into another.
bool text_json_has_nul(const char *json, size_t length);
// Reads the lower-case digits that begin the string. Returns what follows them, or NULL if there
// are none or too many.
const char *text_scan_number(const char *string, unsigned base, uint64_t *number);
// Reads a whole string of lower-case digits. False if it is empty, malformed or too large.
bool text_to_number(const char *string, unsigned base, uint64_t *number);

// Makes any bytes safe for a terminal: \n, \t, \\, and \xNN for other control characters, for
// those that reorder text, and for what is not UTF-8. At most four times as long.
void text_add_shown(struct text *text, const char *bytes, size_t length);
// The length of the well-formed UTF-8 character that starts the bytes, or 0.
size_t text_character(const char *bytes, size_t length, uint32_t *code);

bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);

#endif
