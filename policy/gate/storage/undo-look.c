// SPDX-License-Identifier: MIT
// Compares the net change with what the servers hold now.
#include "backends/trash/journal/blob.h"
#include "common/hash.h"
#include "common/shown.h"
#include "policy/gate/ssh/root.h"
#include "policy/gate/storage/stamp.h"
#include "policy/gate/storage/undo-net.h"
#include "policy/gate/workers.h"

#include <stdlib.h>
#include <sys/param.h>

static bool is_involved(const struct net *net, const struct net_object *object)
{
	return object->repair || (object->holds && net->objects[object->holds - 1].repair);
}

static bool needs_look(const struct net *net, const struct net_object *object)
{
	return !object->directory && is_involved(net, object);
}

// The files that were there at first, and those that were not, are often in two directories.
static void list_objects(struct net *net, struct site *site, bool existed)
{
	struct net_object **objects = calloc(net->count, sizeof(struct net_object *));
	struct storage_entry *found = calloc(net->count, sizeof(*found));
	const char **keys = calloc(net->count, sizeof(*keys));
	size_t count = 0;
	bool whole;

	for (size_t i = 0; objects && found && keys && i < net->count; i++) {
		struct net_object *object = &net->objects[i];

		if (object->site == site && (object->before != NULL) == existed &&
		    needs_look(net, object)) {
			objects[count] = object;
			keys[count++] = object->path;
		}
	}
	whole = site_find_listed(site, keys, count, found);
	for (size_t i = 0; i < count; i++) {
		objects[i]->now = found[i];
		objects[i]->listed = whole || found[i].path;
	}
	free(objects);
	free(found);
	free(keys);
}

static int look_at_object(size_t index, void *context, struct fault *fault)
{
	struct net *net = context;
	struct net_object *object = &net->objects[index];
	const struct net_object *directory;

	if (!needs_look(net, object) || object->listed)
		return 0;
	if (site_look(object->site, object->path, &object->now, fault) < 0) {
		if (fault->code != FAULT_PERMISSION && fault->code != FAULT_DENIED)
			return -1;
		net_hinder(object, HINDRANCE_FAILED, "%s", fault->message);
	}
	if (!object->now.directory)
		return 0;
	storage_entry_clear(&object->now);
	directory = net_find_directory(net, object->url);
	if (object->before && !site_has(object->site, STORAGE_PREFIXES) &&
	    (!directory || directory->before))
		net_hinder(object, HINDRANCE_CHANGED, "a directory has taken its name since");
	return 0;
}

static bool has_stamp(const struct net *net, const struct net_object *object, uint64_t stamp)
{
	return object->now.path &&
	       stamp_is_same(&net->stamp_notes, stamp_of_file(object->url, &object->now), stamp);
}

// A write that was cut short, or is from format 1, does not tell what it has left.
static bool is_as_left(const struct net *net, const struct net_object *object)
{
	const struct kept *writer = object->writer;
	const struct settled *settled = net_settled(net, writer);

	if (!writer)
		return !object->now.path;
	if (settled)
		return has_stamp(net, object, stamp_after(object->url, settled));
	if (writer->kind == RECORD_CREATE || writer->kind == RECORD_MOVE)
		return object->now.path && object->now.size == writer->entry.size;
	return true;
}

// As after a change that was recorded and never made, or an undo that was cut short. Without an
// etag, two versions of one second may look alike, so the one that was left comes first.
static bool is_back_already(const struct net *net, const struct net_object *object)
{
	if (object->directory || !object->repair || !object->before ||
	    !has_stamp(net, object, stamp_before(&object->before->entry)))
		return false;
	return !is_as_left(net, object) || (object->now.etag && !net_settled(net, object->writer));
}

static void drop_repair(struct net *net, struct net_object *object)
{
	struct net_object *copy = object->lies_at ? &net->objects[object->lies_at - 1] : NULL;

	object->repair = REPAIR_NONE;
	object->lies_at = 0;
	if (!copy)
		return;
	// What the move has left at its target is only a copy now, if it was the move that left it.
	copy->holds = 0;
	if (!copy->now.path)
		copy->writer = NULL;
	if (!copy->before && copy->writer &&
	    (net_settled(net, copy->writer) ||
	     remote_version(copy->now.etag) == copy->writer->entry.inode))
		copy->repair = REPAIR_DELETE;
}

static const char *later_change(const struct net_object *object)
{
	if (!object->now.path)
		return "was deleted since";
	return object->writer ? "has changed since" : "was made again since";
}

static void check_kept(const struct net *net, struct net_object *object)
{
	const struct kept *keeper = object->keeper;
	struct statx status;

	if (!keeper)
		net_hinder(object, HINDRANCE_NOT_KEPT, "something else has removed it");
	else if (keeper->kind == RECORD_LOST)
		net_hinder(object, HINDRANCE_NOT_KEPT, "it was not kept: %s",
			   shown(keeper->entry.detail));
	else if (keeper->state == KEPT_PURGED ||
		 (!(keeper->entry.flags & ENTRY_VERSIONED) &&
		  blob_stat(net->request->gate->settings->root, keeper, "", &status) < 0))
		net_hinder(object, HINDRANCE_EVICTED, "the trash no longer has it");
}

