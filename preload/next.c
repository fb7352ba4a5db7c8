// SPDX-License-Identifier: MIT
#include "preload/next.h"

#include "backends/trash/keep/environment.h"
#include "backends/trash/keep/extent.h"
#include "backends/trash/keep/process.h"
#include "backends/trash/keep/step.h"

#include <errno.h>
#include <pthread.h>

#define NEXT_NAME(name) #name,
static const char names[][32] = { NEXT_FUNCTIONS(NEXT_NAME) };

static _Atomic(any_function) found[NEXT_COUNT];

// pthread_atfork wants this from the start-up files, which the library goes without.
void *const __dso_handle = NULL;

static long fail_with_number(void)
{
	errno = ENOSYS;
	return -1;
}

static void *fail_with_null(void)
{
	errno = ENOSYS;
	return NULL;
}

any_function next_find(enum next_function function)
{
	if (!found[function])
		found[function] = symbol_next(names[function]);
	if (found[function])
		return found[function];
	if (function == NEXT_fopen || function == NEXT_freopen || function == NEXT_popen ||
	    function == NEXT_readdir || function == NEXT_sem_open)
		return (any_function)fail_with_null;
	return (any_function)fail_with_number;
}

// Otherwise each child of a shell started with a bare LD_PRELOAD would begin a run of its own.
static void join_before_fork(void)
{
	int saved = errno;

	process_author();
	errno = saved;
}

__attribute__((constructor)) void next_start(void)
{
	static atomic_bool started;
	const char *self;
	int saved;

	if (started)
		return;
	saved = errno;
	self = symbol_own_file();
	process_start(PART_LIBRARY, self ? self : LIBRARY_NAME);
	started = true;
	if (!process_settings())
		pthread_atfork(join_before_fork, NULL, NULL);
	errno = saved;
}

__attribute__((destructor)) static void finish(void)
{
	extent_finish();
	step_end_program();
}

// AddressSanitizer asks for this before it reads its environment.
HOOK const char *__asan_default_options(void);
HOOK const char *__asan_default_options(void)
{
	return ASAN_OPTION;
}
