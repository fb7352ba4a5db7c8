// SPDX-License-Identifier: MIT
#include "cli/run/background.h"

#include "cli/run/descriptors.h"
#include "common/sys.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

void background_run(void (*job)(void *context), void *context, int timeout_ms)
{
	struct pollfd ended = { .events = POLLIN };
	pid_t child = fork();

	if (child == 0) {
		daemonize("belay-janitor");
		job(context);
		_exit(EXIT_SUCCESS);
	}
	ended.fd = child > 0 && timeout_ms != 0 ? (int)SYS(pidfd_open, child) : -1;
	if (ended.fd >= 0)
		poll(&ended, 1, timeout_ms);
	sys_close(ended.fd);
}
