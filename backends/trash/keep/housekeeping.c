// SPDX-License-Identifier: MIT
// The path is judged first, since it is cheap and settles nearly every change. Only then is the
// author's command line read.
#include "backends/trash/keep/housekeeping.h"

#include "backends/trash/keep/step.h"
#include "common/clients.h"
#include "common/hash.h"
#include "common/path.h"

#include <errno.h>

#define SANDBOX_PROGRAM "bwrap"

struct identity {
	char arguments[512];
	size_t length;
	const char *name; // of the program, or of the script that it interprets; NULL until read
};

static const char *identify(struct identity *who, const struct author *author)
{
	char path[PROC_PATH_SIZE];
	ssize_t length;

	if (who->name)
		return who->name;
	length = sys_read_file(AT_FDCWD,
			       proc_path(path, author->foreign ? author->pid : 0, "cmdline"),
			       who->arguments, sizeof(who->arguments));
	who->length = length < 0 ? 0 : (size_t)length;
	who->arguments[who->length] = '\0';
	who->name = command_program(who->arguments, who->length);
	return who->name;
}

static bool is_among(const char *programs, const char *name)
{
	name += *name == '.';
	return words_include(programs, name, strcspn(name, ". "));
}

// What follows the place in the path, without its slash, or NULL if the path is not in it.
static const char *below(const char *path, const char *place)
{
	size_t length = strlen(place);
	bool is_prefix = place[length - 1] == '*';

	if (strncmp(path, place, length - is_prefix) != 0)
		return NULL;
	path += length - is_prefix;
	if (is_prefix)
		path += strcspn(path, "/");
	if (*path == '/')
		return path + 1;
	return *path ? NULL : path;
}

// Whether it is plain from the path's directory, and at most the first letter of its name, that it
// is in no place. A burst of changes asks this of one directory again and again.
static bool is_far_from_places(const struct settings *settings, const char *path)
{
	static _Atomic uint64_t last_far;
	size_t length = (size_t)(path_name(path) - path);
	uint64_t key = hash_bytes(HASH_START, path, length);
	uint64_t with_letter = hash_bytes(key, path + length, 1);

	if (key == last_far || with_letter == last_far)
		return true;
	FOR_EACH_LISTED (item, run_state_of(settings)->housekeeping) {
		const char *place = item + 1;
		bool is_beside = strncmp(place, path, length) == 0 && !strchr(place + length, '/');

		if (below(path, place) || (is_beside && place[length] == path[length]))
			return false;
		if (is_beside)
			key = with_letter;
	}
	last_far = key;
	return true;
}

static const struct agent_client *client_of(char owner)
{
	if (owner < STATE_OF_HELPERS)
		return NULL;
	return clients_at(
		(size_t)(owner - (owner >= STATE_OF_CLIENT ? STATE_OF_CLIENT : STATE_OF_HELPERS)));
}

static bool is_owner(char owner, struct author *author, struct identity *who)
{
	const struct agent_client *client = client_of(owner);
	const char *name = identify(who, author);
	const struct actor *actor;

	if (client)
		return is_among(client->programs, name) ||
		       (owner < STATE_OF_CLIENT && is_among(client->helpers, name));
	if (owner == STATE_OF_SHELL)
		return command_classify(who->arguments, who->length) == PROGRAM_SHELL;
	actor = step_actor(author);
	return actor->pid == author->pid && (actor->role == ACTOR_AGENT || actor->launches) &&
	       program_find(name)->kind != PROGRAM_TOOL;
}

// What a hook has said of the tool call in progress, or NULL.
static const char *tool_call(struct author *author)
{
	struct run_state *state = run_state_of(author->settings);

	for (struct actor *actor = step_actor(author); actor; actor = actor_parent(state, actor))
		if (actor->role == ACTOR_AGENT && actor->exact)
			return actor_description(state, actor);
	return NULL;
}

