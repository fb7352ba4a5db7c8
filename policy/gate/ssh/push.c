// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/push.h"

#include "backends/trash/remote.h"
#include "common/array.h"
#include "common/shown.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define HEX "0123456789abcdefABCDEF"
#define HEADER_SIZE 4
#define LONGEST_LINE 65520
#define MOST_BYTES ((size_t)16 << 20)
#define ID_DIGITS 64
#define SHORT_ID 10
#define MOST_SHOWN 40
#define WORDS_SIZE 2048

// The worst first.
enum change {
	CHANGE_DELETE,
	CHANGE_REWRITE,
	CHANGE_ADVANCE,
	CHANGE_CREATE,
};

struct update {
	char old[ID_DIGITS + 1], new[ID_DIGITS + 1];
	char *ref;
	enum change change;
	bool is_compared; // the caller has the old commit, and the counts are known
	uint64_t dropped, added;
	struct remote_receipt receipt;
};

struct push {
	struct request *request;
	const char *remote;
	FILE *copy; // writes to the next two
	char *bytes;
	size_t size;
	struct update *updates;
	size_t count;
	bool is_signed;
};

// Returns 1 once it has all `size` bytes, 0 if the input ends first, or -1.
static int read_exactly(struct push *push, int input, char *bytes, size_t size)
{
	struct pollfd ready = { input, POLLIN, 0 };

	for (size_t done = 0; done < size;) {
		ssize_t got;

		if (request_check(push->request, &push->request->fault) < 0)
			return -1;
		if (poll(&ready, 1, 100) <= 0)
			continue;
		got = read(input, bytes + done, size - done);
		if (got == 0)
			return 0;
		if (got < 0 && errno != EAGAIN && errno != EINTR)
			return fault_errno(&push->request->fault, "cannot read the push");
		done += got > 0 ? (size_t)got : 0;
	}
	bytes[size] = '\0';
	fwrite(bytes, 1, size, push->copy);
	return 1;
}

static bool take_id(const char **line, char id[ID_DIGITS + 1])
{
	size_t length = strspn(*line, HEX);

	if ((length != 40 && length != ID_DIGITS) || (*line)[length] != ' ')
		return false;
	snprintf(id, ID_DIGITS + 1, "%.*s", (int)length, *line);
	*line += length + 1;
	return true;
}

static int refuse_input(const struct push *push)
{
	return fault_set(&push->request->fault, FAULT_USAGE,
			 "the input is not a git push; use `git push`");
}

// "OLD NEW REF". Capabilities follow a NUL. The server joins the packets of a signed push, and then
// splits that into lines, so each must be one whole line, or it could find updates that were not
// shown.
static int take_line(struct push *push, const char *line)
{
	struct update parsed = { 0 }, *update;

	if (push->is_signed && strcmp(line + strcspn(line, "\n"), "\n") != 0)
		return refuse_input(push);
	push->is_signed |= strcmp(line, "push-cert") == 0;
	if (text_starts_with(line, "shallow "))
		return 0;
	if (!take_id(&line, parsed.old) || !take_id(&line, parsed.new))
		return push->is_signed ? 0 : refuse_input(push);
	if ((update = ARRAY_PUSH(push->updates, push->count))) {
		*update = parsed;
		update->ref = strndup(line, strlen(line) - text_ends_with(line, "\n"));
	}
	return update && update->ref ? 0
				     : fault_errno(&push->request->fault, "cannot read the push");
}

static int read_lines(struct push *push, int input)
{
	struct fault *fault = &push->request->fault;
	char line[LONGEST_LINE + 1];
	uint64_t length;
	int result;

	while ((result = read_exactly(push, input, line, HEADER_SIZE)) > 0) {
		if (strcmp(line, "0000") == 0)
			return 0;
		if (!text_to_number(line, 16, &length) || length <= HEADER_SIZE ||
		    length > LONGEST_LINE)
			return refuse_input(push);
		if ((size_t)ftell(push->copy) > MOST_BYTES)
			return fault_set(fault, FAULT_TOO_LARGE,
					 "the push has too many refs; push them in parts");
		if ((result = read_exactly(push, input, line, length - HEADER_SIZE)) <= 0)
			break;
		if (take_line(push, line) < 0)
			return -1;
	}
	if (result == 0 && ftell(push->copy) > 0)
		return fault_set(fault, FAULT_USAGE,
				 "git broke off its push, so nothing was sent; try again");
	return result;
}

