// SPDX-License-Identifier: MIT
// Usage: rawcalls CALL [PATH]...
// Makes a row of system calls by number, and prints a line for each that fails. A call that takes
// a folder gets its path's, as a descriptor. Whatever is opened for writing gets the text "new".
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/landlock.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define IS(name) (strcmp(call, name) == 0)
#define AT(path) folder_of(path), name_of(path)
#define UNKNOWN (-2)
#define FCHMODAT2 (SYS_openat2 + 15)
#define THREADS 16
#define NOBODY 65534

// Newer architectures lack the calls that take no folder.
#ifdef SYS_open
#define OLD(name, newer, ...) syscall(SYS_##name, __VA_ARGS__)
#else
#define OLD(name, newer, ...) newer(__VA_ARGS__)
#endif
#ifndef SYS_truncate64
#define SYS_truncate64 SYS_truncate
#define SYS_ftruncate64 SYS_ftruncate
#endif

static int folder_of(const char *path)
{
	char copy[4096];

	snprintf(copy, sizeof(copy), "%s", path);
	return open(dirname(copy), O_PATH);
}

static const char *name_of(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static long fill(long fd)
{
	return fd < 0 || write((int)fd, "new", 3) < 0 ? -1 : close((int)fd);
}

static long open_how(int dirfd, const char *path, int flags, int resolve)
{
	struct open_how how = { .flags = flags, .resolve = resolve };

	return syscall(SYS_openat2, dirfd, path, &how, sizeof(how));
}

static long cut_read_only(const char *path)
{
	int fd = open(path, O_WRONLY | O_APPEND);

	return fchmod(fd, 0444) < 0 ? -1 : syscall(SYS_ftruncate, fd, 0);
}

static long link_unnamed(const char *path)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d",
		 openat(folder_of(path), ".", O_TMPFILE | O_WRONLY, 0600));
	return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

// Each thread makes and removes a temporary for every file of its own folder, and then that file.
static void *empty_folder(void *folder)
{
	char path[4096];

	for (int i = 1;; i++) {
		snprintf(path, sizeof(path), "%s/temporary", (char *)folder);
		if (fill(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600)) < 0 || unlink(path) < 0)
			return folder;
		snprintf(path, sizeof(path), "%s/%d", (char *)folder, i);
		if (unlink(path) < 0)
			return errno == ENOENT ? NULL : folder;
	}
}

static long empty_folders(const char *top)
{
	static char folders[THREADS][256];
	pthread_t threads[THREADS];
	long result = 0;
	void *failed;

	for (int i = 0; i < THREADS; i++) {
		snprintf(folders[i], sizeof(folders[i]), "%s/%d", top, i + 1);
		if (pthread_create(&threads[i], NULL, empty_folder, folders[i]) != 0)
			abort();
	}
	for (int i = 0; i < THREADS; i++)
		if (pthread_join(threads[i], &failed) != 0 || failed)
			result = -1;
	return result;
}

static long unlink_patiently(const char *folder)
{
	char path[4096];

	for (int i = 1;;) {
		snprintf(path, sizeof(path), "%s/%d", folder, i);
		if (unlink(path) == 0)
			i++;
		else if (errno != EINTR)
			return errno == ENOENT ? 0 : -1;
	}
}

static void ignore(int signal)
{
	(void)signal;
}

// Without SA_RESTART.
static long start_alarms(void)
{
	const struct itimerval often = { { 0, 200 }, { 0, 200 } };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	return setitimer(ITIMER_REAL, &often, NULL);
}

static long forbid_changes(void)
{
	const struct landlock_ruleset_attr rules = { LANDLOCK_ACCESS_FS_WRITE_FILE |
						     LANDLOCK_ACCESS_FS_REMOVE_FILE |
						     LANDLOCK_ACCESS_FS_REMOVE_DIR };
	long fd = syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return fd < 0 ? -1 : syscall(SYS_landlock_restrict_self, fd, 0);
}

static long call_plain(const char *call)
{
	char bytes[256] = "";

	if (IS("io_uring"))
		return syscall(SYS_io_uring_setup, 1, bytes);
	if (IS("bad-address"))
		return syscall(SYS_unlinkat, AT_FDCWD, 1L, 0);
	if (IS("undumpable"))
		return prctl(PR_SET_DUMPABLE, 0);
	if (IS("nobody"))
		return setgid(NOBODY) < 0 ? -1 : setuid(NOBODY);
	if (IS("landlock"))
		return forbid_changes();
	if (IS("alarms"))
		return start_alarms();
	return IS("await-input") ? read(STDIN_FILENO, bytes, 1) : UNKNOWN;
}

