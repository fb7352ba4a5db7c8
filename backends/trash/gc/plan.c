// SPDX-License-Identifier: MIT
// The plan takes no account of what can be evicted just now. So a part that must wait, for its
// volume or for the end of its grace period, never costs a later one its place.
#include "backends/trash/gc/plan.h"

#include "backends/trash/keep/delta.h"
#include "common/map.h"

#include <stdlib.h>
#include <sys/param.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct planner {
	struct gc_plan *plan;
	struct gc_part **parts; // those that stay so far, in the order of eviction
	size_t count;
	uint64_t total; // of what stays
};

const char *gc_reason_name(enum gc_reason reason)
{
	static const char *const names[] = {
		[GC_KEEP] = "",
		[GC_SPENT] = "spent",
		[GC_EXPIRED] = "retention_days",
		[GC_OVER_CAP] = "max_size",
		[GC_LOW_ROOM] = "min_free",
	};

	return names[reason];
}

uint64_t gc_min_free(const struct gc_limits *limits, const struct statvfs *volume)
{
	if (limits->min_free != ROOM_DEFAULT_MIN_FREE)
		return limits->min_free;
	return MIN(limits->min_free, (uint64_t)volume->f_blocks * volume->f_frsize / ROOM_SHARE);
}

static int by_path_and_time(const void *a, const void *b)
{
	const struct gc_part *left = *(struct gc_part *const *)a;
	const struct gc_part *right = *(struct gc_part *const *)b;

	if (left->path != right->path)
		return ORDER(left->path, right->path);
	if (left->time != right->time)
		return ORDER(left->time, right->time);
	return ORDER(left->entry, right->entry);
}

static void classify_versions(const struct planner *planner)
{
	const struct gc_item *items = planner->plan->items;

	qsort(planner->parts, planner->count, sizeof(struct gc_part *), by_path_and_time);
	for (size_t i = planner->count; i-- > 0;) {
		struct gc_part *part = planner->parts[i];
		const struct gc_part *later = i + 1 < planner->count ? planner->parts[i + 1] : NULL;
		const struct gc_item *item = &items[part->item], *earlier;
		bool has_later = later && later->path == part->path;

		if (!part->path || part->tier != TIER_WORK)
			continue;
		part->superseded =
			has_later && (later->superseded || items[later->item].run != item->run);
		if (i == 0 || planner->parts[i - 1]->path != part->path)
			continue;
		earlier = &items[planner->parts[i - 1]->item];
		part->interim = earlier->run == item->run && (has_later || !part->removed);
		part->sheddable = part->interim && part->is_delta;
		if (part->interim && earlier->step == item->step)
			part->tier = TIER_REPEATED;
		else if (part->interim && has_later)
			part->tier = TIER_MIDDLE;
	}
}

// A family is as precious as its most precious member. The first member stands for it.
static int unite_families(const struct planner *planner)
{
	struct map firsts = { 0 };
	int result = 0;

	for (size_t i = 0; i < planner->count && result == 0; i++) {
		struct gc_part *part = planner->parts[i], *first = part;

		if (part->family && map_get(&firsts, part->family))
			first = planner->parts[map_get(&firsts, part->family) - 1];
		else if (part->family)
			result = map_set(&firsts, part->family, i + 1);
		first->weight += part->bytes;
		first->tier = MAX(first->tier, part->tier);
		first->time = MAX(first->time, part->time);
		first->young |= part->young;
		first->superseded &= part->superseded;
		first->interim &= part->interim;
	}
	for (size_t i = 0; i < planner->count && result == 0; i++) {
		struct gc_part *part = planner->parts[i];
		const struct gc_part *first =
			part->family ? planner->parts[map_get(&firsts, part->family) - 1] : part;

		part->weight = first->weight;
		part->tier = first->tier;
		part->time = first->time;
		part->young = first->young;
		part->superseded = first->superseded;
		part->interim = first->interim;
	}
	map_clear(&firsts);
	return result;
}