static bool is_null(const char *id)
{
	return !id[strspn(id, "0")];
}

// The commits are the caller's. What it cannot compare counts as a rewrite, and so does any
// change to a tag.
static void classify(struct push *push, struct update *update)
{
	cJSON *ask, *reply;
	struct fault ignored;

	if (is_null(update->old)) {
		update->change = is_null(update->new) ? CHANGE_DELETE : CHANGE_CREATE;
		return;
	}
	ask = request_message("ask", "ancestry");
	cJSON_AddStringToObject(ask, "old", update->old);
	cJSON_AddStringToObject(ask, "new", is_null(update->new) ? update->old : update->new);
	reply = request_ask(push->request, ask, NULL, &ignored);
	update->is_compared = wire_member(reply, "dropped") != NULL;
	update->dropped = wire_count(reply, "dropped");
	update->added = wire_count(reply, "added");
	cJSON_Delete(reply);
	if (is_null(update->new))
		update->change = CHANGE_DELETE;
	else if (!update->is_compared || update->dropped > 0 ||
		 text_starts_with(update->ref, "refs/tags/"))
		update->change = CHANGE_REWRITE;
	else
		update->change = CHANGE_ADVANCE;
}

static int worst_first(const void *a, const void *b)
{
	const struct update *left = a, *right = b;

	return left->change != right->change ? (int)left->change - (int)right->change
					     : strcmp(left->ref, right->ref);
}

struct push *push_read(struct request *request, int input, const char *remote)
{
	struct push *push = calloc(1, sizeof(*push));
	int result;

	if (!push || !(push->copy = open_memstream(&push->bytes, &push->size))) {
		fault_errno(&request->fault, "cannot read the push");
		free(push);
		return NULL;
	}
	push->request = request;
	push->remote = remote;
	result = read_lines(push, input);
	if (result == 0 && (fflush(push->copy) != 0 || ferror(push->copy)))
		result = fault_errno(&request->fault, "cannot hold the push");
	if (result < 0) {
		push_free(push);
		return NULL;
	}
	request->refs = cJSON_CreateArray();
	for (size_t i = 0; i < push->count; i++) {
		cJSON *ref = wire_append(request->refs);

		classify(push, &push->updates[i]);
		cJSON_AddStringToObject(ref, "ref", push->updates[i].ref);
		cJSON_AddStringToObject(ref, "old", push->updates[i].old);
		cJSON_AddStringToObject(ref, "new", push->updates[i].new);
	}
	if (push->count > 1)
		qsort(push->updates, push->count, sizeof(*push->updates), worst_first);
	return push;
}

void push_free(struct push *push)
{
	if (!push)
		return;
	if (push->copy)
		fclose(push->copy);
	for (size_t i = 0; i < push->count; i++)
		free(push->updates[i].ref);
	free(push->updates);
	free(push->bytes);
	free(push);
}

const char *push_bytes(const struct push *push, size_t *size)
{
	*size = push->size;
	return push->bytes;
}

bool push_is_empty(const struct push *push)
{
	return push->count == 0;
}

bool push_is_destructive(const struct push *push)
{
	return push->count > 0 && push->updates[0].change <= CHANGE_REWRITE;
}

static const char *short_name(const struct update *update)
{
	if (text_starts_with(update->ref, "refs/heads/"))
		return shown(update->ref + strlen("refs/heads/"));
	return shown(update->ref);
}

static const char *describe(const struct update *update, char words[WORDS_SIZE])
{
	const char *name = short_name(update);

	if (update->change == CHANGE_CREATE)
		snprintf(words, WORDS_SIZE, "create %s at %.*s", name, SHORT_ID, update->new);
	else if (update->change == CHANGE_DELETE)
		snprintf(words, WORDS_SIZE, "DELETE %s, which is at %.*s", name, SHORT_ID,
			 update->old);
	else if (update->change == CHANGE_ADVANCE)
		snprintf(words, WORDS_SIZE, "advance %s from %.*s to %.*s, by %s", name, SHORT_ID,
			 update->old, SHORT_ID, update->new, shown_count(update->added, "commit"));
	else
		snprintf(words, WORDS_SIZE, "REWRITE %s from %.*s to %.*s by force, dropping %s",
			 name, SHORT_ID, update->old, SHORT_ID, update->new,
			 update->is_compared ? shown_count(update->dropped, "commit")
					     : "commits that were never fetched here");
	return words;
}

