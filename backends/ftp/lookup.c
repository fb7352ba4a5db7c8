// SPDX-License-Identifier: MIT
// Only a listing tells a link from what it leads to, and a listing for each file would make the
// work on a directory grow with the square of its size. So listings are cached. What they say is
// confirmed with a command before it is relied on, or else they are fetched again.
#include "backends/ftp/lookup.h"

#include "backends/ftp/exchange.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <stdlib.h>

enum certainty {
	RECENT,
	FRESH,
};

struct ftp_task ftp_task(struct storage *storage, const struct storage_call *call)
{
	struct ftp_task task = { (struct ftp_client *)storage,
				 { .call = *call },
				 .since = sys_uptime() };

	ftp_cache_expire(task.client->cache);
	return task;
}

void ftp_note_change(struct ftp_task *task)
{
	task->since = sys_uptime();
}

static bool is_fresh(const struct ftp_task *task, const struct ftp_snapshot *snapshot)
{
	return snapshot->began >= task->since;
}

static struct ftp_snapshot *hold(struct ftp_client *client, struct ftp_snapshot *snapshot)
{
	ftp_snapshot_release(client->snapshot);
	client->snapshot = snapshot;
	return snapshot;
}

// The result lasts until the next call. A directory that may be entered but not read is no failure
// yet. The fault says why, all the same.
static const struct ftp_snapshot *list(struct ftp_task *task, const char *directory,
				       enum certainty certainty)
{
	struct ftp_client *client = task->client;
	struct ftp_snapshot *snapshot = hold(client, ftp_cache_get(client->cache, directory));

	if (snapshot && !snapshot->unreadable && (certainty == RECENT || is_fresh(task, snapshot)))
		return snapshot;
	snapshot = hold(client, ftp_snapshot_new());
	if (!snapshot) {
		ftp_fail_errno(task, "hold the listing");
		return NULL;
	}
	snapshot->unreadable = ftp_listing_fetch(task, directory, &snapshot->listing) < 0;
	if (snapshot->unreadable && !ftp_failed_with(task, FAULT_PERMISSION))
		return NULL;
	ftp_cache_put(client->cache, directory, snapshot);
	return snapshot;
}

// The directory that holds a path, or whose own path it is.
static const char *directory_of(char directory[FTP_PATH_SIZE], const char *path)
{
	snprintf(directory, FTP_PATH_SIZE, "%.*s", (int)(path_name(path) - path), path);
	return directory;
}

// 1 if the server lets us in, 0 if not, or -1. `path` has no final slash.
static int enter(struct ftp_task *task, const char *path, struct ftp_reply *reply)
{
	struct ftp_client *client = task->client;

	if (ftp_command(task, "CWD", path, reply) < 0)
		return -1;
	if (ftp_refused(reply))
		return 0;
	snprintf(client->entered, sizeof(client->entered), "%s", path);
	client->entered_at = sys_uptime();
	return 1;
}

static int try_entering(struct ftp_task *task, const char *path)
{
	struct ftp_reply reply;

	return enter(task, path, &reply);
}

int ftp_ask_size(struct ftp_task *task, const char *path, uint64_t *size)
{
	struct ftp_reply reply;

	if (ftp_command(task, "SIZE", path, &reply) < 0)
		return -1;
	reply.text[strcspn(reply.text, " ")] = '\0';
	return reply.code == 213 && text_to_number(reply.text, 10, size);
}

int ftp_ask_mtime(struct ftp_task *task, const char *path, int64_t *mtime)
{
	struct ftp_reply reply;

	if (ftp_command(task, "MDTM", path, &reply) < 0)
		return -1;
	if (reply.code == 213 && ftp_parse_time(reply.text))
		*mtime = ftp_parse_time(reply.text);
	return 0;
}

