// SPDX-License-Identifier: MIT
#include "backends/trash/keep/store.h"

#include "common/hash.h"
#include "common/path.h"
#include "common/sys.h"

#include <string.h>
#include <unistd.h>

#define FORMAT_WORDS "belay-trash "
#define OWNER_LINK "owner"
#define SHARED (S_IRWXG | S_IRWXO)

// The home store may lie behind a link. On a volume others may write beside the store, so a link
// or a directory that they could have filled is not ours.
static int open_checked(int dirfd, const char *path, bool home, struct statx *status)
{
	int fd = sys_open(dirfd, path, O_PATH | O_DIRECTORY | (home ? 0 : O_NOFOLLOW), 0);

	if (fd < 0 || sys_stat(fd, "", status) < 0)
		goto fail;
	if (status->stx_uid != SYS(geteuid, 0) ||
	    (!home && status->stx_mode & (S_IWGRP | S_IWOTH))) {
		errno = EPERM;
		goto fail;
	}
	if (status->stx_mode & SHARED)
		sys_chmod(fd, ".", status->stx_mode & ~SHARED);
	return fd;
fail:
	sys_close(fd);
	return -1;
}

int store_open(const char *path)
{
	struct statx status;

	return open_checked(AT_FDCWD, path, !store_is_volume_name(path_name(path)), &status);
}

int store_open_file(const char *path, const char *name, int flags)
{
	int store = store_open(path),
	    fd = store < 0 ? -1 : sys_open(store, name, flags, S_IRUSR | S_IWUSR);

	// Whatever the umask.
	if (fd >= 0 && flags & O_CREAT)
		SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	sys_close(store);
	return fd;
}

// Steps into the next directory of an absolute path, whose first *at bytes are `fd`. Closes fd.
static int descend(int fd, const char *path, size_t *at, bool create)
{
	char buffer[NAME_MAX + 1];
	struct text name = TEXT_OVER(buffer);
	int next;

	text_add_bytes(&name, path + *at + 1, strcspn(path + *at + 1, "/"));
	*at += name.length + 1;
	next = sys_open(fd, buffer, O_PATH | O_DIRECTORY, 0);
	if (next < 0 && errno == ENOENT && create &&
	    (sys_mkdir(fd, buffer, S_IRWXU) == 0 || errno == EEXIST))
		next = sys_open(fd, buffer, O_PATH | O_DIRECTORY, 0);
	sys_close(fd);
	return next;
}

static int open_home(const char *root, struct statx *status)
{
	int fd = open_checked(AT_FDCWD, root, true, status);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	fd = sys_open(AT_FDCWD, "/", O_PATH, 0);
	for (size_t at = 0; fd >= 0 && root[at];)
		fd = descend(fd, root, &at, true);
	if (fd < 0)
		return -1;
	sys_close(fd);
	return open_checked(AT_FDCWD, root, true, status);
}

int store_open_home(const char *root)
{
	struct statx status;

	return open_home(root, &status);
}

const char *store_volume_name(char buffer[BLOB_PATH_SIZE])
{
	struct text name = text_over(buffer, BLOB_PATH_SIZE);

	text_add(&name, VOLUME_STORE_PREFIX);
	text_add_number(&name, (uint64_t)SYS(geteuid, 0), 10);
	return buffer;
}

bool store_is_volume_name(const char *name)
{
	size_t digits;

	if (!text_starts_with(name, VOLUME_STORE_PREFIX))
		return false;
	name += strlen(VOLUME_STORE_PREFIX);
	digits = strspn(name, "0123456789");
	return digits > 0 && digits == strcspn(name, "/");
}

bool store_is_on_path(const char *path)
{
	for (; (path = strstr(path, "/" VOLUME_STORE_PREFIX)); path++)
		if (store_is_volume_name(path + 1))
			return true;
	return false;
}

bool store_grows_in(const char *name)
{
	return strcmp(name, "blobs") == 0 || strcmp(name, "journal") == 0 ||
	       strcmp(name, "index") == 0;
}

// Tells one home store from any other, even from one with the same path in another container.
static const char *identity_of(char buffer[ID_SIZE], const struct statx *home)
{
	uint64_t born =
		home->stx_mask & STATX_BTIME ? (uint64_t)sys_nanoseconds(home->stx_btime) : 0;

	return id_format(buffer, hash_number(hash_number(HASH_START, home->stx_ino), born));
}

// Returns 1 if the store serves that home store alone, 0 if it may serve several, or -1 if it has
// so far served only another.
static int compare_owner(int store, const char *root, char ours[ID_SIZE])
{
	char owner[ID_SIZE];
	struct statx home;

	if (sys_stat_following(AT_FDCWD, root, &home) < 0)
		home = (struct statx){ 0 };
	identity_of(ours, &home);
	if (sys_readlink(store, OWNER_LINK, owner, sizeof(owner)) < 0)
		return 0;
	return strcmp(owner, ours) == 0 ? 1 : -1;
}

bool store_serves_only(int store, const char *root)
{
	char identity[ID_SIZE];

	return compare_owner(store, root, identity) > 0;
}

// The link stays only as long as one home store alone has used this one.
static void note_user(int store, const char *root)
{
	char identity[ID_SIZE];
	int owner = compare_owner(store, root, identity);

	if (owner < 0)
		sys_unlink(store, OWNER_LINK, 0);
	else if (owner == 0 && sys_access(store, STORE_FORMAT_FILE, F_OK) < 0 && errno == ENOENT)
		SYS(symlinkat, (long)identity, store, (long)OWNER_LINK);
}

