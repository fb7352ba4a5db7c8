// SPDX-License-Identifier: MIT
#include "policy/client/grants.h"

#include "backends/trash/keep/record.h"
#include "common/hash.h"
#include "common/sys.h"
#include "policy/client/client.h"
#include "policy/client/mailbox.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#define MAILBOX "grants"
// In seconds. Nothing tells when a run of `belay env` ends.
#define LIFE_WITHOUT_BROKER 86400

static bool same_member(const cJSON *a, const cJSON *b, const char *key)
{
	return *wire_string(a, key) && strcmp(wire_string(a, key), wire_string(b, key)) == 0;
}

bool grants_can_cover(const cJSON *request)
{
	return wire_flag(request, "undoable") &&
	       cJSON_GetArraySize(wire_member(request, "scopes")) > 0;
}

static bool has_expired(const cJSON *note)
{
	return !wire_member(note, "broker") &&
	       mailbox_now() > wire_count(note, "time") + LIFE_WITHOUT_BROKER;
}

bool grants_run_lives(const char *data, const cJSON *note)
{
	struct settings settings = { .data = data };
	int socket;

	if (wire_count(note, "pid") && kill((pid_t)wire_count(note, "pid"), 0) < 0)
		return false;
	if (!text_to_number(wire_string(note, "broker"), ID_BASE, &settings.broker))
		return !has_expired(note);
	socket = client_connect_to_broker(&settings);
	sys_close(socket);
	return socket >= 0 || (errno != ENOENT && errno != ECONNREFUSED);
}

static void copy_member(cJSON *to, const cJSON *from, const char *key)
{
	if (wire_member(from, key))
		mailbox_set(to, key, cJSON_Duplicate(wire_member(from, key), true));
}

static void widen_to_sections(cJSON *scopes)
{
	cJSON *scope;

	cJSON_ArrayForEach (scope, scopes) {
		mailbox_set(scope, "action", cJSON_CreateString(""));
		mailbox_set(scope, "directory", cJSON_CreateString(wire_string(scope, "section")));
	}
}

cJSON *grants_add(const char *data, const cJSON *request, enum grant_kind kind)
{
	static const char *const inherited[] = { "run", "project", "broker",
						 "pid", "summary", "approver" };
	int mailbox = mailbox_open(data, MAILBOX), result;
	cJSON *grant = cJSON_CreateObject();
	char name[128], id[16];

	snprintf(name, sizeof(name), "%s %s %s %u", wire_string(request, "id"),
		 wire_string(request, "run"),
		 kind == GRANT_FOR_SERIES ? wire_string(request, "series") : "", kind);
	snprintf(id, sizeof(id), "%010" PRIx64, hash_of_string(name) >> 24);
	cJSON_AddStringToObject(grant, "id", id);
	cJSON_AddNumberToObject(grant, "time", (double)mailbox_now());
	for (size_t i = 0; i < COUNT_OF(inherited); i++)
		copy_member(grant, request, inherited[i]);
	if (kind == GRANT_DENIAL) {
		cJSON_AddTrueToObject(grant, "denied");
		copy_member(grant, request, "digest");
		copy_member(grant, request, "subject");
	} else {
		copy_member(grant, request, "scopes");
	}
	if (kind == GRANT_FOR_SERIES) {
		copy_member(grant, request, "series");
		widen_to_sections(cJSON_GetObjectItem(grant, "scopes"));
	}
	result = mailbox < 0 ? -1 : mailbox_write(mailbox, grant);
	sys_close(mailbox);
	if (result == 0)
		return grant;
	cJSON_Delete(grant);
	return NULL;
}

static bool applies_to(const cJSON *grant, const cJSON *request)
{
	return same_member(grant, request, "run") && !has_expired(grant) &&
	       (!wire_member(grant, "series") || same_member(grant, request, "series"));
}

static const cJSON *find_denial(const cJSON *grants, const cJSON *request)
{
	const cJSON *grant;

	cJSON_ArrayForEach (grant, grants)
		if (wire_flag(grant, "denied") && applies_to(grant, request) &&
		    (same_member(grant, request, "digest") ||
		     same_member(grant, request, "subject")))
			return grant;
	return NULL;
}

static const cJSON *find_scope(const cJSON *grants, const cJSON *request, const cJSON *wanted)
{
	const cJSON *grant, *scope;

	cJSON_ArrayForEach (grant, grants) {
		if (!applies_to(grant, request))
			continue;
		cJSON_ArrayForEach (scope, wire_member(grant, "scopes"))
			if ((!*wire_string(scope, "action") ||
			     same_member(scope, wanted, "action")) &&
			    text_starts_with(wire_string(wanted, "directory"),
					     wire_string(scope, "directory")))
				return grant;
	}
	return NULL;
}

// Several grants may share the work, as when a sync uploads and deletes.
static const cJSON *find_grant(const cJSON *grants, const cJSON *request)
{
	const cJSON *wanted, *grant = NULL;

	cJSON_ArrayForEach (wanted, wire_member(request, "scopes")) {
		grant = find_scope(grants, request, wanted);
		if (!grant)
			break;
	}
	return grant;
}

cJSON *grants_find(const char *data, const cJSON *request)
{
	int mailbox = mailbox_open(data, MAILBOX);
	cJSON *grants = mailbox < 0 ? NULL : mailbox_list(mailbox), *copy;
	const cJSON *found = find_denial(grants, request);

	if (!found && grants_can_cover(request))
		found = find_grant(grants, request);
	copy = cJSON_Duplicate(found, true);
	cJSON_Delete(grants);
	sys_close(mailbox);
	return copy;
}

void grants_name_approver(const cJSON *grant, char approver[APPROVER_SIZE])
{
	snprintf(approver, APPROVER_SIZE, "%.72s, by %s %.10s", wire_string(grant, "approver"),
		 wire_flag(grant, "denied") ? "denial" : "grant", wire_string(grant, "id"));
}

cJSON *grants_list(const char *data)
{
	int mailbox = mailbox_open(data, MAILBOX);
	cJSON *grants = mailbox < 0 ? NULL : mailbox_list(mailbox);

	for (cJSON *grant = grants ? grants->child : NULL, *next; grant; grant = next) {
		next = grant->next;
		if (grants_run_lives(data, grant))
			continue;
		mailbox_remove(mailbox, wire_string(grant, "id"));
		cJSON_Delete(cJSON_DetachItemViaPointer(grants, grant));
	}
	sys_close(mailbox);
	return grants;
}

cJSON *grants_revoke(const char *data, const char *id)
{
	int mailbox = mailbox_open(data, MAILBOX);
	cJSON *grant = mailbox < 0 ? NULL : mailbox_read(mailbox, id);

	if (grant && mailbox_remove(mailbox, id) < 0) {
		cJSON_Delete(grant);
		grant = NULL;
	}
	sys_close(mailbox);
	return grant;
}
