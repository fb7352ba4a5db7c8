// SPDX-License-Identifier: MIT
// cmd.exe's del. It removes files and links, never a directory.
#include "backends/trash/keep/store.h"
#include "backends/trash/shim.h"
#include "common/sys.h"
#include "common/text.h"
#include "common/walk.h"
#include "shims/cmd/cmd.h"
#include "shims/cmd/wildcard.h"
#include "shims/place.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"Usage: del [/p] [/f] [/s] [/q] [/a[[:]ATTRIBUTES]] NAME...\n"
	"Deletes files, as cmd.exe does. 'belay undo' brings them back.\n"
	"A folder means the files in it. Quote wildcards and backslashes from the shell.\n"
	"\n"
	"  /p  ask before each file\n"
	"  /f  delete read-only files too\n"
	"  /s  look in every folder below too, and name each file deleted\n"
	"  /q  do not ask before deleting all the files in a folder\n"
	"  /a  let wildcards match hidden files (dotfiles), and select by attribute:\n"
	"      r read-only, h hidden, l link; - before a letter means not\n"
	"\n"
	"A path that looks like a switch needs another spelling, such as /./s\n"
	"\nExample:\n  del /s /q '*.tmp'\n";

// The work for one operand.
struct job {
	const struct cmd_switches *switches;
	const char *top; // the directory, as given
	const char *name;
	bool is_pattern;
	bool settled; // something was found, declined or reported
};

static void fail(struct job *job, struct cmd_path path, const char *cause)
{
	cmd_fail(path, cause);
	job->settled = true;
}

static unsigned attributes_of(const char *name, const struct statx *status)
{
	return CMD_ARCHIVE | (*name == '.' ? CMD_HIDDEN : 0) |
	       (status->stx_mode & S_IWUSR ? 0 : CMD_READ_ONLY) |
	       (S_ISLNK(status->stx_mode) ? CMD_LINK : 0);
}

static bool is_selected(const struct job *job, unsigned attributes)
{
	const struct cmd_switches *switches = job->switches;

	if (!switches->by_attribute)
		return !(attributes & CMD_HIDDEN) || *job->name == '.';
	return (attributes & switches->with) == switches->with && !(attributes & switches->without);
}

static void delete_file(struct job *job, int directory, struct cmd_path path)
{
	const struct cmd_switches *switches = job->switches;
	struct statx status;
	unsigned attributes;

	if (sys_stat(directory, path.name, &status) < 0) {
		if (errno != ENOENT)
			fail(job, path, strerror(errno));
		return;
	}
	attributes = attributes_of(path.name, &status);
	if (S_ISDIR(status.stx_mode) || !is_selected(job, attributes))
		return;
	job->settled = true;
	if (switches->ask_each && !cmd_ask(path, "Delete"))
		return;
	if ((attributes & CMD_READ_ONLY) && !switches->force && !(switches->with & CMD_READ_ONLY))
		cmd_fail(path, "it is read-only; add /f");
	else if (shim_unlink(directory, path.name, 0) < 0)
		cmd_fail(path, strerror(errno));
	else if (switches->descend)
		printf("Deleted file - %s\n", cmd_shown(path));
}

static void delete_in_directory(struct job *job, int directory, const char *below)
{
	struct cmd_path path = { job->top, below, job->name };
	struct dirent **entries;
	int count;

	if (!job->is_pattern) {
		delete_file(job, directory, path);
		return;
	}
	if (wildcard_is_global(job->name) && !job->switches->quiet && !job->switches->ask_each &&
	    !cmd_ask(path, "Are you sure")) {
		job->settled = true;
		return;
	}
	count = cmd_list(directory, &entries);
	if (count < 0)
		fail(job, path, strerror(errno));
	for (int i = 0; i < count; i++) {
		path.name = entries[i]->d_name;
		if (wildcard_matches(job->name, path.name))
			delete_file(job, directory, path);
	}
	cmd_list_free(entries, count);
}

static int enter(const struct walk_entry *entry, void *context)
{
	struct job *job = context;
	int directory;

	// A volume's trash can lie at the top of a project, and holds what was deleted there.
	if (!S_ISDIR(entry->status.stx_mode) || store_is_volume_name(entry->name))
		return WALK_PAST;
	directory = sys_open(entry->dirfd, entry->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	if (directory < 0 || sys_access(directory, ".", X_OK) < 0) {
		fail(job, (struct cmd_path){ job->top, entry->path, job->name }, strerror(errno));
		sys_close(directory);
		return WALK_PAST;
	}
	delete_in_directory(job, directory, entry->path);
	sys_close(directory);
	return WALK_ON;
}

// Returns NULL, or what stopped the job.
static const char *run_job(struct job *job, int top)
{
	struct statx status;

	if (sys_stat(top, "", &status) < 0)
		return strerror(errno);
	if ((job->is_pattern || job->switches->descend) && place_is_root(&status))
		return CMD_ROOT_REFUSED;
	if (!job->switches->descend)
		delete_in_directory(job, top, "");
	else if (walk(top, ".", &(struct walker){ .enter = enter, .context = job }) < 0)
		return strerror(errno);
	return job->settled ? NULL : "could not find such a file";
}

static void delete_operand(const struct cmd_operand *operand, const struct cmd_switches *switches)
{
	struct job job = { switches, operand->directory, operand->name, operand->is_pattern,
			   false };
	struct statx status;
	const char *problem;
	int top;

	if (operand->wants_directory ||
	    (sys_stat(AT_FDCWD, operand->path, &status) == 0 && S_ISDIR(status.stx_mode))) {
		job.top = operand->path;
		job.name = "*";
		job.is_pattern = true;
	}
	top = sys_open(AT_FDCWD, *job.top ? job.top : ".", O_PATH | O_DIRECTORY, 0);
	problem = top < 0 ? strerror(errno) : run_job(&job, top);
	if (problem)
		cmd_fail((struct cmd_path){ job.top, "", job.name }, problem);
	sys_close(top);
}

int main(int argc, char *argv[])
{
	static const struct cmd_command del = { "pfsqa?", help, delete_operand };

	(void)argc;
	return cmd_run(&del, argv);
}
