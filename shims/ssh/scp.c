// SPDX-License-Identifier: MIT
// The gate turns each remote operand into a URL. The copy is then an upload, a download or a copy
// like any other, which keeps what it replaces.
#include "autoconfig.h"
#include "common/path.h"
#include "common/shown.h"
#include "shims/remote/print.h"
#include "shims/remote/session.h"
#include "shims/ssh/scp-words.h"

#include <stdlib.h>

static const char usage[] =
	"Usage: scp [-q] [-o OPTION] SOURCE... TARGET\n"
	"Copies single files to and from the hosts of belay.ini. A remote file is ALIAS:ROOT/PATH, or\n"
	"ALIAS:/PATH inside a root; `belay call ssh_list_file_roots` lists the roots.\n"
	"A file that is replaced is kept for `belay undo`, on either side. See belay-scp(1).\n"
	"\nExample:\n  scp train.py lab:work/\n";

static bool is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// These return a string to be freed, or NULL with session->fault set.

static char *own(struct session *session, const char *first, const char *second, const char *third)
{
	char *joined;

	if (asprintf(&joined, "%s%s%s", first, second, third) >= 0)
		return joined;
	fault_errno(&session->fault, "cannot copy");
	return NULL;
}

static char *locate(struct session *session, const struct scp_place *place, const char *path,
		    const char *arriving)
{
	cJSON *arguments = cJSON_CreateObject(), *result;
	char *url;

	cJSON_AddStringToObject(arguments, "host", place->host);
	cJSON_AddStringToObject(arguments, "user", place->user);
	cJSON_AddStringToObject(arguments, "port", place->port);
	cJSON_AddStringToObject(arguments, "path", path);
	if (arriving)
		cJSON_AddStringToObject(arguments, "arriving", arriving);
	result = session_call(session, "ssh_locate", arguments);
	url = result ? own(session, wire_string(result, "url"), "", "") : NULL;
	cJSON_Delete(result);
	cJSON_Delete(arguments);
	return url;
}

// To the gate a lone "-" is a stream; to scp it is a name.
static char *local_name(struct session *session, const char *path)
{
	return own(session, strcmp(path, "-") == 0 ? "./" : "", path, "");
}

static char *find_source(struct session *session, const struct scp_place *source)
{
	struct fault *fault = &session->fault;
	struct stat status;
	char *url;

	if (source->host) {
		url = locate(session, source, source->path, NULL);
		if (!url && fault->code == FAULT_NOT_FOUND && strpbrk(source->path, "*?["))
			fault_set(fault, FAULT_NOT_FOUND,
				  "there is no %s, and wildcards are not expanded on a host; name "
				  "each file",
				  shown(source->path));
		return url;
	}
	if (stat(source->path, &status) < 0)
		fault_errno(fault, "cannot read %s", shown(source->path));
	else if (S_ISDIR(status.st_mode))
		fault_set(fault, FAULT_IS_A_DIRECTORY,
			  "%s is a directory, and only single files are copied; name them, or send "
			  "an archive",
			  shown(source->path));
	return fault->code ? NULL : local_name(session, source->path);
}

// OpenSSH writes through a link to a file. Those in /dev stand for descriptors.
static char *through_link(char *path)
{
	struct stat status;
	char *real;

	if (!path || text_starts_with(path, "/dev/") || lstat(path, &status) < 0 ||
	    !S_ISLNK(status.st_mode) || !(real = realpath(path, NULL)))
		return path;
	free(path);
	return real;
}

static char *find_target(struct session *session, const struct scp_words *words, const char *name)
{
	const struct scp_place *target = &words->places[words->count - 1];
	char *path, *url;

	if (target->host) {
		path = own(session, target->path, words->into_directory && *target->path ? "/" : "",
			   "");
		url = path ? locate(session, target, path, name) : NULL;
		free(path);
		return url;
	}
	if (is_directory(target->path))
		return through_link(own(session, target->path,
					text_ends_with(target->path, "/") ? "" : "/", name));
	if (!words->into_directory && !text_ends_with(target->path, "/"))
		return through_link(local_name(session, target->path));
	fault_set(&session->fault, FAULT_USAGE, "%s is not a directory; make it first",
		  shown(target->path));
	return NULL;
}

struct route {
	const char *operation;
	const char *source, *target; // the names of its arguments
};

static const struct route *route_of(const struct scp_place *source, const struct scp_place *target)
{
	static const struct route up = { "webfile_upload", "local_path", "url" },
				  down = { "webfile_download", "url", "local_path" },
				  across = { "webfile_copy", "source", "destination" };

	return !source->host ? &up : target->host ? &across : &down;
}

static void transfer(struct session *session, const struct route *route, const char *from,
		     const char *to)
{
	cJSON *arguments = cJSON_CreateObject(), *result;
	const char *op;

	cJSON_AddStringToObject(arguments, route->source, from);
	cJSON_AddStringToObject(arguments, route->target, to);
	cJSON_AddTrueToObject(arguments, "overwrite");
	result = session_call(session, route->operation, arguments);
	op = wire_string(result, "op");
	if (*op && wire_flag(result, "undoable") && !session->words->quiet)
		fprintf(stderr, "scp: replaced %s; to reverse this: belay undo %s\n", shown(to),
			op);
	cJSON_Delete(result);
	cJSON_Delete(arguments);
}

static void copy(struct session *session, const struct scp_words *words,
		 const struct scp_place *source)
{
	char *from = find_source(session, source);
	char *to = from ? find_target(session, words, path_name(source->path)) : NULL;

	if (to)
		transfer(session, route_of(source, &words->places[words->count - 1]), from, to);
	free(from);
	free(to);
}

// Whether the next file may well fare better. After PENDING, all can be approved before the command
// is run again.
static bool is_of_one_file(enum fault_code code)
{
	return code == FAULT_NOT_FOUND || code == FAULT_IS_A_DIRECTORY || code == FAULT_TOO_LARGE ||
	       code == FAULT_PERMISSION || code == FAULT_CHANGED || code == FAULT_PENDING;
}

static int copy_all(const struct scp_words *words)
{
	const struct words manner = { .scheme = "scp", .quiet = words->options.quiet };
	struct session session;
	int earlier = 0, status;

	session_open(&session, &manner);
	for (size_t i = 0; i + 1 < words->count && !session.fault.code; i++) {
		copy(&session, words, &words->places[i]);
		if (is_of_one_file(session.fault.code)) {
			print_fault(&manner, &session.fault);
			earlier = fault_exit_status(session.fault.code);
			session.fault.code = FAULT_NONE;
		}
	}
	status = session_close(&session);
	return status ? status : earlier;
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
