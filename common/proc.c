// SPDX-License-Identifier: MIT
#include "common/proc.h"

#include "common/sys.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_TICK (NS_PER_SECOND / 100)
#define PF_FORKNOEXEC 0x40

// Numbered as in proc_pid_stat(5).
enum {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_THREADS = 20,
	FIELD_START = 22,
};

const char *proc_path(char buffer[PROC_PATH_SIZE], pid_t pid, const char *name)
{
	struct text path = text_over(buffer, PROC_PATH_SIZE);

	text_add(&path, pid ? "/proc/" : "/proc/self");
	if (pid)
		text_add_number(&path, (uint64_t)pid, 10);
	text_add_char(&path, '/');
	text_add(&path, name);
	return buffer;
}

int proc_read_status(pid_t pid, struct proc_status *status)
{
	char path[PROC_PATH_SIZE], line[512], *rest, *name_end;
	uint64_t fields[FIELD_START + 1] = { 0 };

	if (sys_read_file(AT_FDCWD, proc_path(path, pid, "stat"), line, sizeof(line)) < 0)
		return -1;
	// The name may hold spaces and parentheses.
	name_end = strrchr(line, ')');
	if (!name_end || !name_end[1]) {
		errno = ESRCH;
		return -1;
	}
	rest = name_end + 2;
	for (int i = FIELD_STATE; i <= FIELD_START && rest; i++)
		text_to_number(text_take_field(&rest, ' '), 10, &fields[i]);
	rest = line;
	text_to_number(text_take_field(&rest, ' '), 10, &fields[1]);
	*status = (struct proc_status){
		.pid = (pid_t)fields[1],
		.parent = (pid_t)fields[FIELD_PARENT],
		.start = (int64_t)fields[FIELD_START] * NS_PER_TICK,
		.forked = fields[FIELD_FLAGS] & PF_FORKNOEXEC,
		.running = name_end[2] == 'R' || name_end[2] == 'D',
		.exited = name_end[2] == 'Z' && fields[FIELD_THREADS] <= 1,
	};
	return 0;
}

bool proc_has_exited(pid_t pid)
{
	struct proc_status status;

	return proc_read_status(pid, &status) < 0 ? errno == ENOENT || errno == ESRCH
						  : status.exited;
}

static int check_thread(const char *name, uint64_t inode, void *context)
{
	struct proc_status status;
	uint64_t tid;

	(void)inode, (void)context;
	return text_to_number(name, 10, &tid) && proc_read_status((pid_t)tid, &status) == 0 &&
	       status.running;
}

bool proc_is_idle(pid_t pid)
{
	char path[PROC_PATH_SIZE], buffer[1024];
	int tasks = sys_open(AT_FDCWD, proc_path(path, pid, "task"), O_RDONLY | O_DIRECTORY, 0);
	bool idle = sys_list(tasks, buffer, sizeof(buffer), check_thread, NULL) <= 0;

	sys_close(tasks);
	return idle;
}

pid_t proc_parent(pid_t pid)
{
	struct proc_status status;

	return pid > 0 && proc_read_status(pid, &status) == 0 ? status.parent : 0;
}

int proc_descriptor_flags(int proc, int fd)
{
	char name[32], info[128];
	struct text text = TEXT_OVER(name);
	const char *flags;

	text_add(&text, "fdinfo/");
	text_add_number(&text, (uint64_t)fd, 10);
	if (sys_read_file(proc, name, info, sizeof(info)) < 0)
		return -1;
	flags = strstr(info, "\nflags:");
	return flags ? (int)strtol(flags + strlen("\nflags:"), NULL, 8) : -1;
}
