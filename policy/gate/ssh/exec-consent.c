// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/exec-consent.h"

#include "common/duration.h"
#include "common/shown.h"
#include "policy/gate/consent.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

// Of the input, for the user who approves.
#define MOST_LINES 40
#define WIDEST_LINE 200

static int make_digest(const struct exec *exec, char text[DIGEST_TEXT_SIZE])
{
	const cJSON *arguments = exec->request->arguments;
	struct digest *digest = digest_new();

	digest_add_string(digest, exec->summary);
	digest_add_string(digest, exec->host->host);
	digest_add_number(digest, exec->host->port);
	digest_add_string(digest, exec->host->user);
	digest_add_string(digest, exec->root ? exec->root->path : NULL);
	digest_add_string(digest, exec->script);
	digest_add_string(digest, wire_string(arguments, "stdin"));
	digest_add_number(digest, wire_flag(arguments, "stream_stdin"));
	if (exec->push)
		push_add_to_digest(exec->push, digest);
	return digest_end(digest, text, &exec->request->fault);
}

static void add_detail(cJSON *details, const char *detail)
{
	cJSON_AddItemToArray(details, cJSON_CreateString(detail));
}

// For an interpreter, the input is the real command.
static void describe_input(cJSON *details, const char *input)
{
	char buffer[4 * WIDEST_LINE + 64];

	for (int lines = 0; *input && lines < MOST_LINES; lines++) {
		struct text line = TEXT_OVER(buffer);
		size_t length = MIN(strcspn(input, "\n"), WIDEST_LINE);

		text_add(&line, "input: ");
		text_add_shown(&line, input, length);
		add_detail(details, buffer);
		input += length + (input[length] == '\n');
	}
	snprintf(buffer, sizeof(buffer), "and %s more of input", shown_size(strlen(input)));
	if (*input)
		add_detail(details, buffer);
}

// Frees `details`.
static int ask_user(struct exec *exec, const char *summary, const char *undo, cJSON *details)
{
	char digest[DIGEST_TEXT_SIZE];
	int result = make_digest(exec, digest);

	if (result == 0)
		result = consent_obtain(exec->request, &(struct question){ .digest = digest,
									   .summary = summary,
									   .undo = undo,
									   .details = details });
	cJSON_Delete(details);
	return result;
}

int exec_ask_user(struct exec *exec)
{
	const cJSON *arguments = exec->request->arguments;
	char limit[DURATION_SIZE], line[64];
	cJSON *details = cJSON_CreateArray();

	snprintf(line, sizeof(line), "It is ended after %s.",
		 duration_format(limit, exec->timeout));
	add_detail(details, line);
	if (wire_flag(arguments, "stream_stdin"))
		add_detail(details,
			   "It also gets the caller's standard input, which cannot be shown.");
	describe_input(details, wire_string(arguments, "stdin"));
	return ask_user(exec, exec->summary, "A command cannot be undone.", details);
}

static int ask_about_push(struct exec *exec)
{
	char *summary = push_summary(exec->push);
	cJSON *details = cJSON_CreateArray();
	int result;

	push_add_details(exec->push, details);
	result = ask_user(exec, summary ? summary : exec->summary,
			  "Undo cannot reverse a push, but will say how to.", details);
	free(summary);
	return result;
}

static const char *effect_url(const struct exec *exec, const char *path, char url[PATH_MAX])
{
	snprintf(url, PATH_MAX, "ssh://%s/%s", exec_place(exec), path + (*path == '/'));
	return url;
}

int exec_screen_push(void *context, const char **bytes, size_t *size)
{
	struct exec *exec = context;
	char url[PATH_MAX];

	if (asprintf(&exec->repository, "%s:%s", exec->host->name, exec_last_word(exec)) < 0) {
		exec->repository = NULL;
		return fault_errno(&exec->request->fault, "cannot read the push");
	}
	if (!(exec->push = push_read(exec->request, exec->streams->input, exec->repository)))
		return -1;
	if (!push_is_empty(exec->push) &&
	    (!exec->ruling.automatic || push_is_destructive(exec->push)) &&
	    ask_about_push(exec) < 0)
		return -1;
	*bytes = push_bytes(exec->push, size);
	return push_record(exec->push, effect_url(exec, exec_last_word(exec), url));
}

int exec_record(struct exec *exec, struct remote_receipt *receipt)
{
	char url[PATH_MAX], buffer[1024];
	struct text detail = TEXT_OVER(buffer);

	text_add(&detail, "ran: ");
	text_add(&detail, exec->words);
	if (remote_record(
		    exec->request->author,
		    &(struct record){ RECORD_EFFECT, .entry = { .path = effect_url(exec, "", url),
								.detail = text_elided(&detail) } },
		    receipt) < 0)
		return fault_errno(&exec->request->fault,
				   "cannot record the command in the trash, so it was not run");
	return 0;
}
