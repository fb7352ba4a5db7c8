// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/series.h"

#include "backends/trash/keep/step.h"
#include "common/hash.h"
#include "common/proc.h"

#define MOST_REMEMBERED 32

struct description {
	uint64_t step;
	uint64_t fingerprint;
	char command[COMMAND_SIZE];
};

// The user is shown the step's whole command, since a yes covers all of it. That text is masked, so
// the client's own arguments and directory tell a resend from a command that only reads alike.
static void describe(struct description *description, struct author *author)
{
	char path[PROC_PATH_SIZE], arguments[32768], cwd[PATH_MAX] = "";
	ssize_t length = sys_read_file(AT_FDCWD, proc_path(path, author->pid, "cmdline"), arguments,
				       sizeof(arguments));
	struct header header = { .step = description->step, .command = "" };
	struct text own = TEXT_OVER(description->command);
	int directory;

	step_describe(author, &header, description->command);
	if (length <= 0)
		return;
	sys_readlink(AT_FDCWD, proc_path(path, author->pid, "cwd"), cwd, sizeof(cwd));
	description->fingerprint = hash_bytes(hash_of_string(cwd), arguments, (size_t)length);
	if (*description->command)
		return;
	directory = sys_open(AT_FDCWD, path, O_PATH, 0);
	command_describe(&own, arguments, (size_t)length, directory, COMMAND_WHOLE);
	sys_close(directory);
}

void series_describe(struct request *request, char command[COMMAND_SIZE])
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct description remembered[MOST_REMEMBERED];
	static size_t oldest;
	struct description *found = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < MOST_REMEMBERED; i++)
		if (remembered[i].step == request->series.id)
			found = &remembered[i];
	if (!found) {
		found = &remembered[oldest++ % MOST_REMEMBERED];
		*found = (struct description){ .step = request->series.id };
		describe(found, request->author);
	}
	memcpy(command, found->command, COMMAND_SIZE);
	request->series.command = command;
	request->series.fingerprint = found->fingerprint;
	pthread_mutex_unlock(&lock);
}
