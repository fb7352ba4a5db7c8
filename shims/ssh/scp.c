// SPDX-License-Identifier: MIT
// The gate turns each remote operand into URLs. The copies then go to it as one batch of uploads,
// downloads and copies: one request, one approval and one undo.
#include "autoconfig.h"
#include "common/path.h"
#include "common/shown.h"
#include "policy/client/filters.h"
#include "policy/client/mailbox.h"
#include "shims/remote/print.h"
#include "shims/remote/session.h"
#include "shims/ssh/scp-words.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// So many files of one directory are sent as that directory, filtered, which takes one listing of
// the target in place of a look at each.
#define LEAST_GROUPED 8
#define MOST_GROUPED 4096

static const char usage[] =
	"Usage: scp [-pqr] [--exclude PATTERN] [--dry-run] [-o OPTION] SOURCE... TARGET\n"
	"Copies files to and from the hosts of belay.ini. A remote path is ALIAS:ROOT/PATH, or any other\n"
	"that leads into a root, and may have wildcards; `ssh --help` lists the roots.\n"
	"What is replaced is kept for `belay undo`, on either side. See belay-scp(1).\n"
	"\nExample:\n  scp -r --exclude .git . lab:work/\n  scp 'lab:work/logs/*.log' .\n";

struct copying {
	struct session session;
	const struct scp_words *words;
	const struct scp_place *target;
	char destination[2 * PATH_MAX]; // the target's URL, or its local path
	bool is_directory;              // the sources go into it
	bool exists;
	cJSON *requests;
	int status; // of the sources that were left out
};

// Reports a fault that concerns one source alone, so that the others go ahead.
static int pass_over(struct copying *copying)
{
	struct fault *fault = &copying->session.fault;

	print_fault(copying->session.words, fault);
	copying->status = fault_exit_status(fault->code);
	fault->code = FAULT_NONE;
	return 0;
}

static bool is_of_one_file(enum fault_code code)
{
	return code == FAULT_NOT_FOUND || code == FAULT_IS_A_DIRECTORY || code == FAULT_TOO_LARGE ||
	       code == FAULT_PERMISSION || code == FAULT_CHANGED;
}

static cJSON *locate(struct copying *copying, const struct scp_place *place)
{
	cJSON *arguments = scp_place_arguments(place), *result;

	cJSON_AddBoolToObject(arguments, "source", place != copying->target);
	result = session_call(&copying->session, "ssh_locate", arguments);
	cJSON_Delete(arguments);
	return result;
}

// To the gate a lone "-" is a stream; to scp it is a name.
static const char *local_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "./-" : path;
}

static int find_target(struct copying *copying)
{
	const struct scp_place *target = copying->target;
	cJSON *result = target->host ? locate(copying, target) : NULL;
	const cJSON *place = cJSON_GetArrayItem(wire_member(result, "places"), 0);
	struct stat status;

	if (target->host && !result)
		return -1;
	snprintf(copying->destination, sizeof(copying->destination), "%s",
		 place ? wire_string(place, "url") : local_name(target->path));
	if (place) {
		copying->exists = strcmp(wire_string(place, "type"), "none") != 0;
		copying->is_directory = strcmp(wire_string(place, "type"), "directory") == 0;
	} else {
		copying->exists = stat(target->path, &status) == 0;
		copying->is_directory = copying->exists && S_ISDIR(status.st_mode);
	}
	cJSON_Delete(result);
	return 0;
}

// A missing directory is made on a host, and here with -r.
static int require_directory(struct copying *copying)
{
	copying->is_directory |=
		!copying->exists && (copying->target->host || copying->words->recursive);
	if (copying->is_directory)
		return 0;
	return fault_set(&copying->session.fault, FAULT_USAGE, "%s is not a directory; %s",
			 shown(copying->target->path),
			 copying->exists ? "name one" : "make it first");
}

// OpenSSH writes through a link to a file. Those in /dev stand for descriptors.
static void follow_local_link(char path[3 * PATH_MAX])
{
	char real[PATH_MAX];
	struct stat status;

	if (!text_starts_with(path, "/dev/") && lstat(path, &status) == 0 &&
	    S_ISLNK(status.st_mode) && realpath(path, real))
		memcpy(path, real, sizeof(real));
}

