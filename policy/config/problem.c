// SPDX-License-Identifier: MIT
#include "policy/config/problem.h"

#include "common/shown.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int problem_set(struct problem *problem, const char *format, ...)
{
	va_list arguments;

	free(problem->cause);
	va_start(arguments, format);
	if (vasprintf(&problem->cause, format, arguments) < 0)
		problem->cause = NULL;
	va_end(arguments);
	errno = problem->cause ? EINVAL : ENOMEM;
	return -1;
}

char *problem_take(struct problem *problem, const char *path)
{
	int saved = errno;
	const char *cause = problem->cause ? problem->cause : strerror(saved);
	char line[16] = "", *message;

	if (problem->line > 0)
		snprintf(line, sizeof(line), ":%u", problem->line);
	if (asprintf(&message, "%s%s: %s", shown(path), line, cause) < 0)
		message = NULL;
	free(problem->cause);
	*problem = (struct problem){ 0 };
	errno = saved;
	return message;
}
