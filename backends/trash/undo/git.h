// SPDX-License-Identifier: MIT
// Asks git about a repository. Only plumbing is run, which starts no hook, filter or pager that the
// repository's own settings name, and fetches nothing.
#ifndef BELAY_UNDO_GIT_H
#define BELAY_UNDO_GIT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct git {
	pid_t pid;
	FILE *output; // its descriptor is also git's standard input
};

// Whether it is a git directory: by its name, or by its contents, as a bare repository may have any
// name.
bool git_is_directory(const char *path);
// `words` follow "git", and end with NULL.
int git_start(struct git *git, const char *directory, const char *const words[]);
// Likewise, and git can open the file `shared` by this path.
#define GIT_SHARED_PATH "/dev/fd/3"
int git_start_sharing(struct git *git, const char *directory, const char *const words[],
		      int shared);
// Accepts one that did not start.
void git_stop(struct git *git);

#endif