// For a directory that no listing vouches for, once it is entered: most servers give its real path.
static int ask_if_link(struct ftp_task *task, const char *path)
{
	char buffer[2 * FTP_LINE_SIZE];
	struct text expected = TEXT_OVER(buffer);
	const char *parts[] = { task->client->home, path };
	struct ftp_reply reply;

	text_add_char(&expected, '"');
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		for (const char *c = parts[i]; *c; c++)
			text_add_bytes(&expected, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
	if (ftp_command(task, "PWD", NULL, &reply) < 0)
		return -1;
	return !text_starts_with(reply.text, expected.bytes) ||
	       !(text_starts_with(reply.text + expected.length, "\"") ||
		 text_starts_with(reply.text + expected.length, "/\""));
}

static size_t significant_length(const char *name)
{
	size_t length = strlen(name);

	while (length > 0 && strchr(" .", name[length - 1]))
		length--;
	return length;
}

// A server that ignores case, or what ends a name, would let a rule be passed by another spelling.
static int check_spelling(struct ftp_task *task, const struct ftp_listing *listing,
			  const char *name)
{
	size_t length = significant_length(name);

	for (size_t i = 0; i < listing->count; i++) {
		const char *listed = listing->items[i].name;

		if (strncasecmp(listed, name, length) == 0 && significant_length(listed) == length)
			return ftp_fail(task, FAULT_DENIED,
					"the server takes \"%s\" for \"%s\"; spell it that way",
					shown(name), shown(listed));
	}
	return 0;
}

// Whether the server answers to a name that is not listed: it may hide some. 1, 0 or -1.
static int probe_unlisted(struct ftp_task *task, const char *path, struct ftp_item *item)
{
	int found = try_entering(task, path), link;

	*item = (struct ftp_item){ .kind = FTP_FILE };
	if (found == 0)
		return ftp_ask_size(task, path, &item->size);
	if (found < 0 || (link = ask_if_link(task, path)) < 0)
		return -1;
	item->kind = link ? FTP_LINK : FTP_DIRECTORY;
	return 1;
}

// Whether what an earlier listing said is still so. 1, 0 or -1.
static int confirm(struct ftp_task *task, const char *path, struct ftp_item *item)
{
	return item->kind == FTP_FILE        ? ftp_ask_size(task, path, &item->size)
	       : item->kind == FTP_DIRECTORY ? try_entering(task, path)
					     : 0;
}

// 1 with the item, 0 if the listing at hand cannot tell, or -1. *denied notes that the server does
// not answer to the name, so that a second try need not ask.
static int find_as_listed(struct ftp_task *task, const struct ftp_snapshot *directory,
			  const char *path, enum certainty absence, struct ftp_item *item,
			  bool *denied)
{
	const struct ftp_item *listed = ftp_listing_find(&directory->listing, path_name(path));
	bool fresh = is_fresh(task, directory);
	struct fault refusal = *task->retry.call.fault;
	int found;

	if (listed) {
		*item = *listed;
		item->name = NULL;
		return fresh ? 1 : confirm(task, path, item);
	}
	found = *denied ? 0 : probe_unlisted(task, path, item);
	if (found < 0)
		return -1;
	*denied = !found;
	if (found && check_spelling(task, &directory->listing, path_name(path)) < 0)
		return fresh ? -1 : 0;
	if (found)
		return fresh || item->kind != FTP_LINK;
	if (!fresh && (absence == FRESH || directory->listing.garbled))
		return 0;
	if (directory->unreadable)
		return ftp_fail(task, refusal.code, "cannot tell whether %s exists: %s",
				shown(path), refusal.message);
	if (ftp_listing_check(task, &directory->listing) < 0)
		return -1;
	return ftp_fail(task, FAULT_NOT_FOUND, "no such file or directory");
}

// `path` has no final slash, and the way to it has been checked.
static int find(struct ftp_task *task, const char *path, enum certainty absence,
		struct ftp_item *item)
{
	char directory[FTP_PATH_SIZE];
	const struct ftp_snapshot *snapshot = list(task, directory_of(directory, path), RECENT);
	bool denied = false;
	int found = snapshot ? find_as_listed(task, snapshot, path, absence, item, &denied) : -1;

	if (found == 0 && (snapshot = list(task, directory, FRESH)))
		found = find_as_listed(task, snapshot, path, absence, item, &denied);
	return found > 0 ? 0 : -1;
}

// A new directory needs no listing: it is empty.
static void note_made(struct ftp_task *task, const char *path, struct ftp_snapshot *empty)
{
	char made[FTP_PATH_SIZE + 1];

	snprintf(made, sizeof(made), "%s/", path);
	storage_made_directory(&task->retry.call, made);
	ftp_cache_add(task->client->cache, made);
	if (empty)
		ftp_cache_put(task->client->cache, made, empty);
}

static int make(struct ftp_task *task, const char *path, struct ftp_item *item)
{
	struct ftp_snapshot *empty = hold(task->client, ftp_snapshot_new());
	struct ftp_reply reply;

	if (ftp_check_path(task, path, FTP_IN_TRANSFERS) < 0 ||
	    ftp_command(task, "MKD", path, &reply) < 0)
		return -1;
	ftp_note_change(task);
	*item = (struct ftp_item){ .kind = FTP_DIRECTORY };
	if (!ftp_refused(&reply)) {
		note_made(task, path, empty);
		return 0;
	}
	// Another may have made it meanwhile, or an attempt whose reply was lost.
	if (find(task, path, FRESH, item) == 0)
		return 0;
	return ftp_failed_with(task, FAULT_NOT_FOUND)
		       ? ftp_fail_refused(task, "make a folder there", &reply)
		       : -1;
}

static int check_directory(struct ftp_task *task, const char *path, enum ftp_missing missing)
{
	bool makes = missing == FTP_MAKE_IF_MISSING;
	struct ftp_item item;

	if (find(task, path, makes ? RECENT : FRESH, &item) < 0 &&
	    (!makes || !ftp_failed_with(task, FAULT_NOT_FOUND) || make(task, path, &item) < 0))
		return -1;
	if (item.kind == FTP_LINK)
		return ftp_fail(task, FAULT_DENIED,
				"%s is a link, which may lead outside the policy; "
				"name its target instead",
				shown(path));
	if (item.kind == FTP_FILE)
		return ftp_fail(task, makes ? FAULT_EXISTS : FAULT_NOT_FOUND,
				"%s is a file, not a directory", shown(path));
	return 0;
}

static int walk(struct ftp_task *task, const char *path, enum ftp_missing missing)
{
	struct ftp_cache *cache = task->client->cache;
	char way[FTP_PATH_SIZE];

	ftp_cache_add(cache, "");
	for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
		size_t length = (size_t)(end - path);

		snprintf(way, sizeof(way), "%.*s/", (int)length, path);
		if (ftp_cache_has(cache, way))
			continue;
		way[length] = '\0';
		if (check_directory(task, way, missing) < 0)
			return -1;
		way[length] = '/';
		ftp_cache_add(cache, way);
	}
	return 0;
}

