// SPDX-License-Identifier: MIT
#include "policy/client/approvals.h"

#include "common/sys.h"
#include "policy/client/mailbox.h"

#include <errno.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

// In seconds. A yes from this morning is no yes for tonight.
#define QUESTION_LIFE 86400
#define ANSWER_LIFE 3600

static int open_locked(const char *data)
{
	int board = board_open(data, "requests");

	if (board >= 0 && flock(board, LOCK_EX) < 0) {
		sys_close(board);
		return -1;
	}
	return board;
}

static enum answer answer_of(const cJSON *note)
{
	if (!wire_member(note, "approved"))
		return ANSWER_NONE;
	return wire_flag(note, "approved") ? ANSWER_APPROVED : ANSWER_DENIED;
}

static bool remove_if_expired(int board, const cJSON *note)
{
	uint64_t end = answer_of(note) == ANSWER_NONE ? wire_count(note, "time") + QUESTION_LIFE
						      : wire_count(note, "answered") + ANSWER_LIFE;

	if (board_now() <= end)
		return false;
	board_remove(board, wire_string(note, "id"));
	return true;
}

static cJSON *read_current(int board, const char *id)
{
	cJSON *note = board < 0 ? NULL : board_read(board, id);

	if (!note || !remove_if_expired(board, note))
		return note;
	cJSON_Delete(note);
	errno = ENOENT;
	return NULL;
}

static bool is_about(const cJSON *note, const cJSON *request)
{
	return note && strcmp(wire_string(note, "digest"), wire_string(request, "digest")) == 0;
}

cJSON *approvals_pending(const char *data)
{
	int board = open_locked(data);
	cJSON *notes = board < 0 ? NULL : board_list(board);

	for (cJSON *note = notes ? notes->child : NULL, *next; note; note = next) {
		next = note->next;
		if (remove_if_expired(board, note) || answer_of(note) != ANSWER_NONE)
			cJSON_Delete(cJSON_DetachItemViaPointer(notes, note));
	}
	sys_close(board);
	return notes;
}

cJSON *approvals_answer(const char *data, const char *id, enum answer answer, const char *door)
{
	const struct passwd *user = getpwuid(geteuid());
	int board = open_locked(data), result = -1;
	cJSON *note = read_current(board, id);
	char approver[APPROVER_SIZE];

	snprintf(approver, sizeof(approver), "%.64s (%s)", user ? user->pw_name : "unknown", door);
	// A yes that has not been used yet can still be taken back.
	if (note && (answer_of(note) == ANSWER_NONE || answer == ANSWER_DENIED)) {
		board_set(note, "approved", cJSON_CreateBool(answer == ANSWER_APPROVED));
		board_set(note, "approver", cJSON_CreateString(approver));
		board_set(note, "answered", cJSON_CreateNumber((double)board_now()));
		result = board_write(board, note);
	} else if (note) {
		errno = ENOENT;
	}
	sys_close(board);
	if (result == 0)
		return note;
	cJSON_Delete(note);
	return NULL;
}

int approvals_post(const char *data, const cJSON *request, bool *is_new)
{
	int board = open_locked(data), result = -1;
	cJSON *note = read_current(board, wire_string(request, "id"));

	*is_new = !note;
	// Another request with this id must never take the place of one that the user is reading.
	if (note && !is_about(note, request))
		errno = EEXIST;
	else if (note)
		result = (int)answer_of(note);
	else if (board >= 0)
		result = board_write(board, request);
	cJSON_Delete(note);
	sys_close(board);
	return result;
}

enum answer approvals_take(const char *data, const cJSON *request, char approver[APPROVER_SIZE])
{
	const char *id = wire_string(request, "id");
	int board = open_locked(data);
	cJSON *note = read_current(board, id);
	enum answer answer = is_about(note, request) ? answer_of(note) : ANSWER_NONE;

	if (answer != ANSWER_NONE && board_remove(board, id) == 0)
		snprintf(approver, APPROVER_SIZE, "%s", wire_string(note, "approver"));
	else
		answer = ANSWER_NONE;
	cJSON_Delete(note);
	sys_close(board);
	return answer;
}

void approvals_withdraw(const char *data, const cJSON *request)
{
	const char *id = wire_string(request, "id");
	int board = open_locked(data);
	cJSON *note = read_current(board, id);

	if (is_about(note, request))
		board_remove(board, id);
	cJSON_Delete(note);
	sys_close(board);
}