static void check_in_the_way(const struct net *net, struct net_object *object)
{
	const struct storage_entry *now = &object->now;

	if (!now->path || object->holds)
		return;
	if (now->link || (now->size > net->request->config->remote.keep_limit &&
			  !site_is_versioned(object->site)))
		net_hinder(
			object, HINDRANCE_FAILED,
			"%s is in the way and cannot be kept (%s), and undo never destroys; move or delete it first",
			shown(object->url), now->link ? "it is a link" : "it is over keep_limit");
}

static void check_file(const struct net *net, struct net_object *object)
{
	const struct net_object *moved =
		object->lies_at ? &net->objects[object->lies_at - 1] : NULL;

	if (object->repair == REPAIR_DELETE && !object->now.path && !object->hindrance) {
		object->repair = REPAIR_NONE;
		return;
	}
	if (object->repair == REPAIR_PUT_BACK)
		check_kept(net, object);
	if (!net->force && !is_as_left(net, object))
		net_hinder(object, HINDRANCE_CHANGED, "it %s", later_change(object));
	if (moved && moved->hindrance == HINDRANCE_FAILED && !moved->repair)
		net_hinder(object, HINDRANCE_FAILED, "%s", moved->note ? moved->note : "");
	if (moved && (!moved->now.path || (!net->force && !is_as_left(net, moved))))
		net_hinder(object, net->force ? HINDRANCE_FAILED : HINDRANCE_CHANGED,
			   "it was moved to %s, which %s", shown(moved->url), later_change(moved));
	check_in_the_way(net, object);
}

// What is lost for good holds nothing else back.
static int hinder_groups(struct net *net)
{
	struct map blockers = { 0 };
	int result = 0;

	for (size_t i = 0; i < net->count && result == 0; i++) {
		const struct net_object *object = &net->objects[i];

		if (object->repair && (object->hindrance == HINDRANCE_CHANGED ||
				       object->hindrance == HINDRANCE_FAILED))
			result = map_set(&blockers, net_group(net, object), i + 1);
	}
	for (size_t i = 0; i < net->count; i++) {
		size_t blocker = map_get(&blockers, net_group(net, &net->objects[i]));

		if (blocker && net->objects[i].repair)
			net_hinder(&net->objects[i], net->objects[blocker - 1].hindrance,
				   "a move ties it to %s, which cannot go back",
				   shown(net->objects[blocker - 1].url));
	}
	map_clear(&blockers);
	return result < 0 ? net_fail_errno(net) : 0;
}

// A new directory stays for as long as it holds a file that stays.
static void hinder_directories(struct net *net)
{
	for (size_t i = 0; i < net->count; i++) {
		const struct net_object *object = &net->objects[i];
		const struct net_object *staying =
			object->lies_at ? &net->objects[object->lies_at - 1] : object;

		if (!object->hindrance || !staying->now.path)
			continue;
		for (const char *slash = strchr(staying->url, '/'); slash;
		     slash = strchr(slash + 1, '/')) {
			uint64_t key = hash_bytes(HASH_START, staying->url,
						  (size_t)(slash - staying->url) + 1);
			size_t number = map_get(&net->numbers, key);

			if (number && net->objects[number - 1].repair == REPAIR_DELETE)
				net_hinder(&net->objects[number - 1], HINDRANCE_CHANGED,
					   "it still holds %s", shown(staying->url));
		}
	}
}

// Under a root, the trash must name the file that is really written.
static int follow_links(size_t index, void *context, struct fault *fault)
{
	struct net *net = context;
	struct net_object *object = &net->objects[index];

	if (!object->site->section->root || !needs_look(net, object))
		return 0;
	return root_resolve_path(object->site, &object->path, fault);
}

static int look_at_objects(struct net *net)
{
	size_t workers = MANY_WORKERS;
	bool has_roots = false;

	for (struct net_object *object = net->objects; object < net->objects + net->count;
	     object++) {
		size_t allowed;

		if (!is_involved(net, object))
			continue;
		if (site_connect(object->site) < 0)
			return -1;
		allowed = site_workers(object->site, net->count);
		workers = MIN(workers, allowed);
		has_roots |= object->site->section->root != NULL;
	}
	if (has_roots && workers_run(net->request, workers, net->count, follow_links, net) < 0)
		return -1;
	for (struct net_object *object = net->objects; object < net->objects + net->count; object++)
		if (object->site->section->root && needs_look(net, object) &&
		    site_permit(object->site, object->path, ACTION_UPLOAD, REACH_WRITE, NULL) < 0)
			return -1;
	for (size_t i = 0; i < net->site_count; i++) {
		list_objects(net, net->sites[i], true);
		list_objects(net, net->sites[i], false);
	}
	return workers_run(net->request, workers, net->count, look_at_object, net);
}

int net_look(struct net *net)
{
	if (net->count > 0 && look_at_objects(net) < 0)
		return -1;
	stamp_read_notes(net->request->gate->settings->data, &net->stamp_notes);
	for (size_t i = 0; i < net->count; i++)
		if (is_back_already(net, &net->objects[i]))
			drop_repair(net, &net->objects[i]);
	for (size_t i = 0; i < net->count; i++)
		if (net->objects[i].repair && !net->objects[i].directory)
			check_file(net, &net->objects[i]);
	if (hinder_groups(net) < 0)
		return -1;
	hinder_directories(net);
	return 0;
}