char *push_summary(const struct push *push)
{
	char words[WORDS_SIZE] = "", *summary;

	if (push->count > 0)
		describe(push->updates, words);
	if (asprintf(&summary, "push to %s: %s%s%s", shown(push->remote), words,
		     push->count > 1 ? ", and " : "",
		     push->count > 1 ? shown_count(push->count - 1, "more ref") : "") < 0)
		return NULL;
	return summary;
}

void push_add_details(const struct push *push, cJSON *details)
{
	char words[WORDS_SIZE];

	for (size_t i = 0; i < push->count && i < MOST_SHOWN; i++)
		cJSON_AddItemToArray(details,
				     cJSON_CreateString(describe(&push->updates[i], words)));
	if (push->count > MOST_SHOWN) {
		snprintf(words, sizeof(words), "and %s, %s",
			 shown_count(push->count - MOST_SHOWN, "more ref"),
			 push->updates[MOST_SHOWN].change <= CHANGE_REWRITE
				 ? "some of them DELETED or REWRITTEN"
				 : "none deleted or rewritten");
		cJSON_AddItemToArray(details, cJSON_CreateString(words));
	}
}

void push_add_to_digest(const struct push *push, struct digest *digest)
{
	for (size_t i = 0; i < push->count; i++) {
		digest_add_string(digest, push->updates[i].ref);
		digest_add_string(digest, push->updates[i].old);
		digest_add_string(digest, push->updates[i].new);
	}
}

// Adds " BEFORE REF AFTER" as one word for a shell.
static void add_argument(struct text *text, const char *before, const char *middle,
			 const char *after)
{
	char word[WORDS_SIZE];

	snprintf(word, sizeof(word), "%s%s%s", before, middle, after);
	text_add(text, " ");
	text_add_quoted(text, word);
}

// The lease keeps the command from destroying whatever has been pushed since.
static void add_way_back(struct text *text, const struct push *push, const struct update *update)
{
	char old[ID_DIGITS + 2], new[ID_DIGITS + 2];

	if (update->change != CHANGE_CREATE && !update->is_compared) {
		text_add(text, "; to put it back, run in the server's repository: git update-ref");
		add_argument(text, "", update->ref, "");
		add_argument(text, "", update->old, "");
		return;
	}
	snprintf(old, sizeof(old), "%s:", is_null(update->old) ? "" : update->old);
	snprintf(new, sizeof(new), ":%s", is_null(update->new) ? "" : update->new);
	text_add(text, update->change == CHANGE_CREATE ? "; to remove it: git push"
						       : "; to put it back: git push");
	add_argument(text, "--force-with-lease=", update->ref, new);
	add_argument(text, "", push->remote, "");
	add_argument(text, old, update->ref, "");
}

int push_record(struct push *push, const char *url)
{
	for (size_t i = 0; i < push->count; i++) {
		struct update *update = &push->updates[i];
		char buffer[2 * WORDS_SIZE], words[WORDS_SIZE];
		struct text detail = TEXT_OVER(buffer);

		text_add(&detail, "pushed: ");
		text_add(&detail, describe(update, words));
		add_way_back(&detail, push, update);
		if (remote_record(push->request->author,
				  &(struct record){ RECORD_EFFECT,
						    .entry = { .path = url,
							       .detail = text_elided(&detail) } },
				  &update->receipt) < 0) {
			fault_errno(&push->request->fault,
				    "cannot record the push in the trash, so it was not made");
			while (i-- > 0)
				remote_cancel(push->request->author, &push->updates[i].receipt);
			return -1;
		}
	}
	return 0;
}

void push_withdraw_refused(struct push *push, const struct streams *streams)
{
	for (size_t i = 0; i < push->count; i++) {
		char report[WORDS_SIZE];

		snprintf(report, sizeof(report), "ng %s ", push->updates[i].ref);
		if (streams_saw(streams, report))
			remote_cancel(push->request->author, &push->updates[i].receipt);
	}
}
