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
// Likewise, with that file as its index.
int git_start_on_index(struct git *git, const char *directory, const char *const words[],
		       int index);
// Sends a line and reads one, both without their newlines.
bool git_converse(struct git *git, const char *question, char *answer, size_t size);
// Accepts one that did not start. Fails if git has.
int git_stop(struct git *git);
// Runs git for the first line of its output, which is "" if there is none.
void git_ask(const char *directory, const char *const words[], char *answer, size_t size);

#endif
