// SPDX-License-Identifier: MIT
#include "backends/trash/undo/writers.h"

#include "backends/trash/journal/kept.h"
#include "common/sys.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct fd_listing {
	struct map *files;
	sys_visit *add_descriptor;
	int directory;
};

static int add_if_written(const char *name, uint64_t inode, void *context)
{
	const struct fd_listing *descriptors = context;
	struct statx link, file;

	(void)inode;
	// The link's own mode says how the file was opened. A dead server must not hang the look.
	if (sys_stat(descriptors->directory, name, &link) == 0 && link.stx_mode & S_IWUSR &&
	    SYS(statx, descriptors->directory, (long)name, AT_STATX_DONT_SYNC,
		STATX_TYPE | STATX_INO, (long)&file) == 0 &&
	    S_ISREG(file.stx_mode))
		map_set(descriptors->files, inode_key(sys_device(&file), file.stx_ino), 1);
	return 0;
}

static int add_if_directory(const char *name, uint64_t inode, void *context)
{
	const struct fd_listing *descriptors = context;
	struct statx file;

	(void)inode;
	if (SYS(statx, descriptors->directory, (long)name, AT_STATX_DONT_SYNC,
		STATX_TYPE | STATX_INO, (long)&file) == 0 &&
	    S_ISDIR(file.stx_mode))
		map_set(descriptors->files, inode_key(sys_device(&file), file.stx_ino), 1);
	return 0;
}

static void list_directory(struct fd_listing *listing, int dirfd, const char *path,
			   sys_visit *visit)
{
	char buffer[8192];

	listing->directory = sys_open(dirfd, path, O_RDONLY | O_DIRECTORY, 0);
	if (listing->directory >= 0)
		sys_list(listing->directory, buffer, sizeof(buffer), visit, listing);
	sys_close(listing->directory);
}

static int add_process(const char *name, uint64_t inode, void *context)
{
	const struct fd_listing *processes = context;
	char path[NAME_MAX + sizeof("/fd")];

	(void)inode;
	snprintf(path, sizeof(path), "%s/fd", name);
	if (isdigit((unsigned char)*name))
		list_directory(&(struct fd_listing){ .files = processes->files },
			       processes->directory, path, processes->add_descriptor);
	return 0;
}

void writers_list(struct map *files)
{
	list_directory(&(struct fd_listing){ files, .add_descriptor = add_if_written }, AT_FDCWD,
		       "/proc", add_process);
}

void writers_list_directories(struct map *directories)
{
	list_directory(&(struct fd_listing){ directories, .add_descriptor = add_if_directory },
		       AT_FDCWD, "/proc", add_process);
}

// "ADDRESSES rw-s OFFSET MAJOR:MINOR INODE PATH"
static void add_mapping(struct map *files, const char *line)
{
	char *rest = strchr(line, ' ');
	uint64_t major, minor;

	if (!rest || !text_starts_with(rest, " rw-s "))
		return;
	strtoull(rest + strlen(" rw-s "), &rest, 16);
	major = strtoull(rest, &rest, 16);
	minor = strtoull(rest + (*rest == ':'), &rest, 16);
	map_set(files, inode_key(major << 32 | minor, strtoull(rest, NULL, 10)), 1);
}

static int add_mappings(const char *name, uint64_t inode, void *context)
{
	const struct fd_listing *processes = context;
	char path[NAME_MAX + sizeof("/proc//maps")], line[PATH_MAX];
	FILE *maps;

	(void)inode;
	snprintf(path, sizeof(path), "/proc/%s/maps", name);
	maps = isdigit((unsigned char)*name) ? fopen(path, "re") : NULL;
	while (maps && fgets(line, sizeof(line), maps))
		add_mapping(processes->files, line);
	if (maps)
		fclose(maps);
	return 0;
}

void writers_list_mapped(struct map *files)
{
	list_directory(&(struct fd_listing){ .files = files }, AT_FDCWD, "/proc", add_mappings);
}
