// SPDX-License-Identifier: MIT
#include "cli/check/edit.h"

#include "common/shown.h"
#include "common/sys.h"
#include "policy/config/config.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void put_lines(FILE *out, const char *lines, const char *newline)
{
	for (; *lines; lines++)
		if (*lines == '\n')
			fputs(newline, out);
		else
			fputc(*lines, out);
}

static int copy_with_lines(FILE *in, FILE *out, size_t after, const char *lines)
{
	const char *newline = "\n";
	size_t number = 0, size = 0;
	char *line = NULL;
	bool is_ended = true;
	ssize_t length;

	while (number++ < after && (length = getline(&line, &size, in)) > 0) {
		fwrite(line, 1, (size_t)length, out);
		is_ended = line[length - 1] == '\n';
		if (is_ended && length > 1 && line[length - 2] == '\r')
			newline = "\r\n";
	}
	fputs(is_ended ? "" : newline, out);
	put_lines(out, lines, newline);
	while ((length = getline(&line, &size, in)) > 0)
		fwrite(line, 1, (size_t)length, out);
	free(line);
	return ferror(in) || fflush(out) != 0 || ferror(out) ? -1 : fsync(fileno(out));
}

// Closes fd.
static int write_draft(const char *path, int fd, size_t after, const char *lines)
{
	FILE *in = fopen(path, "re"), *out = fdopen(fd, "w");
	struct stat status;
	int result = -1;

	if (in && out && fstat(fileno(in), &status) == 0 &&
	    fchown(fd, status.st_uid, (gid_t)-1) == 0 &&
	    fchmod(fd, status.st_mode & ACCESSPERMS) == 0)
		result = copy_with_lines(in, out, after, lines);
	if (in)
		fclose(in);
	if (out)
		fclose(out);
	else
		sys_close(fd);
	return result;
}

static enum status check_draft(const char *path, const char *draft)
{
	char *error = NULL;
	struct config *config = config_load(draft, &error);
	const char *problem = config ? config->remote_error : error;
	enum status status = STATUS_DONE;

	if (!config || problem)
		status = report(
			FAULT_BAD_CONFIG,
			"%s was left as it is, since the new lines would have spoilt it (%s); add them by hand",
			shown(path), problem ? problem : "out of memory");
	config_free(config);
	free(error);
	return status;
}

// A policy that is a link into the user's dotfiles stays one.
enum status policy_insert(const char *path, size_t after, const char *lines)
{
	char real[PATH_MAX], draft[PATH_MAX + 16];
	enum status status;
	int fd = -1;

	if (realpath(path, real)) {
		snprintf(draft, sizeof(draft), "%s.XXXXXX", real);
		fd = mkostemp(draft, O_CLOEXEC);
	}
	if (fd < 0)
		return report_errno(errno, "cannot change %s", shown(path));
	if (write_draft(real, fd, after, lines) < 0)
		status = report_errno(errno, "cannot change %s", shown(path));
	else if ((status = check_draft(path, draft)) == STATUS_DONE && rename(draft, real) < 0)
		status = report_errno(errno, "cannot replace %s", shown(path));
	if (status != STATUS_DONE)
		unlink(draft);
	return status;
}