// Sizes within a factor of four count as equal, so that age decides between them.
static int size_class(const struct gc_part *part)
{
	int class = 0;

	for (uint64_t rest = part->weight / DELTA_MIN_SIZE; rest > 0; rest /= 4)
		class += part->tier > TIER_SCRATCH;
	return class;
}

static int in_order_of_eviction(const void *a, const void *b)
{
	const struct gc_part *left = *(struct gc_part *const *)a;
	const struct gc_part *right = *(struct gc_part *const *)b;

	if (left->tier != right->tier)
		return ORDER(left->tier, right->tier);
	if (size_class(left) != size_class(right))
		return size_class(right) - size_class(left);
	if (left->young != right->young)
		return ORDER(left->young, right->young);
	// The state before a run is the user's, and outlasts what the run itself wrote.
	if (left->interim != right->interim)
		return ORDER(right->interim, left->interim);
	if (left->time != right->time)
		return ORDER(left->time, right->time);
	return ORDER(left->family, right->family);
}

static size_t next_family(const struct planner *planner, size_t index)
{
	uint64_t family = planner->parts[index++]->family;

	while (family && index < planner->count && planner->parts[index]->family == family)
		index++;
	return index;
}

static void evict_family(struct planner *planner, size_t index, enum gc_reason reason)
{
	for (size_t end = next_family(planner, index); index < end; index++) {
		struct gc_part *part = planner->parts[index];
		struct gc_item *item = &planner->plan->items[part->item];

		if (part->reason != GC_KEEP)
			continue;
		part->reason = item->reason = reason;
		item->due += part->bytes;
		planner->total -= part->bytes;
	}
}

static void evict_whole(struct planner *planner, struct gc_item *item)
{
	for (size_t i = 0; i < item->part_count; i++)
		planner->plan->parts[item->first_part + i].reason = GC_OVER_CAP;
	planner->total -= item->cost - item->due;
	item->due = item->cost;
	item->reason = GC_OVER_CAP;
	item->whole = true;
}

enum step_flags {
	STEP_HAS_WORK = 1 << 0,
	STEP_IS_YOUNG = 1 << 1,
	STEP_GOES = 1 << 2,
};

// Evicts whole steps, oldest first, until `limit` is met. Steps with any of `spared` stay.
static int evict_steps(struct planner *planner, uint64_t limit, uint64_t spared)
{
	struct gc_plan *plan = planner->plan;
	struct map steps = { 0 };
	int result = 0;

	for (size_t i = 0; i < plan->count && planner->total > limit && result == 0; i++) {
		const struct gc_item *item = &plan->items[i];
		uint64_t flags =
			(item->scratch ? 0 : STEP_HAS_WORK) | (item->young ? STEP_IS_YOUNG : 0);

		result = map_set(&steps, item->step, map_get(&steps, item->step) | flags);
	}
	for (size_t i = plan->count; i-- > 0 && result == 0;) {
		struct gc_item *item = &plan->items[i];
		uint64_t flags = map_get(&steps, item->step);

		if (item->whole || flags & spared ||
		    (planner->total <= limit && !(flags & STEP_GOES)))
			continue;
		evict_whole(planner, item);
		result = map_set(&steps, item->step, STEP_GOES);
	}
	map_clear(&steps);
	return result;
}

// Returns what older work must not be evicted for. No eviction can make up for an accident larger
// than the cap, and it is likely to be undone; what is still growing may turn out to be one.
static uint64_t excused_bytes(const struct planner *planner, uint64_t cap, bool *all_young)
{
	uint64_t young = 0, growing = 0, scratch = 0;

	for (size_t i = 0; i < planner->plan->count; i++) {
		const struct gc_item *item = &planner->plan->items[i];
		uint64_t stays = item->cost - item->due;

		if (item->young && item->scratch)
			scratch += stays;
		else if (item->young)
			young += stays;
		growing += item->growing ? stays : 0;
	}
	*all_young = young > cap;
	return scratch + (*all_young ? young : growing);
}

