// SPDX-License-Identifier: MIT
// A slot is one word, so that it needs no lock: a fingerprint of the process, the file and the
// name, above the second in which it was made. An inode has one slot for its creation and one for
// a later link.
#include "backends/trash/keep/fresh.h"

#include "common/hash.h"
#include "common/sys.h"

#include <stdatomic.h>
#include <string.h>

#define SLOTS 65536
#define TIME_MASK ((UINT64_C(1) << 26) - 1)
#define YOUNG_SECONDS 10

static _Atomic uint64_t created[SLOTS];
static _Atomic uint64_t linked[SLOTS / 16];

// A word at a time, where hash_number takes a byte.
static uint64_t mix(uint64_t hash, uint64_t number)
{
	hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static uint64_t fingerprint(pid_t pid, const struct statx *status, const char *name)
{
	uint64_t hash = hash_of_string(name);

	hash = mix(mix(hash, sys_device(status)), status->stx_ino);
	// Inode numbers are reused at once, so the birth time is part of a file's identity.
	if (status->stx_mask & STATX_BTIME)
		hash = mix(hash, (uint64_t)sys_nanoseconds(status->stx_btime));
	return mix(hash, (uint64_t)pid) & ~TIME_MASK;
}

static uint64_t this_second(void)
{
	return (uint64_t)(sys_uptime() / NS_PER_SECOND) & TIME_MASK;
}

static _Atomic uint64_t *created_slot(const struct statx *status)
{
	return &created[status->stx_ino % SLOTS];
}

static _Atomic uint64_t *linked_slot(const struct statx *status)
{
	return &linked[status->stx_ino % (SLOTS / 16)];
}

static _Atomic uint64_t *find(pid_t pid, const struct statx *status, const char *name)
{
	uint64_t wanted = fingerprint(pid, status, name);

	if ((*created_slot(status) & ~TIME_MASK) == wanted)
		return created_slot(status);
	return (*linked_slot(status) & ~TIME_MASK) == wanted ? linked_slot(status) : NULL;
}

enum freshness fresh_lookup(pid_t pid, const struct statx *status, const char *name)
{
	_Atomic uint64_t *slot = find(pid, status, name);

	if (!slot)
		return FRESH_NOT;
	return slot == created_slot(status) && ((this_second() - *slot) & TIME_MASK) < YOUNG_SECONDS
		       ? FRESH_YOUNG
		       : FRESH_OWN;
}

void fresh_note_created(pid_t pid, const struct statx *status, const char *name)
{
	// The supervisor learns of a creation only with the process's next call.
	int64_t age =
		status->stx_mask & STATX_BTIME ? sys_now() - sys_nanoseconds(status->stx_btime) : 0;
	uint64_t second = this_second() - (uint64_t)(age > 0 ? age / NS_PER_SECOND : 0);

	*created_slot(status) = fingerprint(pid, status, name) | (second & TIME_MASK);
}

void fresh_note_linked(pid_t pid, const struct statx *status, const char *name)
{
	*linked_slot(status) = fingerprint(pid, status, name);
}

void fresh_note_renamed(pid_t pid, const struct statx *status, const char *from, const char *to)
{
	_Atomic uint64_t *slot = find(pid, status, from);

	if (slot)
		*slot = fingerprint(pid, status, to) | (*slot & TIME_MASK);
}

void fresh_forget(pid_t pid, const struct statx *status, const char *name)
{
	_Atomic uint64_t *slot = find(pid, status, name);

	if (slot)
		*slot = 0;
}
