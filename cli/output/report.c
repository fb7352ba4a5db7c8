// SPDX-License-Identifier: MIT
#include "cli/output/report.h"

#include "backends/trash/undo/repair.h"

#include <stdarg.h>

static const struct {
	int cause;
	const char *code;
	const char *words; // NULL: libc's
} causes[] = {
	{ ENOENT, "NOT_FOUND", NULL },
	{ EEXIST, "EXISTS", NULL },
	{ ENOTEMPTY, "DIR_NOT_EMPTY", NULL },
	{ E2BIG, "TOO_LARGE", "the path is over 128 KiB" },
	{ EACCES, "PERMISSION", NULL },
	{ EPERM, "PERMISSION", NULL },
	{ EROFS, "PERMISSION", NULL },
	{ ENOSPC, "NO_SPACE", "the volume is full; make room and run this again" },
	{ EDQUOT, "NO_SPACE", "the quota is used up; make room and run this again" },
	{ STORE_TOO_NEW, "NEWER_FORMAT", "a newer belay wrote this trash; upgrade to read it" },
	{ BLOB_UNMOUNTED, "NOT_MOUNTED",
	  "the volume that holds it is not mounted; mount it and run this again" },
	{ REPAIR_PROTECTED, "DENIED",
	  "belay's own files are there; restore it elsewhere, with --to" },
};

const char *report_code(int cause)
{
	for (size_t i = 0; i < COUNT_OF(causes); i++)
		if (causes[i].cause == cause)
			return causes[i].code;
	return "IO_ERROR";
}

const char *report_cause(int cause)
{
	for (size_t i = 0; i < COUNT_OF(causes); i++)
		if (causes[i].cause == cause && causes[i].words)
			return causes[i].words;
	return strerror(cause);
}

__attribute__((format(printf, 2, 0))) static void begin_line(const char *code, const char *format,
							     va_list rest)
{
	fflush(stdout);
	fprintf(stderr, "belay: %s: ", code);
	vfprintf(stderr, format, rest);
}

enum status report(const char *code, const char *format, ...)
{
	va_list rest;

	va_start(rest, format);
	begin_line(code, format, rest);
	va_end(rest);
	fputc('\n', stderr);
	return strcmp(code, "DENIED") == 0 ? STATUS_REFUSED : STATUS_FAILED;
}

enum status report_errno(int cause, const char *format, ...)
{
	va_list rest;

	va_start(rest, format);
	begin_line(report_code(cause), format, rest);
	va_end(rest);
	fprintf(stderr, ": %s\n", report_cause(cause));
	return STATUS_FAILED;
}

enum status report_usage(const char *command, const char *format, ...)
{
	va_list rest;

	va_start(rest, format);
	begin_line("USAGE", format, rest);
	va_end(rest);
	fprintf(stderr, "; see `belay %s%s--help`\n", command, *command ? " " : "");
	return STATUS_USAGE;
}

enum status report_fault(const struct fault *fault)
{
	report(fault_name(fault->code), "%s", fault->message);
	return (enum status)fault_exit_status(fault->code);
}
