// SPDX-License-Identifier: MIT
// Expands the templates of common/clients.h. A single quote becomes a double one, which spares the
// table its backslashes, and these are replaced:
//
//   within a string of JSON, TOML, YAML or JavaScript
//     @BELAY@          the path of belay
//     @COMMAND@        the same, as a word for a shell
//     @FILES_QUOTED@   the directory of the client's `files`
//     @RUN@ @PRELOAD@  the values of BELAY_RUN and LD_PRELOAD
//   elsewhere
//     @FILES@          that directory
//     @MCP_ARGUMENTS@  the arguments that start the MCP server, as a list
//     @MCP_COMMAND@    its whole command, for a shell
//     @CONFIG@         the client's `config`, for a person
#ifndef BELAY_AGENTS_TEMPLATE_H
#define BELAY_AGENTS_TEMPLATE_H

#include "cli/context.h"
#include "common/clients.h"

#include <stdio.h>

struct template_values {
	const struct context *context;
	const struct agent_client *client;
	const char *config; // the --config that belay must be given, or NULL
	const char *files;
};

// The result is to be freed. NULL if memory is short.
char *template_expand(const char *template, const struct template_values *values);
// Writes `belay COMMAND` for a shell, with the full path and any --config.
void template_write_command(FILE *out, const struct template_values *values, const char *command);
// Writes a word for a POSIX shell or fish, in quotes if it needs them.
void template_write_word(FILE *out, const char *word);

#endif
