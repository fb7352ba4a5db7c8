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
	int mailbox = mailbox_open(data, "requests");

	if (mailbox >= 0 && flock(mailbox, LOCK_EX) < 0) {
		sys_close(mailbox);
		return -1;
	}
	return mailbox;
}

static enum answer answer_of(const cJSON *note)
{
	if (!wire_member(note, "approved"))
		return ANSWER_NONE;
	return wire_flag(note, "approved") ? ANSWER_APPROVED : ANSWER_DENIED;
}

static bool remove_if_expired(int mailbox, const cJSON *note)
{
	uint64_t end = answer_of(note) == ANSWER_NONE ? wire_count(note, "time") + QUESTION_LIFE
						      : wire_count(note, "answered") + ANSWER_LIFE;

	if (mailbox_now() <= end)
		return false;
	mailbox_remove(mailbox, wire_string(note, "id"));
	return true;
}

static cJSON *read_current(int mailbox, const char *id)
{
	cJSON *note = mailbox < 0 ? NULL : mailbox_read(mailbox, id);

	if (!note || !remove_if_expired(mailbox, note))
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
	int mailbox = open_locked(data);
	cJSON *notes = mailbox < 0 ? NULL : mailbox_list(mailbox);

	for (cJSON *note = notes ? notes->child : NULL, *next; note; note = next) {
		next = note->next;
		if (remove_if_expired(mailbox, note) || answer_of(note) != ANSWER_NONE)
			cJSON_Delete(cJSON_DetachItemViaPointer(notes, note));
	}
	sys_close(mailbox);
	return notes;
}

cJSON *approvals_answer(const char *data, const char *id, enum answer answer, const char *door)
{
	const struct passwd *user = getpwuid(geteuid());
	int mailbox = open_locked(data), result = -1;
	cJSON *note = read_current(mailbox, id);
	char approver[APPROVER_SIZE];

	snprintf(approver, sizeof(approver), "%.64s (%s)", user ? user->pw_name : "unknown", door);
	// A yes that has not been used yet can still be taken back.
	if (note && (answer_of(note) == ANSWER_NONE || answer == ANSWER_DENIED)) {
		mailbox_set(note, "approved", cJSON_CreateBool(answer == ANSWER_APPROVED));
		mailbox_set(note, "approver", cJSON_CreateString(approver));
		mailbox_set(note, "answered", cJSON_CreateNumber((double)mailbox_now()));
		result = mailbox_write(mailbox, note);
	} else if (note) {
		errno = ENOENT;
	}
	sys_close(mailbox);
	if (result == 0)
		return note;
	cJSON_Delete(note);
	return NULL;
}

int approvals_post(const char *data, const cJSON *request, bool *is_new)
{
	int mailbox = open_locked(data), result = -1;
	cJSON *note = read_current(mailbox, wire_string(request, "id"));

	*is_new = !note;
	// Another request with this id must never take the place of one that the user is reading.
	if (note && !is_about(note, request))
		errno = EEXIST;
	else if (note)
		result = (int)answer_of(note);
	else if (mailbox >= 0)
		result = mailbox_write(mailbox, request);
	cJSON_Delete(note);
	sys_close(mailbox);
	return result;
}

enum answer approvals_take(const char *data, const cJSON *request, char approver[APPROVER_SIZE])
{
	const char *id = wire_string(request, "id");
	int mailbox = open_locked(data);
	cJSON *note = read_current(mailbox, id);
	enum answer answer = is_about(note, request) ? answer_of(note) : ANSWER_NONE;

	if (answer != ANSWER_NONE && mailbox_remove(mailbox, id) == 0)
		snprintf(approver, APPROVER_SIZE, "%s", wire_string(note, "approver"));
	else
		answer = ANSWER_NONE;
	cJSON_Delete(note);
	sys_close(mailbox);
	return answer;
}

void approvals_withdraw(const char *data, const cJSON *request)
{
	const char *id = wire_string(request, "id");
	int mailbox = open_locked(data);
	cJSON *note = read_current(mailbox, id);

	if (is_about(note, request))
		mailbox_remove(mailbox, id);
	cJSON_Delete(note);
	sys_close(mailbox);
}
