// SPDX-License-Identifier: MIT
#include "cli/output/diff.h"

#include "cli/output/terminal.h"
#include "common/copy.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DIFF_TROUBLE 2

// These are part of a text, and harmless. A carriage return is so only at the end of its line.
static bool is_plain(const char *at)
{
	return *at == '\t' || *at == '\\' || *at == '\n' || (*at == '\r' && at[1] == '\n');
}

static enum colour colour_of(const char *line)
{
	switch (*line) {
	case '-':
		return COLOUR_RED;
	case '+':
		return COLOUR_GREEN;
	case '@':
		return COLOUR_CYAN;
	default:
		return COLOUR_NONE;
	}
}

static int write_safely(FILE *out, const char *line, size_t length)
{
	size_t size = 4 * length + 1, plain = 0;
	char *buffer = malloc(size);
	struct text text;

	if (!buffer)
		return -1;
	text = text_over(buffer, size);
	for (size_t i = 0; i < length; i++) {
		if (is_plain(line + i)) {
			text_add_shown(&text, line + plain, i - plain);
			text_add_char(&text, line[i]);
			plain = i + 1;
		}
	}
	text_add_shown(&text, line + plain, length - plain);
	terminal_paint(out, colour_of(line), buffer);
	free(buffer);
	return 0;
}

static int relay(FILE *out, int fd)
{
	FILE *in = fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;
	ssize_t length;
	int result = in ? 0 : -1;

	while (result == 0 && (length = getline(&line, &size, in)) > 0)
		result = write_safely(out, line, (size_t)length);
	free(line);
	if (in)
		fclose(in);
	else
		sys_close(fd);
	return result;
}

static pid_t start_diff(int old, int new, int out, const char *path)
{
	char old_name[32], new_name[32], old_label[PATH_MAX + 16], new_label[PATH_MAX + 16];
	const char *argv[] = { "diff",    "-u",     "--label", old_label, "--label",
			       new_label, old_name, new_name,  NULL };
	posix_spawn_file_actions_t actions;
	pid_t child = -1;

	snprintf(old_name, sizeof(old_name), "/dev/fd/%d", old);
	snprintf(new_name, sizeof(new_name), "/dev/fd/%d", new);
	snprintf(old_label, sizeof(old_label), "%s (kept)", shown(path));
	snprintf(new_label, sizeof(new_label), "%s (now)", shown(path));
	posix_spawn_file_actions_init(&actions);
	// Onto themselves, which lets them through the exec.
	posix_spawn_file_actions_adddup2(&actions, old, old);
	posix_spawn_file_actions_adddup2(&actions, new, new);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	errno = posix_spawnp(&child, "diff", &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return errno ? -1 : child;
}

static int write_link(FILE *out, const struct blob *blob, const char *path)
{
	char old[PATH_MAX], new[PATH_MAX];
	bool present = sys_readlink(AT_FDCWD, path, new, sizeof(new)) >= 0;

	if (sys_readlink(blob->dirfd, blob->name, old, sizeof(old)) < 0)
		return -1;
	if (present && strcmp(old, new) == 0)
		return 0;
	fprintf(out, "Link %s led to %s", shown(path), shown(old));
	if (present)
		fprintf(out, ", and now leads to %s", shown(new));
	fputc('\n', out);
	return 0;
}

static int write_file(FILE *out, const struct blob *blob, const char *path)
{
	struct statx status;
	bool present = path_stat(path, &status) == 0 && S_ISREG(status.stx_mode);
	int old = copy_open_source(blob->dirfd, blob->name, &blob->status);
	int new = path_open(present ? path : "/dev/null", O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	int ends[2] = { -1, -1 }, result = -1, exit_status;
	pid_t child = old < 0 || new < 0 || pipe2(ends, O_CLOEXEC) < 0
			      ? -1
			      : start_diff(old, new, ends[1], path);

	sys_close(old);
	sys_close(new);
	sys_close(ends[1]);
	if (child < 0) {
		sys_close(ends[0]);
		return -1;
	}
	result = relay(out, ends[0]);
	if (waitpid(child, &exit_status, 0) == child &&
	    (!WIFEXITED(exit_status) || WEXITSTATUS(exit_status) >= DIFF_TROUBLE)) {
		errno = EIO;
		return -1;
	}
	return result;
}

int diff_write(FILE *out, const struct blob *blob, const char *path)
{
	if (S_ISLNK(blob->status.stx_mode))
		return write_link(out, blob, path);
	return S_ISREG(blob->status.stx_mode) ? write_file(out, blob, path) : 0;
}
