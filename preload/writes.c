// SPDX-License-Identifier: MIT
// The hooks that write. A program can fill a volume faster than any watcher evicts, so one that
// is about to run out waits here while the trash gives up its room.
#include "backends/trash/keep/process.h"
#include "backends/trash/keep/room.h"
#include "preload/files.h"
#include "preload/next.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fwrite_unlocked

#define CURRENT_OFFSET (-1)
#define PAST_THE_END (INT64_MAX / 2)
#define COPY_CHUNK ((size_t)1 << 20)

// What this thread may still write before it looks at a volume.
static _Thread_local __attribute__((tls_model("initial-exec"))) uint64_t credit =
	ROOM_SHORTEST_STRIDE;

// The fast path, which makes no system call.
static bool spend_credit(uint64_t bytes)
{
	bool suffices = bytes < credit;

	credit -= suffices ? bytes : 0;
	return suffices;
}

static bool make_room(int fd, off_t offset, uint64_t bytes)
{
	int saved = errno;
	uint64_t wanted;
	bool made = false;

	while ((wanted = room_shortage(fd, offset, bytes, &credit)) && process_settings() &&
	       process_author() && room_demand(process_author(), fd, wanted))
		made = true;
	errno = saved;
	return made;
}

static void before_write(int fd, off_t offset, uint64_t bytes)
{
	if (!spend_credit(bytes))
		make_room(fd, offset, bytes);
}

static void before_fwrite(FILE *stream, uint64_t bytes)
{
	int saved, fd;

	if (spend_credit(bytes))
		return;
	saved = errno;
	fd = fileno(stream);
	errno = saved;
	make_room(fd, CURRENT_OFFSET, bytes);
}

// For calls whose length is unknown, or only a limit.
static bool can_retry(int fd, ssize_t result)
{
	return result < 0 && errno == ENOSPC && make_room(fd, PAST_THE_END, COPY_CHUNK);
}

HOOK ssize_t write(int fd, const void *bytes, size_t size)
{
	before_write(fd, CURRENT_OFFSET, size);
	return NEXT(write)(fd, bytes, size);
}

HOOK ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	before_write(fd, offset, size);
	return NEXT(pwrite)(fd, bytes, size, offset);
}

HOOK ssize_t writev(int fd, const struct iovec *vector, int count)
{
	ssize_t result;

	do
		result = NEXT(writev)(fd, vector, count);
	while (can_retry(fd, result));
	return result;
}

HOOK ssize_t pwritev(int fd, const struct iovec *vector, int count, off_t offset)
{
	ssize_t result;

	do
		result = NEXT(pwritev)(fd, vector, count, offset);
	while (can_retry(fd, result));
	return result;
}

HOOK size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
	before_fwrite(stream, size * count);
	return NEXT(fwrite)(items, size, count, stream);
}

HOOK size_t fwrite_unlocked(const void *items, size_t size, size_t count, FILE *stream)
{
	before_fwrite(stream, size * count);
	return NEXT(fwrite_unlocked)(items, size, count, stream);
}

HOOK ssize_t copy_file_range(int from, off_t *from_offset, int to, off_t *to_offset, size_t size,
			     unsigned flags)
{
	ssize_t result;

	do
		result = NEXT(copy_file_range)(from, from_offset, to, to_offset, size, flags);
	while (can_retry(to, result));
	return result;
}

HOOK ssize_t sendfile(int to, int from, off_t *offset, size_t size)
{
	ssize_t result;

	do
		result = NEXT(sendfile)(to, from, offset, size);
	while (can_retry(to, result));
	return result;
}

HOOK int posix_fallocate(int fd, off_t offset, off_t length)
{
	before_write(fd, offset, (uint64_t)length);
	return NEXT(posix_fallocate)(fd, offset, length);
}

HOOK int fallocate(int fd, int mode, off_t offset, off_t length)
{
	if ((mode & ~FALLOC_FL_KEEP_SIZE) == 0)
		before_write(fd, offset, (uint64_t)length);
	return FILES_SYSCALL(fallocate, fd, mode, offset, length);
}

// Even a mapping for reading may be made writable later.
HOOK void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
	if (flags & MAP_SHARED && !(flags & MAP_ANONYMOUS) && files_before_overwriting(fd) < 0)
		return MAP_FAILED;
	return NEXT(mmap)(address, length, protection, flags, fd, offset);
}

HOOK_ALIAS(pwrite64, pwrite);
HOOK_ALIAS(pwritev64, pwritev);
HOOK_ALIAS(sendfile64, sendfile);
HOOK_ALIAS(posix_fallocate64, posix_fallocate);
HOOK_ALIAS(fallocate64, fallocate);
HOOK_ALIAS(mmap64, mmap);
