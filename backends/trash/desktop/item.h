// SPDX-License-Identifier: MIT
// Entries that have been handed to the desktop's trash, where other programs may take them away.
//
// An item is one entry, its head, with the entries that were removed from inside it. A blob only
// ever moves forward, and only after the journal has said where to:
//
//   blobs/OP/ENTRY  ->  blobs/OP/HEAD.tree/...  ->  CAN/files/NAME/...
//                  "gathered"                "exported"
//
// So whoever looks in that order finds it, whenever an export was cut short. A head that has a
// blob of its own skips the middle step.
#ifndef BELAY_DESKTOP_ITEM_H
#define BELAY_DESKTOP_ITEM_H

#include "backends/trash/journal/blob.h"
#include "backends/trash/keep/store.h"

// The head of the item that the entry is in, or NULL.
const struct kept *desktop_head(const struct kept *kept);
// The store in which the head's item lies until it is exported, and its path there.
int desktop_open_store(const char *root, const struct kept *head);
const char *desktop_waiting_path(char buffer[BLOB_PATH_SIZE], const struct kept *head);

// For journal/blob.c, the reader's only way here: as blob_find and blob_locate.
int desktop_find(struct blob *blob, const char *root, const struct kept *kept, const char *inside);
enum whereabouts desktop_locate(const char *root, struct operation *operation,
				const struct kept *head);

// For these the caller holds catalog_lock.
// Once an entry has left the trash: removes the directories of its item that are left empty, and
// with the last of them the info file. Does nothing for an entry that is in no item.
void desktop_release(const char *root, const struct kept *kept);
// Does that for a whole operation.
void desktop_tidy(const char *root, const struct operation *operation);

// Removes an item for good, wherever it is, if it is still belay's own.
int desktop_destroy(const char *root, const struct kept *head);

#endif
