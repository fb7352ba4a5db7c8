// SPDX-License-Identifier: MIT
#include "cli/run/signals.h"

#include <sys/signalfd.h>
#include <time.h>

static sigset_t set_of(int number)
{
	sigset_t set;

	if (number == ANY_SIGNAL) {
		sigfillset(&set);
	} else {
		sigemptyset(&set);
		sigaddset(&set, number);
	}
	return set;
}

bool signal_is_pending(int number)
{
	sigset_t pending;

	return sigpending(&pending) == 0 && sigismember(&pending, number) == 1;
}

bool signal_is_stop(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

bool signal_stop_is_pending(void)
{
	return signal_is_pending(SIGTSTP) || signal_is_pending(SIGTTIN) ||
	       signal_is_pending(SIGTTOU);
}

bool signal_take(int number, siginfo_t *info)
{
	sigset_t set = set_of(number);

	return sigtimedwait(&set, info, &(struct timespec){ 0 }) > 0;
}

void signal_deliver(int number)
{
	sigset_t set = set_of(number);

	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

int signal_watch(int number)
{
	sigset_t set = set_of(number);

	return signalfd(-1, &set, SFD_CLOEXEC);
}
