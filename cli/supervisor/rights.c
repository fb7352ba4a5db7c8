// SPDX-License-Identifier: MIT
// The raw calls change this thread alone, where libc's would change them all.
#include "cli/supervisor/rights.h"

#include "cli/supervisor/inspect.h"
#include "common/sys.h"

#include <errno.h>
#include <unistd.h>

static _Thread_local uid_t assumed; // 0: none

void rights_assume(int proc)
{
	struct credentials caller;
	int saved = errno;

	// Too many rights cost a needless copy; too few would let something go unkept.
	if (!assumed && geteuid() == 0 && inspect_credentials(proc, &caller) == 0 &&
	    caller.uid != 0 && !caller.capable &&
	    SYS(setgroups, (long)caller.group_count, (long)caller.groups) == 0) {
		SYS(setfsgid, caller.gid);
		SYS(setfsuid, caller.uid);
		assumed = caller.uid;
	}
	errno = saved;
}

void rights_resume(void)
{
	int saved = errno;

	if (assumed) {
		SYS(setfsuid, 0);
		SYS(setfsgid, getegid());
		SYS(setgroups, 0, 0);
		assumed = 0;
	}
	errno = saved;
}

uid_t rights_user(void)
{
	return assumed ? assumed : geteuid();
}
