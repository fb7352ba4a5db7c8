// SPDX-License-Identifier: MIT
#include "policy/rules/rules.h"

#include "common/shown.h"
#include "policy/rules/roots.h"
#include "policy/rules/urls.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *rules_action_name(enum action action)
{
	static const char *const names[ACTION_COUNT] = {
		[ACTION_LIST] = "list",         [ACTION_STAT] = "stat",
		[ACTION_MKDIR] = "mkdir",       [ACTION_DELETE] = "delete",
		[ACTION_MOVE] = "move",         [ACTION_COPY] = "copy",
		[ACTION_DOWNLOAD] = "download", [ACTION_UPLOAD] = "upload",
	};

	return names[action];
}

const char *rules_scheme(enum storage_kind kind)
{
	static const char *const schemes[STORAGE_KIND_COUNT] = {
		[STORAGE_S3] = "s3",
		[STORAGE_FDS] = "fds",
		[STORAGE_FTP] = "ftp",
		[STORAGE_SSH] = "ssh",
	};

	return schemes[kind];
}

struct rule_query {
	const struct config *config;
	const struct config_storage *storage;
	const char *path;
	enum action action;
	enum reach reach;
	struct ruling *ruling;
	struct fault *fault;
};

PRINTF_LIKE(3)
static int refuse(const struct rule_query *request, size_t line, const char *format, ...)
{
	char buffer[FAULT_LIST_SIZE], reason[sizeof(request->fault->message)];
	struct text url = TEXT_OVER(buffer);
	va_list rest;

	va_start(rest, format);
	vsnprintf(reason, sizeof(reason), format, rest);
	va_end(rest);
	urls_add(&url, request->storage, request->path);
	request->ruling->line = line;
	return fault_set(request->fault, FAULT_DENIED, "%s:%zu: %s of %s is refused: %s",
			 shown(request->config->path), line, rules_action_name(request->action),
			 text_elided(&url), reason);
}

// Why a server might take the path for another than the one that the rules see, or NULL.
static const char *path_complaint(const char *path, enum storage_kind kind)
{
	// Servers on Windows, and SeaweedFS, also split at backslashes.
	const char *separators = kind == STORAGE_SSH ? "/" : "/\\";

	for (const char *at = path; *at; at++)
		if (iscntrl((unsigned char)*at))
			return "the path holds a control character; use a name without one";
	if (*path == '/')
		return "the path starts with a second slash; remove it";
	for (size_t length; *path; path += length + (path[length] != '\0')) {
		length = strcspn(path, separators);
		if (length > 0 && length <= 2 && strspn(path, ".") == length)
			return "the path holds . or ..; write it in full from the top";
		if (kind == STORAGE_FTP && length == 1 && *path == '~')
			return "the path holds ~; write it in full from the login folder";
		if (kind == STORAGE_FTP && text_starts_with(path + length, "//"))
			return "the path holds two slashes in a row; remove one";
	}
	return NULL;
}

// If the prefix starts with the path taken as a directory, returns the length of the rest; else -1.
static ssize_t past_directory(const char *prefix, const char *path)
{
	size_t length = strlen(path);

	if (!text_starts_with(prefix, path))
		return -1;
	if (*path && !text_ends_with(path, "/")) {
		if (prefix[length] != '/')
			return -1;
		length++;
	}
	return (ssize_t)strlen(prefix + length);
}

static bool covers_directory(const struct config_rule *rule, const char *path)
{
	return text_starts_with(path, rule->prefix) || past_directory(rule->prefix, path) == 0;
}

// "logs" could be a file beside the directory "logs/", unless the request says otherwise.
static bool grants(const struct config_rule *rule, const struct rule_query *request)
{
	if (request->reach & REACH_BELOW || request->action == ACTION_LIST ||
	    request->action == ACTION_MKDIR)
		return covers_directory(rule, request->path);
	return text_starts_with(request->path, rule->prefix);
}

static const char *brief(char buffer[FAULT_LIST_SIZE], const char *prefix)
{
	struct text text = text_over(buffer, FAULT_LIST_SIZE);

	text_add(&text, shown(prefix));
	return text_elided(&text);
}

static int check_deny(const struct rule_query *request)
{
	const struct config_rules *deny = &request->storage->deny;
	char buffer[FAULT_LIST_SIZE];

	for (size_t i = 0; i < deny->count; i++) {
		const struct config_rule *rule = &deny->items[i];

		if (covers_directory(rule, request->path))
			return refuse(
				request, rule->line,
				"all that starts with \"%s\" is denied; leave it alone, or ask "
				"the user to change that line",
				brief(buffer, rule->prefix));
	}
	return 0;
}

