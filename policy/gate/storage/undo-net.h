// SPDX-License-Identifier: MIT
// The net change that remote entries of the trash have made, and what it takes to reverse it: each
// URL goes back to its state before the first of them. Failures are in request->fault.
#ifndef BELAY_STORAGE_UNDO_NET_H
#define BELAY_STORAGE_UNDO_NET_H

#include "policy/gate/storage/plan.h"

enum repair {
	REPAIR_NONE,
	REPAIR_DELETE,
	REPAIR_MOVE_BACK,
	REPAIR_PUT_BACK, // for a directory, make it
};

enum hindrance {
	HINDRANCE_NONE,
	HINDRANCE_CHANGED, // a conflict
	HINDRANCE_NOT_KEPT,
	HINDRANCE_EVICTED,
	HINDRANCE_FAILED,
};

// One URL. A directory's ends in a slash. Objects refer to each other by number, from 1.
struct net_object {
	char *url;
	struct site *site;
	char *path; // there
	bool directory;

	const struct kept *first;  // to touch it
	const struct kept *before; // describes what was there at first; NULL if nothing was
	const struct kept *keeper; // has destroyed that, wherever it lay by then
	size_t lies_at;            // or else: where it is now
	size_t holds;              // the object whose first contents lie here now, or 0
	const struct kept *writer; // has left what should be here now; NULL if nothing should be
	size_t group;              // moves link objects, which go back together or not at all

	struct storage_entry now; // zeroed if nothing is there
	bool listed;              // `now` is known from a listing
	enum repair repair;
	enum hindrance hindrance;
	char *note; // why it is hindered
	bool done;
};

struct net {
	struct request *request;
	bool force, keep_new;
	struct net_object *objects;
	size_t count;
	struct map numbers; // by the hash of the URL
	struct site **sites;
	size_t site_count;
	// What the writes have left, and its index by operation and entry.
	struct settled *settled;
	size_t settled_count;
	struct map settled_numbers;
	struct map stamp_notes;
};

// Reads what the operation's writes have left.
int net_add_operation(struct net *net, const struct operation *operation);
// Oldest first.
int net_add_entry(struct net *net, const struct kept *kept);
// Sets each object's `repair` by the entries alone, and finds its site. Connects to nothing.
int net_choose_repairs(struct net *net);
void net_clear(struct net *net);

// The object of an entry's path, or NULL.
struct net_object *net_find(const struct net *net, const struct kept *kept);
// That of the directory with a file's name, or NULL.
struct net_object *net_find_directory(const struct net *net, const char *url);
// What an entry's write has left, if that is known. `writer` may be NULL.
const struct settled *net_settled(const struct net *net, const struct kept *writer);
// The number of the object that stands for its group.
size_t net_group(const struct net *net, const struct net_object *object);
// The first hindrance stands.
PRINTF_LIKE(3)
void net_hinder(struct net_object *object, enum hindrance hindrance, const char *format, ...);
// Returns -1.
int net_fail_errno(const struct net *net);

// In undo-look.c: drops the repairs that are not needed now, and finds the hindrances.
int net_look(struct net *net);
// In undo-apply.c: makes the repairs that nothing hinders, and sets `done`, or the hindrance. Adds
// the files that it takes to the trash to *trashed.
int net_apply(struct net *net, uint64_t *trashed);

#endif
