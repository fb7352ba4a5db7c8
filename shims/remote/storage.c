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

static void print_result(const struct words *words, const struct order *order, cJSON *result)
{
	cJSON *connections = cJSON_GetObjectItem(result, "connections");
	bool to_stdout = order->action == ACTION_DOWNLOAD &&
			 strcmp(wire_string(order->arguments, "local_path"), "-") == 0;

	if (connections)
		keep_own_kind(connections, words->scheme);
	if (words->json)
		print_json(result);
	else if (connections)
		print_connections(result);
	else if (order->action == ACTION_STAT)
		print_status(result);
	else if (order->action != ACTION_LIST && (words->dry_run || (!words->quiet && !to_stdout)))
		print_change(words, rules_action_name(order->action), result);
	print_omissions(words, result);
}

int storage_run(struct session *session, const struct words *words)
{
	for (size_t i = 0; i < words_order_count(words) && !session->fault.code; i++) {
		cJSON *result = NULL;
		struct order order;

		if (words_order(words, i, &order, &session->fault) == 0)
			result = order.action == ACTION_LIST
					 ? list_pages(session, words, &order)
					 : session_call(session, order.operation, order.arguments);
		if (result)
			print_result(words, &order, result);
		cJSON_Delete(result);
		cJSON_Delete(order.arguments);
	}
	return session->fault.code ? -1 : 0;
}
