// SPDX-License-Identifier: MIT
// The entries are replayed on a model, which follows each file's first contents across moves.
#include "policy/gate/storage/undo-net.h"

#include "backends/trash/journal/blob.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/shown.h"
#include "policy/gate/ssh/root.h"
#include "policy/gate/storage/stamp.h"
#include "policy/gate/workers.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

static int fail_errno(const struct net *net)
{
	return fault_errno(&net->request->fault, "cannot undo");
}

static uint64_t settled_key(uint64_t op, uint64_t entry)
{
	return hash_number(hash_number(HASH_START, op), entry);
}

int net_add_operation(struct net *net, const struct operation *operation)
{
	size_t first = net->settled_count;

	if (remote_read_settled(net->request->gate->settings->root, operation->id, &net->settled,
				&net->settled_count) < 0)
		return fail_errno(net);
	for (size_t i = first; i < net->settled_count; i++)
		if (map_set(&net->settled_numbers,
			    settled_key(operation->id, net->settled[i].entry), i + 1) < 0)
			return fail_errno(net);
	return 0;
}

static uint64_t url_key(const char *url, bool directory)
{
	return hash_bytes(hash_of_string(url), "/", directory);
}

struct net_object *net_find(const struct net *net, const struct kept *kept)
{
	size_t number =
		map_get(&net->numbers, url_key(kept->entry.path, S_ISDIR(kept->entry.mode)));

	return number ? &net->objects[number - 1] : NULL;
}

size_t net_group(const struct net *net, const struct net_object *object)
{
	size_t number = (size_t)(object - net->objects) + 1;

	// Halving the path keeps a long chain of moves from costing its square.
	while (net->objects[number - 1].group != number) {
		size_t *group = &net->objects[number - 1].group;

		*group = net->objects[*group - 1].group;
		number = *group;
	}
	return number;
}

// Returns the object's number, or 0. `existed` tells what the first entry to touch it found there.
static size_t touch(struct net *net, const char *url, const struct kept *kept, bool existed)
{
	bool directory = S_ISDIR(kept->entry.mode);
	size_t number = map_get(&net->numbers, url_key(url, directory));
	struct net_object *object;

	if (number)
		return number;
	object = ARRAY_PUSH(net->objects, net->count);
	if (!object)
		return 0;
	*object = (struct net_object){ .directory = directory, .first = kept, .group = net->count };
	if (existed) {
		object->before = kept;
		object->holds = object->lies_at = net->count;
	}
	if (asprintf(&object->url, "%s%s", url, directory ? "/" : "") < 0) {
		object->url = NULL;
		return 0;
	}
	return map_set(&net->numbers, url_key(url, directory), net->count) < 0 ? 0 : net->count;
}

static void vacate(struct net *net, struct net_object *object, const struct kept *keeper)
{
	if (object->holds) {
		net->objects[object->holds - 1].keeper = keeper;
		net->objects[object->holds - 1].lies_at = 0;
	}
	object->holds = 0;
}

int net_add_entry(struct net *net, const struct kept *kept)
{
	size_t here = touch(net, kept->entry.path, kept, kept->kind != RECORD_CREATE);
	size_t there =
		kept->kind == RECORD_MOVE ? touch(net, kept->entry.detail, kept, false) : here;
	struct net_object *source, *target;

	if (!here || !there)
		return fail_errno(net);
	source = &net->objects[here - 1];
	target = &net->objects[there - 1];
	vacate(net, target, kept->kind == RECORD_CREATE || kept->kind == RECORD_MOVE ? NULL : kept);
	source->writer = NULL;
	if (kept->kind != RECORD_REMOVE &&
	    (kept->kind != RECORD_LOST || kept->entry.flags & ENTRY_REPLACED))
		target->writer = kept;
	if (source == target)
		return 0;
	target->holds = source->holds;
	source->holds = 0;
	if (target->holds)
		net->objects[target->holds - 1].lies_at = there;
	net->objects[net_group(net, source) - 1].group = net_group(net, target);
	return 0;
}

static enum repair choose_repair(const struct net *net, const struct net_object *object)
{
	if (!object->before)
		return object->writer && !object->holds && !net->keep_new ? REPAIR_DELETE
									  : REPAIR_NONE;
	if (object->directory)
		return object->writer ? REPAIR_NONE : REPAIR_PUT_BACK;
	if (!object->lies_at)
		return REPAIR_PUT_BACK;
	return &net->objects[object->lies_at - 1] == object ? REPAIR_NONE : REPAIR_MOVE_BACK;
}