static int walk_and_enter(struct ftp_task *task, const char *path, enum ftp_missing missing)
{
	const struct ftp_client *client = task->client;
	char directory[FTP_PATH_SIZE];
	struct ftp_reply reply;
	int entered;

	if (walk(task, path, missing) < 0)
		return -1;
	if (!*directory_of(directory, path))
		return 0;
	directory[strlen(directory) - 1] = '\0';
	if (client->entered_at >= task->since && strcmp(client->entered, directory) == 0)
		return 0;
	entered = enter(task, directory, &reply);
	if (entered == 0)
		return ftp_fail_refused(task, "enter the folder", &reply);
	return entered < 0 ? -1 : 0;
}

int ftp_reach(struct ftp_task *task, const char *path, enum ftp_missing missing)
{
	struct ftp_client *client = task->client;
	struct ftp_reply reply;
	bool remembered;

	// This logs in, so that the first listing knows what the server can do.
	if (!client->home && ftp_command(task, "NOOP", NULL, &reply) < 0)
		return -1;
	remembered = ftp_cache_has(client->cache, "");
	if (walk_and_enter(task, path, missing) == 0)
		return 0;
	// A remembered directory may be gone.
	if (!remembered || !ftp_failed_with(task, FAULT_PERMISSION))
		return -1;
	ftp_cache_clear(client->cache);
	return walk_and_enter(task, path, missing);
}

// Pure-FTPd turns a blank at the end of a name into "_", and replaces the file of that name.
int ftp_check_new_name(struct ftp_task *task, const char *path)
{
	struct ftp_reply reply;

	if (ftp_check_path(task, path, FTP_IN_TRANSFERS) < 0)
		return -1;
	if (!text_ends_with(path, " ") && !strstr(path, " /"))
		return 0;
	if (ftp_command(task, "HELP SITE", NULL, &reply) < 0)
		return -1;
	if (!strcasestr(reply.text, "Pure-FTPd"))
		return 0;
	return ftp_fail(
		task, FAULT_USAGE,
		"the server would turn the blank at the end of a name into \"_\"; choose another name");
}

const struct ftp_listing *ftp_read_directory(struct ftp_task *task, const char *directory)
{
	const struct ftp_snapshot *snapshot;

	if (ftp_reach(task, directory, FTP_FAIL_IF_MISSING) < 0)
		return NULL;
	snapshot = list(task, directory, FRESH);
	return snapshot && !snapshot->unreadable ? &snapshot->listing : NULL;
}

static int look(struct ftp_task *task, const char *path, enum certainty absence,
		struct ftp_item *item)
{
	char bare[FTP_PATH_SIZE];

	snprintf(bare, sizeof(bare), "%.*s", (int)strlen(path) - text_ends_with(path, "/"), path);
	if (ftp_reach(task, bare, FTP_FAIL_IF_MISSING) < 0)
		return -1;
	*item = (struct ftp_item){ .kind = FTP_DIRECTORY };
	return bare[0] ? find(task, bare, absence, item) : 0;
}

int ftp_look(struct ftp_task *task, const char *path, struct ftp_item *item)
{
	return look(task, path, FRESH, item);
}

int ftp_look_cached(struct ftp_task *task, const char *path, struct ftp_item *item)
{
	return look(task, path, RECENT, item);
}
