// SPDX-License-Identifier: MIT
#include "shims/cmd/rd.h"

#include "backends/trash/shim.h"
#include "common/path.h"
#include "common/sys.h"
#include "common/walk.h"
#include "shims/cmd/cmd.h"
#include "shims/cmd/wildcard.h"
#include "shims/place.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char help[] = "Usage: rd [/s] [/q] NOTES...\n"
			   "       rmdir [/s] [/q] NOTES...\n"
			   "Removes folders, as cmd.exe does. 'belay undo' brings them back.\n"
			   "Quote wildcards and backslashes from the shell.\n"
			   "\n"
			   "  /s  remove all that is in the folder too\n"
			   "  /q  do not ask first\n"
			   "\n"
			   "A path that looks like a switch needs another spelling, such as /./s\n"
			   "\nExample:\n  rd /s /q build\n";

// A tree that goes piece by piece, since some of it cannot.
struct tree {
	const char *top;
	bool failed;
};

static void fail_in_tree(struct tree *tree, const char *below, int error)
{
	// A directory is not empty because of what was reported already.
	if (error != ENOTEMPTY || !tree->failed)
		cmd_fail((struct cmd_path){ tree->top, below, "" }, strerror(error));
	tree->failed = true;
}

static int enter(const struct walk_entry *entry, void *tree)
{
	int flags = S_ISDIR(entry->status.stx_mode) ? AT_REMOVEDIR : 0;

	if (flags && sys_access(entry->dirfd, entry->name, R_OK | X_OK) == 0)
		return WALK_ON;
	// A directory that cannot be read may yet be empty.
	if (shim_unlink(entry->dirfd, entry->name, flags) < 0)
		fail_in_tree(tree, entry->path, errno == ENOTEMPTY ? EACCES : errno);
	return WALK_PAST;
}

static int leave(const struct walk_entry *entry, void *tree)
{
	if (shim_unlink(entry->dirfd, entry->name, AT_REMOVEDIR) < 0)
		fail_in_tree(tree, entry->path, errno);
	return 0;
}

static void remove_tree(const char *path)
{
	struct tree tree = { path, false };

	if (shim_discard(path, DISCARD_TREE) < 0 &&
	    walk(AT_FDCWD, path, &(struct walker){ enter, leave, &tree }) < 0)
		fail_in_tree(&tree, "", errno);
}

// Why rd will not even try, or NULL.
static const char *objection(const char *path, struct statx *status)
{
	const char *name = path_name(path);

	if (sys_stat(AT_FDCWD, path, status) < 0)
		return strerror(errno);
	if (S_ISLNK(status->stx_mode))
		return NULL;
	if (!S_ISDIR(status->stx_mode))
		return "it is not a folder; use del";
	if (place_is_root(status))
		return CMD_ROOT_REFUSED;
	if (place_holds_current(status))
		return "the current folder is in it; leave it first";
	if (path_is_dots(name))
		return "a path that ends in . or .. is refused; use the folder's name";
	return NULL;
}

static void remove_directory(const char *path, const struct cmd_switches *switches)
{
	struct cmd_path whole = { path, "", "" };
	struct statx status;
	const char *problem = objection(path, &status);

	if (problem) {
		cmd_fail(whole, problem);
		return;
	}
	if (switches->descend && !switches->quiet && !cmd_ask(whole, "Are you sure"))
		return;
	if (switches->descend)
		remove_tree(path);
	else if (shim_unlink(AT_FDCWD, path, S_ISDIR(status.stx_mode) ? AT_REMOVEDIR : 0) < 0)
		cmd_fail(whole, errno == ENOTEMPTY ? "it is not empty; add /s" : strerror(errno));
}

static bool is_match(int directory, const char *pattern, const char *name)
{
	struct statx status;

	return (*name != '.' || *pattern == '.') && wildcard_matches(pattern, name) &&
	       sys_stat(directory, name, &status) == 0 && S_ISDIR(status.stx_mode);
}

// Returns NULL, or why nothing was tried.
static const char *remove_matches(const struct cmd_operand *operand, int directory,
				  const struct cmd_switches *switches)
{
	const char *problem = "could not find such a folder";
	struct dirent **entries;
	struct statx status;
	int count;

	if (sys_stat(directory, "", &status) == 0 && place_is_root(&status))
		return CMD_ROOT_REFUSED;
	count = cmd_list(directory, &entries);
	if (count < 0)
		return strerror(errno);
	for (int i = 0; i < count; i++) {
		char buffer[2 * PATH_MAX];
		struct text path = TEXT_OVER(buffer);

		if (!is_match(directory, operand->name, entries[i]->d_name))
			continue;
		text_add(&path, operand->directory);
		text_add(&path, entries[i]->d_name);
		remove_directory(buffer, switches);
		problem = NULL;
	}
	cmd_list_free(entries, count);
	return problem;
}

static void remove_operand(const struct cmd_operand *operand, const struct cmd_switches *switches)
{
	const char *problem;
	int directory;

	if (!operand->is_pattern) {
		remove_directory(operand->path, switches);
		return;
	}
	directory = path_open_dir(AT_FDCWD, operand->directory, strlen(operand->directory));
	problem = directory < 0 ? strerror(errno) : remove_matches(operand, directory, switches);
	if (problem)
		cmd_fail((struct cmd_path){ operand->path, "", "" }, problem);
	sys_close(directory);
}

int rd_run(char *argv[])
{
	static const struct cmd_command rd = { RD_SWITCHES, help, remove_operand };

	return cmd_run(&rd, argv);
}
