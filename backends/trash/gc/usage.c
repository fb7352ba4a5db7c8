// SPDX-License-Identifier: MIT
#include "backends/trash/gc/usage.h"

struct usage usage_of_plan(const struct retention_plan *plan, const struct limits *limits)
{
	struct usage usage = { .cap = limits->max_size };

	for (size_t i = 0; i < plan->count; i++) {
		const struct holding *holding = &plan->holdings[i];

		usage.total += holding->cost;
		usage.operations += holding->cost > 0;
		usage.scratch += holding->scratch ? holding->cost : 0;
		usage.young += holding->young ? holding->cost : 0;
		if (holding->fate != FATE_STAYS)
			*(holding->away ? &usage.away : &usage.due) += holding->cost;
	}
	return usage;
}

int usage_measure(const char *root, const struct limits *limits, struct usage *usage)
{
	struct retention_plan plan;
	int result = retention_plan_make(&plan, root, limits);

	if (result == 0)
		*usage = usage_of_plan(&plan, limits);
	retention_plan_free(&plan);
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
