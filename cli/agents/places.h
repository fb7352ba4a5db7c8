// SPDX-License-Identifier: MIT
// Where the clients' files are. common/clients.h says what a place is.
#ifndef BELAY_AGENTS_PLACES_H
#define BELAY_AGENTS_PLACES_H

#include "backends/trash/keep/run-state.h"
#include "cli/context.h"
#include "common/clients.h"

// In belay's data directory, this holds a directory for each client that `belay setup` keeps
// guarded. Each goes on the user's PATH, and has a script of the client's name.
#define WRAPPERS_DIRECTORY "wrappers"

// Returns `path`, or NULL if the place depends on variables and none is set.
const char *place_expand(char path[PATH_MAX], const char *place);

// Fills the list that keep/housekeeping.h describes.
void places_list_housekeeping(struct run_state *state, const struct context *context);

// Finds a program on PATH, passing over belay's wrappers. Returns `path`, or NULL.
const char *places_find_program(char path[PATH_MAX], const struct context *context,
				const char *name);
bool places_is_wrapper(const struct context *context, const char *path);
// Whether the program is this client, and not another of the same name.
bool places_is_client(const struct agent_client *client, const char *path);

#endif
