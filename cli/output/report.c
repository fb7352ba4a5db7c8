// SPDX-License-Identifier: MIT
#include "cli/output/report.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 0))) static void begin_line(enum fault_code code,
							     const char *format, va_list rest)
{
	fflush(stdout);
	fprintf(stderr, "belay: %s: ", fault_name(code));
	vfprintf(stderr, format, rest);
}

enum status report(enum fault_code code, const char *format, ...)
{
	va_list rest;

	va_start(rest, format);
	begin_line(code, format, rest);
	va_end(rest);
	fputc('\n', stderr);
	return (enum status)fault_exit_status(code);
}

enum status report_errno(int cause, const char *format, ...)
{
	va_list rest;

	va_start(rest, format);
	begin_line(fault_code_of(cause), format, rest);
	va_end(rest);
	fprintf(stderr, ": %s\n", fault_reason(cause));
	return STATUS_FAILED;
}

enum status report_usage(const char *command, const char *format, ...)
{
	va_list rest;

	va_start(rest, format);
	begin_line(FAULT_USAGE, format, rest);
	va_end(rest);
	fprintf(stderr, "; see `belay %s%s--help`\n", command, *command ? " " : "");
	return STATUS_USAGE;
}

enum status report_fault(const struct fault *fault)
{
	return report(fault->code, "%s", fault->message);
}
