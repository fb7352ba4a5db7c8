// SPDX-License-Identifier: MIT
#include "cli/gc.h"

#include "backends/trash/gc/auto.h"
#include "backends/trash/gc/recover.h"
#include "backends/trash/keep/room.h"
#include "common/shown.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

struct gc_limits gc_limits_of(const struct config *config)
{
	const struct config_trash *trash = &config->trash;

	return (struct gc_limits){ trash->retention_days, trash->grace_hours, trash->max_size,
				   trash->min_free };
}

struct gc_demand gc_demand_from_environment(void)
{
	const char *value = getenv(ROOM_VARIABLE);
	struct gc_demand demand = { 0 };
	uint64_t pressure;
	char *rest;

	if (value) {
		demand.device = strtoull(value, &rest, 10);
		demand.bytes = strtoull(rest, &rest, 10);
		pressure = strtoull(rest, NULL, 10);
		demand.pressure = pressure < PRESSURE_URGENT ? pressure : PRESSURE_URGENT;
	}
	return demand;
}

void gc_recover_quickly(const struct context *context)
{
	struct gc_limits limits = gc_limits_of(context->config);

	if (!gc_cached_usage(context->settings.root, &limits, &(struct usage){ 0 }))
		gc_recover(context->settings.root, true);
}

int gc_usage(const struct context *context, struct usage *usage)
{
	struct gc_limits limits = gc_limits_of(context->config);

	return usage_measure(context->settings.root, &limits, usage);
}

int gc_recent_usage(const struct context *context, struct usage *usage)
{
	struct gc_limits limits = gc_limits_of(context->config);

	if (gc_cached_usage(context->settings.root, &limits, usage))
		return 0;
	return usage_measure(context->settings.root, &limits, usage);
}

const char *gc_describe_usage(char buffer[GC_DESCRIPTION_SIZE], const struct usage *usage)
{
	const struct {
		uint64_t bytes;
		const char *words;
	} reasons[] = {
		[USAGE_YOUNG] = { usage->young,
				  "is within the grace period (grace_hours), in which "
				  "only scratch is evicted" },
		[USAGE_AWAY] = { usage->away, "waits for a volume that is not mounted" },
		[USAGE_UNCOLLECTED] = { usage->due, "is about to be evicted; `belay trash gc` does "
						    "that now" },
	};
	enum usage_state state = usage_state(usage);

	if (state == USAGE_WITHIN)
		snprintf(buffer, GC_DESCRIPTION_SIZE, "The trash holds %s of its cap of %s.",
			 shown_size(usage->total), shown_size(usage->cap));
	else
		snprintf(buffer, GC_DESCRIPTION_SIZE,
			 "The trash holds %s, over its cap of %s (max_size): %s %s.",
			 shown_size(usage->total), shown_size(usage->cap),
			 shown_size(reasons[state].bytes), reasons[state].words);
	return buffer;
}

// A preloaded library can tell a program any time it likes.
static bool clock_is_true(void)
{
	int64_t ours = sys_now();

	return ours <= sys_clock(CLOCK_REALTIME) + NS_PER_SECOND;
}

// A run goes on with the defaults if its file is broken, and those may be stricter than the user's.
static bool config_is_sound(const char *path)
{
	char *error = NULL;
	struct config *config = config_load(path, &error);
	bool sound = config || errno == ENOENT;

	config_free(config);
	free(error);
	return sound;
}

bool gc_is_trusted(const struct context *context)
{
	const char *inherited = getenv(SETTINGS_VARIABLE);

	if (!context->inside_run)
		return true;
	// In a sandbox, the settings file or a volume may be hidden.
	return inherited && strcmp(inherited, strchr(context->assignment, '=') + 1) == 0 &&
	       context->settings.view == settings_view() && clock_is_true() &&
	       config_is_sound(context->settings.config);
}
