// SPDX-License-Identifier: MIT
// Calls on open descriptors: those that let one opened for appending overwrite after all, and
// those that take record locks, which the keep path would drop by closing the file.
#include "preload/descriptors.h"

#include "backends/trash/keep/process.h"
#include "preload/files.h"
#include "preload/next.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

int descriptors_before_fcntl(int fd, int command, long argument)
{
	if (command == F_SETLK || command == F_SETLKW)
		process_note_lock();
	// A careless F_SETFL of O_NONBLOCK clears O_APPEND, and the next write lands at the start.
	return command == F_SETFL && !(argument & O_APPEND) ? files_keep_if_appending(fd) : 0;
}

HOOK int fcntl(int fd, int command, ...)
{
	va_list rest;
	long argument;

	va_start(rest, command);
	argument = va_arg(rest, long);
	va_end(rest);
	if (descriptors_before_fcntl(fd, command, argument) < 0)
		return -1;
	return NEXT(fcntl)(fd, command, argument);
}

HOOK int lockf(int fd, int command, off_t length)
{
	process_note_lock();
	return NEXT(lockf)(fd, command, length);
}

HOOK_ALIAS(fcntl64, fcntl);
HOOK_ALIAS(lockf64, lockf);
