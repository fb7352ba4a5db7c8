// SPDX-License-Identifier: MIT
#include "shims/remote/storage.h"

#include "common/hash.h"
#include "common/map.h"
#include "shims/remote/print.h"

static void keep_own_kind(cJSON *connections, const char *scheme)
{
	for (cJSON *connection = connections->child, *next; connection; connection = next) {
		next = connection->next;
		if (strcmp(wire_string(connection, "kind"), scheme) != 0)
			cJSON_Delete(cJSON_DetachItemViaPointer(connections, connection));
	}
}

// The text is printed page by page. JSON is one value, so `earlier` is put in front of the page.
static void take_page(const struct words *words, cJSON *page, cJSON *earlier)
{
	cJSON *all = cJSON_DetachItemFromObject(earlier, "entries"), *entry;

	if (earlier)
		cJSON_SetNumberValue(
			cJSON_GetObjectItem(page, "hidden"),
			(double)(wire_count(page, "hidden") + wire_count(earlier, "hidden")));
	if (!words->json) {
		print_entries(page);
	} else if (all) {
		while ((entry = cJSON_DetachItemFromArray(cJSON_GetObjectItem(page, "entries"), 0)))
			cJSON_AddItemToArray(all, entry);
		cJSON_ReplaceItemInObject(page, "entries", all);
		all = NULL;
	}
	cJSON_Delete(all);
	cJSON_Delete(earlier);
}

static cJSON *list_pages(struct session *session, const struct words *words,
			 const struct order *order)
{
	struct map tokens = { 0 };
	cJSON *listing = NULL, *page;

	while ((page = session_call(session, order->operation, order->arguments))) {
		const char *token = wire_string(page, "next_token");
		uint64_t key = hash_of_string(token);

		take_page(words, page, listing);
		listing = page;
		if (!words->all || !*token)
			break;
		if (map_get(&tokens, key) || map_set(&tokens, key, 1) < 0) {
			fault_set(&session->fault, FAULT_REMOTE_ERROR,
				  "the server's pages go round in a circle");
			break;
		}
		cJSON_DeleteItemFromObject(order->arguments, "token");
		cJSON_AddStringToObject(order->arguments, "token", token);
	}
	map_clear(&tokens);
	if (!session->fault.code)
		return listing;
	cJSON_Delete(listing);
	return NULL;
}

static void print_reading(const struct words *words, const struct order *order, cJSON *result)
{
	cJSON *connections = cJSON_GetObjectItem(result, "connections");

	if (connections)
		keep_own_kind(connections, words->scheme);
	if (words->json)
		print_json(result);
	else if (connections)
		print_connections(result);
	else if (order->action == ACTION_STAT)
		print_status(result);
	print_omissions(words, result);
}

static void read_now(struct session *session, const struct words *words, const struct order *order)
{
	cJSON *result = order->action == ACTION_LIST
				? list_pages(session, words, order)
				: session_call(session, order->operation, order->arguments);

	if (result)
		print_reading(words, order, result);
	cJSON_Delete(result);
}

int storage_gather(struct session *session, const struct words *words, cJSON *batch)
{
	for (size_t i = 0; i < words_order_count(words) && !session->fault.code; i++) {
		struct order order;
		cJSON *request;

		if (words_order(words, i, &order, &session->fault) < 0) {
			cJSON_Delete(order.arguments);
		} else if (order.action == ACTION_LIST || order.action == ACTION_STAT) {
			read_now(session, words, &order);
			cJSON_Delete(order.arguments);
		} else {
			request = wire_append(batch);
			cJSON_AddStringToObject(request, "operation", order.operation);
			cJSON_AddItemToObject(request, "arguments", order.arguments);
		}
	}
	return session->fault.code ? -1 : 0;
}

// Returns an array of results, or NULL.
static cJSON *call_for_changes(struct session *session, cJSON *batch)
{
	cJSON *arguments, *reply, *results;

	if (!batch->child->next) {
		reply = session_call(session, wire_string(batch->child, "operation"),
				     wire_member(batch->child, "arguments"));
		results = reply ? cJSON_CreateArray() : NULL;
		cJSON_AddItemToArray(results, reply);
		return results;
	}
	arguments = cJSON_CreateObject();
	cJSON_AddItemReferenceToObject(arguments, "requests", batch);
	reply = session_call(session, "webfile_batch", arguments);
	results = cJSON_DetachItemFromObject(reply, "results");
	cJSON_Delete(reply);
	cJSON_Delete(arguments);
	return results;
}

int storage_send(struct session *session, const struct words *words, cJSON *batch)
{
	const cJSON *first = cJSON_GetArrayItem(batch, 0);
	cJSON *results = first && !session->fault.code ? call_for_changes(session, batch) : NULL,
	      *result;
	bool to_stdout =
		strcmp(wire_string(first, "operation"), "webfile_download") == 0 &&
		strcmp(wire_string(wire_member(first, "arguments"), "local_path"), "-") == 0;

	if (words->json) {
		cJSON_ArrayForEach (result, results)
			print_json(result);
	} else if (results) {
		print_changes(words, results, words->dry_run || (!words->quiet && !to_stdout));
	}
	cJSON_Delete(results);
	cJSON_Delete(batch);
	return session->fault.code ? -1 : 0;
}

int storage_run(struct session *session, const struct words *words)
{
	cJSON *batch = cJSON_CreateArray();

	storage_gather(session, words, batch);
	return storage_send(session, words, batch);
}
