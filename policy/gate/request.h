// SPDX-License-Identifier: MIT
// One request on its way through the gate, and the messages to and from its client.
#ifndef BELAY_REQUEST_H
#define BELAY_REQUEST_H

#include "backends/trash/keep/journal.h"
#include "policy/client/approvals.h"
#include "policy/gate/gate.h"
#include "policy/rules/rules.h"

#include <pthread.h>

// The most files in one request.
#define MOST_FILES 100000

struct tally {
	_Atomic int64_t bytes;
	_Atomic uint64_t files;
	uint64_t total_bytes;
	uint64_t total_files;
};

// The requests into which a client splits one command. They share one approval.
struct series {
	uint64_t id;          // the same for all of them; 0 if the request stands alone
	const char *command;  // is shown to the user, and tells a resend from another command
	uint64_t fingerprint; // tells apart commands that read alike, once secrets are masked; or 0
};

// The threads that wait for the client's replies, which come in the order of the questions.
struct asking {
	pthread_mutex_t lock;
	struct asker *first, *last;
};

struct request {
	// Set in a copy that gives one thread a fault of its own. The client is reached through
	// this.
	struct request *parent;
	const struct gate *gate;
	const char *method;
	const cJSON *arguments;
	bool confirmed; // by the user, at the client's own prompt
	// As the client sent them: consent.c decides whether they count.
	bool prompts;
	const cJSON *answer;
	// Set for a stock client, whose `socket` speaks HTTP: takes its events.
	void (*observer)(struct request *request, const cJSON *event);
	struct series series;
	struct config *config;
	struct author *author; // of what it keeps
	struct fault fault;

	// For the audit log.
	const char *verdict;
	char approver[APPROVER_SIZE];
	char approval[APPROVAL_ID_LENGTH + 1];
	size_t rule_line;
	const char *ending; // of a command that ran
	int exit_status;    // likewise, or -1
	cJSON *refs;        // that a push would update, or NULL

	// The rest is shared by the threads that work on it.
	pthread_mutex_t socket_lock; // of sending, and of `job`
	struct asking asking;
	int socket;
	cJSON *job;
	struct tally tally;
	_Atomic int64_t next_poll;
	atomic_bool cancelled;
};

// Sends the client an event, and frees it.
void request_tell(struct request *request, cJSON *event);
// A message {KIND: name}.
cJSON *request_message(const char *kind, const char *name);
// Asks the client about its files, and frees the question. Returns the reply, or NULL. If fd is
// not NULL, the reply must bring a descriptor. Several threads may ask at once.
cJSON *request_ask(struct request *request, cJSON *ask, int *fd, struct fault *fault);

// False once the request is cancelled. Call it often: it also reports a job's progress.
bool request_goes_on(struct request *asker);
// The same, as a result: 0, or -1 with CANCELLED.
int request_check(struct request *request, struct fault *fault);
// The same again, as a storage_call's `progress`. The second adds the bytes to the tally.
bool request_watch(int64_t bytes, void *request);
bool request_count(int64_t bytes, void *request);

void request_begin_job(struct request *request, const char *summary);
// Answers the client now, and frees the result. The request goes on without it, and can be
// cancelled only as a job. The client can make no further call.
void request_detach(struct request *request, cJSON *result);
// By request->fault. Does nothing if no job was begun.
void request_end_job(struct request *request);
// Adds the request's `job` and `op`, if it has them.
void request_add_ids(cJSON *result, const struct request *request);

#endif
