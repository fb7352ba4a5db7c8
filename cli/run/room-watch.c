// SPDX-License-Identifier: MIT
#include "cli/run/room-watch.h"

#include "backends/trash/keep/volumes.h"
#include "common/array.h"

#include <sys/param.h>

// No program writes faster than this.
#define BYTES_PER_MS ((uint64_t)2 << 20)
#define SHORTEST_WAIT_MS 5
#define IDLE_WAIT_MS 20
#define NO_STORE_WAIT_MS 100
#define LONGEST_WAIT_MS 1000

struct look {
	const char *root;
	const struct gc_limits *limits;
	struct gc_demand *demand;
	uint64_t wait_ms;
};

struct watched_volume {
	uint64_t device;
	uint64_t room;
	int64_t looked_at;  // uptime
	uint64_t consumed;  // in about the last second
	int64_t copy_stamp; // for room_was_copied_into
	uint64_t threshold; // unless 0, gc has run, and runs again only below this room
};

static struct watched_volume *volumes;
static size_t volume_count;

static struct watched_volume *find_volume(uint64_t device)
{
	struct watched_volume *volume;

	for (size_t i = 0; i < volume_count; i++)
		if (volumes[i].device == device)
			return &volumes[i];
	volume = ARRAY_PUSH(volumes, volume_count);
	if (volume)
		volume->device = device;
	return volume;
}

// Returns how much the room has fallen since the last look.
static uint64_t note_room(struct watched_volume *volume, uint64_t room)
{
	uint64_t fall = volume->room > room ? volume->room - room : 0;
	int64_t now = sys_uptime(), elapsed_ms = (now - volume->looked_at) / (NS_PER_SECOND / 1000);

	volume->consumed = volume->consumed / 1000 * (uint64_t)MAX(1000 - elapsed_ms, 0) + fall;
	// What a program has freed again, such as a database's journal, is no sign of filling.
	if (room > volume->room)
		volume->consumed -= MIN(volume->consumed, room - volume->room);
	volume->room = room;
	volume->looked_at = now;
	return fall;
}

static int look_at(const char *path, void *context)
{
	struct look *look = context;
	struct watched_volume *volume;
	uint64_t room, fall, min_free, wait_ms;
	struct statvfs figures;
	struct statx status;

	if (sys_stat_following(AT_FDCWD, path, &status) < 0 || statvfs(path, &figures) < 0 ||
	    figures.f_blocks == 0 || !(volume = find_volume(sys_device(&status))))
		return 0;
	room = (uint64_t)figures.f_bavail * figures.f_frsize;
	fall = note_room(volume, room);
	if (fall > 0 && room_was_copied_into(look->root, &volume->copy_stamp))
		volume->consumed = 0;
	min_free = gc_min_free(look->limits, &figures);
	wait_ms = MAX(room / BYTES_PER_MS / 2, fall ? SHORTEST_WAIT_MS : IDLE_WAIT_MS);
	look->wait_ms = MIN(look->wait_ms, wait_ms);
	if (room >= min_free + 2 * fall)
		volume->threshold = 0;
	// A volume that is low and stays so is left to the periodic gc.
	if (fall == 0 || min_free == 0 || room >= min_free + 2 * fall)
		return 0;
	if (room < min_free && room < volume->consumed) {
		*look->demand = (struct gc_demand){ volume->device,
						    min_free + MIN(volume->consumed, min_free),
						    PRESSURE_URGENT };
	} else if (!volume->threshold || room < volume->threshold) {
		*look->demand =
			(struct gc_demand){ volume->device, min_free + MIN(2 * fall, min_free),
					    PRESSURE_LOW };
		volume->threshold = room / 4 * 3 + 1;
	}
	return look->demand->bytes > 0;
}

int room_watch(const char *root, const struct gc_limits *limits, struct gc_demand *demand)
{
	struct look look = { root, limits, demand, LONGEST_WAIT_MS };

	*demand = (struct gc_demand){ 0 };
	if (look_at(root, &look) == 0)
		volumes_each(root, look_at, &look);
	// The store may be made at any moment.
	return volume_count > 0 ? (int)look.wait_ms : NO_STORE_WAIT_MS;
}