static int check_below(const struct rule_query *request)
{
	const struct config_rules *deny = &request->storage->deny;
	char buffer[FAULT_LIST_SIZE];

	for (size_t i = 0; i < deny->count && request->reach & REACH_BELOW; i++) {
		const struct config_rule *rule = &deny->items[i];

		if (past_directory(rule->prefix, request->path) >= 0)
			return refuse(
				request, rule->line,
				"it takes in \"%s\", which is denied; name the other files and "
				"folders one by one",
				brief(buffer, rule->prefix));
	}
	return 0;
}

// Some stores take a backslash for a slash and two slashes for one, so a deny rule holds for that
// spelling too.
static int check_deny_in_any_spelling(const struct rule_query *request)
{
	struct rule_query tidied = *request;
	size_t length = 0;
	char *path;
	int result;

	if (check_deny(request) < 0)
		return -1;
	if (!strchr(request->path, '\\') && !strstr(request->path, "//"))
		return 0;
	path = strdup(request->path);
	if (!path)
		return fault_errno(request->fault, "cannot check the rules");
	for (const char *at = request->path; *at; at++) {
		if (*at != '/' && *at != '\\')
			path[length++] = *at;
		else if (length > 0 && path[length - 1] != '/')
			path[length++] = '/';
	}
	path[length] = '\0';
	tidied.path = path;
	result = check_deny(&tidied) < 0 ? -1 : check_below(&tidied);
	free(path);
	return result;
}

static int check_allow(const struct rule_query *request)
{
	const struct config_rules *allow = &request->storage->allow;
	char buffer[FAULT_LIST_SIZE];
	struct text allowed = TEXT_OVER(buffer);

	if (allow->count == 0)
		return 0;
	for (size_t i = 0; i < allow->count; i++) {
		if (grants(&allow->items[i], request)) {
			request->ruling->line = allow->items[i].line;
			return 0;
		}
	}
	for (size_t i = 0; i < allow->count && !allowed.overflowed; i++)
		urls_add(&allowed, request->storage, allow->items[i].prefix);
	return refuse(
		request, allow->items[0].line,
		"only what starts with %s is allowed; work there, or ask the user to allow more",
		text_elided_list(&allowed));
}

static void find_automatic(const struct rule_query *request)
{
	const struct config_rules *automatic = &request->storage->automatic;
	struct ruling *ruling = request->ruling;

	ruling->automatic = request->action == ACTION_LIST || request->action == ACTION_STAT;
	for (size_t i = 0; i < automatic->count && !ruling->automatic; i++) {
		const struct config_rule *rule = &automatic->items[i];

		if (grants(rule, request) &&
		    (strcmp(rule->operation, "*") == 0 ||
		     strcmp(rule->operation, rules_action_name(request->action)) == 0))
			*ruling = (struct ruling){ .automatic = true, .line = rule->line };
	}
}

static int decide_in_root(const struct rule_query *request)
{
	const struct config_root *root = request->storage->root;
	const struct config_root *inner = roots_innermost(request->config, root, request->path);
	bool writes = request->reach & REACH_WRITE;

	if (writes && request->action != ACTION_UPLOAD && request->action != ACTION_COPY)
		return refuse(
			request, root->line,
			"files in a root can only be read and written; ask the user, or use a "
			"command that the host's rules allow");
	if (writes && !root->writable)
		return refuse(request, root->line,
			      "the root is read-only; ask the user to set access = read-write");
	if (writes && !inner->writable)
		return refuse(request, inner->line,
			      "it is also in the root %s, which is read-only; ask the user to set "
			      "access = read-write there",
			      inner->name);
	request->ruling->automatic = !writes || (root->automatic && inner->automatic);
	return 0;
}

int rules_decide(const struct config *config, const struct location *location, enum action action,
		 enum reach reach, struct ruling *ruling, struct fault *fault)
{
	const struct config_storage *storage = location->storage;
	const struct rule_query request = { config, storage, location->path, action,
					    reach,  ruling,  fault };
	const char *complaint = path_complaint(location->path, storage->kind);

	*ruling = (struct ruling){ .line = storage->line };
	if (config->remote_error)
		return fault_set(fault, FAULT_BAD_CONFIG, "%s", config->remote_error);
	if (storage->disabled)
		return refuse(&request, storage->disabled,
			      "the connection is disabled; ask the user to enable it");
	if (complaint)
		return refuse(&request, storage->line, "%s", complaint);
	if (storage->root)
		return decide_in_root(&request);
	if (storage->read_only && reach & REACH_WRITE)
		return refuse(&request, storage->read_only,
			      "the connection is read-only; you may list, stat and download");
	if (check_deny_in_any_spelling(&request) < 0 || check_allow(&request) < 0 ||
	    check_below(&request) < 0)
		return -1;
	find_automatic(&request);
	return 0;
}
