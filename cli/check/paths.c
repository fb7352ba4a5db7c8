// SPDX-License-Identifier: MIT
// The verdicts on the remote paths of a command line.
#include "cli/check/check.h"
#include "cli/check/verdicts.h"
#include "common/path.h"
#include "common/shown.h"
#include "policy/rules/hosts.h"
#include "policy/rules/roots.h"
#include "policy/rules/urls.h"
#include "shims/remote/words.h"
#include "shims/ssh/scp-words.h"

#include <stdlib.h>

static void give_verdict(struct verdicts *verdicts, const char *url, enum action action,
			 const struct ruling *ruling, const struct fault *fault)
{
	const char *name = rules_action_name(action);
	char subject[2 * PATH_MAX];

	snprintf(subject, sizeof(subject), "%s %s", name, shown(url));
	json_add_name(verdicts_give(verdicts, name, subject, ruling, fault), "url", url);
}

// With no server to ask, a path is a directory if it is written or treated as one.
static void judge(struct verdicts *verdicts, const struct order *order, const char *url,
		  enum reach reach, const char *name)
{
	bool directory = wire_flag(order->arguments, "recursive") ||
			 order->action == ACTION_MKDIR || order->action == ACTION_LIST;
	struct ruling ruling = { 0 };
	struct fault fault = { 0 };
	struct location location;
	char *path = NULL;

	if (urls_locate(verdicts->config, url, &location, &fault) == 0) {
		const char *suffix = directory ? "/" : "";

		if (!*location.path || text_ends_with(location.path, "/"))
			suffix = directory ? "" : name;
		if (asprintf(&path, "%s%s", location.path, suffix) < 0) {
			fault_errno(&fault, "cannot check");
		} else {
			location.path = path;
			rules_decide(verdicts->config, &location, order->action, reach, &ruling,
				     &fault);
			free(path);
		}
	}
	give_verdict(verdicts, url, order->action, &ruling, &fault);
}

static void judge_order(struct verdicts *verdicts, const struct order *order)
{
	const cJSON *arguments = order->arguments;
	const char *url = wire_string(arguments, "url"), *source = wire_string(arguments, "source");
	enum reach below = wire_flag(arguments, "recursive") && order->action != ACTION_LIST
				   ? REACH_BELOW
				   : REACH_READ;
	enum reach taking = order->action == ACTION_DELETE || order->action == ACTION_MOVE
				    ? REACH_WRITE
				    : REACH_READ;

	if (order->action == ACTION_UPLOAD || order->action == ACTION_MKDIR) {
		judge(verdicts, order, url, REACH_WRITE,
		      path_name(wire_string(arguments, "local_path")));
	} else if (*source) {
		judge(verdicts, order, source, taking | below, "");
		judge(verdicts, order, wire_string(arguments, "destination"), REACH_WRITE,
		      path_name(source));
	} else if (*url) {
		judge(verdicts, order, url, taking | below, "");
	} else if (!verdicts->all) {
		puts("allowed: list the connections");
	}
}

// Only the host knows where a path from the account's home leads.
static char *locate_at_gate(const struct context *context, const struct scp_place *place,
			    struct fault *fault)
{
	cJSON *result = check_ask_gate(context, "ssh_locate", scp_place_arguments(place), fault);
	char *url = result ? strdup(wire_string(
				     cJSON_GetArrayItem(wire_member(result, "places"), 0), "url"))
			   : NULL;

	cJSON_Delete(result);
	return url;
}

static void judge_place(const struct context *context, struct verdicts *verdicts,
			const struct scp_place *place, enum action action, enum reach reach,
			const char *name)
{
	struct fault fault = { 0 };
	const struct config_host *host =
		hosts_find_login(verdicts->config, place->host, place->user, place->port, &fault);
	char *url = NULL;

	if (host)
		url = roots_url(verdicts->config, host, "", place->path, &fault);
	if (host && !url && *place->path != '/' &&
	    hosts_list_roots(verdicts->config, host, NULL) > 0)
		url = locate_at_gate(context, place, &fault);
	if (url)
		judge(verdicts, &(struct order){ .action = action }, url, reach, name);
	else
		give_verdict(verdicts, place->path, action, &(struct ruling){ 0 }, &fault);
	free(url);
}

static void judge_copies(const struct context *context, struct verdicts *verdicts,
			 const struct scp_words *words)
{
	const struct scp_place *target = &words->places[words->count - 1];

	for (const struct scp_place *source = words->places; source < target; source++) {
		enum action action = !source->host  ? ACTION_UPLOAD
				     : target->host ? ACTION_COPY
						    : ACTION_DOWNLOAD;
		char buffer[PATH_MAX];
		const char *name = path_last_name(source->path, buffer);

		if (source->host)
			judge_place(context, verdicts, source, action, REACH_READ, "");
		if (target->host)
			judge_place(context, verdicts, target, action, REACH_WRITE,
				    path_is_dots(name) ? "" : name);
	}
}

enum status check_scp(const struct context *context, const struct options *options)
{
	struct fault fault = { 0 };
	struct scp_words words;
	enum status status;

	if (scp_words_parse(&words, options->operand_count, options->operands, &fault) < 0) {
		status = report_fault(&fault);
	} else if (words.count < 2) {
		status = report_usage("check", "expected a source and a target after scp");
	} else {
		struct verdicts verdicts = verdicts_begin(context, options);

		judge_copies(context, &verdicts, &words);
		status = verdicts_end(&verdicts);
	}
	scp_words_clear(&words);
	return status;
}

enum status check_storage(const struct context *context, const struct options *options)
{
	const char *shim = path_name(options->operands[0]);
	struct fault fault = { 0 };
	struct verdicts verdicts;
	struct words words;
	enum status status;

	if (words_parse(&words, shim, options->operand_count, options->operands, &fault) < 0)
		return report_fault(&fault);
	if (!words.verb)
		return report_usage("check", "expected ls, stat, mkdir, rm, mv or cp after %s",
				    shim);
	verdicts = verdicts_begin(context, options);
	for (size_t i = 0; i < words_order_count(&words) && !fault.code; i++) {
		struct order order;

		if (words_order(&words, i, &order, &fault) == 0)
			judge_order(&verdicts, &order);
		cJSON_Delete(order.arguments);
	}
	status = verdicts_end(&verdicts);
	return fault.code ? report_fault(&fault) : status;
}
