// SPDX-License-Identifier: MIT
// Git's packed-refs file: a header, then "ID NAME" lines, each perhaps followed by "^ID".
#ifndef BELAY_UNDO_PACKED_REFS_H
#define BELAY_UNDO_PACKED_REFS_H

#include <stddef.h>

// The hex digits of SHA-256, and a NUL.
#define GIT_ID_SIZE 65

struct packed_ref {
	char *name;
	char id[GIT_ID_SIZE];     // "" once it has been deleted
	char peeled[GIT_ID_SIZE]; // what an annotated tag points to, or ""
};

// Starts zeroed.
struct packed_refs {
	char *header;
	struct packed_ref *items; // by name
	size_t count;
};

// Takes the descriptor over. With -1 the table stays empty.
int packed_refs_read(struct packed_refs *refs, int fd);
// Its id is "" if there is no such ref.
const struct packed_ref *packed_refs_find(const struct packed_refs *refs, const char *name);
// Adds or replaces a ref. An id of "" deletes it.
int packed_refs_set(struct packed_refs *refs, const struct packed_ref *ref);
// The file's bytes, to be freed.
char *packed_refs_format(const struct packed_refs *refs, size_t *size);
void packed_refs_clear(struct packed_refs *refs);

// Copies the object id that begins `text`, or "" if there is none or it is all zeros. Returns the
// number of digits.
size_t git_scan_id(char id[GIT_ID_SIZE], const char *text);

#endif
