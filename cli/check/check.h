// SPDX-License-Identifier: MIT
// The forms of `belay check`. Each prints what it finds, and returns the exit status.
#ifndef BELAY_CHECK_H
#define BELAY_CHECK_H

#include "cli/commands/command.h"

#include <cJSON.h>

// In policy.c: whether the policy and its credentials can be used, and the fingerprints of the
// host that --scan names.
enum status check_policy(const struct context *context, const struct options *options);
enum status check_scan(const struct context *context, const struct options *options);

// Frees the arguments.
cJSON *check_ask_gate(const struct context *context, const char *operation, cJSON *arguments,
		      struct fault *fault);

// What the rules make of the operands, which are a command line of ssh (in command.c), or of scp,
// s3, fds or ftp (in paths.c).
enum status check_ssh(const struct context *context, const struct options *options);
enum status check_scp(const struct context *context, const struct options *options);
enum status check_storage(const struct context *context, const struct options *options);

#endif
