// SPDX-License-Identifier: MIT
#include "backends/trash/desktop/xdg-trash.h"

#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/sys.h"

#include <ctype.h>
#include <time.h>
#include <unistd.h>

#define INFO_SIZE (3 * PATH_MAX + 256)
#define INFO_NAME_SIZE (NAME_MAX + sizeof(".trashinfo"))
#define MARK_SIZE 64
#define LONGEST_STEM 120
#define LONGEST_EXTENSION 16

enum absent {
	ABSENT_FAILS,
	ABSENT_IS_MADE
};

// On a volume others may write beside the can, so a link or another's directory is not it.
static int open_own(int dirfd, const char *name, enum absent absent)
{
	struct statx status;
	int fd;

	if (absent == ABSENT_IS_MADE)
		sys_mkdir(dirfd, name, S_IRWXU);
	fd = sys_open(dirfd, name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	if (fd < 0 || (sys_stat(fd, "", &status) == 0 && status.stx_uid == geteuid()))
		return fd;
	sys_close(fd);
	errno = EPERM;
	return -1;
}

// Closes the directory.
static int open_parts(struct xdg_trash *can, int directory, enum absent absent)
{
	can->files = directory < 0 ? -1 : open_own(directory, "files", absent);
	can->info = can->files < 0 ? -1 : open_own(directory, "info", absent);
	sys_close(directory);
	if (can->info < 0)
		xdg_trash_close(can);
	return can->info < 0 ? -1 : 0;
}

void xdg_trash_close(struct xdg_trash *can)
{
	sys_close(can->files);
	sys_close(can->info);
	can->files = can->info = -1;
}

// Shortens the path of a directory to that of its mount point.
static int climb_to_top(struct text *path, const struct statx *start)
{
	struct statx status = *start;

	while (!(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) && path->length > 1) {
		text_cut(path, path_dir_length(path->bytes));
		if (sys_stat(AT_FDCWD, path->bytes, &status) < 0)
			return -1;
	}
	// No desktop looks for a can in a subvolume that is not mounted on its own.
	errno = EXDEV;
	return sys_same_mount(&status, start) ? 0 : -1;
}

static int open_shared(struct xdg_trash *can, int top, struct text *path)
{
	int shared = sys_open(top, ".Trash", O_PATH | O_DIRECTORY | O_NOFOLLOW, 0), result = -1;
	struct statx status;

	path_add(path, ".Trash/");
	text_add_number(path, geteuid(), 10);
	if (shared >= 0 && sys_stat(shared, "", &status) == 0 && status.stx_mode & S_ISVTX)
		result = open_parts(can, open_own(shared, path_name(path->bytes), ABSENT_IS_MADE),
				    ABSENT_IS_MADE);
	sys_close(shared);
	return result;
}

static int open_private(struct xdg_trash *can, int top, struct text *path)
{
	text_cut(path, can->top_length);
	path_add(path, ".Trash-");
	text_add_number(path, geteuid(), 10);
	return open_parts(can, open_own(top, path_name(path->bytes), ABSENT_IS_MADE),
			  ABSENT_IS_MADE);
}

static int open_on_volume(struct xdg_trash *can, const char *store, const struct statx *status)
{
	struct text path = TEXT_OVER(can->path);
	int top, result;

	text_add(&path, store);
	if (climb_to_top(&path, status) < 0)
		return -1;
	can->top_length = path.length;
	top = sys_open(AT_FDCWD, can->path, O_PATH | O_DIRECTORY, 0);
	result = top >= 0 && (open_shared(can, top, &path) == 0 ||
			      open_private(can, top, &path) == 0)
			 ? 0
			 : -1;
	sys_close(top);
	return result;
}

// Of the path, or of the nearest directory above it that exists.
static int stat_nearest(const char *path, struct statx *status)
{
	char buffer[PATH_MAX];
	struct text nearest = TEXT_OVER(buffer);

	text_add(&nearest, path);
	while (sys_stat_following(AT_FDCWD, buffer, status) < 0) {
		if (errno != ENOENT || nearest.length <= 1)
			return -1;
		text_cut(&nearest, path_dir_length(buffer));
	}
	return 0;
}

int xdg_trash_open_near(struct xdg_trash *can, const char *home, const char *store)
{
	struct statx ours, theirs;

	can->files = can->info = -1;
	if (sys_stat_following(AT_FDCWD, store, &ours) < 0 || stat_nearest(home, &theirs) < 0)
		return -1;
	if (!sys_same_mount(&ours, &theirs))
		return open_on_volume(can, store, &ours);
	can->top_length = 0;
	snprintf(can->path, sizeof(can->path), "%s", home);
	return open_parts(can, store_open_home(home), ABSENT_IS_MADE);
}

int xdg_trash_open_for(struct xdg_trash *can, const char *item)
{
	struct text path = TEXT_OVER(can->path);

	text_add_bytes(&path, item, path_dir_length(item));
	text_cut(&path, path_dir_length(can->path));
	can->top_length = 0;
	return open_parts(can, sys_open(AT_FDCWD, can->path, O_PATH | O_DIRECTORY, 0),
			  ABSENT_FAILS);
}

uint64_t xdg_trash_identity(const struct xdg_trash *can)
{
	struct statx status;

	if (sys_stat(can->files, "", &status) < 0)
		return 0;
	return hash_number(
		hash_number(HASH_START, status.stx_ino),
		status.stx_mask & STATX_BTIME ? (uint64_t)sys_nanoseconds(status.stx_btime) : 0);
}

bool xdg_trash_involves(const char *home, const char *path)
{
	for (const char *at = path; (at = strstr(at, "/.Trash"));) {
		at += strlen("/.Trash");
		if (!*at || *at == '/' || (*at == '-' && isdigit((unsigned char)at[1])))
			return true;
	}
	return path_within(path, home) || path_within(home, path);
}

// A volume's can has paths from the volume's top, so that they hold wherever it is mounted.
static const char *path_for_info(const struct xdg_trash *can, const char *path)
{
	size_t top = can->top_length;

	if (top <= 1)
		return path + top;
	return strncmp(path, can->path, top) == 0 && path[top] == '/' ? path + top + 1 : NULL;
}

bool xdg_trash_takes(const struct xdg_trash *can, const char *path)
{
	return strlen(path) < PATH_MAX && path_for_info(can, path);
}

static void add_printable(struct text *out, const char *bytes, size_t length)
{
	for (size_t at = 0, size; at < length && at < LONGEST_STEM; at += size ? size : 1) {
		uint32_t code;

		size = text_character(bytes + at, length - at, &code);
		if (size > 0 && code >= ' ')
			text_add_bytes(out, bytes + at, size);
		else
			text_add_char(out, '_');
	}
}

// Desktops show the name from the info file. This one has the id in it, so that it is never used
// twice: undoing the removal of a can then mixes no old item with a new one.
void xdg_trash_name(const struct xdg_trash *can, const struct kept *kept, struct text *item)
{
	const char *name = path_name(kept->entry.path), *extension = strrchr(name, '.');

	if (!extension || extension == name || strlen(extension) > LONGEST_EXTENSION)
		extension = name + strlen(name);
	text_add(item, can->path);
	path_add(item, "files/");
	add_printable(item, name, (size_t)(extension - name));
	text_add_char(item, '.');
	text_add_number(item, kept->operation->id, ID_BASE);
	text_add_char(item, '-');
	text_add_number(item, kept->number, 10);
	add_printable(item, extension, strlen(extension));
}

static const char *info_name(char buffer[INFO_NAME_SIZE], const char *name)
{
	snprintf(buffer, INFO_NAME_SIZE, "%s.trashinfo", name);
	return buffer;
}

// The specification has other programs ignore a key that they do not know.
static const char *mark_of(char buffer[MARK_SIZE], const struct kept *kept)
{
	char id[ID_SIZE];

	snprintf(buffer, MARK_SIZE, "\nX-Belay-Id=%s.%zu\n", id_format(id, kept->operation->id),
		 kept->number);
	return buffer;
}

static void add_escaped(struct text *out, const char *path)
{
	for (; *path; path++) {
		unsigned char byte = (unsigned char)*path;
		char escape[sizeof("%FF")];

		snprintf(escape, sizeof(escape), "%%%02X", byte);
		if (byte < 0x80 && (isalnum(byte) || strchr("/-_.~", byte)))
			text_add_char(out, *path);
		else
			text_add(out, escape);
	}
}

static void compose_info(struct text *info, const struct xdg_trash *can, const struct kept *kept)
{
	time_t seconds = kept->entry.time / NS_PER_SECOND;
	char date[64] = "", mark[MARK_SIZE];
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%FT%T", &parts);
	text_add(info, "[Trash Info]\nPath=");
	add_escaped(info, path_for_info(can, kept->entry.path));
	text_add(info, "\nDeletionDate=");
	text_add(info, date);
	text_add(info, mark_of(mark, kept));
}

int xdg_trash_add_info(const struct xdg_trash *can, const char *name, const struct kept *kept)
{
	char buffer[INFO_SIZE], file[INFO_NAME_SIZE];
	struct text info = TEXT_OVER(buffer);
	int fd, result;

	compose_info(&info, can, kept);
	fd = sys_open(can->info, info_name(file, name), O_WRONLY | O_CREAT | O_EXCL,
		      S_IRUSR | S_IWUSR);
	if (fd < 0)
		return -1;
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	result = sys_write_all(fd, info.bytes, info.length);
	sys_close(fd);
	if (result < 0)
		xdg_trash_remove_info(can, name);
	return result;
}

bool xdg_trash_has_info(const struct xdg_trash *can, const char *name, const struct kept *kept)
{
	char info[INFO_SIZE], file[INFO_NAME_SIZE], mark[MARK_SIZE];
	ssize_t length = sys_read_file(can->info, info_name(file, name), info, sizeof(info));
	struct statx status;

	// An empty one with no item is what a kill in xdg_trash_add_info leaves.
	if (length == 0)
		return sys_stat(can->files, name, &status) < 0;
	return length > 0 && strstr(info, mark_of(mark, kept));
}

void xdg_trash_remove_info(const struct xdg_trash *can, const char *name)
{
	char file[INFO_NAME_SIZE];

	sys_unlink(can->info, info_name(file, name), 0);
}
