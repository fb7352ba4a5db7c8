// SPDX-License-Identifier: MIT
// Usage: host SCENE
// A program that makes life hard for a guest. Most scenes remove "gone" and empty "cut".
#include "common/sys.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition "\n")
#define THREADS 4
#define FILES_EACH 50
#define PAGE 4096
// What the library may use of a signal stack, beyond the kernel's own frame.
#define STACK_ALLOWANCE 6144

static void check(bool holds, const char *text)
{
	if (!holds)
		_exit(write(STDOUT_FILENO, text, strlen(text)) < 0 ? 2 : 1);
}

static void destroy(void)
{
	errno = EDOM;
	CHECK(unlink("gone") == 0);
	CHECK(truncate("cut", 0) == 0);
	CHECK(errno == EDOM);
}

static void reap(pid_t child)
{
	int status = -1;

	while (waitpid(child, &status, 0) < 0)
		CHECK(errno == EINTR);
	CHECK(status == 0);
}

static void destroy_on_signal(int signal)
{
	(void)signal;
	destroy();
}

static void in_handler(void)
{
	size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + STACK_ALLOWANCE;
	char *fence =
		mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sigaction action = { .sa_handler = destroy_on_signal, .sa_flags = SA_ONSTACK };

	CHECK(mprotect(fence, PAGE, PROT_NONE) == 0);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = fence + PAGE, .ss_size = size }, NULL) == 0);
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
}

static void *destroy_in_thread(void *unused)
{
	destroy();
	return unused;
}

static void on_small_stack(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	CHECK(pthread_create(&thread, &attributes, destroy_in_thread, NULL) == 0);
	pthread_join(thread, NULL);
}

static void remove_numbered(int number)
{
	char name[] = { (char)('0' + number / 100), (char)('0' + number / 10 % 10),
			(char)('0' + number % 10), '\0' };

	CHECK(unlink(name) == 0);
}

static void remove_in_vfork_child(int number)
{
	pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

	if (child == 0) {
		remove_numbered(number); // NOLINT(clang-analyzer-unix.Vfork)
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	reap(child);
}

// Removes 000 to 079: the odd ones in children.
static void between_vforks(void)
{
	for (int i = 0; i < 80; i += 2) {
		remove_numbered(i);
		remove_in_vfork_child(i + 1);
	}
}

static _Atomic int next_for_signal = THREADS * FILES_EACH;

static void remove_on_signal(int signal)
{
	int number = next_for_signal++;

	(void)signal;
	if (number < (THREADS + 1) * FILES_EACH)
		remove_numbered(number);
}

static void *remove_share(void *first)
{
	for (int i = *(int *)first; i < *(int *)first + FILES_EACH; i++) {
		pid_t child = i % 5 ? -1 : fork();

		if (child <= 0)
			remove_numbered(i);
		if (child == 0)
			_exit(0);
		if (child > 0)
			reap(child);
	}
	return NULL;
}

// Removes 000 to 249 from threads, their children and a signal handler at once.
static void in_a_storm(void)
{
	const struct itimerval often = { { 0, 500 }, { 0, 500 } };
	pthread_t threads[THREADS];
	int firsts[THREADS];

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = remove_on_signal }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int i = 0; i < THREADS; i++) {
		firsts[i] = i * FILES_EACH;
		CHECK(pthread_create(&threads[i], NULL, remove_share, &firsts[i]) == 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	while (next_for_signal < (THREADS + 1) * FILES_EACH)
		pause();
}

static int count_entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;

	while (folder && readdir(folder))
		count++;
	CHECK(folder && closedir(folder) == 0);
	return count;
}

static void take_lock(const char *path)
{
	CHECK(lockf(open(path, O_WRONLY | O_APPEND), F_LOCK, 0) == 0);
}

