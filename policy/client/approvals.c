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
// A sender that waits says so every second.
#define WAITING_LIFE 2

static int open_locked(const char *data)
{
	int mailbox = mailbox_open(data, "requests");

	if (mailbox >= 0 && flock(mailbox, LOCK_EX) < 0) {
		sys_close(mailbox);
		return -1;
	}
	return mailbox;
}

// The details may run to megabytes, so they are a note of their own, which polling never reads.
static int write_details(const char *data, const cJSON *request, const cJSON *details)
{
	int mailbox = mailbox_open(data, "details"), result = -1;
	cJSON *note = cJSON_CreateObject();

	cJSON_AddStringToObject(note, "id", wire_string(request, "id"));
	cJSON_AddItemReferenceToObject(note, "details", (cJSON *)details);
	if (mailbox >= 0)
		result = mailbox_write(mailbox, note);
	cJSON_Delete(note);
	sys_close(mailbox);
	return result;
}

static void add_details(const char *data, cJSON *request)
{
	int mailbox = mailbox_open(data, "details");
	cJSON *note = mailbox < 0 ? NULL : mailbox_read(mailbox, wire_string(request, "id"));

	if (wire_member(note, "details"))
		mailbox_set(request, "details", cJSON_DetachItemFromObject(note, "details"));
	else if (!wire_member(request, "details"))
		cJSON_AddArrayToObject(request, "details");
	cJSON_Delete(note);
	sys_close(mailbox);
}

static int remove_request(int mailbox, const cJSON *request)
{
	int details = sys_open(mailbox, "../details", O_PATH | O_DIRECTORY, 0);

	mailbox_remove(details, wire_string(request, "id"));
	sys_close(details);
	return mailbox_remove(mailbox, wire_string(request, "id"));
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
	remove_request(mailbox, note);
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

// `approver` may be NULL.
static enum answer lasting_answer(const char *data, const cJSON *request, char *approver)
{
	cJSON *grant = grants_find(data, request);
	enum answer answer = wire_flag(grant, "denied") ? ANSWER_DENIED : ANSWER_APPROVED;

	if (!grant)
		return ANSWER_NONE;
	if (approver)
		grants_name_approver(grant, approver);
	cJSON_Delete(grant);
	return answer;
}

static void add_waiting(cJSON *note)
{
	mailbox_set(note, "waiting",
		    cJSON_CreateBool(mailbox_now() <= wire_count(note, "seen") + WAITING_LIFE));
}

cJSON *approvals_pending(const char *data)
{
	int mailbox = open_locked(data);
	cJSON *notes = mailbox < 0 ? NULL : mailbox_list(mailbox);

	for (cJSON *note = notes ? notes->child : NULL, *next; note; note = next) {
		next = note->next;
		if (remove_if_expired(mailbox, note) || answer_of(note) != ANSWER_NONE) {
			cJSON_Delete(cJSON_DetachItemViaPointer(notes, note));
		} else {
			add_details(data, note);
			add_waiting(note);
		}
	}
	sys_close(mailbox);
	return notes;
}

// A new grant or denial may answer other requests too.
static void remove_covered(const char *data, int mailbox)
{
	cJSON *notes = mailbox_list(mailbox);
	const cJSON *note;

	cJSON_ArrayForEach (note, notes)
		if (answer_of(note) == ANSWER_NONE &&
		    lasting_answer(data, note, NULL) != ANSWER_NONE)
			remove_request(mailbox, note);
	cJSON_Delete(notes);
}

static int record_answer(const char *data, int mailbox, cJSON *note, enum answer answer)
{
	bool lasts = answer != ANSWER_APPROVED && grants_run_lives(data, note);
	cJSON *grant = NULL;
	int result;

	if (answer == ANSWER_GRANTED && (!grants_can_cover(note) || !lasts)) {
		errno = grants_can_cover(note) ? ESRCH : EPERM;
		return -1;
	}
	if (lasts) {
		grant = grants_add(data, note,
				   answer == ANSWER_DENIED ? GRANT_DENIAL : GRANT_FOR_RUN);
		if (!grant)
			return -1;
	}
	mailbox_set(note, "approved", cJSON_CreateBool(answer != ANSWER_DENIED));
	mailbox_set(note, "answered", cJSON_CreateNumber((double)mailbox_now()));
	// What lasts is the whole answer, so that revoking it leaves none behind. A series still
	// needs its own, which is wider than the grant.
	if (grant && (answer == ANSWER_DENIED || !wire_member(note, "series")))
		result = remove_request(mailbox, note);
	else
		result = mailbox_write(mailbox, note);
	if (grant) {
		mailbox_set(note, "grant", grant);
		remove_covered(data, mailbox);
	}
	return result;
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
		mailbox_set(note, "approver", cJSON_CreateString(approver));
		result = record_answer(data, mailbox, note, answer);
		add_waiting(note);
	} else if (note) {
		errno = ENOENT;
	}
	sys_close(mailbox);
	if (result == 0)
		return note;
	cJSON_Delete(note);
	return NULL;
}

