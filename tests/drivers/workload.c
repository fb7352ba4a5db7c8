// SPDX-License-Identifier: MIT
// The benchmarks' workloads.
//
//   workload tree FOLDER COUNT     make COUNT files of 4 KiB, a hundred to a folder
//   workload link FOLDER INTO      remove FOLDER, but first link each file into INTO
//   workload temporaries COUNT     make, write and delete COUNT files
//   workload starts COUNT PROGRAM  start PROGRAM, and wait for it, COUNT times
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	FILES_IN_FOLDER = 100,
	FILE_SIZE = 4096
};

static void must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static void fill_and_close(int fd, const char *name)
{
	static const char bytes[FILE_SIZE] = "some bytes";

	must(fd, name);
	must(write(fd, bytes, sizeof(bytes)), name);
	must(close(fd), name);
}

static void make_tree(const char *top, long count)
{
	char name[64];

	must(mkdir(top, 0777), top);
	must(chdir(top), top);
	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%ld", i / FILES_IN_FOLDER);
		if (i % FILES_IN_FOLDER == 0)
			must(mkdir(name, 0777), name);
		snprintf(name, sizeof(name), "%ld/file-%ld", i / FILES_IN_FOLDER, i);
		fill_and_close(open(name, O_WRONLY | O_CREAT | O_EXCL, 0666), name);
	}
}

static void link_and_unlink(int parent, const char *name, int links)
{
	DIR *folder = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY));

	if (!folder)
		err(1, "%s", name);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const char *child = entry->d_name;

		if (entry->d_type != DT_DIR) {
			must(linkat(dirfd(folder), child, links, child, 0), child);
			must(unlinkat(dirfd(folder), child, 0), child);
		} else if (*child != '.') {
			link_and_unlink(dirfd(folder), child, links);
		}
	}
	closedir(folder);
	must(unlinkat(parent, name, AT_REMOVEDIR), name);
}

static void remove_with_links(const char *top, const char *into)
{
	must(mkdir(into, 0777), into);
	link_and_unlink(AT_FDCWD, top, open(into, O_PATH));
}

static void churn_temporaries(long count)
{
	while (count-- > 0) {
		char name[] = "temporary-XXXXXX";

		fill_and_close(mkstemp(name), name);
		must(unlink(name), name);
	}
}

static void start_many(long count, char **words)
{
	while (count-- > 0) {
		pid_t pid;
		int status;

		if (posix_spawn(&pid, words[0], NULL, NULL, words, environ) != 0 ||
		    waitpid(pid, &status, 0) < 0 || status != 0)
			errx(1, "%s failed", words[0]);
	}
}

int main(int argc, char **argv)
{
	if (argc == 4 && strcmp(argv[1], "tree") == 0)
		make_tree(argv[2], strtol(argv[3], NULL, 10));
	else if (argc == 4 && strcmp(argv[1], "link") == 0)
		remove_with_links(argv[2], argv[3]);
	else if (argc == 3 && strcmp(argv[1], "temporaries") == 0)
		churn_temporaries(strtol(argv[2], NULL, 10));
	else if (argc == 4 && strcmp(argv[1], "starts") == 0)
		start_many(strtol(argv[2], NULL, 10), argv + 3);
	else
		errx(2, "unknown workload");
	return 0;
}
