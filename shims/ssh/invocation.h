// SPDX-License-Identifier: MIT
// OpenSSH's command line. What belay will not do is refused by name, with what to do instead.
#ifndef BELAY_SSH_INVOCATION_H
#define BELAY_SSH_INVOCATION_H

#include "policy/client/wire.h"

// The strings are "" if they were not given.
struct invocation {
	const char *host, *root;
	const char *user, *port;
	char *command; // the words joined by spaces, as OpenSSH sends them
	bool no_input, quiet;
	bool background;
	uint64_t timeout;   // seconds, or 0
	bool help, version; // with these, nothing else need be there
	char *destination;  // holds the parts of it
};

// argv[0] is not looked at. Fails with USAGE or DENIED. Clear it either way.
int invocation_parse(struct invocation *invocation, int argc, char **argv, struct fault *fault);
void invocation_clear(struct invocation *invocation);
// The arguments of ssh_exec that follow from it.
cJSON *invocation_arguments(const struct invocation *invocation);
// One option of ssh's, as getopt has just returned it. For scp, which shares some.
int invocation_take_option(struct invocation *invocation, int letter, struct fault *fault);

#endif
