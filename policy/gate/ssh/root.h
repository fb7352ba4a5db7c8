// SPDX-License-Identifier: MIT
// The files under an SSH root. A request names one by its arguments `host`, `root` and `path`.
// Failures are in request->fault.
#ifndef BELAY_SSH_ROOT_H
#define BELAY_SSH_ROOT_H

#include "policy/gate/storage/site.h"

#include <limits.h>

// By the arguments `host`, `user` and `port`.
const struct config_host *root_find_host(struct request *request);
// Asks the server for the account's home directory.
int root_ask_home(struct request *request, const struct config_host *host, char home[PATH_MAX]);

// Opens the site of a path as roots_url takes it. site_close must follow, whatever the outcome.
int root_open_path(struct site *site, struct request *request, const struct config_host *host,
		   const char *root, const char *path);
// The same for the request's host and root. Without a root, the path may also start from the home.
int root_open_typed(struct site *site, struct request *request, const char *path);
// Opens the site that the request names, and asks the rules about it. Connects to nothing.
// site_close must follow, whatever the outcome.
int root_open(struct site *site, struct request *request, enum action action, enum reach reach,
	      bool *automatic);
// Replaces site->path by where it leads on the server, so that an approval and the trash name the
// file that is really touched.
int root_resolve(struct site *site);
// The same for a file's path on a connected site, from any thread.
int root_resolve_path(struct site *site, char **path, struct fault *fault);
// Both of those for a file to be written. `there` is what it is now, zeroed if nothing.
int root_open_target(struct site *site, struct request *request, bool *automatic,
		     struct storage_entry *there);

// A result that has the site's `url` and `path`.
cJSON *root_result(const struct site *site);
// Fails with USAGE unless the argument is a SHA-256 in hexadecimal, of either case.
int root_check_sha256(struct request *request, const char *argument);

#endif
