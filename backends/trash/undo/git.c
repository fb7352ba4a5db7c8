// SPDX-License-Identifier: MIT
#include "backends/trash/undo/git.h"

#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

bool git_is_directory(const char *path)
{
	struct statx status;
	bool found;
	int directory;

	if (path_is_git_directory(path_name(path)))
		return true;
	directory = path_open_dir(AT_FDCWD, path, strlen(path));
	found = directory >= 0 && sys_stat(directory, "HEAD", &status) == 0 &&
		sys_stat(directory, "objects", &status) == 0 &&
		sys_stat(directory, "refs", &status) == 0;
	sys_close(directory);
	return found;
}

// `variable` is one more for its environment, or NULL.
static int start(struct git *git, const char *directory, const char *const words[], int shared,
		 const char *variable)
{
	const char *const environment[] = { "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1",
					    "GIT_ALLOW_PROTOCOL=", variable, NULL };
	const char *argv[16] = { "git", "-C", directory, "-c", "core.fsmonitor=false" };
	posix_spawn_file_actions_t actions;
	int ends[2], error;

	*git = (struct git){ 0 };
	for (size_t i = 0; words[i] && i + 6 < COUNT_OF(argv); i++)
		argv[i + 5] = words[i];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (shared >= 0)
		posix_spawn_file_actions_adddup2(&actions, shared, STDERR_FILENO + 1);
	error = posix_spawnp(&git->pid, "git", &actions, NULL, (char *const *)argv,
			     (char *const *)environment);
	posix_spawn_file_actions_destroy(&actions);
	sys_close(ends[1]);
	if (error)
		git->pid = 0;
	else
		git->output = fdopen(ends[0], "r");
	if (git->output)
		return 0;
	sys_close(ends[0]);
	git_stop(git);
	return -1;
}

int git_start(struct git *git, const char *directory, const char *const words[])
{
	return start(git, directory, words, -1, NULL);
}

int git_start_sharing(struct git *git, const char *directory, const char *const words[], int shared)
{
	return start(git, directory, words, shared, NULL);
}

int git_start_on_index(struct git *git, const char *directory, const char *const words[], int index)
{
	return start(git, directory, words, index, "GIT_INDEX_FILE=" GIT_SHARED_PATH);
}

static bool read_answer(struct git *git, char *answer, size_t size)
{
	bool answered = git->output && fgets(answer, (int)size, git->output);

	answer[answered ? strcspn(answer, "\n") : 0] = '\0';
	return answered;
}

bool git_converse(struct git *git, const char *question, char *answer, size_t size)
{
	struct iovec line[] = { { (char *)question, strlen(question) }, { (char *)"\n", 1 } };
	const struct msghdr message = { .msg_iov = line, .msg_iovlen = COUNT_OF(line) };

	return git->output && sendmsg(fileno(git->output), &message, MSG_NOSIGNAL) > 0 &&
	       read_answer(git, answer, size);
}

int git_stop(struct git *git)
{
	int status = 0;

	if (git->output)
		fclose(git->output);
	if (git->pid)
		waitpid(git->pid, &status, 0);
	*git = (struct git){ 0 };
	return status == 0 ? 0 : -1;
}

void git_ask(const char *directory, const char *const words[], char *answer, size_t size)
{
	struct git git;

	git_start(&git, directory, words);
	read_answer(&git, answer, size);
	git_stop(&git);
}