static int write_request(int mailbox, const cJSON *request)
{
	cJSON *note = cJSON_Duplicate(request, true);
	int result;

	mailbox_set(note, "seen", cJSON_CreateNumber((double)mailbox_now()));
	result = mailbox_write(mailbox, note);
	cJSON_Delete(note);
	return result;
}

// A grant goes to the run that the note names, so a run that has ended gives way to this one.
static int refresh(const char *data, int mailbox, const cJSON *note, const cJSON *request)
{
	if (wire_count(note, "seen") == mailbox_now() &&
	    strcmp(wire_string(note, "run"), wire_string(request, "run")) == 0)
		return 0;
	return write_request(mailbox, grants_run_lives(data, note) ? note : request);
}

int approvals_post(const char *data, const cJSON *request, const cJSON *details, bool *is_new)
{
	int mailbox = open_locked(data), result = -1;
	cJSON *note = read_current(mailbox, wire_string(request, "id"));
	enum answer answer = lasting_answer(data, request, NULL);

	*is_new = !note && answer == ANSWER_NONE;
	if (answer != ANSWER_NONE)
		result = (int)answer;
	// Another request with this id must never take the place of one that the user is reading.
	else if (note && !is_about(note, request))
		errno = EEXIST;
	else if (note && answer_of(note) != ANSWER_NONE)
		result = (int)answer_of(note);
	else if (note)
		result = refresh(data, mailbox, note, request);
	else if (mailbox >= 0 && write_details(data, request, details) == 0)
		result = write_request(mailbox, request);
	cJSON_Delete(note);
	sys_close(mailbox);
	return result;
}

static void make_lasting(const char *data, const cJSON *request, enum answer answer,
			 const char *approver)
{
	cJSON *answered = cJSON_Duplicate(request, true);

	cJSON_AddStringToObject(answered, "approver", approver);
	cJSON_Delete(grants_add(data, answered,
				answer == ANSWER_DENIED ? GRANT_DENIAL : GRANT_FOR_SERIES));
	cJSON_Delete(answered);
}

enum answer approvals_take(const char *data, const cJSON *request, char approver[APPROVER_SIZE])
{
	int mailbox = open_locked(data);
	cJSON *note = read_current(mailbox, wire_string(request, "id"));
	enum answer own = is_about(note, request) ? answer_of(note) : ANSWER_NONE;
	enum answer answer = lasting_answer(data, request, approver);

	if (own != ANSWER_NONE && answer != ANSWER_DENIED && remove_request(mailbox, note) == 0) {
		answer = own;
		snprintf(approver, APPROVER_SIZE, "%s", wire_string(note, "approver"));
		if (answer == ANSWER_DENIED || wire_member(request, "series"))
			make_lasting(data, request, answer, approver);
	}
	cJSON_Delete(note);
	sys_close(mailbox);
	return answer;
}

void approvals_withdraw(const char *data, const cJSON *request)
{
	int mailbox = open_locked(data);
	cJSON *note = read_current(mailbox, wire_string(request, "id"));

	if (is_about(note, request))
		remove_request(mailbox, note);
	cJSON_Delete(note);
	sys_close(mailbox);
}
