// SPDX-License-Identifier: MIT
// Only a listing tells a link from what it leads to, and a listing for each file would make the
// work on a directory grow with the square of its size. So listings are remembered, for ten times
// as long as they took: a moment, unless they are huge or the server is far. What they say is
// confirmed with a command before it is relied on, or else they are fetched again.
#include "backends/ftp/lookup.h"

#include "backends/ftp/exchange.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#define CACHE_LIFE_PER_COST 10
#define LONGEST_CACHE_LIFE (60 * NS_PER_SECOND)
#define PATH_SIZE (FTP_LONGEST_PATH + 64)

struct directory {
	char *path;
	int64_t entered; // when the server last let us in
	int64_t listed;  // or 0
	bool unreadable;
	struct ftp_listing listing;
};

enum certainty {
	RECENT,
	FRESH,
};

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct directory *)a)->path, ((const struct directory *)b)->path);
}

static void free_directory(void *pointer)
{
	struct directory *directory = pointer;

	if (!directory)
		return;
	ftp_listing_clear(&directory->listing);
	free(directory->path);
	free(directory);
}

void ftp_cache_clear(struct ftp_cache *cache)
{
	tdestroy(cache->directories, free_directory);
	*cache = (struct ftp_cache){ 0 };
}

struct ftp_task ftp_task(struct storage *storage, const struct storage_call *call)
{
	struct ftp_task task = { (struct ftp_client *)storage,
				 { .call = *call },
				 .since = sys_uptime() };
	struct ftp_cache *cache = &task.client->cache;

	if (cache->bytes > FTP_LONGEST_LISTING ||
	    task.since - cache->began > MIN(CACHE_LIFE_PER_COST * cache->cost, LONGEST_CACHE_LIFE))
		ftp_cache_clear(cache);
	return task;
}

void ftp_note_change(struct ftp_task *task)
{
	task->since = sys_uptime();
}

static struct directory *cache_find(const struct ftp_task *task, const char *path)
{
	struct directory wanted = { .path = (char *)path };
	struct directory **found = tfind(&wanted, &task->client->cache.directories, by_path);

	return found ? *found : NULL;
}

static struct directory *cache_add(struct ftp_task *task, const char *path)
{
	struct ftp_cache *cache = &task->client->cache;
	struct directory *directory = calloc(1, sizeof(*directory));

	if (!cache->directories)
		cache->began = sys_uptime();
	if (directory && (directory->path = strdup(path)) &&
	    tsearch(directory, &cache->directories, by_path))
		return directory;
	ftp_fail_errno(task, "hold the listing");
	free_directory(directory);
	return NULL;
}

static bool is_fresh(const struct ftp_task *task, const struct directory *directory)
{
	return directory->listed >= task->since;
}

// One that may be entered but not read is no failure yet. The fault says why, all the same.
static int list(struct ftp_task *task, struct directory *directory, enum certainty certainty)
{
	struct ftp_cache *cache = &task->client->cache;
	int64_t start = sys_uptime();
	bool first = !directory->listed;

	if (!first && !directory->unreadable && (certainty == RECENT || is_fresh(task, directory)))
		return 0;
	cache->bytes -= directory->listing.bytes;
	directory->listed = 0;
	directory->unreadable = ftp_listing_fetch(task, directory->path, &directory->listing) < 0;
	if (directory->unreadable && !ftp_failed_with(task, FAULT_PERMISSION))
		return -1;
	directory->listed = sys_uptime();
	cache->bytes += directory->listing.bytes;
	if (first)
		cache->cost += directory->listed - start;
	return 0;
}

