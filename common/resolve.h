// SPDX-License-Identifier: MIT
// Real paths of things that need not exist.
#ifndef BELAY_RESOLVE_H
#define BELAY_RESOLVE_H

#include "common/text.h"

// As realpath, to be freed; what is missing is taken as written. If `links` is not NULL, the real
// path of each link on the way is added to it, with its NUL.
char *resolve(const char *path, struct text *links);
// The same, but a final link is itself the thing meant, and a remote URL stays as it is.
char *resolve_name(const char *path);
// The nearest directory at or above a real path that has a ".git", to be freed; or NULL.
char *resolve_work_tree(const char *path);
// The same, but a home directory under version control does not make one project of all in it.
char *resolve_project(const char *path);
bool resolve_is_url(const char *path);
// Whether a link in /proc is on the way, as for /dev/stdout and /dev/fd/N.
bool resolve_passes_proc(const char *path);

#endif
