// SPDX-License-Identifier: MIT
// The entries are replayed on a model, which follows each file's first contents across moves.
#include "policy/gate/storage/undo-net.h"

#include "common/array.h"
#include "common/hash.h"

#include <stdarg.h>
#include <stdlib.h>

int net_fail_errno(const struct net *net)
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
		return net_fail_errno(net);
	for (size_t i = first; i < net->settled_count; i++)
		if (map_set(&net->settled_numbers,
			    settled_key(operation->id, net->settled[i].entry), i + 1) < 0)
			return net_fail_errno(net);
	return 0;
}

static uint64_t url_key(const char *url, bool directory)
{
	return hash_bytes(hash_of_string(url), "/", directory);
}

const struct settled *net_settled(const struct net *net, const struct kept *writer)
{
	size_t number = writer ? map_get(&net->settled_numbers,
					 settled_key(writer->operation->id, writer->entry.id))
			       : 0;

	return number ? &net->settled[number - 1] : NULL;
}

struct net_object *net_find_directory(const struct net *net, const char *url)
{
	size_t number = map_get(&net->numbers, url_key(url, true));

	return number ? &net->objects[number - 1] : NULL;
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
		return net_fail_errno(net);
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
		return net_fail_errno(net);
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