// 1 if the server lets us in, 0 if not, or -1.
static int try_entering(struct ftp_task *task, const char *path)
{
	struct ftp_reply reply;

	return ftp_command(task, "CWD", path, &reply) < 0 ? -1 : !ftp_refused(&reply);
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

// 1 with the item, 0 if the listing at hand cannot tell, or -1.
static int find_as_listed(struct ftp_task *task, const struct directory *directory,
			  const char *path, enum certainty absence, struct ftp_item *item)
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
	found = probe_unlisted(task, path, item);
	if (found < 0)
		return -1;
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

// `path` has no final slash.
static int find(struct ftp_task *task, struct directory *directory, const char *path,
		enum certainty absence, struct ftp_item *item)
{
	int found = 0;

	if (list(task, directory, RECENT) < 0 ||
	    (found = find_as_listed(task, directory, path, absence, item)) != 0)
		return found > 0 ? 0 : -1;
	if (list(task, directory, FRESH) < 0)
		return -1;
	return find_as_listed(task, directory, path, absence, item) > 0 ? 0 : -1;
}

static int make(struct ftp_task *task, struct directory *parent, const char *path,
		struct ftp_item *item)
{
	struct ftp_reply reply;
	char made[PATH_SIZE + 1];

	if (ftp_check_path(task, path, FTP_IN_TRANSFERS) < 0 ||
	    ftp_command(task, "MKD", path, &reply) < 0)
		return -1;
	ftp_note_change(task);
	*item = (struct ftp_item){ .kind = FTP_DIRECTORY };
	// Another may have made it meanwhile, or an attempt whose reply was lost.
	if (ftp_refused(&reply) && find(task, parent, path, FRESH, item) == 0)
		return 0;
	if (!ftp_refused(&reply)) {
		snprintf(made, sizeof(made), "%s/", path);
		storage_made_directory(&task->retry.call, made);
		return 0;
	}
	return ftp_failed_with(task, FAULT_NOT_FOUND)
		       ? ftp_fail_refused(task, "make a folder there", &reply)
		       : -1;
}

static int check_directory(struct ftp_task *task, struct directory *parent, const char *path,
			   enum ftp_missing missing)
{
	bool makes = missing == FTP_MAKE_IF_MISSING;
	struct ftp_item item;

	if (find(task, parent, path, makes ? RECENT : FRESH, &item) < 0 &&
	    (!makes || !ftp_failed_with(task, FAULT_NOT_FOUND) ||
	     make(task, parent, path, &item) < 0))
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

static struct directory *walk(struct ftp_task *task, const char *path, enum ftp_missing missing)
{
	struct directory *directory = cache_find(task, "");
	char way[PATH_SIZE];

	if (!directory)
		directory = cache_add(task, "");
	for (const char *end = strchr(path, '/'); directory && end; end = strchr(end + 1, '/')) {
		struct directory *parent = directory;
		size_t length = (size_t)(end - path);

		snprintf(way, sizeof(way), "%.*s/", (int)length, path);
		directory = cache_find(task, way);
		if (directory)
			continue;
		way[length] = '\0';
		if (check_directory(task, parent, way, missing) < 0)
			return NULL;
		way[length] = '/';
		directory = cache_add(task, way);
	}
	return directory;
}

static struct directory *reach(struct ftp_task *task, const char *path, enum ftp_missing missing)
{
	struct ftp_cache *cache = &task->client->cache;
	struct ftp_reply reply;

	// This logs in, so that the first listing knows what the server can do.
	if (!task->client->home && ftp_command(task, "NOOP", NULL, &reply) < 0)
		return NULL;
	for (;;) {
		bool remembered = cache->directories;
		struct directory *directory = walk(task, path, missing);

		if (directory && (!directory->path[0] || directory->entered >= task->since))
			return directory;
		if (directory && ftp_command(task, "CWD", directory->path, &reply) < 0)
			return NULL;
		if (directory && !ftp_refused(&reply)) {
			directory->entered = sys_uptime();
			return directory;
		}
		if (directory)
			ftp_fail_refused(task, "enter the folder", &reply);
		// A remembered directory may be gone.
		if (!remembered || !ftp_failed_with(task, FAULT_PERMISSION))
			return NULL;
		ftp_cache_clear(cache);
	}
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

int ftp_reach(struct ftp_task *task, const char *path, enum ftp_missing missing)
{
	return reach(task, path, missing) ? 0 : -1;
}

const struct ftp_listing *ftp_read_directory(struct ftp_task *task, const char *path)
{
	struct directory *directory = reach(task, path, FTP_FAIL_IF_MISSING);

	return directory && list(task, directory, FRESH) == 0 && !directory->unreadable
		       ? &directory->listing
		       : NULL;
}

static int look(struct ftp_task *task, const char *path, enum certainty absence,
		struct ftp_item *item)
{
	char bare[PATH_SIZE];
	struct directory *directory;

	snprintf(bare, sizeof(bare), "%.*s", (int)strlen(path) - text_ends_with(path, "/"), path);
	directory = reach(task, bare, FTP_FAIL_IF_MISSING);
	if (!directory)
		return -1;
	*item = (struct ftp_item){ .kind = FTP_DIRECTORY };
	return bare[0] ? find(task, directory, bare, absence, item) : 0;
}

int ftp_look(struct ftp_task *task, const char *path, struct ftp_item *item)
{
	return look(task, path, FRESH, item);
}

int ftp_look_cached(struct ftp_task *task, const char *path, struct ftp_item *item)
{
	return look(task, path, RECENT, item);
}
