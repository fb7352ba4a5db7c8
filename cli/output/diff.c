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
#define BINARY_PROBE 8000

// These are part of a text, and harmless. A carriage return is so only at the end of its line.
static bool is_plain(const char *at, size_t left)
{
	return *at == '\t' || *at == '\\' || *at == '\n' ||
	       (*at == '\r' && left > 1 && at[1] == '\n');
}

static enum colour colour_of(char marker)
{
	switch (marker) {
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

int diff_write_line(char marker, const char *line, size_t length, void *out)
{
	size_t size = 4 * length + 2, plain = 0;
	char *buffer = malloc(size);
	struct text text;

	if (!buffer)
		return -1;
	text = text_over(buffer, size);
	text_add_char(&text, marker);
	for (size_t i = 0; i < length; i++) {
		if (is_plain(line + i, length - i)) {
			text_add_shown(&text, line + plain, i - plain);
			text_add_char(&text, line[i]);
			plain = i + 1;
		}
	}
	text_add_shown(&text, line + plain, length - plain);
	terminal_paint(out, colour_of(marker), buffer);
	free(buffer);
	return 0;
}

// Passes over the two lines that name the files.
static int relay(int fd, diff_visit *visit, void *context)
{
	FILE *in = fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0, count = 0;
	ssize_t length;
	int result = in ? 0 : -1;

	while (result == 0 && (length = getline(&line, &size, in)) > 0)
		if (++count > 2)
			result = visit(*line, line + 1, (size_t)length - 1, context);
	free(line);
	if (in)
		fclose(in);
	else
		sys_close(fd);
	return result;
}

static pid_t start_diff(int old, int new, int out)
{
	char old_name[32], new_name[32];
	const char *argv[] = { "diff", "-a", "-u", old_name, new_name, NULL };
	const char *envp[] = { "LC_ALL=C", NULL };
	posix_spawn_file_actions_t actions;
	pid_t child = -1;

	snprintf(old_name, sizeof(old_name), "/dev/fd/%d", old);
	snprintf(new_name, sizeof(new_name), "/dev/fd/%d", new);
	posix_spawn_file_actions_init(&actions);
	// Onto themselves, which lets them through the exec.
	posix_spawn_file_actions_adddup2(&actions, old, old);
	posix_spawn_file_actions_adddup2(&actions, new, new);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	errno = posix_spawnp(&child, "diff", &actions, NULL, (char *const *)argv,
			     (char *const *)envp);
	posix_spawn_file_actions_destroy(&actions);
	return errno ? -1 : child;
}

int diff_hunks(int old, int new, diff_visit *visit, void *context)
{
	int ends[2], result, exit_status;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	child = start_diff(old, new, ends[1]);
	sys_close(ends[1]);
	if (child < 0) {
		sys_close(ends[0]);
		return -1;
	}
	result = relay(ends[0], visit, context);
	if (waitpid(child, &exit_status, 0) == child &&
	    (!WIFEXITED(exit_status) || WEXITSTATUS(exit_status) >= DIFF_TROUBLE)) {
		errno = EIO;
		return -1;
	}
	return result;
}

bool diff_is_binary(const char *bytes, size_t size)
{
	return memchr(bytes, '\0', size < BINARY_PROBE ? size : BINARY_PROBE);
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

struct comparison {
	FILE *out;
	const char *path;
	bool begun;
};

bool diff_holds_binary(int fd)
{
	char bytes[BINARY_PROBE];
	ssize_t length = pread(fd, bytes, sizeof(bytes), 0);

	return length > 0 && diff_is_binary(bytes, (size_t)length);
}

static int write_compared(char marker, const char *line, size_t length, void *context)
{
	struct comparison *comparison = context;
	const char *path = comparison->path;

	if (!comparison->begun)
		fprintf(comparison->out, "--- %s (kept)\n+++ %s (now)\n", shown(path), shown(path));
	comparison->begun = true;
	return diff_write_line(marker, line, length, comparison->out);
}

static int write_file(FILE *out, const struct blob *blob, const char *path)
{
	struct statx status;
	bool present = path_stat(path, &status) == 0 && S_ISREG(status.stx_mode);
	int old = copy_open_source(blob->dirfd, blob->name, &blob->status);
	int new = path_open(present ? path : "/dev/null", O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	int result = 0;

	if (old < 0 || new < 0)
		result = -1;
	else if (!diff_holds_binary(old) && !diff_holds_binary(new))
		result = diff_hunks(old, new, write_compared,
				    &(struct comparison){ out, .path = path });
	else if (!present || !blob_equals(blob, AT_FDCWD, path, &status))
		fprintf(out, "Binary files %s (kept) and %s (now) differ\n", shown(path),
			shown(path));
	sys_close(old);
	sys_close(new);
	return result;
}

int diff_write(FILE *out, const struct blob *blob, const char *path)
{
	if (S_ISLNK(blob->status.stx_mode))
		return write_link(out, blob, path);
	return S_ISREG(blob->status.stx_mode) ? write_file(out, blob, path) : 0;
}