// `name` is what the source is called in a target directory. "." stands for its contents. Returns
// the request's arguments.
static cJSON *add_request(struct copying *copying, const char *source, bool is_remote,
			  const char *name, bool is_directory)
{
	static const struct route {
		const char *operation, *source, *target;
	} up = { "webfile_upload", "local_path", "url" },
	  down = { "webfile_download", "url", "local_path" },
	  across = { "webfile_copy", "source", "destination" };
	const struct route *route = !is_remote ? &up : copying->target->host ? &across : &down;
	const struct scp_words *words = copying->words;
	cJSON *request = wire_append(copying->requests),
	      *arguments = cJSON_AddObjectToObject(request, "arguments");
	char buffer[3 * PATH_MAX];
	struct text target = TEXT_OVER(buffer);

	text_add(&target, copying->destination);
	if (copying->is_directory)
		path_add(&target, path_is_dots(name) || strcmp(name, "~") == 0 ? "" : name);
	if (!copying->target->host)
		follow_local_link(buffer);
	cJSON_AddStringToObject(request, "operation", route->operation);
	cJSON_AddStringToObject(arguments, route->source, source);
	cJSON_AddStringToObject(arguments, route->target, buffer);
	cJSON_AddTrueToObject(arguments, "overwrite");
	cJSON_AddBoolToObject(arguments, "recursive", is_directory);
	cJSON_AddBoolToObject(arguments, "preserve", words->preserve);
	cJSON_AddBoolToObject(arguments, "dry_run", words->dry_run);
	if (is_directory && words->filters)
		cJSON_AddItemToObject(arguments, "filters", cJSON_Duplicate(words->filters, true));
	return arguments;
}

static bool is_excluded(const struct copying *copying, const char *name, bool is_directory)
{
	char marked[PATH_MAX + 1];

	snprintf(marked, sizeof(marked), "%s%s", name, is_directory ? "/" : "");
	return !path_is_dots(name) && !filters_admit(copying->words->filters, marked);
}

static int add_source(struct copying *copying, const char *source, bool is_remote, const char *name,
		      bool is_directory)
{
	if (is_excluded(copying, name, is_directory))
		return 0;
	if (is_directory && !copying->words->recursive) {
		fault_set(&copying->session.fault, FAULT_IS_A_DIRECTORY,
			  "%s is a directory; add -r to copy all that it holds", shown(source));
		return pass_over(copying);
	}
	add_request(copying, source, is_remote, name, is_directory);
	return 0;
}

static int add_remote(struct copying *copying, const struct scp_place *source)
{
	cJSON *found = locate(copying, source);
	const cJSON *places = wire_member(found, "places"), *place;
	int result = 0;

	if (!found)
		return is_of_one_file(copying->session.fault.code) ? pass_over(copying) : -1;
	if (cJSON_GetArraySize(places) > 1)
		result = require_directory(copying);
	for (place = places->child; place && result == 0; place = place->next) {
		if (wire_to_fault(place, &copying->session.fault))
			pass_over(copying);
		else
			result = add_source(copying, wire_string(place, "url"), true,
					    wire_string(place, "name"),
					    strcmp(wire_string(place, "type"), "directory") == 0);
	}
	cJSON_Delete(found);
	return result;
}

static int add_local(struct copying *copying, const struct scp_place *source)
{
	char name[PATH_MAX];
	struct stat status;

	if (stat(source->path, &status) < 0) {
		fault_errno(&copying->session.fault, "cannot read %s", shown(source->path));
		return pass_over(copying);
	}
	return add_source(copying, local_name(source->path), false,
			  path_last_name(source->path, name), S_ISDIR(status.st_mode));
}

// How many sources from `first` on are plain files, side by side in one local directory.
static size_t count_neighbours(const struct copying *copying, const struct scp_place *first)
{
	size_t length = (size_t)(path_name(first->path) - first->path), count = 0;
	struct stat status;

	for (const struct scp_place *next = first; next < copying->target && count < MOST_GROUPED;
	     next++, count++)
		if (next->host || path_name(next->path) != next->path + length ||
		    strncmp(next->path, first->path, length) != 0 ||
		    lstat(next->path, &status) < 0 || !S_ISREG(status.st_mode))
			break;
	return count;
}

static int add_group(struct copying *copying, const char *directory, const struct scp_place *first,
		     size_t count)
{
	cJSON *filters = cJSON_CreateArray();
	int result = filters_add(filters, false, "*");

	for (size_t i = 0; i < count && result == 0; i++)
		if (!is_excluded(copying, path_name(first[i].path), false))
			result = filters_include_exactly(filters, path_name(first[i].path), false);
	mailbox_set(add_request(copying, directory, false, ".", true), "filters", filters);
	return result < 0 ? fault_errno(&copying->session.fault, "cannot copy") : 0;
}

