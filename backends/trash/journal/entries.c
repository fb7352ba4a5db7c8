// SPDX-License-Identifier: MIT
#include "backends/trash/journal/entries.h"

#include "common/array.h"

#include <errno.h>
#include <stdlib.h>

// The totals of what a removed directory held.
struct entry_group {
	uint64_t files, size;
	bool precious;
};

// An event's `node` is the number of its top.
static struct event *event_of(const struct entries *entries, size_t number)
{
	return &entries->timeline.events[entries->events[number]];
}

size_t entries_top(const struct entries *entries, size_t number)
{
	return event_of(entries, number)->node;
}

static int add_to_group(struct entries *entries, size_t top, const struct entry *entry)
{
	uint64_t index = map_get(&entries->group_index, top);
	struct entry_group *group = index ? &entries->groups[index - 1] : NULL;

	if (!group) {
		group = ARRAY_PUSH(entries->groups, entries->group_count);
		if (!group || map_set(&entries->group_index, top, entries->group_count) < 0)
			return -1;
	}
	group->files += entry->files;
	group->size += entry->size;
	group->precious |= !(entry->flags & ENTRY_SCRATCH);
	return 0;
}

static int fold(struct entries *entries)
{
	struct map directories = { 0 };
	int result = 0;

	for (size_t number = entries->count; number > 0 && result == 0; number--) {
		const struct kept kept = timeline_read(&entries->timeline, entries->events[number]);
		size_t holder = operation_find_holder(&directories, &kept);

		event_of(entries, number)->node = (uint32_t)number;
		if (holder && event_of(entries, holder)->state == kept.state) {
			event_of(entries, number)->node = event_of(entries, holder)->node;
			result = add_to_group(entries, entries_top(entries, number), &kept.entry);
		}
		if (result == 0)
			result = operation_note_holder(&directories, &kept);
	}
	map_clear(&directories);
	return result;
}

int entries_open_ungrouped(struct entries *entries, const char *root, uint64_t op)
{
	struct timeline *timeline = &entries->timeline;

	*entries = (struct entries){ .timeline = { root, .takes_all = true } };
	if (timeline_add(timeline, op, NULL, NULL) < 0)
		return -1;
	entries->operation = timeline->sources[0].operation;
	entries->events = calloc(timeline->count + 1, sizeof(*entries->events));
	if (!entries->events)
		return -1;
	for (uint32_t event = 1; event < timeline->count; event++)
		if (!(timeline->events[event].flags & EVENT_SECOND))
			entries->events[++entries->count] = event;
	return 0;
}

int entries_open(struct entries *entries, const char *root, uint64_t op)
{
	if (entries_open_ungrouped(entries, root, op) < 0 || fold(entries) < 0)
		return -1;
	errno = entries->timeline.error;
	return errno ? -1 : 0;
}

struct kept entries_read(struct entries *entries, size_t number, struct line_buffer *line)
{
	return timeline_read_into(&entries->timeline, entries->events[number], line);
}

void entries_close(struct entries *entries)
{
	timeline_clear(&entries->timeline);
	map_clear(&entries->group_index);
	free(entries->groups);
	free(entries->events);
}

static void read_top(struct entries *entries, size_t number, struct kept *kept)
{
	uint64_t index = map_get(&entries->group_index, number);
	const struct entry_group group =
		index ? entries->groups[index - 1] : (struct entry_group){ 0 };

	*kept = timeline_read(&entries->timeline, entries->events[number]);
	kept->top = kept;
	kept->files = kept->entry.files + group.files;
	kept->size = kept->entry.size + group.size;
	kept->precious = group.precious || !(kept->entry.flags & ENTRY_SCRATCH);
}

void entries_get(struct entries *entries, size_t number, struct kept *kept, struct kept *top)
{
	if (entries_top(entries, number) == number) {
		read_top(entries, number, kept);
		return;
	}
	read_top(entries, entries_top(entries, number), top);
	*kept = timeline_read(&entries->timeline, entries->events[number]);
	kept->top = top;
}