// The objects of one section share a site, and so a connection.
static int find_site(struct net *net, struct net_object *object)
{
	struct site site, **slot;

	if (site_open(&site, net->request, object->url) < 0)
		return -1;
	object->path = site.path;
	for (size_t i = 0; i < net->site_count && !object->site; i++)
		if (net->sites[i]->section == site.section)
			object->site = net->sites[i];
	if (object->site)
		return 0;
	slot = ARRAY_PUSH(net->sites, net->site_count);
	object->site = slot ? malloc(sizeof(site)) : NULL;
	if (!object->site)
		return fail_errno(net);
	*slot = object->site;
	*object->site = (struct site){ .request = net->request, .section = site.section };
	return 0;
}

int net_choose_repairs(struct net *net)
{
	for (size_t i = 0; i < net->count; i++) {
		net->objects[i].repair = choose_repair(net, &net->objects[i]);
		if (find_site(net, &net->objects[i]) < 0)
			return -1;
	}
	return 0;
}

void net_hinder(struct net_object *object, enum hindrance hindrance, const char *format, ...)
{
	va_list rest;

	if (object->hindrance)
		return;
	object->hindrance = hindrance;
	va_start(rest, format);
	if (vasprintf(&object->note, format, rest) < 0)
		object->note = NULL;
	va_end(rest);
}

static bool is_involved(const struct net *net, const struct net_object *object)
{
	return object->repair || (object->holds && net->objects[object->holds - 1].repair);
}

static int look_at_object(size_t index, void *context, struct fault *fault)
{
	struct net *net = context;
	struct net_object *object = &net->objects[index];
	size_t directory;

	if (object->directory || !is_involved(net, object))
		return 0;
	if (site_look(object->site, object->path, &object->now, fault) < 0) {
		if (fault->code != FAULT_PERMISSION && fault->code != FAULT_DENIED)
			return -1;
		net_hinder(object, HINDRANCE_FAILED, "%s", fault->message);
	}
	if (!object->now.directory)
		return 0;
	storage_entry_clear(&object->now);
	directory = map_get(&net->numbers, url_key(object->url, true));
	if (object->before && !site_has(object->site, STORAGE_PREFIXES) &&
	    (!directory || net->objects[directory - 1].before))
		net_hinder(object, HINDRANCE_CHANGED, "a directory has taken its name since");
	return 0;
}

static const struct settled *settled_of(const struct net *net, const struct kept *writer)
{
	size_t number = writer ? map_get(&net->settled_numbers,
					 settled_key(writer->operation->id, writer->entry.id))
			       : 0;

	return number ? &net->settled[number - 1] : NULL;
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
	const struct settled *settled = settled_of(net, writer);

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
	return !is_as_left(net, object) || (object->now.etag && !settled_of(net, object->writer));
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
	    (settled_of(net, copy->writer) ||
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
	return result < 0 ? fail_errno(net) : 0;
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
static int follow_links(struct net_object *object)
{
	struct site *site = object->site;
	int result;

	if (!site->section->root || object->directory)
		return 0;
	site->path = object->path;
	result = root_resolve(site);
	object->path = site->path;
	site->path = NULL;
	return result < 0 ? -1 : site_permit(site, object->path, ACTION_UPLOAD, REACH_WRITE, NULL);
}

int net_look(struct net *net)
{
	size_t workers = MANY_WORKERS;

	for (size_t i = 0; i < net->count; i++) {
		struct net_object *object = &net->objects[i];
		size_t allowed;

		if (!is_involved(net, object))
			continue;
		if (site_connect(object->site) < 0 || follow_links(object) < 0)
			return -1;
		allowed = site_workers(object->site, net->count);
		workers = MIN(workers, allowed);
	}
	if (workers_run(net->request, workers, net->count, look_at_object, net) < 0)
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

void net_clear(struct net *net)
{
	for (size_t i = 0; i < net->count; i++) {
		free(net->objects[i].url);
		free(net->objects[i].path);
		free(net->objects[i].note);
		storage_entry_clear(&net->objects[i].now);
	}
	for (size_t i = 0; i < net->site_count; i++) {
		if (net->sites[i])
			site_close(net->sites[i]);
		free(net->sites[i]);
	}
	free(net->objects);
	free(net->sites);
	free(net->settled);
	map_clear(&net->numbers);
	map_clear(&net->settled_numbers);
	map_clear(&net->stamp_notes);
}
