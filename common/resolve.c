// SPDX-License-Identifier: MIT
#include "common/resolve.h"

#include "common/path.h"
#include "common/sys.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_PATH ((size_t)128 * 1024)

enum last_link {
	FOLLOW_LAST,
	KEEP_LAST
};

struct resolving {
	struct text real;
	struct text *links;
	int links_followed;
	bool passed_proc;
};

static int add_path(struct resolving *state, const char *path, enum last_link last);

static int follow_if_link(struct resolving *state)
{
	struct text *real = &state->real;
	char target[PATH_MAX];

	if (sys_readlink(AT_FDCWD, real->bytes, target, sizeof(target)) < 0)
		return 0;
	if (++state->links_followed > SYS_MOST_LINKS) {
		errno = ELOOP;
		return -1;
	}
	state->passed_proc |= path_within(real->bytes, "/proc");
	if (state->links)
		text_add_listed(state->links, real->bytes);
	text_cut(real, path_dir_length(real->bytes));
	return add_path(state, target, FOLLOW_LAST);
}

static int add_path(struct resolving *state, const char *path, enum last_link last)
{
	struct text *real = &state->real;

	if (*path == '/')
		text_cut(real, 1);
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		bool is_last = !path[length + strspn(path + length, "/")];

		if (length == 2 && text_starts_with(path, "..")) {
			text_cut(real, path_dir_length(real->bytes));
		} else if (length != 1 || *path != '.') {
			path_add(real, "");
			text_add_bytes(real, path, length);
			if ((!is_last || last == FOLLOW_LAST) && follow_if_link(state) < 0)
				return -1;
		}
		path += length;
	}
	return 0;
}

// The directory that the user stands in may be the very one that was deleted.
static int start_here(struct resolving *state)
{
	char *cwd = getcwd(NULL, 0);
	const char *here = cwd ? cwd : getenv("PWD");
	int result = here && *here == '/' ? add_path(state, here, FOLLOW_LAST) : -1;

	free(cwd);
	return result;
}

static char *resolve_as(struct resolving *state, const char *path, enum last_link last)
{
	char *buffer = malloc(LONGEST_PATH), *real = NULL;

	if (!buffer)
		return NULL;
	state->real = text_over(buffer, LONGEST_PATH);
	text_add(&state->real, "/");
	if ((*path == '/' || start_here(state) == 0) && add_path(state, path, last) == 0) {
		errno = E2BIG;
		real = state->real.overflowed ? NULL : strdup(buffer);
	}
	free(buffer);
	return real;
}

bool resolve_is_url(const char *path)
{
	while (isalnum((unsigned char)*path))
		path++;
	return text_starts_with(path, "://");
}

char *resolve(const char *path, struct text *links)
{
	return resolve_as(&(struct resolving){ .links = links }, path, FOLLOW_LAST);
}

char *resolve_name(const char *path)
{
	if (resolve_is_url(path))
		return strndup(path, strlen(path) - text_ends_with(path, "/"));
	return resolve_as(&(struct resolving){ 0 }, path, KEEP_LAST);
}

bool resolve_passes_proc(const char *path)
{
	struct resolving state = { 0 };

	free(resolve_as(&state, path, FOLLOW_LAST));
	return state.passed_proc;
}

char *resolve_work_tree(const char *path)
{
	char *candidate = malloc(strlen(path) + sizeof("/.git"));
	struct statx status;

	for (size_t length = strlen(path); candidate && length > 1;
	     length = path_dir_length(candidate)) {
		bool found;

		stpcpy(mempcpy(candidate, path, length), "/.git");
		found = path_stat(candidate, &status) == 0;
		candidate[length] = '\0';
		if (found)
			return candidate;
	}
	free(candidate);
	return NULL;
}

char *resolve_project(const char *path)
{
	const char *variable = getenv("HOME");
	char *work_tree = resolve_work_tree(path);
	char *home = work_tree && variable ? realpath(variable, NULL) : NULL;

	if (home && strcmp(work_tree, home) == 0) {
		free(work_tree);
		work_tree = NULL;
	}
	free(home);
	return work_tree;
}
