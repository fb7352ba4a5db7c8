// SPDX-License-Identifier: MIT
#include "cli/run/room-watch.h"

#include "backends/trash/keep/volumes.h"
#include "common/map.h"

#include <sys/param.h>

// No program writes faster than this.
#define BYTES_PER_MS ((uint64_t)2 << 20)
#define SHORTEST_WAIT_MS 5
#define IDLE_WAIT_MS 20
#define NO_STORE_WAIT_MS 100
#define LONGEST_WAIT_MS 1000

struct look {
	const struct gc_limits *limits;
	struct gc_demand *demand;
	uint64_t wait_ms;
};

// By device, plus 1: the room at the last look, and the room below which gc is run again.
static struct map rooms, thresholds;

static int look_at(const char *path, void *context)
{
	struct look *look = context;
	uint64_t device, room, before, fall, min_free, threshold;
	struct statvfs volume;
	struct statx status;
	bool urgent;

	if (sys_stat_following(AT_FDCWD, path, &status) < 0 || statvfs(path, &volume) < 0 ||
	    volume.f_blocks == 0)
		return 0;
	device = sys_device(&status);
	room = (uint64_t)volume.f_bavail * volume.f_frsize;
	before = map_get(&rooms, device);
	fall = before > room ? before - 1 - room : 0;
	map_set(&rooms, device, room + 1);
	look->wait_ms = MIN(look->wait_ms,
			    MAX(room / BYTES_PER_MS / 2, fall ? SHORTEST_WAIT_MS : IDLE_WAIT_MS));

	// A volume that is merely low is left to the periodic gc.
	min_free = gc_min_free(look->limits, &volume);
	threshold = map_get(&thresholds, device);
	if (room >= min_free + 2 * fall)
		map_set(&thresholds, device, 0);
	urgent = room < min_free && room < 2 * fall;
	if (fall == 0 || min_free == 0 || room >= min_free + 2 * fall ||
	    (!urgent && threshold && room >= threshold))
		return 0;
	map_set(&thresholds, device, room / 4 * 3 + 1);
	if (urgent)
		*look->demand = (struct gc_demand){ device, min_free, PRESSURE_URGENT };
	else
		*look->demand = (struct gc_demand){ device, min_free + 2 * fall, PRESSURE_LOW };
	return 1;
}

int room_watch(const char *root, const struct gc_limits *limits, struct gc_demand *demand)
{
	struct look look = { limits, demand, LONGEST_WAIT_MS };

	*demand = (struct gc_demand){ 0 };
	if (look_at(root, &look) == 0)
		volumes_each(root, look_at, &look);
	// The store may be made at any moment.
	return rooms.count > 0 ? (int)look.wait_ms : NO_STORE_WAIT_MS;
}
