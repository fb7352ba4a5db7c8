// SPDX-License-Identifier: MIT
// One command or one transfer, on the kept connection or a new one. Paths are as in
// backends/storage.h, and have passed ftp_check_path.
#ifndef BELAY_FTP_EXCHANGE_H
#define BELAY_FTP_EXCHANGE_H

#include "backends/ftp/client.h"

#include <sys/types.h>

// A command, with the login directory and a path in it.
#define FTP_LINE_SIZE (2 * FTP_LONGEST_PATH + 64)

struct ftp_reply {
	int code;                 // 0 if none came
	char text[FTP_LINE_SIZE]; // what follows the code, on the last line
};

// Both set the task's fault when they fail. A source gives 0 at the end.
typedef int ftp_sink(const char *bytes, size_t length, void *context);
typedef ssize_t ftp_source(char *bytes, size_t size, void *context);

struct ftp_request {
	const char *verb; // NULL to download or upload; with a sink, one that lists a directory
	const char *path; // NULL if the verb takes none
	ftp_sink *sink;
	ftp_source *source;
	void *context;
	bool decisive; // once it is sent, its answer is worth waiting for even when cancelled
};

// One attempt. A final refusal, of code 500 or more, is an answer and so a success; a refusal for
// now is a transient failure.
int ftp_attempt(struct ftp_task *task, const struct ftp_request *request, struct ftp_reply *reply);
// With retries, for a command that does no harm if it is given twice.
int ftp_send(struct ftp_task *task, const struct ftp_request *request, struct ftp_reply *reply);
int ftp_command(struct ftp_task *task, const char *verb, const char *path, struct ftp_reply *reply);

static inline bool ftp_refused(const struct ftp_reply *reply)
{
	return reply->code >= 400;
}

// Sets the fault for a refusal "to ACTION". Returns -1.
int ftp_fail_refused(struct ftp_task *task, const char *action, const struct ftp_reply *reply);

#endif
