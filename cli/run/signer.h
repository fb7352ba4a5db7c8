// SPDX-License-Identifier: MIT
// An SSH agent for the run that signs git's commits and tags, and nothing else.
//
// What `ssh-keygen -Y sign` asks to have signed starts with "SSHSIG", which no login does. Those
// requests are passed on to the user's agent, or to a private ssh-agent that holds the hidden key
// files that have no passphrase.
#ifndef BELAY_RUN_SIGNER_H
#define BELAY_RUN_SIGNER_H

#include "backends/trash/keep/settings.h"

#include <sys/types.h>

// In belay's data directory, and hidden: it holds the sockets of the private agents.
#define SIGNER_DIRECTORY "signer"

// Starts the name of the directory in /tmp that holds the socket which the run sees.
#define SIGNER_PREFIX "belay-signer-"

// Starts the signer, which ends with `owner`, and points SSH_AUTH_SOCK at it. `agent` is the
// socket of the user's agent, or "". Does nothing if there is neither an agent nor a key.
void signer_start(const struct settings *settings, pid_t owner, const char *agent);

#endif
