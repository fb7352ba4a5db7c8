// SPDX-License-Identifier: MIT
// Anything that the page can point at, named by a ref: an operation (OP), one of its entries
// (OP.N), or something inside a tree that went with one rename (OP.N-HEX, where HEX spells the
// path below the tree's top). A ref is plain ASCII, whatever bytes the names hold.
#ifndef BELAY_WEB_ITEM_H
#define BELAY_WEB_ITEM_H

#include "cli/web/request.h"

#define ITEM_GONE "this is no longer in the trash: it was restored, or deleted for good"

// It points into itself, so it must not be copied.
struct item {
	struct id id;
	struct entries entries;  // of its operation
	const struct kept *kept; // NULL for the operation itself
	char *path;              // where it was; NULL for the operation
	const char *inside;      // the end of `path`: "" for the entry itself, or "/a/b"

	struct kept own, top;
	struct line_buffer line;
};

// Opens what the argument "ref" names, or fails the request. Close it either way.
bool item_open(struct item *item, struct api_request *request);
// Likewise for any ref.
bool item_open_ref(struct item *item, struct api_request *request, const char *ref);
void item_close(struct item *item);

// Finds its bytes in the trash, or fails the request. Close the blob either way.
bool item_find_blob(const struct item *item, struct api_request *request, struct blob *blob);

// Whether its path is a URL, which nothing here may take for the name of a local file.
bool item_is_remote(const struct kept *kept);

// A key names a path as a ref names an item: it is the path's bytes in hexadecimal.
void item_add_key(cJSON *object, const char *path);
// Sets *path, to be freed, if the argument "key" is given. False if it fails the request.
bool item_read_key(struct api_request *request, char **path);

// As json_kept, with a ref, a key and whether it is remote. A directory within a removed one has no
// totals.
cJSON *item_json(const struct kept *kept);
// Likewise for what lies at `inside` in the entry's tree.
cJSON *item_json_inside(const struct kept *kept, const char *inside, const struct statx *status);

#endif
