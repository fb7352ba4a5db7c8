// SPDX-License-Identifier: MIT
// Myers's greedy algorithm, from "An O(ND) Difference Algorithm and Its Variations" (1986). It gets
// only the lines that both texts have, between their common start and their common end.
#include "cli/output/edits.h"

#include "backends/trash/trash.h"
#include "common/array.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

// After this many edits the search commits to its best path, and begins again from there.
#define LONGEST_SEARCH 2048
#define MOST_LINES (INT32_MAX / 4)
#define UNREACHED (-1)
// Lines that are hashed together, so that their cache misses in a large table overlap.
#define BATCH 32

// A line, and which sides have it.
struct symbol {
	struct lines line;
	uint32_t hash;
	bool seen[2];
};

struct sequence {
	size_t count;
	uint32_t *lines;  // the symbol of each
	uint32_t *shared; // the symbols of those that the other side has too
	bool *changed;    // for each of `shared`
	int32_t shared_count, searched;
};

struct comparison {
	struct sequence sides[2];
	struct symbol *symbols; // from 1
	uint32_t symbol_count;
	uint32_t *table; // of symbols, by hash
	size_t table_size;
	int32_t *reach; // see row_of
};

static size_t count_lines(struct lines text)
{
	size_t count = 0;

	while (lines_take(&text).size > 0)
		count++;
	return count;
}

static bool same_line(struct lines a, struct lines b)
{
	return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

// Returns the number of lines that it has cut off both.
static size_t trim_start(struct lines *old, struct lines *new)
{
	for (size_t count = 0;; count++) {
		struct lines old_rest = *old, new_rest = *new;

		if (old->size == 0 || !same_line(lines_take(&old_rest), lines_take(&new_rest)))
			return count;
		*old = old_rest;
		*new = new_rest;
	}
}

static struct lines last_line(struct lines text)
{
	const char *newline = memrchr(text.bytes, '\n', text.size - 1);
	const char *start = newline ? newline + 1 : text.bytes;

	return (struct lines){ start, text.size - (size_t)(start - text.bytes) };
}

static void trim_end(struct lines *old, struct lines *new)
{
	while (old->size > 0 && new->size > 0) {
		struct lines line = last_line(*old);

		if (!same_line(line, last_line(*new)))
			break;
		old->size -= line.size;
		new->size -= line.size;
	}
}

static uint32_t hash_of(struct lines line)
{
	return (uint32_t)fingerprint_bytes(line.bytes, line.size);
}

static uint32_t symbol_of(struct comparison *work, struct lines line, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		uint32_t *slot = &work->table[at & (work->table_size - 1)];

		if (!*slot) {
			*slot = ++work->symbol_count;
			work->symbols[*slot] = (struct symbol){ line, .hash = hash };
			return *slot;
		}
		if (work->symbols[*slot].hash == hash && same_line(work->symbols[*slot].line, line))
			return *slot;
	}
}

static void read_old(struct comparison *work, struct lines text)
{
	struct sequence *sequence = &work->sides[OLD];

	for (size_t start = 0; start < sequence->count; start += BATCH) {
		size_t count = MIN(BATCH, sequence->count - start);
		struct lines lines[BATCH];
		uint32_t hashes[BATCH];

		for (size_t i = 0; i < count; i++) {
			lines[i] = lines_take(&text);
			hashes[i] = hash_of(lines[i]);
			__builtin_prefetch(&work->table[hashes[i] & (work->table_size - 1)]);
		}
		for (size_t i = 0; i < count; i++) {
			uint32_t symbol = symbol_of(work, lines[i], hashes[i]);

			work->symbols[symbol].seen[OLD] = true;
			sequence->lines[start + i] = symbol;
		}
	}
}

static void read_new(struct comparison *work, struct lines text)
{
	struct sequence *sequence = &work->sides[NEW];
	uint32_t symbol = 0;

	for (size_t i = 0; i < sequence->count; i++) {
		struct lines line = lines_take(&text);

		// A line mostly follows the one that it followed before, which spares a cache miss.
		if (symbol < work->symbol_count && same_line(work->symbols[symbol + 1].line, line))
			symbol++;
		else
			symbol = symbol_of(work, line, hash_of(line));
		work->symbols[symbol].seen[NEW] = true;
		sequence->lines[i] = symbol;
	}
}

