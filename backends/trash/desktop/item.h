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

#include "backends/trash/journal/operation.h"
#include "backends/trash/keep/store.h"

// The head of the item that the entry is in, or NULL.
const struct kept *desktop_head(const struct kept *kept);
// The store in which the head's item lies until it is exported, and its path there.
int desktop_open_store(const char *root, const struct kept *head);
const char *desktop_waiting_path(char buffer[BLOB_PATH_SIZE], const struct kept *head);
// Opens the folder that holds the exported item. ENOENT: what is there, if anything, is another's.
int desktop_open(const struct kept *head);

// Marks as purged the entries of items that the desktop has restored or emptied. That is never
// written down, for an undo may yet bring the item back.
void desktop_review(const char *root, struct operation *operation);

// For these the caller holds catalog_lock.
// Once an entry has left the trash: removes the folders of its item that are left empty, and with
// the last of them the info file. Does nothing for an entry that is in no item.
void desktop_release(const char *root, const struct kept *kept);
// Does that for a whole operation.
void desktop_tidy(const char *root, const struct operation *operation);

// Removes an item for good, wherever it is, if it is still belay's own.
int desktop_destroy(const char *root, const struct kept *head);

#endif
