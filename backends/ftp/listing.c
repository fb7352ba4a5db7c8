// SPDX-License-Identifier: MIT
#include "backends/ftp/listing.h"

#include "backends/ftp/exchange.h"
#include "common/array.h"
#include "common/shown.h"

#include <stdlib.h>
#include <time.h>

struct reading {
	struct ftp_task *task;
	struct ftp_listing *listing;
	bool mlsd;
	int64_t now;
	char line[FTP_LINE_SIZE];
	size_t length;
	bool invalid; // too long, or with a NUL
};

void ftp_listing_clear(struct ftp_listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		free((char *)listing->items[i].name);
	free(listing->items);
	free(listing->garbled);
	*listing = (struct ftp_listing){ 0 };
}

static int add_item(struct ftp_listing *listing, struct ftp_item item)
{
	char *name = strdup(item.name);
	struct ftp_item *slot = name ? ARRAY_PUSH(listing->items, listing->count) : NULL;

	if (!slot) {
		free(name);
		return -1;
	}
	*slot = item;
	slot->name = name;
	return 0;
}

static int end_line(struct reading *reading)
{
	struct ftp_listing *listing = reading->listing;
	enum ftp_line kind = FTP_LINE_GARBLED;
	struct ftp_item item;

	if (reading->length > 0 && reading->line[reading->length - 1] == '\r')
		reading->length--;
	reading->line[reading->length] = '\0';
	if (!reading->invalid)
		kind = reading->mlsd ? ftp_parse_mlsd(reading->line, &item)
				     : ftp_parse_list(reading->line, reading->now, &item);
	reading->length = 0;
	reading->invalid = false;
	if (kind == FTP_LINE_GARBLED && !listing->garbled)
		listing->garbled = strdup(reading->line);
	if ((kind == FTP_LINE_ITEM && add_item(listing, item) < 0) ||
	    (kind == FTP_LINE_GARBLED && !listing->garbled))
		return ftp_fail_errno(reading->task, "hold the listing");
	return 0;
}

static int take_bytes(const char *bytes, size_t length, void *context)
{
	struct reading *reading = context;

	reading->listing->bytes += length;
	if (reading->listing->bytes > FTP_LONGEST_LISTING)
		return ftp_fail(reading->task, FAULT_TOO_LARGE,
				"a folder's listing is over %s; split the folder on the server",
				shown_size(FTP_LONGEST_LISTING));
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\n') {
			if (end_line(reading) < 0)
				return -1;
		} else if (bytes[i] && reading->length < sizeof(reading->line) - 1) {
			reading->line[reading->length++] = bytes[i];
		} else {
			reading->invalid = true;
		}
	}
	return 0;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct ftp_item *)a)->name, ((const struct ftp_item *)b)->name);
}

// Of a name that is listed twice, a link is what must not be missed.
static void sort(struct ftp_listing *listing)
{
	struct ftp_item *items = listing->items;
	size_t kept = 0;

	if (listing->count > 1)
		qsort(items, listing->count, sizeof(*items), by_name);
	for (size_t i = 0; i < listing->count; i++) {
		if (kept == 0 || by_name(&items[kept - 1], &items[i]) != 0) {
			items[kept++] = items[i];
			continue;
		}
		if (items[i].kind == FTP_LINK)
			items[kept - 1] = (struct ftp_item){ items[kept - 1].name, FTP_LINK,
							     .mtime = items[i].mtime };
		free((char *)items[i].name);
	}
	listing->count = kept;
}

struct ftp_item *ftp_listing_find(const struct ftp_listing *listing, const char *name)
{
	struct ftp_item wanted = { .name = name };

	return listing->count
		       ? bsearch(&wanted, listing->items, listing->count, sizeof(wanted), by_name)
		       : NULL;
}

static int read_lines(struct ftp_task *task, const char *verb, const char *directory,
		      struct ftp_listing *listing, struct ftp_reply *reply)
{
	struct reading reading;
	struct ftp_request request = { verb, directory, take_bytes, .context = &reading };
	struct retry_count retries = { 0 };
	int result;

	do {
		ftp_listing_clear(listing);
		reading = (struct reading){ task, listing, strcmp(verb, "MLSD") == 0,
					    .now = time(NULL) };
		result = ftp_attempt(task, &request, reply);
	} while (result < 0 && ftp_back_off(task, &retries));
	if (result < 0 || end_line(&reading) < 0)
		return -1;
	// vsftpd passes off a directory that it may not read as an empty one, but for these words.
	if (strstr(reply->text, "failed to open directory"))
		reply->code = 550;
	listing->truncated = reply->truncated;
	listing->exact_times = reading.mlsd;
	sort(listing);
	return 0;
}

// Most servers leave out dotfiles without the option. A few take it for a name.
static int read_list(struct ftp_task *task, const char *directory, struct ftp_listing *listing,
		     struct ftp_reply *reply)
{
	if (read_lines(task, "LIST -a", directory, listing, reply) < 0)
		return -1;
	return ftp_refused(reply) || listing->bytes == 0
		       ? read_lines(task, "LIST", directory, listing, reply)
		       : 0;
}

// MLSD commonly describes what a link leads to, and leaves out a broken one. LIST tells the truth.
static int add_links_and_modes(struct ftp_task *task, const char *directory,
			       struct ftp_listing *listing)
{
	struct ftp_listing plain = { 0 };
	struct ftp_reply reply;
	int result = read_list(task, directory, &plain, &reply);

	for (size_t i = 0; result == 0 && i < listing->count; i++) {
		const struct ftp_item *twin = ftp_listing_find(&plain, listing->items[i].name);

		listing->items[i].mode = twin ? twin->mode : 0;
	}
	for (size_t i = 0; result == 0 && i < plain.count; i++)
		if (plain.items[i].kind == FTP_LINK && add_item(listing, plain.items[i]) < 0)
			result = ftp_fail_errno(task, "hold the listing");
	listing->truncated |= plain.truncated;
	sort(listing);
	ftp_listing_clear(&plain);
	return result;
}

static int fetch(struct ftp_task *task, const char *directory, struct ftp_listing *listing)
{
	struct ftp_reply reply;

	if (task->client->has_mlsd) {
		if (read_lines(task, "MLSD", directory, listing, &reply) < 0)
			return -1;
		if (!ftp_refused(&reply))
			return add_links_and_modes(task, directory, listing);
	}
	if (read_list(task, directory, listing, &reply) < 0)
		return -1;
	return ftp_refused(&reply) ? ftp_fail_refused(task, "list the folder", &reply) : 0;
}

int ftp_listing_fetch(struct ftp_task *task, const char *directory, struct ftp_listing *listing)
{
	if (ftp_check_path(task, directory, FTP_IN_TRANSFERS) == 0 &&
	    fetch(task, directory, listing) == 0)
		return 0;
	ftp_listing_clear(listing);
	return -1;
}

int ftp_listing_check(struct ftp_task *task, const struct ftp_listing *listing)
{
	if (!listing->garbled)
		return 0;
	return ftp_fail(task, FAULT_REMOTE_ERROR,
			"the folder's listing has a line that belay cannot read (%.400s); "
			"if a name holds a line break or a slash, rename it on the server",
			ftp_shown(task->client, listing->garbled));
}
