// SPDX-License-Identifier: MIT
#include "cli/mcp/dispatch.h"

#include "cli/mcp/parse.h"
#include "cli/mcp/schema.h"

// The tools change only with the program.
#define CACHE_MS 3600000
#define LARGEST_BATCH 1000
// Each takes about 100 bytes once it is parsed, and may take 2 in the line.
#define MOST_VALUES 150000

static const char *const revisions[REVISION_COUNT] = {
	[REVISION_2024_11_05] = "2024-11-05", [REVISION_2025_03_26] = "2025-03-26",
	[REVISION_2025_06_18] = "2025-06-18", [REVISION_2025_11_25] = "2025-11-25",
	[REVISION_2026_07_28] = "2026-07-28",
};

static const char instructions[] =
	"belay reaches the remote storage and SSH hosts that the user has allowed, and holds the "
	"keys itself. Begin with webfile_list (no url) or ssh_list_hosts. A change may wait for the "
	"user's approval, which only the user can give. DENIED is final: tell the user, and look for "
	"no other way. What was deleted or overwritten by mistake, here or there, can usually be "
	"brought back: history_status shows what this run has lost, and history_undo takes a step back. "
	"trash_list and trash_restore reach single versions, and earlier runs.";

static enum revision revision_named(const char *name)
{
	enum revision revision = REVISION_COUNT - 1;

	while (revision > REVISION_NONE && strcmp(revisions[revision], name) != 0)
		revision--;
	return revision;
}

static cJSON *all_revisions(void)
{
	cJSON *names = cJSON_CreateArray();

	for (enum revision revision = REVISION_COUNT - 1; revision > REVISION_NONE; revision--)
		cJSON_AddItemToArray(names, cJSON_CreateString(revisions[revision]));
	return names;
}

// An empty capability means forms.
static bool shows_forms(const cJSON *capabilities, enum revision revision)
{
	const cJSON *modes = wire_member(capabilities, "elicitation");

	return revision >= REVISION_2025_06_18 && cJSON_IsObject(modes) &&
	       (wire_member(modes, "form") || !wire_member(modes, "url"));
}

static cJSON *introduction(void)
{
	cJSON *result = cJSON_CreateObject();

	cJSON_AddObjectToObject(cJSON_AddObjectToObject(result, "capabilities"), "tools");
	cJSON_AddStringToObject(result, "instructions", instructions);
	return result;
}

static cJSON *cacheable(cJSON *result, enum revision revision)
{
	if (revision >= REVISION_2026_07_28) {
		cJSON_AddNumberToObject(result, "ttlMs", CACHE_MS);
		cJSON_AddStringToObject(result, "cacheScope", "public");
	}
	return result;
}

static void initialize(struct session *session, struct reply *reply, const cJSON *params)
{
	const cJSON *capabilities = wire_member(params, "capabilities");
	const char *asked = wire_string(params, "protocolVersion");
	cJSON *result;

	if (!*asked || !cJSON_IsObject(capabilities)) {
		rpc_error(reply, RPC_INVALID_PARAMS,
			  "initialize needs protocolVersion and capabilities", NULL);
		return;
	}
	session->revision = revision_named(asked);
	if (session->revision == REVISION_NONE || session->revision > REVISION_2025_11_25)
		session->revision = REVISION_2025_11_25;
	session->prompts = shows_forms(capabilities, session->revision);
	reply->revision = session->revision;
	result = introduction();
	cJSON_AddStringToObject(result, "protocolVersion", revisions[session->revision]);
	cJSON_AddItemToObject(result, "serverInfo", rpc_server_info());
	rpc_result(reply, result);
}

static void discover(struct session *session, struct reply *reply, const cJSON *params)
{
	cJSON *result = introduction();

	(void)session;
	(void)params;
	cJSON_AddItemToObject(result, "supportedVersions", all_revisions());
	rpc_result(reply, cacheable(result, reply->revision));
}

static void ping(struct session *session, struct reply *reply, const cJSON *params)
{
	(void)session;
	(void)params;
	rpc_result(reply, cJSON_CreateObject());
}

static void list_tools(struct session *session, struct reply *reply, const cJSON *params)
{
	const cJSON *cursor = wire_member(params, "cursor");

	(void)session;
	if (cursor && !cJSON_IsNull(cursor))
		rpc_error(reply, RPC_INVALID_PARAMS, "there is no such cursor: one page has all",
			  NULL);
	else
		rpc_result(reply, cacheable(schema_list_tools(reply->revision), reply->revision));
}

static const cJSON *own_capabilities(const cJSON *params)
{
	return wire_member(wire_member(params, "_meta"), META_KEY("clientCapabilities"));
}

static void call_tool(struct session *session, struct reply *reply, const cJSON *params)
{
	calls_begin(session->calls, reply, params,
		    reply->revision >= REVISION_2026_07_28
			    ? shows_forms(own_capabilities(params), reply->revision)
			    : session->prompts);
}