static int open_in(int directory, const char *name)
{
	struct statx status;
	int fd = open_checked(directory, name, false, &status);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	if (sys_mkdir(directory, name, S_IRWXU) < 0 && errno != EEXIST)
		return -1;
	fd = open_checked(directory, name, false, &status);
	// Some file systems give everything one owner and mode.
	if (fd < 0 && errno == EPERM)
		sys_unlink(directory, name, AT_REMOVEDIR);
	return fd;
}

// Tries each directory above the place, from the top, starting at byte *cursor - 1 of its path.
static int open_on_volume(struct store *store, const struct place *place, size_t *cursor)
{
	const char *path = place->path.bytes;
	size_t at = 0, end = (size_t)(path_name(path) - path) - 1;
	int directory = sys_open(AT_FDCWD, "/", O_PATH, 0);
	char name[BLOB_PATH_SIZE];
	struct text found = TEXT_OVER(store->path);

	store_volume_name(name);
	for (; directory >= 0 && at < PATH_MAX / 2;
	     directory = descend(directory, path, &at, false)) {
		struct statx status;

		if (at >= *cursor - 1 && sys_stat(directory, "", &status) == 0 &&
		    sys_same_mount(&status, &place->parent))
			store->fd = open_in(directory, name);
		if (store->fd >= 0 || at == end || errno == EMFILE)
			break;
	}
	sys_close(directory);
	if (store->fd < 0) {
		errno = errno == EMFILE ? EMFILE : EXDEV;
		return -1;
	}
	*cursor = at + 2;
	text_add_bytes(&found, path, at);
	path_add(&found, name);
	return 0;
}

int store_open_near(struct store *store, const char *root, const struct place *place,
		    size_t *cursor)
{
	store->fd = -1;
	store->path[0] = '\0';
	if (*cursor == 0) {
		struct statx status;
		int home = open_home(root, &status);

		*cursor = 1;
		if (home < 0)
			return -1;
		if (sys_same_mount(&status, &place->parent)) {
			store->fd = home;
			return 0;
		}
		sys_close(home);
	}
	errno = EXDEV;
	if (place->sandboxed || open_on_volume(store, place, cursor) < 0)
		return -1;
	note_user(store->fd, root);
	return 0;
}

void store_remove_if_unused(const struct store *store)
{
	if (!*store->path || sys_access(store->fd, STORE_FORMAT_FILE, F_OK) == 0 || errno != ENOENT)
		return;
	sys_unlink(store->fd, OWNER_LINK, 0);
	sys_unlink(AT_FDCWD, store->path, AT_REMOVEDIR);
}

// Returns the format's version, or 0 if the store has no format file yet.
static int64_t read_format(int fd)
{
	char line[64];
	uint64_t version;
	ssize_t length = sys_read_file(fd, STORE_FORMAT_FILE, line, sizeof(line));

	if (length <= 0)
		return length == 0 || errno == ENOENT ? 0 : -1;
	line[strcspn(line, "\r\n")] = '\0';
	if (text_starts_with(line, FORMAT_WORDS) &&
	    text_to_number(line + strlen(FORMAT_WORDS), 10, &version) && version <= FORMAT_VERSION)
		return (int64_t)version;
	errno = STORE_TOO_NEW;
	return -1;
}

int store_check_format(int fd)
{
	return read_format(fd) < 0 ? -1 : 0;
}

// All who race to make one of these files write the same bytes, so none needs to wait.
static int write_small_file(int dirfd, const char *name, const char *content)
{
	int fd = sys_open(dirfd, name, O_WRONLY | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR), result;

	if (fd < 0)
		return -1;
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	result = sys_write_all(fd, content, strlen(content));
	sys_close(fd);
	return result;
}

int store_claim(int fd)
{
	char line[32];
	struct text format = TEXT_OVER(line);
	int64_t version = read_format(fd);

	if (version < 0 || version == FORMAT_VERSION)
		return version < 0 ? -1 : 0;
	text_add(&format, FORMAT_WORDS);
	text_add_number(&format, FORMAT_VERSION, 10);
	text_add_char(&format, '\n');
	if (write_small_file(fd, ".gitignore", "*\n") < 0)
		return -1;
	return write_small_file(fd, STORE_FORMAT_FILE, line);
}

static struct text blobs_path(char buffer[BLOB_PATH_SIZE], uint64_t op)
{
	struct text path = text_over(buffer, BLOB_PATH_SIZE);

	text_add(&path, "blobs/");
	text_add_number(&path, op, ID_BASE);
	return path;
}

const char *store_blobs_path(char buffer[BLOB_PATH_SIZE], uint64_t op)
{
	return blobs_path(buffer, op).bytes;
}

const char *store_blob_path(char buffer[BLOB_PATH_SIZE], uint64_t op, uint64_t entry,
			    const char *suffix)
{
	struct text path = blobs_path(buffer, op);

	text_add_char(&path, '/');
	text_add_number(&path, entry, ID_BASE);
	text_add(&path, suffix);
	return buffer;
}

int store_make_blobs(int fd, uint64_t op)
{
	char path[BLOB_PATH_SIZE];

	if (store_claim(fd) < 0 || (sys_mkdir(fd, "blobs", S_IRWXU) < 0 && errno != EEXIST))
		return -1;
	return sys_mkdir(fd, store_blobs_path(path, op), S_IRWXU) < 0 && errno != EEXIST ? -1 : 0;
}