// A client's file tools run in its own process, and may be aimed at its directory. `rest` is the
// part of the path below that.
static bool is_edit(const struct agent_client *client, struct author *author, enum record_kind kind,
		    const char *path, const char *rest)
{
	const char *call = tool_call(author);
	size_t first = strcspn(rest, "/");

	if (call && strstr(call, path))
		return true;
	// Such as skills/.system, which the client installs.
	if (strstr(rest, "/."))
		return false;
	if (words_include(client->authored, rest, first))
		return true;
	// A client saves its settings by rename, and between tool calls.
	return words_include(client->settings, rest, first) &&
	       (call || kind == RECORD_OVERWRITE || rest[first]);
}

// A word that ends in a slash stands for all below a directory of that name.
static bool names_placeholder(const char *words, const char *path)
{
	for (const char *name = path + 1; words && *name;) {
		size_t length = strcspn(name, "/");

		length += name[length] == '/';
		if (words_include(words, name, length))
			return true;
		name += length;
	}
	return false;
}

// A sandbox needs an empty file or directory wherever it mounts over one that is missing.
// bubblewrap makes most of them, and the client removes them.
static bool is_placeholder(struct author *author, struct identity *who, enum record_kind kind,
			   const char *path, const struct statx *status)
{
	const struct agent_client *client;

	if (!run_state_of(author->settings)->has_client ||
	    (kind != RECORD_CREATE && kind != RECORD_REMOVE) ||
	    !(S_ISDIR(status->stx_mode) || (S_ISREG(status->stx_mode) && status->stx_size == 0)))
		return false;
	// So that git and rm need not read their command lines for each file.
	if (!author->foreign && program_find(program_invocation_short_name)->kind == PROGRAM_TOOL)
		return false;
	// Inside a sandbox, only the supervisor records changes.
	if (author->foreign && is_among(SANDBOX_PROGRAM, identify(who, author)))
		return true;
	for (size_t i = 0; (client = clients_at(i)); i++) {
		bool may_be = names_placeholder(client->placeholders, path) ||
			      (kind == RECORD_REMOVE && client->traits & CLIENT_NEVER_REMOVES);

		if (may_be && is_among(client->programs, identify(who, author)))
			return true;
	}
	return false;
}

// A client may keep work trees among its state, and a project may have a name like its temporaries.
static bool holds_project(const char *place, const char *project)
{
	const char *rest = below(project, place);

	return rest && (*rest || text_ends_with(place, "*"));
}

static bool is_own_state(struct author *author, struct identity *who, enum record_kind kind,
			 const char *path, const struct statx *status)
{
	const struct settings *settings = author->settings;
	bool is_directory = S_ISDIR(status->stx_mode);

	if (!is_directory && is_far_from_places(settings, path))
		return false;
	FOR_EACH_LISTED (item, run_state_of(settings)->housekeeping) {
		const struct agent_client *client = client_of(*item);
		const char *place = item + 1, *rest = below(path, place);
		// Such as ~/.cache, made on the way to the place.
		bool leads_there =
			is_directory && kind == RECORD_CREATE && path_within(place, path);

		if ((!rest && !leads_there) || !is_owner(*item, author, who))
			continue;
		if (!client || !rest)
			return true;
		if (holds_project(place, settings->project) && path_within(path, settings->project))
			return false;
		return is_directory || !is_edit(client, author, kind, path, rest);
	}
	return false;
}

uint64_t housekeeping_flags(struct author *author, enum record_kind kind, const char *path,
			    const struct statx *status)
{
	struct identity who;

	if (author->depth > 0)
		return 0;
	who.name = NULL;
	if (is_own_state(author, &who, kind, path, status))
		return ENTRY_HOUSEKEEPING;
	if (!is_placeholder(author, &who, kind, path, status))
		return 0;
	return kind == RECORD_CREATE ? ENTRY_SCRATCH : ENTRY_HOUSEKEEPING;
}

bool housekeeping_is_token(const struct author *author, const char *path)
{
	struct identity who;

	if (author->depth > 0 || is_far_from_places(author->settings, path))
		return false;
	who.name = NULL;
	FOR_EACH_LISTED (item, run_state_of(author->settings)->housekeeping) {
		const char *rest = *item >= STATE_OF_CLIENT ? below(path, item + 1) : NULL;
		const struct agent_client *client = rest ? client_of(*item) : NULL;

		if (client && words_include(client->tokens, rest, strcspn(rest, "/")) &&
		    is_among(client->programs, identify(&who, author)))
			return true;
	}
	return false;
}