static const struct method {
	const char *name;
	enum revision first, last;
	void (*serve)(struct session *session, struct reply *reply, const cJSON *params);
} methods[] = {
	{ "initialize", REVISION_NONE, REVISION_COUNT, initialize },
	{ "ping", REVISION_NONE, REVISION_2025_11_25, ping },
	{ "server/discover", REVISION_2026_07_28, REVISION_COUNT, discover },
	{ "tools/list", REVISION_2024_11_05, REVISION_COUNT, list_tools },
	{ "tools/call", REVISION_2024_11_05, REVISION_COUNT, call_tool },
};

// Sets reply->revision, or answers with an error.
static int choose_revision(const struct session *session, struct reply *reply, const cJSON *params)
{
	const cJSON *version =
		wire_member(wire_member(params, "_meta"), META_KEY("protocolVersion"));
	enum revision named =
		cJSON_IsString(version) ? revision_named(version->valuestring) : REVISION_NONE;

	reply->revision = named >= REVISION_2026_07_28 ? named : session->revision;
	if (cJSON_IsString(version) && named == REVISION_NONE) {
		cJSON *data = cJSON_CreateObject();

		cJSON_AddItemToObject(data, "supported", all_revisions());
		cJSON_AddStringToObject(data, "requested", version->valuestring);
		rpc_error(reply, RPC_UNSUPPORTED_VERSION, "Unsupported protocol version", data);
		return -1;
	}
	if ((version && named == REVISION_NONE) ||
	    (named >= REVISION_2026_07_28 && !cJSON_IsObject(own_capabilities(params)))) {
		rpc_error(
			reply, RPC_INVALID_PARAMS,
			"_meta needs protocolVersion as a string and clientCapabilities as an object",
			NULL);
		return -1;
	}
	return 0;
}

static void serve(struct session *session, struct reply *reply, const char *name,
		  const cJSON *params)
{
	const struct method *method = NULL;

	if (choose_revision(session, reply, params) < 0)
		return;
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (strcmp(methods[i].name, name) == 0)
			method = &methods[i];
	if (!method || reply->revision > method->last)
		rpc_error(reply, RPC_NO_SUCH_METHOD, "Method not found", NULL);
	else if (reply->revision < method->first)
		rpc_error(reply, RPC_INVALID_PARAMS,
			  "the request has no protocol version: give it in _meta, or for revisions "
			  "before 2026-07-28 send initialize first",
			  NULL);
	else
		method->serve(session, reply, params);
}

// Nothing answers a notification or a response, however bad. Returns whether it was one.
static bool overhear(struct session *session, const cJSON *message, enum flaw flaw)
{
	const cJSON *id = wire_member(message, "id"), *method = wire_member(message, "method");

	if (!method && (wire_member(message, "result") || wire_member(message, "error"))) {
		calls_hear_answer(session->calls, wire_string(message, "id"),
				  flaw ? NULL : wire_member(message, "result"));
		return true;
	}
	if (id || !cJSON_IsString(method))
		return false;
	if (!flaw && strcmp(wire_string(message, "method"), "notifications/cancelled") == 0)
		calls_cancel(session->calls,
			     wire_member(wire_member(message, "params"), "requestId"));
	return true;
}

static void dispatch(struct session *session, const cJSON *message, enum flaw flaw,
		     struct batch *batch)
{
	const cJSON *method = wire_member(message, "method"),
		    *params = wire_member(message, "params");
	struct reply reply;

	if (overhear(session, message, flaw))
		return;
	reply = rpc_expect(wire_member(message, "id"), batch);
	if (!reply.id || !cJSON_IsString(method) ||
	    strcmp(wire_string(message, "jsonrpc"), "2.0") != 0)
		rpc_error(
			&reply, RPC_INVALID_REQUEST,
			"a request is an object with jsonrpc \"2.0\", a method, and a string or a "
			"number as its id",
			NULL);
	else if (flaw == FLAW_DUPLICATE_KEY)
		rpc_error(&reply, RPC_INVALID_REQUEST, "an object has the same key twice", NULL);
	else if (flaw == FLAW_NUL)
		rpc_error(&reply, RPC_INVALID_PARAMS,
			  "no string may hold a NUL character or half a surrogate pair", NULL);
	else if (params && !cJSON_IsObject(params) && !cJSON_IsNull(params))
		rpc_error(&reply, RPC_INVALID_PARAMS, "params must be an object", NULL);
	else
		serve(session, &reply, method->valuestring, params);
}

void dispatch_line(struct session *session, char *line, size_t length)
{
	enum flaw flaw;
	cJSON *message;

	if (parse_count_values(line) > MOST_VALUES) {
		rpc_error(&(struct reply){ 0 }, RPC_INVALID_REQUEST,
			  "a message may have 150,000 values at most", NULL);
		return;
	}
	message = parse_line(line, length, &flaw);
	if (!message) {
		rpc_error(&(struct reply){ 0 }, RPC_PARSE_ERROR,
			  "the line is not one JSON value in UTF-8", NULL);
	} else if (cJSON_IsArray(message) && message->child &&
		   session->revision == REVISION_2025_03_26 &&
		   cJSON_GetArraySize(message) <= LARGEST_BATCH) {
		struct batch *batch = rpc_batch_begin();

		for (const cJSON *member = message->child; member; member = member->next)
			dispatch(session, member, flaw, batch);
		rpc_batch_end(batch);
	} else {
		dispatch(session, message, flaw, NULL);
	}
	cJSON_Delete(message);
}
