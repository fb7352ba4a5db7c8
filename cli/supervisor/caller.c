// SPDX-License-Identifier: MIT
// A thread is remembered until a sweep finds it gone, and a process while one of its threads is.
#include "cli/supervisor/caller.h"

#include "cli/supervisor/inspect.h"
#include "common/array.h"

#include <pthread.h>
#include <stdlib.h>

struct thread {
	pid_t tid;
	struct process *process;
	struct pending *pending;
	int number;     // of the call in pending
	unsigned users; // calls being served: more than one only after an interruption
};

static struct {
	pthread_mutex_t sweeping; // taken first; only its holder removes threads
	pthread_mutex_t lock;     // never held while a user's file is touched
	pthread_cond_t first_pending;
	struct thread *threads;
	size_t count;
	size_t sweep_at;
	bool has_pending; // some call may be pending
} known = { .sweeping = PTHREAD_MUTEX_INITIALIZER,
	    .lock = PTHREAD_MUTEX_INITIALIZER,
	    .first_pending = PTHREAD_COND_INITIALIZER };

static bool is_alive(const struct thread *thread)
{
	return SYS(tgkill, thread->process->author.pid, thread->tid, 0) == 0 || errno != ESRCH;
}

static void release_process(struct process *process)
{
	for (size_t i = 0; i < known.count; i++)
		if (known.threads[i].process == process)
			return;
	free(process);
}

// Whether the thread is blocked anywhere but in the pending call.
static bool has_moved_on(const struct thread *thread)
{
	char path[32], now[32];

	snprintf(path, sizeof(path), "/proc/%d/syscall", thread->tid);
	return sys_read_file(AT_FDCWD, path, now, sizeof(now)) > 0 &&
	       !text_starts_with(now, "running") && strtol(now, NULL, 10) != thread->number;
}

static void sweep_thread(size_t index)
{
	struct thread thread = known.threads[index];
	bool ended = thread.users == 0 && !is_alive(&thread);

	if (!ended && !(thread.pending && has_moved_on(&thread))) {
		known.has_pending |= thread.pending != NULL;
		return;
	}
	known.threads[index].pending = NULL;
	if (ended)
		known.threads[index] = known.threads[--known.count];
	pthread_mutex_unlock(&known.lock);
	pending_settle(thread.pending);
	pthread_mutex_lock(&known.lock);
	release_process(thread.process);
}

// Unlocks known.sweeping.
static void sweep(void)
{
	pthread_mutex_lock(&known.lock);
	known.has_pending = false;
	for (size_t i = known.count; i-- > 0;)
		sweep_thread(i);
	if (known.has_pending)
		pthread_cond_signal(&known.first_pending);
	// While there are few, each new thread brings a sweep.
	known.sweep_at = known.count + 1 + known.count / 8;
	pthread_mutex_unlock(&known.lock);
	pthread_mutex_unlock(&known.sweeping);
}

static struct process *process_of(const struct settings *settings, int proc)
{
	pid_t pid = inspect_process_id(proc);
	struct process *process;

	for (size_t i = 0; i < known.count; i++)
		if (known.threads[i].process->author.pid == pid)
			return known.threads[i].process;
	process = pid > 0 ? malloc(sizeof(*process)) : NULL;
	if (process)
		*process = (struct process){ .author = { settings, settings->run, .pid = pid,
							 .foreign = true } };
	return process;
}

static struct thread *find_thread(const struct caller *caller, const struct settings *settings)
{
	struct process *process;
	struct thread *thread;

	for (size_t i = 0; i < known.count; i++)
		if (known.threads[i].tid == caller->tid && is_alive(&known.threads[i]))
			return &known.threads[i];
	process = process_of(settings, caller->proc);
	thread = process ? ARRAY_PUSH(known.threads, known.count) : NULL;
	if (thread)
		*thread = (struct thread){ caller->tid, .process = process };
	else if (process)
		release_process(process);
	return thread;
}

int caller_get(struct caller *caller, const struct settings *settings, pid_t tid, int number)
{
	struct thread *thread;
	char path[32];
	bool crowded;

	snprintf(path, sizeof(path), "/proc/%d", tid);
	*caller = (struct caller){ tid, .proc = sys_open(AT_FDCWD, path, O_PATH, 0) };
	if (caller->proc < 0)
		return -1;
	pthread_mutex_lock(&known.lock);
	thread = find_thread(caller, settings);
	if (thread) {
		thread->users++;
		thread->number = number;
		caller->process = thread->process;
		caller->pending = thread->pending;
		thread->pending = NULL;
	}
	crowded = known.count >= known.sweep_at;
	pthread_mutex_unlock(&known.lock);
	if (crowded && pthread_mutex_trylock(&known.sweeping) == 0)
		sweep();
	if (!thread)
		sys_close(caller->proc);
	return thread ? 0 : -1;
}

void caller_put(struct caller *caller)
{
	sys_close(caller->proc);
	pthread_mutex_lock(&known.lock);
	for (struct thread *thread = known.threads; thread < known.threads + known.count;
	     thread++) {
		if (thread->tid == caller->tid && thread->process == caller->process) {
			pending_drop(thread->pending);
			thread->pending = caller->pending;
			thread->users--;
			break;
		}
	}
	if (caller->pending && !known.has_pending) {
		known.has_pending = true;
		pthread_cond_signal(&known.first_pending);
	}
	pthread_mutex_unlock(&known.lock);
}

void caller_await_pending(void)
{
	pthread_mutex_lock(&known.lock);
	while (!known.has_pending)
		pthread_cond_wait(&known.first_pending, &known.lock);
	pthread_mutex_unlock(&known.lock);
}

void caller_sweep(void)
{
	pthread_mutex_lock(&known.sweeping);
	sweep();
}
