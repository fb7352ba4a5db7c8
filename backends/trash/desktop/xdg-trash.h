// SPDX-License-Identifier: MIT
// A trash can as the FreeDesktop Trash specification 1.0 lays it out: files/NAME is an item, and
// info/NAME.trashinfo says where it came from. belay's own items have their id in that file.
#ifndef BELAY_DESKTOP_XDG_TRASH_H
#define BELAY_DESKTOP_XDG_TRASH_H

#include "backends/trash/journal/operation.h"

#include <limits.h>

struct xdg_trash {
	int files, info; // -1 when closed
	char path[PATH_MAX];
	size_t top_length; // of the volume's top directory, which begins `path`; 0 for the home can
};

// Opens the can that a rename from the store can reach, making it if need be. `home` is the home
// can's real path.
int xdg_trash_open_near(struct xdg_trash *can, const char *home, const char *store);
// Opens the can of an item, given as CAN/files/NAME.
int xdg_trash_open_for(struct xdg_trash *can, const char *item);
void xdg_trash_close(struct xdg_trash *can);

// Tells this can from one made later in its place.
uint64_t xdg_trash_identity(const struct xdg_trash *can);
// Whether the path is part of any can, or holds the home can.
bool xdg_trash_involves(const char *home, const char *path);
// Whether the can's info files can name that path.
bool xdg_trash_takes(const struct xdg_trash *can, const char *path);

// Sets `item` to the path that the entry would have in the can.
void xdg_trash_name(const struct xdg_trash *can, const struct kept *kept, struct text *item);
// These take the NAME of an item.
// Writes the info file, which must not exist.
int xdg_trash_add_info(const struct xdg_trash *can, const char *name, const struct kept *kept);
// Whether the info file is there, and is this entry's.
bool xdg_trash_has_info(const struct xdg_trash *can, const char *name, const struct kept *kept);
void xdg_trash_remove_info(const struct xdg_trash *can, const char *name);

#endif
