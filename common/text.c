// SPDX-License-Identifier: MIT
#include "common/text.h"

#include <string.h>

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

struct text text_over(char *buffer, size_t size)
{
	buffer[0] = '\0';
	return (struct text){ .bytes = buffer, .size = size };
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
	size_t room = text->size - 1 - text->length;

	if (length > room) {
		length = room;
		text->overflowed = true;
	}
	memcpy(text->bytes + text->length, bytes, length);
	text_cut(text, text->length + length);
}

void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char c)
{
	if (text->length + 1 == text->size) {
		text->overflowed = true;
		return;
	}
	text->bytes[text->length] = c;
	text_cut(text, text->length + 1);
}

// Writes backwards from `end`, and returns the first digit.
static inline char *write_digits(char *end, uint64_t number, unsigned base)
{
	do {
		*--end = digits[number % base];
		number /= base;
	} while (number > 0);
	return end;
}

void text_add_number(struct text *text, uint64_t number, unsigned base)
{
	char written[64], *end = written + sizeof(written), *start;

	// A constant base needs no division, and these are the journal's.
	if (base == 10)
		start = write_digits(end, number, 10);
	else if (base == 16)
		start = write_digits(end, number, 16);
	else if (base == 36)
		start = write_digits(end, number, 36);
	else
		start = write_digits(end, number, base);
	text_add_bytes(text, start, (size_t)(end - start));
}

void text_cut(struct text *text, size_t length)
{
	text->length = length;
	text->bytes[length] = '\0';
}

void text_add_listed(struct text *list, const char *string)
{
	text_add_bytes(list, string, strlen(string) + 1);
}

void text_add_item(struct text *list, const char *string)
{
	text_add(list, list->length > 0 ? ", " : "");
	text_add(list, string);
}

void text_add_quoted(struct text *text, const char *word)
{
	text_add_char(text, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			text_add(text, "'\\'");
		text_add_char(text, *word);
	}
	text_add_char(text, '\'');
}

const char *text_elided(struct text *text)
{
	if (text->overflowed) {
		size_t length = text->length < text->size - 4 ? text->length : text->size - 4;

		while (length > 0 && (text->bytes[length] & 0xc0) == 0x80)
			length--;
		memcpy(text->bytes + length, "...", 4);
	}
	return text->bytes;
}

const char *text_elided_list(struct text *list)
{
	static const char more[] = ", ...";
	// An item in backquotes may hold a comma itself.
	const char *end = list->bytes[0] == '`' ? "`, `" : ", ", *cut = NULL;

	if (!list->overflowed)
		return list->bytes;
	for (const char *at = list->bytes; (at = strstr(at, end)); at++)
		if ((size_t)(strchr(at, ',') - list->bytes) + sizeof(more) <= list->size)
			cut = strchr(at, ',');
	if (!cut)
		return text_elided(list);
	memcpy(list->bytes + (cut - list->bytes), more, sizeof(more));
	return list->bytes;
}

char *text_hex(char *hex, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		unsigned char byte = ((const unsigned char *)bytes)[i];

		hex[2 * i] = digits[byte >> 4];
		hex[2 * i + 1] = digits[byte & 15];
	}
	hex[2 * size] = '\0';
	return hex;
}

static void add_escape(struct text *text, const char *prefix, unsigned char byte)
{
	char hex[3];

	text_add(text, prefix);
	text_add(text, text_hex(hex, &byte, 1));
}

void text_add_field(struct text *text, const char *string, char separator)
{
	while (*string) {
		size_t plain = 0;

		while ((unsigned char)string[plain] >= ' ' && string[plain] != '%' &&
		       string[plain] != separator)
			plain++;
		text_add_bytes(text, string, plain);
		string += plain;
		if (*string)
			add_escape(text, "%", (unsigned char)*string++);
	}
}

// What is no digit is too large for any base.
static inline unsigned digit_value(char c)
{
	unsigned digit = (unsigned)c - '0', letter = (unsigned)c - 'a';
	// In this form it compiles to no branch, which would be mispredicted in every hash.
	unsigned other = letter < 26 ? letter + 10 : sizeof(digits);

	return digit < 10 ? digit : other;
}

char *text_take_field(char **rest, char separator)
{
	char *field = *rest, *from, *to;

	if (!field)
		return NULL;
	// Most fields have no escape.
	from = to = field + strcspn(field, (const char[]){ separator, '%', '\0' });
	while (*from && *from != separator) {
		if (*from == '%' && digit_value(from[1]) < 16 && digit_value(from[2]) < 16) {
			*to++ = (char)(digit_value(from[1]) * 16 + digit_value(from[2]));
			from += 3;
		} else {
			*to++ = *from++;
		}
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	return field;
}

static unsigned hex_value(char c)
{
	return c >= 'A' && c <= 'F' ? (unsigned)(c - 'A' + 10) : digit_value(c);
}

bool text_unescape(char *string)
{
	for (const char *from = string; (*string = *from); string++, from++) {
		if (*from != '%')
			continue;
		if (hex_value(from[1]) >= 16 || hex_value(from[2]) >= 16)
			return false;
		*string = (char)(hex_value(from[1]) * 16 + hex_value(from[2]));
		if (!*string)
			return false;
		from += 2;
	}
	return true;
}

bool text_json_has_nul(const char *json, size_t length)
{
	if (strlen(json) != length)
		return true;
	for (const char *at = json; (at = strchr(at, '\\')) && at[1]; at += 2)
		if (text_starts_with(at, "\\u0000"))
			return true;
	return false;
}

const char *text_scan_number(const char *string, unsigned base, uint64_t *number)
{
	const char *at = string;
	uint64_t value = 0;

	// Most of a journal is decimal, and 19 digits cannot overflow.
	for (; base == 10 && (unsigned)*at - '0' < 10 && at - string < 19; at++)
		value = value * 10 + ((unsigned)*at - '0');
	for (unsigned digit; (digit = digit_value(*at)) < base; at++) {
		if (value < UINT64_MAX / sizeof(digits))
			value = value * base + digit;
		else if (__builtin_mul_overflow(value, base, &value) ||
			 __builtin_add_overflow(value, digit, &value))
			return NULL;
	}
	*number = value;
	return at > string ? at : NULL;
}

bool text_to_number(const char *string, unsigned base, uint64_t *number)
{
	uint64_t value;
	const char *end = string ? text_scan_number(string, base, &value) : NULL;

	if (!end || *end)
		return false;
	*number = value;
	return true;
}

// mbrtowc would answer by the host program's locale, and may allocate.
size_t text_character(const char *bytes, size_t length, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char first = (unsigned char)bytes[0];
	size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

	*code = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first > 0xf4 || size > length)
		return 0;
	*code &= 0x7fU >> size;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[size] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return size;
}

static bool misleads(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

void text_add_shown(struct text *text, const char *bytes, size_t length)
{
	for (size_t at = 0; at < length;) {
		uint32_t code;
		size_t size = text_character(bytes + at, length - at, &code);

		if (size > 0 && !misleads(code) && code != '\\') {
			text_add_bytes(text, bytes + at, size);
			at += size;
			continue;
		}
		if (bytes[at] == '\n')
			text_add(text, "\\n");
		else if (bytes[at] == '\t')
			text_add(text, "\\t");
		else if (bytes[at] == '\\')
			text_add(text, "\\\\");
		else
			add_escape(text, "\\x", (unsigned char)bytes[at]);
		at++;
	}
}

bool text_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), tail = strlen(suffix);

	return length >= tail && strcmp(string + length - tail, suffix) == 0;
}
