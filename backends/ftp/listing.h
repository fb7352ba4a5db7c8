// SPDX-License-Identifier: MIT
// All the names in one directory.
#ifndef BELAY_FTP_LISTING_H
#define BELAY_FTP_LISTING_H

#include "backends/ftp/client.h"
#include "backends/ftp/lines.h"

#define FTP_LONGEST_LISTING ((size_t)64 << 20)

struct ftp_listing {
	struct ftp_item *items; // in order of name; each owns its name
	size_t count;
	size_t bytes;     // that the server sent
	bool truncated;   // the server left names out
	bool exact_times; // to the second, and in UTC
	char *garbled;    // the first line that could not be read, or NULL
};

// Replaces what `listing` held. The directory is known to exist.
int ftp_listing_fetch(struct ftp_task *task, const char *directory, struct ftp_listing *listing);
void ftp_listing_clear(struct ftp_listing *listing);

struct ftp_item *ftp_listing_find(const struct ftp_listing *listing, const char *name);
// Fails if it has a garbled line, and so may lack a name.
int ftp_listing_check(struct ftp_task *task, const struct ftp_listing *listing);

#endif
