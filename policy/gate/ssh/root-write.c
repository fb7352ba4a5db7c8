// SPDX-License-Identifier: MIT
// Writes a text file under a root. It is an upload like any other, but for one more condition: a
// file is replaced only by a caller who knows what it holds.
#include "backends/ssh/ssh.h"
#include "common/shown.h"
#include "policy/gate/consent.h"
#include "policy/gate/methods.h"
#include "policy/gate/ssh/root.h"
#include "policy/gate/storage/execute.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/param.h>

#define SHOWN_LINES 20
#define SHOWN_WIDTH 200

struct writing {
	struct request *request;
	const char *content;
	const char *expected; // "" to create
	int fd;               // holds the content
	struct storage_plan plan;
};

static int hold_content(struct writing *writing)
{
	writing->fd = memfd_create("content", MFD_CLOEXEC);
	if (writing->fd < 0 || fchmod(writing->fd, DEFFILEMODE) < 0 ||
	    sys_write_all(writing->fd, writing->content, strlen(writing->content)) < 0)
		return fault_errno(&writing->request->fault, "cannot hold the content");
	return 0;
}

static int check_size(const struct writing *writing, const struct site *site)
{
	const struct config *config = writing->request->config;
	const struct config_root *root = site->section->root;
	uint64_t most = MIN(root->max_file, config->remote.max_transfer);

	if (strlen(writing->content) <= most)
		return 0;
	return fault_set(
		&writing->request->fault, FAULT_TOO_LARGE,
		"the content is over %s (%s); split it, or ask the user to raise that in %s",
		most == root->max_file ? "the root's max_file" : "max_transfer", shown_size(most),
		shown(config->path));
}

static int hash_remote(struct site *site, char sha256[SSH_SHA256_SIZE])
{
	char unused;
	struct ssh_range range = { .bytes = &unused };
	struct lease lease;

	range.sha256 = sha256;
	if (site_lease(site, &lease, LEASE_TO_LOOK, &site->request->fault) < 0)
		return -1;
	return lease_end(&lease, ssh_read(lease.storage, &lease.call, site->path, &range));
}

// No message gives the present sum: the way to it is to read the file.
static int check_expected(struct writing *writing)
{
	const struct storage_entry *there = &writing->plan.steps->replaced;
	struct fault *fault = &writing->request->fault;
	struct site *site = &writing->plan.to;
	char sha256[SSH_SHA256_SIZE];

	if (!there->path && !*writing->expected)
		return 0;
	if (!there->path)
		return fault_set(fault, FAULT_HASH_MISMATCH,
				 "%s does not exist; to create it, leave expected_sha256 out",
				 site_shown(site, site->path));
	if (!*writing->expected)
		return fault_set(
			fault, FAULT_HASH_MISMATCH,
			"%s exists; to replace it, read it with ssh_read_file and pass its "
			"sha256 as expected_sha256",
			site_shown(site, site->path));
	if (there->size > writing->request->config->remote.max_transfer)
		return fault_set(fault, FAULT_TOO_LARGE,
				 "%s is over max_transfer, so its SHA-256 cannot be checked; write "
				 "to another name",
				 site_shown(site, site->path));
	if (hash_remote(site, sha256) < 0)
		return -1;
	if (strcasecmp(sha256, writing->expected) != 0)
		return fault_set(
			fault, FAULT_HASH_MISMATCH,
			"%s does not have that SHA-256, so it was left; read it again, and "
			"redo the change on what it holds now",
			site_shown(site, site->path));
	return 0;
}

static int make_plan(struct writing *writing)
{
	struct request *request = writing->request;
	struct storage_entry there = { 0 };
	char *url = NULL;
	struct site site;
	int result = -1;

	if (root_open_target(&site, request, NULL, &there) == 0 &&
	    check_size(writing, &site) == 0 && (url = site_url(&site, site.path)))
		result = plan_put_back(&writing->plan, request, url, writing->fd, NULL);
	free(url);
	storage_entry_clear(&there);
	site_close(&site);
	return result < 0 ? -1 : check_expected(writing);
}

// How the text begins, for the user to see what they are asked about.
static cJSON *first_lines(const char *text)
{
	cJSON *lines = cJSON_CreateArray();
	char buffer[4 * SHOWN_WIDTH + 16];

	for (size_t count = 0; *text && count < SHOWN_LINES; count++) {
		struct text line = TEXT_OVER(buffer);
		size_t length = strcspn(text, "\n");

		text_add(&line, "| ");
		text_add_shown(&line, text, MIN(length, SHOWN_WIDTH));
		text_add(&line, length > SHOWN_WIDTH ? " [cut]" : "");
		cJSON_AddItemToArray(lines, cJSON_CreateString(buffer));
		text += length + (text[length] != '\0');
	}
	if (*text) {
		snprintf(buffer, sizeof(buffer), "and %s more", shown_size(strlen(text)));
		cJSON_AddItemToArray(lines, cJSON_CreateString(buffer));
	}
	return lines;
}

// A plan knows the old file by its size and time alone.
static int digest_write(struct writing *writing, char text[DIGEST_TEXT_SIZE])
{
	struct digest *digest;

	if (plan_digest(&writing->plan, text) < 0)
		return -1;
	digest = digest_new();
	digest_add_string(digest, text);
	digest_add_string(digest, writing->expected);
	return digest_end(digest, text, &writing->request->fault);
}

static enum consent ask_user(struct writing *writing, int64_t deadline)
{
	char digest[DIGEST_TEXT_SIZE];

	if (digest_write(writing, digest) < 0)
		return CONSENT_REFUSED;
	return plan_ask(&writing->plan, digest, first_lines(writing->content), deadline);
}

static int plan_and_ask(struct writing *writing)
{
	int64_t deadline = consent_deadline(writing->request);
	enum consent consent;

	do {
		plan_clear(&writing->plan);
		if (make_plan(writing) < 0)
			return -1;
		if (writing->plan.automatic) {
			writing->request->verdict = "auto";
			return 0;
		}
	} while ((consent = ask_user(writing, deadline)) == CONSENT_STALE);
	return consent == CONSENT_GIVEN ? 0 : -1;
}

// Another request may have replaced it since, with as many bytes and in the same second.
static int check_again(void *writing)
{
	return check_expected(writing);
}

static cJSON *describe(const struct writing *writing)
{
	const struct storage_plan *plan = &writing->plan;
	cJSON *result = root_result(&plan->to);
	struct digest *digest = digest_new();
	char sha256[DIGEST_TEXT_SIZE];

	digest_add_bytes(digest, writing->content, plan->bytes);
	if (digest_end(digest, sha256, &writing->request->fault) == 0)
		cJSON_AddStringToObject(result, "sha256", sha256);
	cJSON_AddNumberToObject(result, "size", (double)plan->bytes);
	cJSON_AddBoolToObject(result, "replaced", plan->replaced > 0);
	cJSON_AddBoolToObject(result, "undoable", plan->replaced > 0 && plan->undoable);
	request_add_ids(result, writing->request);
	return result;
}

cJSON *method_write_file(struct request *request, enum action action)
{
	struct writing writing = { request, wire_string(request->arguments, "content"),
				   wire_string(request->arguments, "expected_sha256"), .fd = -1 };
	cJSON *result = NULL;

	(void)action;
	if ((!*writing.expected || root_check_sha256(request, "expected_sha256") == 0) &&
	    hold_content(&writing) == 0 && plan_and_ask(&writing) == 0 &&
	    execute_if(&writing.plan, check_again, &writing) == 0)
		result = describe(&writing);
	plan_clear(&writing.plan);
	sys_close(writing.fd);
	return result;
}
