// SPDX-License-Identifier: MIT
// Input: what a server sends for MLSD, a form feed, and what it sends for LIST. Without a form
// feed, the server has no MLSD. No connection is made: the linker puts __wrap_ftp_attempt in.
#include "tests/fuzz/fuzz.h"

#include "backends/ftp/exchange.h"
#include "backends/ftp/listing.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOW 1600000000
#define PACKET ((size_t)61)

static struct answer {
	const char *bytes;
	size_t size;
} mlsd, list;

__typeof__(ftp_attempt) __wrap_ftp_attempt;

int __wrap_ftp_attempt(struct ftp_task *task, const struct ftp_request *request,
		       struct ftp_reply *reply)
{
	const struct answer *answer = strcmp(request->verb, "MLSD") == 0 ? &mlsd : &list;

	(void)task;
	reply->code = 226;
	reply->text[0] = '\0';
	for (size_t at = 0; at < answer->size; at += PACKET) {
		size_t left = answer->size - at;

		if (request->sink(answer->bytes + at, left < PACKET ? left : PACKET,
				  request->context) < 0)
			return -1;
	}
	return 0;
}

static void check_item(const struct ftp_item *item)
{
	REQUIRE(*item->name && !strpbrk(item->name, "/\n") && has_no_dots(item->name));
	REQUIRE(item->size <= (item->kind == FTP_FILE ? INT64_MAX : 0) && item->mode <= 0777);
}

static void check_listing(bool has_mlsd)
{
	const struct storage_access access = { .user = "someone", .secret = CANARY };
	struct ftp_client client = { .access = &access, .has_mlsd = has_mlsd };
	struct fault fault;
	struct ftp_task task = { .client = &client, .retry.call.fault = &fault };
	struct ftp_listing listing = { 0 };

	REQUIRE(ftp_listing_fetch(&task, "folder/", &listing) == 0);
	for (size_t i = 0; i < listing.count; i++) {
		check_item(&listing.items[i]);
		REQUIRE(i == 0 || strcmp(listing.items[i - 1].name, listing.items[i].name) < 0);
		REQUIRE(ftp_listing_find(&listing, listing.items[i].name) == &listing.items[i]);
	}
	if (ftp_listing_check(&task, &listing) < 0)
		REQUIRE(is_fit_message(fault.message) && !strstr(fault.message, CANARY));
	ftp_listing_clear(&listing);
}

static enum ftp_line parse(char *line, bool is_mlsd, struct ftp_item *item)
{
	return is_mlsd ? ftp_parse_mlsd(line, item) : ftp_parse_list(line, NOW, item);
}

static void check_line(const char *text, bool is_mlsd)
{
	char *line = fuzz_copy(text, strlen(text));
	struct ftp_item item;
	enum ftp_line kind = parse(line, is_mlsd, &item);

	if (kind == FTP_LINE_ITEM)
		check_item(&item);
	REQUIRE(kind != FTP_LINE_GARBLED || strcmp(line, text) == 0);
	free(line);
}

// Whatever a file is called, it is listed whole.
static void check_name(const char *name)
{
	static const char *const starts[] = { "type=file;size=7;modify=20200304050607; ",
					      "-rw-r--r-- 1 ann staff 7 Mar  4  2020 ",
					      "-rw-r--r-- 1 1000 1000 7 Mar 04 05:06 ",
					      "03-04-20  05:06PM      7 " };

	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		struct ftp_item item;
		char *line;

		REQUIRE(asprintf(&line, "%s%s", starts[i], name) > 0);
		REQUIRE(parse(line, i == 0, &item) == FTP_LINE_ITEM);
		REQUIRE(item.kind == FTP_FILE && item.size == 7 && strcmp(item.name, name) == 0);
		free(line);
	}
}

void fuzz_ftp(const char *input, size_t size)
{
	const char *feed = memchr(input, '\f', size);
	char *first = fuzz_copy(input, strcspn(input, "\n"));

	mlsd = (struct answer){ input, feed ? (size_t)(feed - input) : 0 };
	list = (struct answer){ feed ? feed + 1 : input, size - mlsd.size - (feed != NULL) };
	check_listing(feed != NULL);
	check_line(first, true);
	check_line(first, false);
	if (*first && !strchr(first, '/') && has_no_dots(first))
		check_name(first);
	free(first);
}
