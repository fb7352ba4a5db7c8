// SPDX-License-Identifier: MIT
// The command line of s3, fds and ftp, in the words of `aws s3`.
#ifndef BELAY_REMOTE_WORDS_H
#define BELAY_REMOTE_WORDS_H

#include "policy/client/wire.h"
#include "policy/rules/rules.h"

struct words {
	const char *scheme; // which is also the program's name
	const char *verb;   // NULL if the first operand is none
	char **operands;
	size_t operand_count;
	bool recursive, overwrite, dry_run, json, background, all, quiet, help, version,
		delete_extras;
	int classic_switch; // one that only a script takes, or 0
	uint64_t max_entries;
	const char *token;
	const char *content_type;
	cJSON *filters; // or NULL; the caller frees it
};

// One request for the gate.
struct order {
	const char *operation;
	enum action action;
	cJSON *arguments;
};

// argv[0] is not looked at. Failures are USAGE.
int words_parse(struct words *words, const char *scheme, int argc, char **argv,
		struct fault *fault);
// `rm A B` and `cp A B DESTINATION` are a request for each.
size_t words_order_count(const struct words *words);
// Free order->arguments, whatever the outcome.
int words_order(const struct words *words, size_t index, struct order *order, struct fault *fault);

#endif
