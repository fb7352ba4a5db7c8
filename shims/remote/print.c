// SPDX-License-Identifier: MIT
#include "shims/remote/print.h"

#include "common/shown.h"
#include "common/sys.h"

#include <inttypes.h>
#include <time.h>

void print_help(const char *scheme)
{
	printf("usage: %s COMMAND [OPTION...] OPERAND...\n\n"
	       "Reaches the servers that belay.ini allows. A URL is %s://NAME/PATH.\n\n",
	       scheme, scheme);
	puts("  ls [URL]                   list a directory, or the names that start so;\n"
	     "                             with no URL, the connections\n"
	     "  stat URL...                show type, size, time and metadata\n"
	     "  mkdir URL...               make a directory\n"
	     "  rm URL...                  delete; `belay undo` brings it back\n"
	     "  mv URL... URL              move\n"
	     "  cp SOURCE... DESTINATION   upload, download or copy; - is a pipe\n"
	     "  sync SOURCE DESTINATION    copy the files of a directory that differ");
	if (strcmp(scheme, "ftp") == 0)
		puts("  NAME                       run a classic ftp script from standard input");
	puts("\n  --recursive                a whole directory\n"
	     "  --overwrite                replace what is there\n"
	     "  --delete                   in a sync, what the source lacks\n"
	     "  --exclude, --include GLOB  choose among a directory's files; the last match decides\n"
	     "  --dry-run                  say what would be done\n"
	     "  --background               run as a job; see `belay jobs`\n"
	     "  --content-type TYPE        of an upload\n"
	     "  --max-entries N            of a listing: 200 unless told, 1000 at most\n"
	     "  --token TOKEN, --all       the next page of a listing, or every page\n"
	     "  --json, --quiet\n\n"
	     "Changes wait for the user's approval. Exit status 75: it has not come yet, so send\n"
	     "the same command again once it has. 77: refused.\n\nExample:");
	printf("  %s cp --recursive results %s://NAME/runs/7/\n", scheme, scheme);
}

void print_json(cJSON *result)
{
	char *text;

	wire_make_printable(result);
	text = cJSON_PrintUnformatted(result);
	puts(text ? text : "null");
	cJSON_free(text);
}

void print_fault(const struct words *words, const struct fault *fault)
{
	if (words->json) {
		cJSON *message = wire_from_fault(fault);

		print_json(message);
		cJSON_Delete(message);
	}
	fflush(stdout);
	fprintf(stderr, "%s: %s: %s\n", words->scheme, fault_name(fault->code), fault->message);
}

void print_connections(const cJSON *result)
{
	const cJSON *connection, *prefix;

	cJSON_ArrayForEach (connection, wire_member(result, "connections")) {
		const char *separator = "  only ";

		fputs(shown(wire_string(connection, "url")), stdout);
		cJSON_ArrayForEach (prefix, wire_member(connection, "allow")) {
			printf("%s%s", separator,
			       shown(cJSON_IsString(prefix) ? prefix->valuestring : ""));
			separator = ", ";
		}
		puts(wire_flag(connection, "disabled")    ? "  (disabled)"
		     : wire_flag(connection, "read_only") ? "  (read-only)"
							  : "");
	}
}

static const char *local_time(const cJSON *entry)
{
	struct tm parts = { 0 };

	return strptime(wire_string(entry, "modified"), "%FT%TZ", &parts)
		       ? shown_time((int64_t)((uint64_t)timegm(&parts) * NS_PER_SECOND))
		       : "";
}

void print_entries(const cJSON *result)
{
	const cJSON *entry;

	cJSON_ArrayForEach (entry, wire_member(result, "entries")) {
		const char *type = wire_string(entry, "type");

		if (strcmp(type, "file") == 0)
			printf("%-19s %10" PRIu64, local_time(entry), wire_count(entry, "size"));
		else
			printf("%30s", strcmp(type, "link") == 0 ? "LINK" : "PRE");
		printf(" %s\n", shown(wire_string(entry, "name")));
	}
}

void print_omissions(const struct words *words, const cJSON *result)
{
	const char *token = wire_string(result, "next_token");

	fflush(stdout);
	if (wire_count(result, "hidden") > 0)
		fprintf(stderr, "%s: left out %s that the policy refuses\n", words->scheme,
			shown_count(wire_count(result, "hidden"), "name"));
	if (!wire_flag(result, "truncated"))
		return;
	fprintf(stderr, "%s: the listing is truncated; ", words->scheme);
	// A token can be a key, so it is offered only if it is safe to paste.
	if (strchr(token, '\'') || strcmp(shown(token), token) != 0)
		fputs("get the rest with --all, or the next page's token with --json\n", stderr);
	else if (*token)
		fprintf(stderr, "get the rest with --all, or the next page with --token '%s'\n",
			shown(token));
	else
		fputs(words->all ? "list a smaller directory\n"
				 : "get the rest with --all, or more with --max-entries\n",
		      stderr);
}

void print_status(const cJSON *result)
{
	const cJSON *member;

	cJSON_ArrayForEach (member, result) {
		if (cJSON_IsNumber(member))
			printf("%s: %" PRIu64 "\n", member->string,
			       wire_count(result, member->string));
		else if (cJSON_IsString(member) && strcmp(member->string, "path") != 0)
			printf("%s: %s\n", member->string, shown(member->valuestring));
	}
	cJSON_ArrayForEach (member, wire_member(result, "metadata"))
		printf("%s: %s\n", shown(member->string),
		       shown(cJSON_IsString(member) ? member->valuestring : ""));
}

static void print_steps(const cJSON *result)
{
	const cJSON *items = wire_member(result, "items"), *item;
	const char *mark = wire_flag(result, "dry_run") ? "(dry run) " : "";

	cJSON_ArrayForEach (item, items) {
		const char *source = wire_string(item, "source"),
			   *target = wire_string(item, "destination");

		printf("%s%s: %s%s%s\n", mark, wire_string(item, "action"), shown(source),
		       *source && *target ? " to " : "", shown(target));
	}
	if (cJSON_GetArraySize(items) > 1)
		printf("%sIn all: %s\n", mark, wire_string(result, "summary"));
}

static void print_warnings(const struct words *words, const cJSON *result, bool verbose)
{
	const cJSON *item;

	fflush(stdout);
	cJSON_ArrayForEach (item, wire_member(result, "items")) {
		const char *target = wire_string(item, "destination");

		if (cJSON_IsFalse(wire_member(item, "kept")))
			fprintf(stderr, "%s: not kept for undo: %s\n", words->scheme,
				shown(*target ? target : wire_string(item, "source")));
	}
	if (verbose && wire_count(result, "skipped") > 0)
		fprintf(stderr, "%s: left out %s: links, special files or unsafe names\n",
			words->scheme, shown_count(wire_count(result, "skipped"), "item"));
}

void print_changes(const struct words *words, const cJSON *results, bool verbose)
{
	const cJSON *result, *gravest = results->child;

	cJSON_ArrayForEach (result, results) {
		if (verbose)
			print_steps(result);
		print_warnings(words, result, verbose);
		if (!wire_flag(result, "undoable"))
			gravest = result;
	}
	if (verbose && wire_flag(gravest, "dry_run"))
		printf("%s %s\n",
		       wire_flag(gravest, "needs_approval") ? "This needs the user's approval."
							    : "This needs no approval.",
		       wire_string(gravest, "undo"));
	else if (verbose && *wire_string(gravest, "op") && wire_flag(gravest, "undoable"))
		printf("To reverse this: belay undo %s\n", wire_string(gravest, "op"));
	fflush(stdout);
}
