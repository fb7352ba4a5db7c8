// SPDX-License-Identifier: MIT
// The mkstemp family. libc's own way of making a temporary passes no hook.
#include "common/hash.h"
#include "common/sys.h"
#include "preload/files.h"
#include "preload/next.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#define PLACEHOLDER "XXXXXX"
#define PLACEHOLDER_LENGTH (sizeof(PLACEHOLDER) - 1)

static void fill_placeholder(char *placeholder, int tries)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
	int64_t now = sys_now();
	uint64_t random = hash_number((uintptr_t)&now + (unsigned)tries, (uint64_t)now);

	// O_EXCL makes any name safe, so the clock will do, unless it stands still as faketime's
	// can.
	if (tries > 0 || sys_now() == now)
		SYS(getrandom, (long)&random, sizeof(random), GRND_NONBLOCK);
	for (size_t i = 0; i < PLACEHOLDER_LENGTH; i++, random /= sizeof(letters) - 1)
		placeholder[i] = letters[random % (sizeof(letters) - 1)];
}

static int make_temporary(mode_t type, char *template, int suffix_length, int flags)
{
	size_t length = strlen(template), tail = PLACEHOLDER_LENGTH + (size_t)suffix_length;
	int saved = errno, result = -1;

	if (suffix_length < 0 || length < tail ||
	    memcmp(template + length - tail, PLACEHOLDER, PLACEHOLDER_LENGTH) != 0) {
		errno = EINVAL;
		return -1;
	}
	errno = EEXIST;
	for (int tries = 0; result < 0 && errno == EEXIST && tries < TMP_MAX; tries++) {
		fill_placeholder(template + length - tail, tries);
		if (type == S_IFDIR)
			result = files_mkdir(AT_FDCWD, template, S_IRWXU);
		else
			result = files_open(AT_FDCWD, template,
					    (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL,
					    S_IRUSR | S_IWUSR);
	}
	if (result >= 0)
		errno = saved;
	return result;
}

HOOK int mkstemp(char *template)
{
	return make_temporary(S_IFREG, template, 0, 0);
}

HOOK int mkostemp(char *template, int flags)
{
	return make_temporary(S_IFREG, template, 0, flags);
}

HOOK int mkstemps(char *template, int suffix_length)
{
	return make_temporary(S_IFREG, template, suffix_length, 0);
}

HOOK int mkostemps(char *template, int suffix_length, int flags)
{
	return make_temporary(S_IFREG, template, suffix_length, flags);
}

HOOK char *mkdtemp(char *template)
{
	return make_temporary(S_IFDIR, template, 0, 0) < 0 ? NULL : template;
}

HOOK_ALIAS(mkstemp64, mkstemp);
HOOK_ALIAS(mkostemp64, mkostemp);
HOOK_ALIAS(mkstemps64, mkstemps);
HOOK_ALIAS(mkostemps64, mkostemps);
