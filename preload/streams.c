// SPDX-License-Identifier: MIT
// fopen and freopen. libc's own open inside them can neither be hooked nor carry a mark, so the
// file is opened here and the stream is put on top.
#include "backends/trash/keep/created.h"
#include "common/path.h"
#include "common/sys.h"
#include "common/text.h"
#include "preload/files.h"
#include "preload/next.h"
#include "preload/secrets.h"

#include <errno.h>
#include <mntent.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/param.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666
#define MODE_SIZE 64
// libc looks no further into a mode for its letters.
#define MOST_LETTERS 7

// Returns the flags that libc would open with, or O_RDONLY for a mode that libc may keep to itself.
static int flags_of(const char *mode)
{
	size_t letters = MIN(strcspn(mode, ","), MOST_LETTERS);
	int flags = memchr(mode, '+', letters) ? O_RDWR : O_WRONLY;

	if (*mode == 'w')
		flags |= O_CREAT | O_TRUNC;
	else if (*mode == 'a')
		flags |= O_CREAT | O_APPEND;
	else if (*mode != 'r' || flags != O_RDWR)
		return O_RDONLY;
	return flags | (memchr(mode, 'x', letters) ? O_EXCL : 0) |
	       (memchr(mode, 'e', letters) ? O_CLOEXEC : 0);
}

static int open_for_stream(const char *path, int flags)
{
	int fd = files_open(AT_FDCWD, path, flags, NEW_FILE_MODE), saved = errno;

	// So that ftell gives the size at once.
	if (fd < 0 || !(flags & O_APPEND) || (flags & O_ACCMODE) != O_WRONLY)
		return fd;
	if (SYS(lseek, fd, 0, SEEK_END) < 0 && errno != ESPIPE) {
		sys_close(fd);
		return -1;
	}
	errno = saved;
	return fd;
}

// Lets libc set a stream up on /dev/null, then puts `fd` under it. Takes fd over.
static FILE *stream_over(int fd, int flags, const char *mode, FILE *reused)
{
	char buffer[MODE_SIZE];
	struct text shared = TEXT_OVER(buffer);
	sigset_t all, before;
	FILE *stream;

	for (size_t i = 0; mode[i]; i++)
		if (mode[i] != 'x' || i > strcspn(mode, ","))
			text_add_char(&shared, mode[i]);
	// That open waits for the supervisor, and must not be interrupted.
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	stream = reused ? NEXT(freopen)("/dev/null", buffer, reused)
			: NEXT(fopen)("/dev/null", buffer);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (!stream) {
		sys_close(fd);
		return NULL;
	}
	if (reused) {
		SYS(dup3, fd, fileno(stream), flags & O_CLOEXEC);
		sys_close(fd);
	} else {
		// Closing fd would drop the program's record locks on the file.
		sys_close(fileno(stream));
		stream->_fileno = fd;
	}
	// libc has noted the position in /dev/null.
	stream->_offset = -1;
	return stream;
}

// Opened here so that the file is checked once, and the supervisor is not asked.
static FILE *open_read_stream(const char *path, const char *mode)
{
	int fd = files_open(AT_FDCWD, path, strchr(mode, 'e') ? O_RDONLY | O_CLOEXEC : O_RDONLY, 0);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);

	if (!stream)
		sys_close(fd);
	return stream;
}

static FILE *open_stream(const char *path, const char *mode)
{
	int flags = flags_of(mode), fd;
	FILE *stream;

	if (flags == O_RDONLY && *mode == 'r' && !strchr(mode, ',') && secrets_are_hidden())
		return open_read_stream(path, mode);
	if (flags == O_RDONLY)
		return secrets_check(AT_FDCWD, path) < 0 ? NULL : NEXT(fopen)(path, mode);
	fd = open_for_stream(path, flags);
	if (fd < 0)
		return NULL;
	// fdopen knows nothing of ",ccs=".
	if (strchr(mode, ','))
		return stream_over(fd, flags, mode, NULL);
	stream = fdopen(fd, (flags & O_ACCMODE) == O_WRONLY ? (*mode == 'a' ? "a" : "w")
							    : (*mode == 'a' ? "a+" : "r+"));
	if (!stream)
		sys_close(fd);
	return stream;
}

HOOK FILE *fopen(const char *restrict path, const char *restrict mode)
{
	return open_stream(path, mode);
}

HOOK int fclose(FILE *stream)
{
	int cause;

	if (!stream || !created_may_have_fd(stream->_fileno))
		return NEXT(fclose)(stream);
	if (fflush(stream) == 0) {
		created_closing(stream->_fileno);
		return NEXT(fclose)(stream);
	}
	cause = errno;
	NEXT(fclose)(stream);
	errno = cause;
	return EOF;
}

HOOK FILE *setmntent(const char *path, const char *mode)
{
	char buffer[MODE_SIZE];
	struct text full = TEXT_OVER(buffer);
	FILE *stream;

	text_add(&full, mode);
	text_add(&full, "ce");
	stream = open_stream(path, buffer);
	if (stream)
		__fsetlocking(stream, FSETLOCKING_BYCALLER);
	return stream;
}

// A freopen that fails closes the stream.
static FILE *fail_to_reopen(FILE *stream)
{
	int cause = errno;

	NEXT(freopen)("", "r", stream);
	errno = cause;
	return NULL;
}

HOOK FILE *freopen(const char *restrict path, const char *restrict mode, FILE *restrict stream)
{
	int flags = flags_of(mode), saved = errno, fd, old;
	char same[FD_PATH_SIZE];

	if (path && secrets_check(AT_FDCWD, path) < 0)
		return fail_to_reopen(stream);
	if (flags == O_RDONLY)
		return NEXT(freopen)(path, mode, stream);
	fflush(stream);
	old = fileno(stream);
	errno = saved;
	fd = open_for_stream(path ? path : path_of_fd(same, old), flags);
	// The stream's descriptor had been closed, and libc is about to reuse its number.
	if (fd >= 0 && fd == old)
		fd = (int)SYS(fcntl, old, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? fail_to_reopen(stream) : stream_over(fd, flags, mode, stream);
}

HOOK_ALIAS(fopen64, fopen);
HOOK_ALIAS(freopen64, freopen);