static int enforce_cap(struct planner *planner, uint64_t cap)
{
	size_t i;
	uint64_t limit;
	bool all_young;

	// It would have to go in the end, after all that is older had gone in vain.
	for (i = 0; i < planner->count; i = next_family(planner, i))
		if (!planner->parts[i]->young && planner->parts[i]->weight > cap)
			evict_family(planner, i, GC_OVER_CAP);
	for (i = 0; i < planner->count && planner->parts[i]->tier <= TIER_SCRATCH;
	     i = next_family(planner, i))
		if (planner->total > cap)
			evict_family(planner, i, GC_OVER_CAP);
	if (evict_steps(planner, cap, STEP_HAS_WORK | STEP_IS_YOUNG) < 0)
		return -1;
	limit = cap + excused_bytes(planner, cap, &all_young);
	for (; i < planner->count && planner->total > limit; i = next_family(planner, i)) {
		const struct gc_part *part = planner->parts[i];

		// A small part frees little more than its journal takes, so they go together.
		if (part->reason != GC_KEEP || part->weight < DELTA_MIN_SIZE)
			continue;
		if (!part->young)
			evict_family(planner, i, GC_OVER_CAP);
		else if (!all_young && !planner->plan->items[part->item].growing)
			limit += part->weight;
	}
	return evict_steps(planner, limit, STEP_IS_YOUNG);
}

static void trim_tree(struct planner *planner, struct gc_part *part, uint64_t bytes)
{
	struct gc_item *item = &planner->plan->items[part->item];

	part->trim = bytes;
	item->reason = GC_LOW_ROOM;
	item->due += bytes;
}

static bool is_on(const struct gc_plan *plan, const struct gc_part *part, uint64_t device)
{
	return plan->stores[part->store].device == device && !plan->items[part->item].away;
}

// `held` is what the trash still has on the volume. Where that is little, belay is not why the
// volume is full, and evicting work would gain next to nothing.
static bool may_go_for_room(const struct gc_part *part, enum gc_pressure pressure, uint64_t held,
			    uint64_t min_free)
{
	if (part->tier < TIER_WORK ||
	    (pressure >= PRESSURE_NEEDED && (part->superseded || part->interim)))
		return true;
	if (part->young)
		return pressure == PRESSURE_URGENT && held > min_free;
	return held > min_free / 4;
}

// Evicts the changed blocks that runs have piled up, and leaves the state before each. That is
// worth it only if it frees `least`. Returns whether it did.
static bool shed_changes(struct planner *planner, uint64_t device, uint64_t least)
{
	struct gc_plan *plan = planner->plan;
	struct gc_part *end = plan->parts + plan->part_count;
	uint64_t bytes = 0;

	for (struct gc_part *part = plan->parts; part < end; part++) {
		part->sheddable &= part->reason == GC_KEEP && is_on(plan, part, device);
		bytes += part->sheddable ? part->changes : 0;
	}
	for (struct gc_part *part = plan->parts; part < end && bytes >= least; part++) {
		if (!part->sheddable)
			continue;
		part->reason = plan->items[part->item].reason = GC_LOW_ROOM;
		plan->items[part->item].due += part->changes;
	}
	return bytes >= least;
}

static void make_room(struct planner *planner, const struct gc_store *store, uint64_t min_free,
		      uint64_t wanted, enum gc_pressure pressure)
{
	const struct gc_plan *plan = planner->plan;
	uint64_t room = (uint64_t)store->volume.f_bavail * store->volume.f_frsize, held = 0;

	for (size_t i = 0; i < plan->part_count; i++) {
		const struct gc_part *part = &plan->parts[i];

		if (is_on(plan, part, store->device))
			*(part->reason == GC_KEEP ? &held : &room) += part->bytes;
	}
	// What would not fit with the trash empty is not worth any of it. Demands ask for some
	// spare.
	if (wanted > 2 * min_free && wanted - min_free > room + held)
		return;
	for (size_t i = 0; i < planner->count && room < wanted; i = next_family(planner, i)) {
		const struct gc_part *part = planner->parts[i];
		bool goes = may_go_for_room(part, pressure, held, min_free);

		if (part->reason != GC_KEEP || part->weight == 0 ||
		    !is_on(plan, part, store->device))
			continue;
		// If that is not enough, the demand comes again.
		if (pressure >= PRESSURE_NEEDED && part->young && part->tier == TIER_WORK &&
		    shed_changes(planner, store->device, DELTA_MIN_SIZE))
			return;
		if (goes && part->young && part->is_tree && part->bytes / 2 > wanted - room) {
			trim_tree(planner, planner->parts[i], wanted - room);
			return;
		}
		if (goes)
			evict_family(planner, i, GC_LOW_ROOM);
		// What is only too young goes when the room is really needed.
		if (goes || pressure == PRESSURE_LOW)
			room += part->weight;
		held -= MIN(held, part->weight);
	}
}