static bool is_shared(const struct comparison *work, uint32_t symbol)
{
	return work->symbols[symbol].seen[OLD] && work->symbols[symbol].seen[NEW];
}

static void list_shared(const struct comparison *work, struct sequence *sequence)
{
	for (size_t i = 0; i < sequence->count; i++)
		if (is_shared(work, sequence->lines[i]))
			sequence->shared[sequence->shared_count++] = sequence->lines[i];
}

// Its element N is how far into the old side a path gets with `edits` edits, of which N delete.
static int32_t *row_of(const struct comparison *work, int32_t edits)
{
	return work->reach + (size_t)edits * (size_t)(edits + 1) / 2;
}

static bool ends_by_deleting(const struct comparison *work, int32_t edits, int32_t deletions)
{
	const int32_t *above = row_of(work, edits - 1);

	return deletions == edits || (deletions > 0 && above[deletions - 1] >= above[deletions]);
}

// Where the path is in the old side after its last edit.
static int32_t after_edit(const struct comparison *work, int32_t edits, int32_t deletions)
{
	const int32_t *above = row_of(work, edits - 1);

	if (!ends_by_deleting(work, edits, deletions))
		return above[deletions];
	return above[deletions - 1] == UNREACHED ? UNREACHED : above[deletions - 1] + 1;
}

// Marks the edits of a path as changed, and moves both sides to its end.
static void take_path(struct comparison *work, int32_t edits, int32_t deletions)
{
	struct sequence *old = &work->sides[OLD], *new = &work->sides[NEW];
	int32_t lead = new->searched - old->searched;

	old->searched = row_of(work, edits)[deletions];
	new->searched = old->searched + lead + edits - 2 * deletions;
	for (; edits > 0; edits--) {
		int32_t x = after_edit(work, edits, deletions);

		if (ends_by_deleting(work, edits, deletions)) {
			old->changed[x - 1] = true;
			deletions--;
		} else {
			new->changed[x + lead + edits - 2 * deletions - 1] = true;
		}
	}
}

// Goes on to the end of both sides, or for LONGEST_SEARCH edits.
static void search(struct comparison *work)
{
	const struct sequence *old = &work->sides[OLD], *new = &work->sides[NEW];
	int32_t lead = new->searched - old->searched, furthest = 0;
	int32_t best_edits = 0, best_deletions = 0;

	for (int32_t edits = 0; edits <= LONGEST_SEARCH; edits++) {
		int32_t *row = row_of(work, edits);

		for (int32_t deletions = 0; deletions <= edits; deletions++) {
			int32_t x = edits ? after_edit(work, edits, deletions) : old->searched;
			int32_t y = x + lead + edits - 2 * deletions;

			row[deletions] = UNREACHED;
			if (x == UNREACHED || x > old->shared_count || y > new->shared_count)
				continue;
			while (x < old->shared_count && y < new->shared_count &&
			       old->shared[x] == new->shared[y])
				x++, y++;
			row[deletions] = x;
			if (x + y > furthest) {
				furthest = x + y;
				best_edits = edits;
				best_deletions = deletions;
			}
		}
		if (furthest == old->shared_count + new->shared_count)
			break;
	}
	take_path(work, best_edits, best_deletions);
}

// Passes over the changed lines from `start` on, and counts them. *shared counts along.
static size_t count_changed(const struct comparison *work, enum side side, size_t start,
			    size_t *shared)
{
	const struct sequence *sequence = &work->sides[side];
	size_t at = start;

	for (; at < sequence->count; at++)
		if (is_shared(work, sequence->lines[at]) && !sequence->changed[(*shared)++])
			break;
	return at - start;
}

// Whether lines that are only added, or only removed, could as well stand `gap` lines earlier. A
// new function then stays in one piece, although it has a line or two in common with the next.
static bool can_slide(const struct comparison *work, const struct edit *edit, size_t gap)
{
	enum side side = edit->count[OLD] ? OLD : NEW;
	const uint32_t *first = work->sides[side].lines + edit->start[side] - gap;

	return (!edit->count[OLD] || !edit->count[NEW]) &&
	       memcmp(first, first + edit->count[side], gap * sizeof(*first)) == 0;
}

