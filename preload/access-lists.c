// SPDX-License-Identifier: MIT
// Setting an access list sets the mode too, and is how `cp -a` does it.
#include "common/sys.h"
#include "preload/files.h"
#include "preload/next.h"

#include <sys/xattr.h>

static int before_setting(int fd, const char *path, const char *name)
{
	bool sets_mode = name && sys_can_read(name) && strcmp(name, "system.posix_acl_access") == 0;

	return sets_mode ? files_keep_mode(fd, path) : 0;
}

HOOK int setxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
	return path && before_setting(-1, path, name) < 0
		       ? -1
		       : NEXT(setxattr)(path, name, value, size, flags);
}

HOOK int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags)
{
	return before_setting(fd, NULL, name) < 0 ? -1
						  : NEXT(fsetxattr)(fd, name, value, size, flags);
}