static void relieve_volume(struct planner *planner, const struct gc_store *store,
			   const struct gc_limits *limits, const struct gc_demand *demand)
{
	uint64_t min_free = gc_min_free(limits, &store->volume);

	// A file system that has no size reports no room either.
	if (store->volume.f_blocks == 0 || min_free == 0)
		return;
	make_room(planner, store, min_free, min_free, PRESSURE_LOW);
	if (demand && demand->device == store->device)
		make_room(planner, store, min_free, demand->bytes, demand->pressure);
}

int gc_plan_decide(struct gc_plan *plan, const struct gc_limits *limits,
		   const struct gc_demand *demand)
{
	struct planner planner = { plan, .parts = calloc(plan->part_count + 1,
							 sizeof(struct gc_part *)) };
	int result;

	if (!planner.parts)
		return -1;
	for (size_t i = 0; i < plan->count; i++)
		planner.total += plan->items[i].cost - plan->items[i].due;
	for (size_t i = 0; i < plan->part_count; i++)
		if (plan->parts[i].reason == GC_KEEP)
			planner.parts[planner.count++] = &plan->parts[i];
	classify_versions(&planner);
	result = unite_families(&planner);
	qsort(planner.parts, planner.count, sizeof(struct gc_part *), in_order_of_eviction);
	if (result == 0)
		result = enforce_cap(&planner, limits->max_size);
	for (size_t i = 0; i < plan->store_count && result == 0; i++)
		relieve_volume(&planner, &plan->stores[i], limits, demand);
	free(planner.parts);
	return result;
}

struct usage usage_of_plan(const struct gc_plan *plan, const struct gc_limits *limits)
{
	struct usage usage = { .cap = limits->max_size, .recovered = plan->recovered };

	for (size_t i = 0; i < plan->count; i++) {
		const struct gc_item *item = &plan->items[i];

		usage.total += item->cost;
		usage.operations += item->cost > 0;
		usage.scratch += item->scratch ? item->cost : 0;
		usage.young += item->young && !item->scratch ? item->cost : 0;
		*(item->away ? &usage.away : &usage.due) += item->due;
	}
	return usage;
}

int usage_measure(const char *root, const struct gc_limits *limits, struct usage *usage)
{
	struct gc_plan plan;
	int result = gc_plan_scan(&plan, root, limits);

	if (result == 0)
		result = gc_plan_decide(&plan, limits, NULL);
	if (result == 0)
		*usage = usage_of_plan(&plan, limits);
	gc_plan_free(&plan);
	return result;
}

enum usage_state usage_state(const struct usage *usage)
{
	if (usage->total <= usage->cap)
		return USAGE_WITHIN;
	if (usage->young > usage->cap)
		return USAGE_YOUNG;
	if (usage->total - usage->due <= usage->cap)
		return USAGE_UNCOLLECTED;
	return usage->away > 0 ? USAGE_AWAY : USAGE_YOUNG;
}

const char *usage_state_name(enum usage_state state)
{
	static const char *const names[] = {
		[USAGE_WITHIN] = "within",
		[USAGE_YOUNG] = "grace",
		[USAGE_AWAY] = "not_mounted",
		[USAGE_UNCOLLECTED] = "not_collected",
	};

	return names[state];
}