// The lock sends the library's work to a child.
static void leaving_no_trace(void)
{
	int descriptors;
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	descriptors = count_entries("/proc/self/fd");
	CHECK(unlink("gone") == 0);
	take_lock("cut");
	CHECK(truncate("cut", 0) == 0);
	CHECK(count_entries("/proc/self/fd") == descriptors + 1);
	CHECK(count_entries("/proc/self/task") == 3);
	CHECK(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
	CHECK(sigpending(&signals) == 0 && sigisemptyset(&signals));
}

// Every low descriptor becomes "own", which must stay empty even when a call is refused.
static void after_closing_all(void)
{
	CHECK(unlink("gone") == 0);
	closefrom(0);
	for (int fd = 0; fd < 20; fd++)
		CHECK(open("own", O_WRONLY | O_CREAT | O_APPEND, 0644) == fd);
	CHECK(truncate("cut", 0) == 0);
	CHECK(mkdir("../.config/belay", 0700) < 0);
}

static void with_no_descriptor_free(void)
{
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16, 16 }) == 0);
	while (dup(0) >= 0)
		continue;
	destroy();
}

static void with_no_memory_free(void)
{
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ PAGE, PAGE }) == 0);
	destroy();
}

static void not_dumpable(void)
{
	CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
	destroy();
}

static void still_locked(void)
{
	pid_t child;

	destroy();
	CHECK(open("cut", O_RDWR) >= 0);
	CHECK(fopen("cut", "a,ccs=UTF-8") != NULL);
	child = fork();
	if (child == 0)
		_exit(lockf(open("cut", O_WRONLY | O_APPEND), F_TLOCK, 0) == 0);
	reap(child);
}

static void with_a_lock(void)
{
	const struct flock whole = { .l_type = F_RDLCK };

	CHECK(fcntl(open("cut", O_RDONLY), F_SETLK, &whole) == 0);
	still_locked();
}

static void with_a_lock_across_exec(void)
{
	take_lock("cut");
	CHECK(execl("/proc/self/exe", "host", "still_locked", NULL) == 0);
}

// What chance can do: the argument that a caller leaves out is read from its stack.
static void with_a_stale_mark(void)
{
	CHECK(syscall(SYS_unlinkat, AT_FDCWD, "gone", 0L, 0L, 0L, (long)SYS_MARK_KEPT) == 0);
	CHECK(syscall(SYS_truncate, "cut", 0L, 0L, 0L, 0L, (long)SYS_MARK_KEEP) == 0);
}

static void *open_fifo(void *unused)
{
	open("fifo", O_WRONLY);
	return unused;
}

static void cancelling_an_open(void)
{
	pthread_t thread;
	void *result = NULL;

	CHECK(mkfifo("fifo", 0600) == 0);
	CHECK(pthread_create(&thread, NULL, open_fifo, NULL) == 0);
	usleep(20000);
	CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
	CHECK(result == PTHREAD_CANCELED && unlink("fifo") == 0);
	destroy();
}

// Some programs want only the name, and remove the file at once.
static void naming_temporaries(void)
{
	for (int i = 0; i < 2; i++) {
		char name[] = "XXXXXX";

		CHECK(mkstemp(name) >= 0 && unlink(name) == 0);
		CHECK(dprintf(STDOUT_FILENO, "%s\n", name) > 0);
	}
}

static void naming_across_forks(void)
{
	for (int i = 0; i < 3; i++) {
		pid_t child = fork();

		if (child == 0) {
			naming_temporaries();
			_exit(0);
		}
		reap(child);
	}
}

static void already_done(void)
{
}

static void before_constructors(int argc, char **argv, char **envp)
{
	(void)envp;
	if (argc == 2 && strcmp(argv[1], "already_done") == 0)
		destroy();
}

__attribute__((used, section(".preinit_array"))) static void (*const early)(int, char **, char **) =
	before_constructors;

// clang-format off
#define SCENE(name) { #name, name }
// clang-format on

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	SCENE(destroy),
	SCENE(in_handler),
	SCENE(on_small_stack),
	SCENE(between_vforks),
	SCENE(in_a_storm),
	SCENE(leaving_no_trace),
	SCENE(after_closing_all),
	SCENE(with_no_descriptor_free),
	SCENE(with_no_memory_free),
	SCENE(not_dumpable),
	SCENE(still_locked),
	SCENE(with_a_lock),
	SCENE(with_a_lock_across_exec),
	SCENE(with_a_stale_mark),
	SCENE(cancelling_an_open),
	SCENE(naming_across_forks),
	SCENE(already_done),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
