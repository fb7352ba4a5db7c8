// SPDX-License-Identifier: MIT
#include "cli/agents/files.h"

#include "common/path.h"
#include "common/resolve.h"
#include "common/sys.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *file_read_text(const char *path)
{
	FILE *in = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;
	ssize_t length = in ? getdelim(&text, &size, '\0', in) : -1;
	bool is_whole = in && !ferror(in) && feof(in);
	int cause = in && !ferror(in) ? EILSEQ : errno;

	if (in)
		fclose(in);
	if (is_whole && length > 0)
		return text;
	free(text);
	errno = cause;
	return is_whole ? strdup("") : NULL;
}

int file_make_parent(const char *path)
{
	char *copy = strdup(path);
	int result = copy ? 0 : -1;

	for (char *slash = copy; result == 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		result = sys_mkdir(AT_FDCWD, copy, S_IRWXU) < 0 && errno != EEXIST ? -1 : 0;
	}
	free(copy);
	return result < 0 ? -1 : path_open_dir(AT_FDCWD, path, path_dir_length(path));
}

static int replace_in(int directory, const char *name, const char *text, mode_t mode)
{
	char draft[32];
	struct statx old;
	bool exists = sys_stat(directory, name, &old) == 0;
	int fd, result = -1, cause;

	if (exists && sys_access(directory, name, W_OK) < 0)
		return -1;
	snprintf(draft, sizeof(draft), ".belay-%d", (int)getpid());
	fd = sys_open(directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW,
		      S_IRUSR | S_IWUSR);
	if (fd < 0)
		return -1;
	if (sys_write_all(fd, text, strlen(text)) == 0 &&
	    (!exists || SYS(fchown, fd, old.stx_uid, -1) == 0) &&
	    SYS(fchmod, fd, exists ? old.stx_mode & ACCESSPERMS : mode) == 0 && fsync(fd) == 0)
		result = sys_rename(directory, draft, directory, name, 0);
	cause = errno;
	sys_close(fd);
	if (result < 0)
		sys_unlink(directory, draft, 0);
	errno = cause;
	return result;
}

int file_replace_text(const char *path, const char *text, mode_t mode)
{
	char *real = resolve(path, NULL);
	int directory = real ? file_make_parent(real) : -1;
	int result = directory < 0 ? -1 : replace_in(directory, path_name(real), text, mode);

	sys_close(directory);
	free(real);
	return result;
}
