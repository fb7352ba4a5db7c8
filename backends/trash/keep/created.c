// SPDX-License-Identifier: MIT
// A slot is chosen by the file's name, and needs no lock: its key covers the slot's time as well as
// the real path, so a slot that two threads have mixed matches nothing.
#include "backends/trash/keep/created.h"

#include "backends/trash/keep/step.h"
#include "common/hash.h"
#include "common/macros.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>

#define SLOTS 32768
#define DESCRIPTORS 1024

struct slot {
	_Atomic uint64_t key;   // 0 if free
	_Atomic uint64_t owner; // the process and its step
	_Atomic int64_t time;   // just before the creation, by the clock that stamps files
	_Atomic uint64_t stamp; // of the file as its creator closed it, or 0
};

// Mapped when first needed: as static data it would slow the start of every process.
static _Atomic(struct slot *) slots;
static BULKY _Atomic(struct slot *) by_fd[DESCRIPTORS];

static struct slot *slot_of(const char *name)
{
	static struct slot never_used;

	return slots ? &slots[hash_of_string(name) % SLOTS] : &never_used;
}

static bool make_table(void)
{
	const size_t size = SLOTS * sizeof(struct slot);
	struct slot *none = NULL, *table = mmap(NULL, size, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (table != MAP_FAILED && !atomic_compare_exchange_strong(&slots, &none, table))
		munmap(table, size);
	return slots;
}

static uint64_t owner_of(struct author *author)
{
	return hash_number((uint64_t)author->pid, step_of(author));
}

static uint64_t key_of(const struct place *place, int64_t time)
{
	return hash_bytes((uint64_t)time, place->path.bytes, place->path.length);
}

static uint64_t stamp_of(const struct statx *status)
{
	return hash_number(hash_number(status->stx_ino, status->stx_size),
			   (uint64_t)sys_nanoseconds(status->stx_mtime));
}

void created_expect(struct author *author, const struct place *place)
{
	int64_t now = sys_clock(CLOCK_REALTIME_COARSE);
	struct slot *slot;

	if (!slots && !make_table())
		return;
	slot = slot_of(place->name);
	slot->key = 0;
	slot->owner = owner_of(author);
	slot->time = now;
	slot->stamp = 0;
	slot->key = key_of(place, now);
}

void created_opened(const struct place *place, int fd)
{
	if (fd >= 0 && fd < DESCRIPTORS)
		by_fd[fd] = slot_of(place->name);
}

void created_closing(int fd)
{
	struct slot *slot = created_may_have_fd(fd) ? atomic_exchange(&by_fd[fd], NULL) : NULL;
	struct statx status;
	int saved = errno;

	if (slot && slot->key && sys_stat(fd, "", &status) == 0)
		slot->stamp = stamp_of(&status);
	errno = saved;
}

void created_forget(const struct place *place)
{
	struct slot *slot = slot_of(place->name);

	if (slot->key && slot->key == key_of(place, slot->time))
		slot->key = 0;
}

bool created_may_have_name(const char *name)
{
	return slot_of(name)->key != 0;
}

bool created_may_have_fd(int fd)
{
	return fd >= 0 && fd < DESCRIPTORS && by_fd[fd];
}

// Whether the file was born, and last changed, just after the slot's creation.
static bool is_new(struct author *author, const struct slot *slot, const struct statx *status)
{
	return S_ISREG(status->stx_mode) && status->stx_mask & STATX_BTIME &&
	       sys_nanoseconds(status->stx_btime) >= slot->time &&
	       sys_nanoseconds(status->stx_ctime) < slot->time + OWN_WRITE_WINDOW &&
	       slot->owner == owner_of(author);
}

bool created_is_temporary(struct author *author, const struct place *place)
{
	const struct slot *slot = slot_of(place->name);
	const struct statx *status = &place->status;

	return slot->key && slot->key == key_of(place, slot->time) &&
	       (status->stx_size == 0 || slot->stamp == stamp_of(status)) &&
	       is_new(author, slot, status);
}

bool created_is_open(struct author *author, int fd, const struct statx *status)
{
	const struct slot *slot = created_may_have_fd(fd) ? by_fd[fd] : NULL;

	return slot && !author->foreign && is_new(author, slot, status);
}