static int add_sources(struct copying *copying)
{
	int result = 0;

	for (const struct scp_place *source = copying->words->places;
	     source < copying->target && result == 0; source++) {
		size_t count = count_neighbours(copying, source);
		char directory[PATH_MAX];

		snprintf(directory, sizeof(directory), "%.*s.",
			 (int)(path_name(source->path) - source->path), source->path);
		if (count >= LEAST_GROUPED && access(directory, R_OK) == 0) {
			result = add_group(copying, directory, source, count);
			source += count - 1;
		} else {
			result = source->host ? add_remote(copying, source)
					      : add_local(copying, source);
		}
	}
	return result;
}

static cJSON *send_batch(struct copying *copying)
{
	cJSON *arguments = cJSON_CreateObject(), *result;

	cJSON_AddItemReferenceToObject(arguments, "requests", copying->requests);
	result = session_call(&copying->session, "webfile_batch", arguments);
	cJSON_Delete(arguments);
	return result;
}

// After a batch that could not be planned: finds the requests that are to blame, and drops them.
static int drop_unfit(struct copying *copying)
{
	copying->session.fault.code = FAULT_NONE;
	for (cJSON *request = copying->requests->child, *next; request; request = next) {
		cJSON *trial = cJSON_Duplicate(wire_member(request, "arguments"), true);

		next = request->next;
		mailbox_set(trial, "dry_run", cJSON_CreateTrue());
		cJSON_Delete(
			session_call(&copying->session, wire_string(request, "operation"), trial));
		cJSON_Delete(trial);
		if (!copying->session.fault.code)
			continue;
		if (!is_of_one_file(copying->session.fault.code))
			return -1;
		pass_over(copying);
		cJSON_Delete(cJSON_DetachItemViaPointer(copying->requests, request));
	}
	return 0;
}

static void report(const struct copying *copying, const cJSON *results)
{
	const cJSON *result;
	uint64_t replaced = 0, skipped = 0;
	const char *op = "";
	bool undoable = true;

	print_changes(copying->session.words, results, copying->words->dry_run);
	cJSON_ArrayForEach (result, results) {
		replaced += wire_count(result, "replaced");
		skipped += wire_count(result, "skipped");
		undoable &= wire_flag(result, "undoable");
		op = wire_string(result, "op");
	}
	if (skipped > 0 && !copying->words->dry_run)
		fprintf(stderr, "scp: left out %s: links or special files\n",
			shown_count(skipped, "item"));
	if (replaced > 0 && *op && undoable && !copying->session.words->quiet)
		fprintf(stderr, "scp: replaced %s; to reverse this: belay undo %s\n",
			shown_count(replaced, "file"), op);
}

static void copy(struct copying *copying)
{
	struct session *session = &copying->session;
	bool wants_directory =
		copying->words->into_directory || text_ends_with(copying->target->path, "/");
	cJSON *result = NULL;

	if (find_target(copying) < 0 || (wants_directory && require_directory(copying) < 0) ||
	    add_sources(copying) < 0)
		return;
	if (copying->requests->child)
		result = send_batch(copying);
	if (!result && !session->started && cJSON_GetArraySize(copying->requests) > 1 &&
	    is_of_one_file(session->fault.code) && drop_unfit(copying) == 0 &&
	    copying->requests->child)
		result = send_batch(copying);
	if (result)
		report(copying, wire_member(result, "results"));
	cJSON_Delete(result);
}

static int copy_all(const struct scp_words *words)
{
	const struct words manner = { .scheme = "scp", .quiet = words->options.quiet };
	struct copying copying = { .words = words,
				   .target = &words->places[words->count - 1],
				   .requests = cJSON_CreateArray() };
	int status;

	if (session_open(&copying.session, &manner) == 0)
		copy(&copying);
	cJSON_Delete(copying.requests);
	status = session_close(&copying.session);
	return status ? status : copying.status;
}

int main(int argc, char **argv)
{
	struct scp_words words;
	struct fault fault;
	int status = 0;

	if (scp_words_parse(&words, argc, argv, &fault) < 0) {
		print_fault(&(struct words){ .scheme = "scp" }, &fault);
		status = fault_exit_status(fault.code);
	} else if (words.options.help) {
		fputs(usage, stdout);
	} else if (words.options.version) {
		printf("scp (belay) %s\n", PACKAGE_VERSION);
	} else {
		status = copy_all(&words);
	}
	scp_words_clear(&words);
	return status;
}
