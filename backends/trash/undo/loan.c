// SPDX-License-Identifier: MIT
// The ledger is a file in the home store that exists only while something is owed: for each loan
// a `struct debt` and a path. Its writer holds a lock on it.
#include "backends/trash/undo/loan.h"

#include "backends/trash/keep/store.h"
#include "common/array.h"
#include "common/path.h"
#include "common/sys.h"

#include <stdlib.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#define LEDGER "loans"

struct debt {
	uint64_t mode; // 0 once it is repaid
	uint64_t inode;
	uint64_t path_length;
};

struct loan {
	struct debt debt;
	char *path;
	off_t offset; // in the ledger; -1 if it could not be written
};

// chmod takes no O_PATH descriptor, and "." needs the very right that is missing.
static int change_mode(int dirfd, const char *name, mode_t mode)
{
	char link[FD_PATH_SIZE];

	return *name ? sys_chmod(dirfd, name, mode)
		     : sys_chmod(AT_FDCWD, path_of_fd(link, dirfd), mode);
}

static int open_ledger(const char *root, int flags, int how)
{
	int home = store_open(root);
	int fd = sys_open(home, LEDGER, O_RDWR | O_NOFOLLOW | flags, S_IRUSR | S_IWUSR);
	struct statx status;

	sys_close(home);
	if (fd >= 0 && flock(fd, LOCK_EX | how) == 0 && sys_stat(fd, "", &status) == 0 &&
	    status.stx_nlink > 0)
		return fd;
	sys_close(fd);
	return -1;
}

// A full disk must not stop the repair, which then goes on with its memory alone.
static off_t write_down(struct loans *loans, struct loan *loan)
{
	const struct iovec parts[] = { { &loan->debt, sizeof(loan->debt) },
				       { loan->path, loan->debt.path_length } };
	ssize_t size = (ssize_t)(parts[0].iov_len + parts[1].iov_len);

	if (loans->ledger < 0)
		loans->ledger = open_ledger(loans->root, O_CREAT, 0);
	if (pwritev(loans->ledger, parts, 2, loans->length) != size)
		return -1;
	loans->length += size;
	return loans->length - size;
}

static char *path_at(int dirfd, const char *name)
{
	char spare[2048], *buffer = malloc(RECORD_PATH_SIZE), *found = NULL;
	struct text path;

	if (!buffer)
		return NULL;
	path = text_over(buffer, RECORD_PATH_SIZE);
	if (path_of_dir(&path, dirfd, spare, sizeof(spare)) == 0) {
		if (*name)
			path_add(&path, name);
		found = strdup(buffer);
	}
	free(buffer);
	return found;
}

static size_t add(struct loans *loans, struct debt debt, int dirfd, const char *name)
{
	char *path = path_at(dirfd, name);
	struct loan *loan = path ? ARRAY_PUSH(loans->items, loans->count) : NULL;

	if (!loan) {
		free(path);
		return 0;
	}
	*loan = (struct loan){ { debt.mode, debt.inode, strlen(path) }, path, -1 };
	loan->offset = write_down(loans, loan);
	return loans->count;
}

static size_t add_if_lacking(struct loans *loans, int dirfd, const char *name, mode_t type)
{
	mode_t rights = type == S_IFDIR ? S_IRWXU : S_IRUSR;
	struct statx status;

	if (sys_stat(dirfd, name, &status) < 0 || (status.stx_mode & S_IFMT) != type ||
	    (status.stx_mode & rights) == rights || status.stx_uid != geteuid() ||
	    sys_access(dirfd, name, type == S_IFDIR ? R_OK | W_OK | X_OK : R_OK) == 0)
		return 0;
	return add(loans, (struct debt){ status.stx_mode, status.stx_ino, 0 }, dirfd, name);
}

size_t loan_take(struct loans *loans, int dirfd, const char *name)
{
	size_t ticket = add_if_lacking(loans, dirfd, name, S_IFDIR);

	if (ticket)
		change_mode(dirfd, name, (mode_t)loans->items[ticket - 1].debt.mode | S_IRWXU);
	return ticket;
}

size_t loan_foresee(struct loans *loans, int dirfd, const char *name)
{
	return add_if_lacking(loans, dirfd, name, S_IFREG);
}

void loan_follow(struct loans *loans, size_t ticket, int dirfd, const char *name)
{
	if (ticket)
		add(loans, loans->items[ticket - 1].debt, dirfd, name);
}

// Any other mode is someone's choice since.
static void give_back(const struct debt *debt, int dirfd, const char *name)
{
	mode_t mode = (mode_t)debt->mode;
	struct statx status;

	if (sys_stat(dirfd, name, &status) == 0 && status.stx_ino == debt->inode &&
	    status.stx_mode == (mode | (S_ISDIR(mode) ? S_IRWXU : S_IRUSR)))
		change_mode(dirfd, name, mode);
}

void loan_repay(struct loans *loans, size_t ticket, int dirfd, const char *name)
{
	int saved = errno;
	struct debt debt;

	if (!ticket)
		return;
	debt = loans->items[ticket - 1].debt;
	give_back(&debt, dirfd, name);
	for (struct loan *loan = &loans->items[ticket - 1]; loan < loans->items + loans->count;
	     loan++) {
		if (loan->debt.inode != debt.inode || loan->debt.mode != debt.mode)
			continue;
		loan->debt.mode = 0;
		SYS(pwrite64, loans->ledger, (long)&loan->debt, sizeof(debt), loan->offset);
	}
	errno = saved;
}

// Newest first, since the way to one may lead through an earlier one.
void loans_settle(struct loans *loans)
{
	int saved = errno, fd;

	while (loans->count > 0) {
		struct loan *loan = &loans->items[--loans->count];

		fd = loan->debt.mode ? path_open(loan->path, O_PATH | O_NOFOLLOW) : -1;
		if (fd >= 0)
			give_back(&loan->debt, fd, "");
		sys_close(fd);
		free(loan->path);
	}
	free(loans->items);
	if (loans->ledger >= 0) {
		fd = store_open(loans->root);
		sys_unlink(fd, LEDGER, 0);
		sys_close(fd);
		sys_close(loans->ledger);
	}
	*loans = LOANS_IN(loans->root);
	errno = saved;
}

static bool read_loan(struct loans *loans)
{
	struct loan *loan = NULL;
	struct debt debt;
	char *path;

	if (read(loans->ledger, &debt, sizeof(debt)) != sizeof(debt) ||
	    debt.path_length >= RECORD_PATH_SIZE)
		return false;
	path = calloc(1, debt.path_length + 1);
	if (path && read(loans->ledger, path, debt.path_length) == (ssize_t)debt.path_length)
		loan = ARRAY_PUSH(loans->items, loans->count);
	if (loan)
		*loan = (struct loan){ debt, path, -1 };
	else
		free(path);
	return loan != NULL;
}

void loans_recover(const char *root)
{
	struct loans loans = { root, .ledger = open_ledger(root, 0, LOCK_NB) };

	while (loans.ledger >= 0 && read_loan(&loans))
		continue;
	loans_settle(&loans);
}
