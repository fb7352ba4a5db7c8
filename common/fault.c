// SPDX-License-Identifier: MIT
#include "common/fault.h"

#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <sysexits.h>

#define NAMED(code) [FAULT_##code] = #code

static const char *const names[FAULT_COUNT] = {
	[FAULT_NONE] = "OK",  NAMED(USAGE),          NAMED(DENIED),      NAMED(PENDING),
	NAMED(BAD_CONFIG),    NAMED(NO_CREDENTIALS), NAMED(NOT_FOUND),   NAMED(EXISTS),
	NAMED(DIR_NOT_EMPTY), NAMED(IS_A_DIRECTORY), NAMED(TOO_LARGE),   NAMED(HASH_MISMATCH),
	NAMED(CHANGED),       NAMED(CANCELLED),      NAMED(TIMEOUT),     NAMED(NETWORK),
	NAMED(TLS),           NAMED(AUTH),           NAMED(PERMISSION),  NAMED(REMOTE_ERROR),
	NAMED(NO_SPACE),      NAMED(IO_ERROR),       NAMED(HOST_KEY),    NAMED(NOT_BUILT),
	NAMED(BAD_INSTALL),   NAMED(NEWER_FORMAT),   NAMED(NOT_MOUNTED), NAMED(NOT_KEPT),
	NAMED(CONFLICT),      NAMED(SANDBOX),        NAMED(BAD_TOKEN),   NAMED(BAD_METHOD),
};

// Leaves out what is left of a character that was cut, here or by a format such as %.400s.
static void add_characters(struct text *text, const char *bytes, size_t length)
{
	for (size_t at = 0, size; at < length; at += size ? size : 1) {
		uint32_t code;

		size = text_character(bytes + at, length - at, &code);
		text_add_bytes(text, bytes + at, size);
	}
}

// The next step comes last, so it is the middle of a long message that goes.
static void set_message(struct fault *fault, const char *whole)
{
	struct text message = TEXT_OVER(fault->message);
	size_t length = strlen(whole), half = (message.size - sizeof("...")) / 2;

	if (length >= message.size) {
		add_characters(&message, whole, half);
		text_add(&message, "...");
		whole += length - half;
		length = half;
	}
	add_characters(&message, whole, length);
}

int fault_set(struct fault *fault, enum fault_code code, const char *format, ...)
{
	// Room for several results of shown(). The old message may be one of the arguments.
	char whole[16 * sizeof(fault->message)];
	va_list rest;

	va_start(rest, format);
	vsnprintf(whole, sizeof(whole), format, rest);
	va_end(rest);
	fault->code = code;
	set_message(fault, whole);
	return -1;
}

static const struct {
	int cause;
	enum fault_code code;
	const char *words; // NULL: libc's
} causes[] = {
	{ ENOENT, FAULT_NOT_FOUND, NULL },
	{ EEXIST, FAULT_EXISTS, NULL },
	{ ENOTEMPTY, FAULT_DIR_NOT_EMPTY, NULL },
	{ EISDIR, FAULT_IS_A_DIRECTORY, NULL },
	{ E2BIG, FAULT_TOO_LARGE, "the path is over 128 KiB" },
	{ EACCES, FAULT_PERMISSION, NULL },
	{ EPERM, FAULT_PERMISSION, NULL },
	{ EROFS, FAULT_PERMISSION, NULL },
	{ ENOSPC, FAULT_NO_SPACE, "the volume is full; make room and run this again" },
	{ EDQUOT, FAULT_NO_SPACE, "the quota is used up; make room and run this again" },
	// STORE_TOO_NEW, BLOB_UNMOUNTED, BLOB_DAMAGED and REPAIR_PROTECTED
	{ EPROTONOSUPPORT, FAULT_NEWER_FORMAT,
	  "a newer belay wrote this trash; upgrade to read it" },
	{ ENOMEDIUM, FAULT_NOT_MOUNTED,
	  "the volume that holds it is not mounted; mount it and run this again" },
	{ EBADMSG, FAULT_HASH_MISMATCH,
	  "the kept copy is damaged; `belay trash list` may show another version" },
	// BLOB_WITHHELD
	{ EKEYREVOKED, FAULT_DENIED,
	  "it may hold credentials, which belay hides from an agent; the user can get it from outside the run" },
	{ EL2NSYNC, FAULT_CONFLICT, "a running program has just changed it" },
	{ EKEYREJECTED, FAULT_DENIED,
	  "belay's own files are there; restore it elsewhere, with --to" },
};

enum fault_code fault_code_of(int cause)
{
	for (size_t i = 0; i < COUNT_OF(causes); i++)
		if (causes[i].cause == cause)
			return causes[i].code;
	return FAULT_IO_ERROR;
}

const char *fault_reason(int cause)
{
	for (size_t i = 0; i < COUNT_OF(causes); i++)
		if (causes[i].cause == cause && causes[i].words)
			return causes[i].words;
	return strerror(cause);
}

int fault_errno(struct fault *fault, const char *format, ...)
{
	char action[sizeof(fault->message)];
	int cause = errno;
	va_list rest;

	va_start(rest, format);
	vsnprintf(action, sizeof(action), format, rest);
	va_end(rest);
	return fault_set(fault, fault_code_of(cause), "%s: %s", action, fault_reason(cause));
}

const char *fault_name(enum fault_code code)
{
	return names[code];
}

enum fault_code fault_from_name(const char *name)
{
	for (enum fault_code code = FAULT_NONE; name && code < FAULT_COUNT; code++)
		if (strcmp(name, names[code]) == 0)
			return code;
	return FAULT_IO_ERROR;
}

int fault_exit_status(enum fault_code code)
{
	switch (code) {
	case FAULT_NONE:
		return 0;
	case FAULT_USAGE:
		return 2;
	case FAULT_PENDING:
		return EX_TEMPFAIL;
	case FAULT_DENIED:
		return EX_NOPERM;
	default:
		return 1;
	}
}