static long call_opening(const char *call, const char *path)
{
	if (IS("open"))
		return fill(OLD(open, open, path, O_WRONLY | O_TRUNC));
	if (IS("openat"))
		return fill(syscall(SYS_openat, AT(path), O_RDWR));
	if (IS("openat2"))
		return fill(open_how(AT(path), O_WRONLY, 0));
	if (IS("openat2-in-root"))
		return fill(open_how(folder_of("."), path, O_WRONLY, RESOLVE_IN_ROOT));
	if (IS("creat"))
		return fill(OLD(creat, creat, path, 0644));
	if (IS("append"))
		return fill(open(path, O_WRONLY | O_APPEND));
	if (IS("read"))
		return OLD(open, open, path, O_RDONLY) < 0 ? -1 : openat(AT(path), O_RDONLY);
	if (IS("read-truncating"))
		return open(path, O_RDONLY | O_TRUNC);
	if (IS("truncate"))
		return syscall(SYS_truncate, path, 1);
	if (IS("truncate64"))
		return syscall(SYS_truncate64, path, 0L, 0L, 0L);
	if (IS("ftruncate"))
		return syscall(SYS_ftruncate, open(path, O_WRONLY | O_APPEND), 1);
	if (IS("ftruncate64"))
		return syscall(SYS_ftruncate64, open(path, O_WRONLY | O_APPEND), 0L, 0L, 0L);
	if (IS("punch"))
		return fallocate(open(path, O_WRONLY | O_APPEND),
				 FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 2);
	if (IS("reserve"))
		return fallocate(open(path, O_WRONLY | O_APPEND), FALLOC_FL_KEEP_SIZE, 0, 99);
	return IS("ftruncate-read-only") ? cut_read_only(path) : UNKNOWN;
}

static long call_naming(const char *call, const char *path)
{
	if (IS("unlink"))
		return OLD(unlink, unlink, path);
	if (IS("unlinkat"))
		return syscall(SYS_unlinkat, AT(path), 0);
	if (IS("rmdir"))
		return OLD(rmdir, rmdir, path);
	if (IS("rmdirat"))
		return syscall(SYS_unlinkat, AT(path), AT_REMOVEDIR);
	if (IS("chmod"))
		return OLD(chmod, chmod, path, 0700);
	if (IS("fchmod"))
		return syscall(SYS_fchmod, open(path, O_RDONLY), 0700);
	if (IS("fchmodat"))
		return syscall(SYS_fchmodat, AT(path), 0700);
	if (IS("fchmodat2"))
		return syscall(FCHMODAT2, AT(path), 0700, AT_SYMLINK_NOFOLLOW);
	if (IS("fchmodat2-empty"))
		return syscall(FCHMODAT2, open(path, O_PATH), "", 0700, AT_EMPTY_PATH);
	if (IS("mkdir"))
		return OLD(mkdir, mkdir, path, 0755);
	if (IS("mkdirat"))
		return syscall(SYS_mkdirat, AT(path), 0755);
	if (IS("symlink"))
		return OLD(symlink, symlink, "target", path);
	if (IS("symlinkat"))
		return syscall(SYS_symlinkat, "target", AT(path));
	if (IS("link-unnamed"))
		return link_unnamed(path);
	if (IS("chdir"))
		return chdir(path);
	if (IS("threads"))
		return empty_folders(path);
	return IS("unlink-all") ? unlink_patiently(path) : call_opening(call, path);
}

static long call_with_two(const char *call, const char *path, const char *to)
{
	if (IS("rename"))
		return OLD(rename, rename, path, to);
	if (IS("renameat"))
		return renameat(AT(path), AT(to));
	if (IS("renameat2"))
		return syscall(SYS_renameat2, AT(path), AT(to), 0);
	if (IS("exchange"))
		return syscall(SYS_renameat2, AT(path), AT(to), RENAME_EXCHANGE);
	if (IS("link"))
		return OLD(link, link, path, to);
	return IS("linkat") ? syscall(SYS_linkat, AT(path), AT(to), 0) : UNKNOWN;
}

int main(int argc, char **argv)
{
	int status = 0;

	for (int i = 1; i < argc; i++) {
		const char *call = argv[i];
		long result = call_plain(call);

		if (result == UNKNOWN && ++i < argc)
			result = call_naming(call, argv[i]);
		if (result == UNKNOWN && ++i < argc)
			result = call_with_two(call, argv[i - 1], argv[i]);
		if (result == UNKNOWN) {
			fprintf(stderr, "rawcalls: unknown or incomplete call: %s\n", call);
			return 2;
		}
		if (result < 0) {
			dprintf(STDOUT_FILENO, "%s: %s\n", call, strerror(errno));
			status = 1;
		}
	}
	return status;
}
