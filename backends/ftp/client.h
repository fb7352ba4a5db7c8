// SPDX-License-Identifier: MIT
// FTP over libcurl. Each module uses only those above it.
//
//   client    the handle, and a task: one call's work on it
//   exchange  one command or one transfer, and its reply; transport.h has its parts
//   lines     a line of a listing: MLSD, and LIST as Unix and DOS write it
//   listing   a directory's names, fetched and sorted
//   cache     the directories and listings that the logins to one server have seen
//   lookup    what is at a path, found without going through a link
//   browse, remove, rename, download, upload   the calls of backends/storage.h, which ftp.c lists
//
// Every path is sent whole, from the server's root. So no command depends on the working directory,
// and no name is taken for an option, a pattern or somebody's home.
#ifndef BELAY_FTP_CLIENT_H
#define BELAY_FTP_CLIENT_H

#include "backends/retry.h"

#include <curl/curl.h>
#include <sys/types.h>

#define FTP_LONGEST_PATH 4000
// With room for a temporary name.
#define FTP_PATH_SIZE (FTP_LONGEST_PATH + 64)

struct ftp_client {
	const struct storage_access *access;
	CURLM *multi;
	CURL *easy;
	curl_socket_t control;         // while it is idle
	struct ftp_exchange *exchange; // the one under way
	// Learnt at the first login.
	char *home; // starts and ends with a slash
	bool has_mlsd;
	bool has_utf8;
	bool is_binary;     // the connection is known to be
	bool needs_tickets; // see ftp_end_of_upload
	// The directory of the latest listing, if that has worked; else NULL.
	char *listed;
	// For lookup.c.
	struct ftp_cache *cache;
	struct ftp_snapshot *snapshot; // the one in use, or NULL
	char entered[FTP_PATH_SIZE];   // the latest directory that the server has let us into
	int64_t entered_at;
};

struct ftp_task {
	struct ftp_client *client;
	struct retry retry;
	int64_t since;  // of sys_uptime: what was seen before this may have changed
	bool transient; // the last failure may pass
};

// A command, with the login directory and a path in it.
#define FTP_LINE_SIZE (2 * FTP_LONGEST_PATH + 64)

struct ftp_reply {
	bool truncated;           // any of its lines says that a listing was cut short
	bool final;               // a refusal that would otherwise be taken for a passing one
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
	bool decisive;  // once it is sent, its answer is worth waiting for even when cancelled
	bool final_450; // that reply is a refusal, not "try later"
};

// Closes the connection without waiting for the server. The next exchange makes another.
void ftp_disconnect(struct ftp_client *client);

// After a failed attempt: waits and returns true if another is due.
bool ftp_back_off(struct ftp_task *task, struct retry_count *retries);

// For tidying up after `task`: it has a few seconds, cancelled or not, and a fault of its own.
struct ftp_task ftp_cleanup_task(const struct ftp_task *task, struct fault *fault);

// Both return -1, and clear task->transient.
PRINTF_LIKE(3) int ftp_fail(struct ftp_task *task, enum fault_code code, const char *format, ...);
int ftp_fail_errno(struct ftp_task *task, const char *action);
bool ftp_failed_with(const struct ftp_task *task, enum fault_code code);
// As shown(), unless the words hold a credential.
const char *ftp_shown(const struct ftp_client *client, const char *words);

static inline bool ftp_refused(const struct ftp_reply *reply)
{
	return reply->code >= 400;
}

// Sets the fault for a refusal "to ACTION". Returns -1.
int ftp_fail_refused(struct ftp_task *task, const char *action, const struct ftp_reply *reply);

enum ftp_use {
	FTP_IN_COMMANDS,
	FTP_IN_TRANSFERS, // libcurl allows these no control character
};
// Fails with USAGE unless the server can be told this path, and can take it for no other.
int ftp_check_path(struct ftp_task *task, const char *path, enum ftp_use use);

#endif