static int add_edit(struct edits *edits, struct edit edit)
{
	struct edit *slot = ARRAY_PUSH(edits->items, edits->count);

	if (slot)
		*slot = edit;
	return slot ? 0 : -1;
}

static int list_edits(const struct comparison *work, struct edits *edits)
{
	size_t at[2] = { 0, 0 }, shared[2] = { 0, 0 };

	while (at[OLD] < work->sides[OLD].count || at[NEW] < work->sides[NEW].count) {
		struct edit *last = edits->count ? &edits->items[edits->count - 1] : NULL;
		struct edit edit = { .start = { at[OLD], at[NEW] } };

		for (enum side side = OLD; side <= NEW; side++) {
			edit.count[side] = count_changed(work, side, at[side], &shared[side]);
			at[side] += edit.count[side] + 1;
		}
		if (edit.count[OLD] + edit.count[NEW] == 0)
			continue;
		if (last &&
		    can_slide(work, &edit, edit.start[OLD] - last->start[OLD] - last->count[OLD])) {
			last->count[OLD] += edit.count[OLD];
			last->count[NEW] += edit.count[NEW];
		} else if (add_edit(edits, edit) < 0) {
			return -1;
		}
	}
	return 0;
}

// Pages that stay untouched cost nothing.
static bool allocate(struct comparison *work)
{
	size_t total = work->sides[OLD].count + work->sides[NEW].count;
	size_t rows = MIN(total, LONGEST_SEARCH) + 1;

	errno = EFBIG;
	if (total > MOST_LINES)
		return false;
	for (work->table_size = 16; work->table_size < total + total / 4;)
		work->table_size *= 2;
	work->table = reallocarray(NULL, work->table_size, sizeof(*work->table));
	// A first touch by a read would fault each page in twice.
	if (work->table)
		explicit_bzero(work->table, work->table_size * sizeof(*work->table));
	work->symbols = reallocarray(NULL, total + 1, sizeof(*work->symbols));
	work->reach = reallocarray(NULL, rows * (rows + 1) / 2, sizeof(*work->reach));
	for (struct sequence *side = work->sides; side <= &work->sides[NEW]; side++) {
		side->lines = calloc(side->count, sizeof(*side->lines));
		side->shared = calloc(side->count, sizeof(*side->shared));
		side->changed = calloc(side->count, sizeof(*side->changed));
		if (!side->lines || !side->shared || !side->changed)
			return false;
	}
	return work->table && work->symbols && work->reach;
}

static int compare(struct comparison *work, struct lines old, struct lines new, struct edits *edits)
{
	struct sequence *sides = work->sides;
	int result = -1;

	if (allocate(work)) {
		read_old(work, old);
		read_new(work, new);
		list_shared(work, &sides[OLD]);
		list_shared(work, &sides[NEW]);
		while (sides[OLD].searched < sides[OLD].shared_count ||
		       sides[NEW].searched < sides[NEW].shared_count)
			search(work);
		result = list_edits(work, edits);
	}
	for (enum side side = OLD; side <= NEW; side++) {
		free(sides[side].lines);
		free(sides[side].shared);
		free(sides[side].changed);
	}
	free(work->table);
	free(work->symbols);
	free(work->reach);
	return result;
}

int edits_find(struct edits *edits, struct lines old, struct lines new)
{
	size_t start = trim_start(&old, &new), old_count, new_count;
	int result = 0;

	trim_end(&old, &new);
	old_count = count_lines(old);
	new_count = count_lines(new);
	if (old_count > 0 && new_count > 0)
		result = compare(&(struct comparison){ .sides = { { .count = old_count },
								  { .count = new_count } } },
				 old, new, edits);
	else if (old_count + new_count > 0)
		result = add_edit(edits, (struct edit){ .count = { old_count, new_count } });
	for (size_t i = 0; i < edits->count; i++) {
		edits->items[i].start[OLD] += start;
		edits->items[i].start[NEW] += start;
	}
	return result;
}
