// SPDX-License-Identifier: MIT
// Questions about what a path names. None follows a final link. A path that is not const is
// cut short for a moment, and mended.
#ifndef BELAY_SHIMS_PLACE_H
#define BELAY_SHIMS_PLACE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

bool place_exists(const char *path);
// The length of path without its trailing slashes; 1 for "/".
size_t place_length(const char *path);
// Cuts the slashes off "link/", which would have the kernel follow the link.
void place_stop_at_link(char *path);

bool place_is_root(const struct statx *directory);
// Whether the current directory is this one or lies below it.
bool place_holds_current(const struct statx *directory);
// Whether path passes through the directory before its last component, as "a/b/../../a" does.
bool place_passes_through(char *path, const struct statx *directory);

#endif
