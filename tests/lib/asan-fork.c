// SPDX-License-Identifier: MIT
// Linked into belay in a build with sanitizers. The janitor is forked from a process with threads.
// glibc keeps its allocator usable in such a child, but GCC 12's AddressSanitizer does not: the
// child waits for ever on a lock that another thread held. So no fork happens during these calls.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>

// AddressSanitizer allocates before its shadow memory is there.
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define EXPORTED __attribute__((visibility("default"))) UNCHECKED

static atomic_flag busy = ATOMIC_FLAG_INIT;
static _Thread_local unsigned depth;

UNCHECKED static void lock(void)
{
	if (depth++ == 0)
		while (atomic_flag_test_and_set(&busy))
			sched_yield();
}

UNCHECKED static void unlock(void)
{
	if (--depth == 0)
		atomic_flag_clear(&busy);
}

__attribute__((constructor)) static void lock_around_fork(void)
{
	pthread_atfork(lock, unlock, unlock);
}

#define SERIALIZE(name, parameters, arguments)                                                     \
	void *real_##name parameters __asm__("__interceptor_" #name);                              \
	void *locked_##name parameters __asm__(#name);                                             \
	EXPORTED void *locked_##name parameters                                                    \
	{                                                                                          \
		void *result;                                                                      \
                                                                                                   \
		lock();                                                                            \
		result = real_##name arguments;                                                    \
		unlock();                                                                          \
		return result;                                                                     \
	}

SERIALIZE(malloc, (size_t size), (size))
SERIALIZE(calloc, (size_t count, size_t size), (count, size))
SERIALIZE(realloc, (void *old, size_t size), (old, size))
SERIALIZE(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
SERIALIZE(strdup, (const char *string), (string))
SERIALIZE(strndup, (const char *string, size_t length), (string, length))

void real_free(void *block) __asm__("__interceptor_free");
void locked_free(void *block) __asm__("free");

EXPORTED void locked_free(void *block)
{
	lock();
	real_free(block);
	unlock();
}
