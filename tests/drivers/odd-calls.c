// SPDX-License-Identifier: MIT
// Usage: odd-calls failing|streams|temporaries
// Prints the result and errno of a table of calls, to be compared with and without belay. It
// expects what hooks.bats' make_oddments makes.
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define SHOW(call) (errno = EDOM, show(#call, (long)(call)))

// The compiler must not see what these are.
static void *volatile nothing, *volatile wild = (void *)8;

static long show(const char *call, long result)
{
	printf("  %s = %ld, %s\n", call, result, strerrorname_np(errno));
	return result;
}

// No call succeeds on any of these.
static void fail_on(const char *path)
{
	SHOW(unlink(path));
	SHOW(rmdir(path));
	SHOW(remove(path));
	SHOW(rename(path, "locked/new"));
	SHOW(rename("file", path));
	SHOW(renameat2(AT_FDCWD, "locked/file", AT_FDCWD, path, RENAME_EXCHANGE));
	SHOW(open(path, O_WRONLY | O_TRUNC));
	SHOW(creat(path, 0644));
	SHOW(open(path, O_WRONLY | O_CREAT | O_EXCL, 0644));
	SHOW(mkdir(path, 0700));
	SHOW(fopen(path, "w") != NULL);
	SHOW(truncate(path, 0));
	SHOW(link("file", path));
	SHOW(symlink("file", path));
	SHOW(syscall(SYS_unlinkat, AT_FDCWD, path, 0));
}

// Paths that start just before readable memory, and that run off its end.
static void fail_at_edges(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *fence = mmap(NULL, 4 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *start = fence + page;

	mprotect(start, 2 * page, PROT_READ | PROT_WRITE);
	fail_on(start - 1);
	memset(start, 'n', 2 * page);
	fail_on(start);
	fail_on(start + 2 * page - 1);
}

static void fail_by_path(void)
{
	static char long_name[300], long_path[5000];
	const char *paths[] = { "",        ".",      "..",     "/",           "file/",
				"file/x",  "none/x", "full",   "full/",       "full/.",
				"full/..", "link/",  "loop/x", "locked/file", "shut/file",
				long_name, long_path };

	memset(long_name, 'n', sizeof(long_name) - 1);
	memset(long_path, '/', sizeof(long_path) - 1);
	for (size_t i = 0; i < COUNT(paths); i++) {
		printf("%.20s\n", paths[i]);
		fail_on(paths[i]);
	}
	fail_on(nothing);
	fail_on(wild);
	fail_at_edges();
}

static void failing(void)
{
	const struct open_how no_links = { O_WRONLY | O_TRUNC, 0, RESOLVE_NO_SYMLINKS };
	char *const argv[] = { (char *)"true", NULL };
	int reading = open("file", O_RDONLY | O_APPEND);
	pid_t child;

	fail_by_path();
	SHOW(unlink("none"));
	SHOW(unlink("empty"));
	SHOW(rmdir("file"));
	SHOW(rmdir("folder-link"));
	SHOW(rmdir("folder-link/"));
	SHOW(unlinkat(AT_FDCWD, "file", 1));
	SHOW(unlinkat(99, "file", 0));
	SHOW(unlinkat(reading, "", 0));
	SHOW(rename("file", "file"));
	SHOW(rename("empty", "full"));
	SHOW(rename("full", "full/inside"));
	SHOW(rename("empty", "file"));
	SHOW(renameat2(AT_FDCWD, "file", AT_FDCWD, "link", RENAME_NOREPLACE));
	SHOW(renameat2(AT_FDCWD, "file", AT_FDCWD, "link", 1U << 20));
	SHOW(open("file", O_WRONLY | O_CREAT | O_EXCL, 0644));
	SHOW(open("file", O_WRONLY | O_TRUNC | O_DIRECTORY));
	SHOW(open("link", O_WRONLY | O_TRUNC | O_NOFOLLOW));
	SHOW(open("loop", O_WRONLY | O_TRUNC));
	SHOW(open("fifo", O_WRONLY | O_NONBLOCK));
	SHOW(truncate("file", -1));
	SHOW(ftruncate(reading, 0));
	SHOW(ftruncate(-1, 0));
	SHOW(fallocate(reading, FALLOC_FL_ZERO_RANGE, 0, 1));
	SHOW(fcntl(99, F_SETFL, 0));
	SHOW(lchmod("link", 0600));
	SHOW(lchmod("", 0600));
	SHOW(fchmodat(AT_FDCWD, "file", 0600, 1));
	SHOW(fchmod(AT_FDCWD, 0700));
	SHOW(chmod(wild, 0600));
	SHOW(mkdir("file", 0700));
	SHOW(syscall(SYS_openat2, AT_FDCWD, "link", &no_links, sizeof(no_links)));
	SHOW(syscall(SYS_openat2, AT_FDCWD, "file", &no_links, 1L));
	SHOW(syscall(SYS_openat2, AT_FDCWD, "file", wild, sizeof(no_links)));
	SHOW(syscall(-1));
	SHOW(execv("none", argv));
	SHOW(execv(wild, argv));
	SHOW(execve("/bin/true", argv, wild));
	SHOW(fexecve(99, argv, environ));
	SHOW(posix_spawn(&child, "none", NULL, NULL, argv, environ));
	SHOW(posix_spawn(&child, "/bin/true", NULL, NULL, argv, wild));
	SHOW(dup(0));
}

static void use_stream(FILE *stream, const char *path)
{
	char bytes[64] = "";
	int fd;

	if (!SHOW(stream != NULL))
		return;
	SHOW(fileno(stream));
	SHOW(fcntl(fileno(stream), F_GETFL));
	SHOW(fcntl(fileno(stream), F_GETFD));
	SHOW(ftell(stream));
	SHOW(fwide(stream, 0) > 0 ? (long)fgetwc(stream) : fgetc(stream));
	SHOW(fseek(stream, 0, SEEK_CUR));
	SHOW(fwide(stream, 0) > 0 ? fputws(L"\xe9", stream) : fputs("new", stream));
	SHOW(ftell(stream));
	SHOW(fclose(stream));
	fd = open(path, O_RDONLY);
	SHOW(read(fd, bytes, sizeof(bytes) - 1));
	puts(bytes);
	close(fd);
}

static void reset(void)
{
	int fd = creat("file", 0644);

	SHOW(write(fd, "old text", 8));
	close(fd);
	unlink("new");
}

static void use_mode(const char *mode, const char *path)
{
	FILE *stream;

	printf("%s as %s\n", path, mode);
	reset();
	errno = EDOM;
	stream = fopen(path, mode);
	show("fopen", 0);
	use_stream(stream, path);
	for (int same = 0; same < 2; same++) {
		reset();
		stream = fopen("file", "r");
		fgetc(stream);
		errno = EDOM;
		stream = freopen(same ? NULL : path, mode, stream);
		show("freopen", 0);
		use_stream(stream, same ? "file" : path);
	}
}

static void streams(void)
{
	static const char *const modes[] = {
		"r",  "r+",  "w",  "w+",       "a",           "a+",           "rb+",
		"wx", "w+x", "ax", "we",       "r+e",         "ae",           "wmc",
		"",   "z",   "+",  "rbbbbbb+", "w,ccs=UTF-8", "a+,ccs=UTF-8", "w,ccs=nonsense",
	};

	for (size_t i = 0; i < COUNT(modes); i++) {
		use_mode(modes[i], "file");
		use_mode(modes[i], "new");
	}
	SHOW(fopen("/proc/self/comm", "a") != NULL);
	close(0);
	SHOW(freopen("new", "w", stdin) == stdin);
	SHOW(fileno(stdin));
	SHOW(dup(1));
}

static void show_temporary(const char *name, long fd)
{
	struct stat status = { 0 };

	stat(name, &status);
	printf("%zu bytes, mode %o\n", strlen(name), status.st_mode);
	SHOW(fcntl((int)fd, F_GETFL));
	SHOW(fcntl((int)fd, F_GETFD));
	remove(name);
}

#define MAKE(call) (snprintf(name, sizeof(name), "%s", pattern), show_temporary(name, SHOW(call)))

static void temporaries(void)
{
	static const char *const patterns[] = { "tXXXXXX", "XXXXXX.c",    "XXXXXXXX",     "XXXXX",
						"",        "none/XXXXXX", "locked/XXXXXX" };
	char name[32];

	for (size_t i = 0; i < COUNT(patterns); i++) {
		const char *pattern = patterns[i];

		MAKE(mkstemp(name));
		MAKE(mkstemp64(name));
		MAKE(mkostemp(name, O_APPEND | O_CLOEXEC));
		MAKE(mkostemp64(name, O_WRONLY));
		MAKE(mkostemp(name, O_DIRECTORY));
		MAKE(mkstemps(name, 2));
		MAKE(mkstemps64(name, -1));
		MAKE(mkostemps(name, 2, O_CLOEXEC));
		MAKE(mkostemps64(name, 99, 0));
		MAKE(mkdtemp(name) ? -2 : -1);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "failing") == 0)
		failing();
	else if (argc == 2 && strcmp(argv[1], "streams") == 0)
		streams();
	else if (argc == 2 && strcmp(argv[1], "temporaries") == 0)
		temporaries();
	else
		return 2;
	return 0;
}
