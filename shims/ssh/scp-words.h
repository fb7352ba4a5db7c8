// SPDX-License-Identifier: MIT
// The command line of OpenSSH's scp.
#ifndef BELAY_SCP_WORDS_H
#define BELAY_SCP_WORDS_H

#include "shims/ssh/invocation.h"

#include <stddef.h>

// A file that an operand names.
struct scp_place {
	const char *host;        // NULL for a local one
	const char *user, *port; // "" if not given
	const char *path;
	char *storage; // holds the parts
};

struct scp_words {
	struct invocation options; // those that ssh has too
	bool into_directory;       // the target must be one
	bool recursive, preserve, dry_run;
	cJSON *filters;           // or NULL
	struct scp_place *places; // the sources, then the target
	size_t count;
};

// One operand. place->storage is to be freed either way.
int scp_place_parse(struct scp_place *place, const char *word, struct fault *fault);

// Those of ssh_locate.
cJSON *scp_place_arguments(const struct scp_place *place);

// argv[0] is not looked at. Fails with USAGE or DENIED. Clear it either way.
int scp_words_parse(struct scp_words *words, int argc, char **argv, struct fault *fault);
void scp_words_clear(struct scp_words *words);

#endif
