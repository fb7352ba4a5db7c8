// SPDX-License-Identifier: MIT
// A repair must sometimes give itself rights that the owner has taken away, as to a read-only
// directory. Each such loan is written down first, so that the true mode outlives a kill.
#ifndef BELAY_UNDO_LOAN_H
#define BELAY_UNDO_LOAN_H

#include <stddef.h>
#include <sys/types.h>

struct loans {
	const char *root;
	int ledger; // -1 until there is something to write
	off_t length;
	struct loan *items;
	size_t count;
};

#define LOANS_IN(home) ((struct loans){ .root = (home), .ledger = -1 })

// These two return a ticket, or 0 if there was no need. An empty name means dirfd itself.
// Gives the owner every right to a directory.
size_t loan_take(struct loans *loans, int dirfd, const char *name);
// Only notes the mode of a file that copy_open_source would have to make readable.
size_t loan_foresee(struct loans *loans, int dirfd, const char *name);

// Notes where a rename is about to put it.
void loan_follow(struct loans *loans, size_t ticket, int dirfd, const char *name);

// These two keep errno.
// Gives back the mode of what now lies at `name`. Accepts 0.
void loan_repay(struct loans *loans, size_t ticket, int dirfd, const char *name);
// Repays all the rest, by their paths. No ticket is valid afterwards.
void loans_settle(struct loans *loans);

// Settles for a repair that was killed. One that is still at work is left alone.
void loans_recover(const char *root);

#endif
