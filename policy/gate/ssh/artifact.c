// SPDX-License-Identifier: MIT
// Downloads a file here, and creates it under a root. Nothing is fetched before the user has
// agreed, and nothing reaches the server before its SHA-256 has been checked.
#include "backends/https/https.h"
#include "common/shown.h"
#include "common/spool.h"
#include "policy/gate/consent.h"
#include "policy/gate/methods.h"
#include "policy/gate/ssh/root.h"
#include "policy/gate/storage/plan.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

struct staging {
	struct request *request;
	const char *sha256;
	struct storage_access access;
	struct https_download download;
	struct site site;
	char *summary;
};

static int check_policy(struct staging *staging)
{
	struct request *request = staging->request;
	const struct config *config = request->config;
	const struct config_artifacts *artifacts = &config->artifacts;

	if (!artifacts->enabled)
		return fault_set(&request->fault, FAULT_DENIED,
				 "staging is off; ask the user to set enabled = yes and a domain "
				 "under [artifacts] in %s",
				 shown(config->path));
	staging->access = (struct storage_access){ .ca_file = artifacts->ca_file,
						   .stall_seconds = config->remote.stall_timeout };
	staging->download = (struct https_download){
		.url = wire_string(request->arguments, "url"),
		.domains = artifacts->domains.items,
		.domain_count = artifacts->domains.count,
		.most = MIN(artifacts->max_size, config->remote.max_transfer),
		.limit_name = artifacts->max_size <= config->remote.max_transfer ? "max_size"
										 : "max_transfer",
		.fd = -1,
	};
	if (root_check_sha256(request, "sha256") < 0)
		return -1;
	return https_check(&staging->download, &request->fault);
}

// A query is often a signature that opens the file to anyone, so it is not repeated.
static int summarise(struct staging *staging)
{
	const char *url = staging->download.url;
	char *plain = strndup(url, strcspn(url, "?#"));

	free(staging->summary);
	if (!plain || asprintf(&staging->summary, "stage %s%s as %s", shown(plain),
			       url[strlen(plain)] == '?' ? "?..." : "",
			       site_shown(&staging->site, staging->site.path)) < 0)
		staging->summary = NULL;
	free(plain);
	return staging->summary ? 0 : fault_errno(&staging->request->fault, "cannot plan");
}

static int resolve_target(struct staging *staging, bool *automatic)
{
	struct site *site = &staging->site;
	struct storage_entry there = { 0 };
	int result;

	site_close(site);
	result = root_open_target(site, staging->request, automatic, &there);
	if (result == 0 && there.path)
		result = fault_set(
			&staging->request->fault, FAULT_EXISTS,
			"%s exists, and staging never replaces a file; choose another name",
			site_shown(site, site->path));
	storage_entry_clear(&there);
	return result < 0 ? -1 : summarise(staging);
}

static enum consent ask_user(struct staging *staging, int64_t deadline)
{
	struct request *request = staging->request;
	char text[DIGEST_TEXT_SIZE], line[128];
	struct question question = { text, staging->summary,
				     "Nothing is destroyed, so there is nothing to undo.", true,
				     .details = NULL };
	struct digest *digest = digest_new();
	enum consent consent;
	cJSON *details;

	digest_add_string(digest, request->method);
	digest_add_string(digest, staging->download.url);
	digest_add_string(digest, staging->sha256);
	plan_digest_site(digest, &staging->site);
	if (digest_end(digest, text, &request->fault) < 0)
		return CONSENT_REFUSED;
	snprintf(line, sizeof(line), "SHA-256 %s, at most %s", staging->sha256,
		 shown_size(staging->download.most));
	question.details = details = cJSON_CreateStringArray((const char *[]){ line }, 1);
	consent = consent_seek(request, &question, deadline);
	cJSON_Delete(details);
	return consent;
}

static int resolve_and_ask(struct staging *staging)
{
	int64_t deadline = consent_deadline(staging->request);
	enum consent consent;

	do {
		bool automatic = true;

		if (resolve_target(staging, &automatic) < 0)
			return -1;
		if (automatic) {
			staging->request->verdict = "auto";
			return 0;
		}
	} while ((consent = ask_user(staging, deadline)) == CONSENT_STALE);
	return consent == CONSENT_GIVEN ? 0 : -1;
}

static bool count_bytes(int64_t bytes, void *context)
{
	struct staging *staging = context;
	struct request *request = staging->request;

	// Each byte travels twice.
	request->tally.total_bytes = 2 * staging->download.announced;
	return request_count(bytes, request);
}

static int fetch(struct staging *staging)
{
	struct https_download *download = &staging->download;
	struct fault *fault = &staging->request->fault;
	const struct storage_call call = { &staging->access, count_bytes, staging, .fault = fault };

	download->fd = spool_open();
	if (download->fd < 0)
		return fault_errno(fault, "cannot make a temporary file");
	if (https_download(download, &call) < 0)
		return -1;
	if (strcasecmp(download->sha256, staging->sha256) != 0)
		return fault_set(
			fault, FAULT_HASH_MISMATCH,
			"what was downloaded (%s) has the SHA-256 %s, not %s, so nothing was "
			"written; check the URL and the sum with their publisher",
			shown_size(download->size), download->sha256, staging->sha256);
	// The server's copy takes this mode, less its umask.
	return fchmod(download->fd, DEFFILEMODE) < 0 ? fault_errno(fault, "cannot stage") : 0;
}

static int deliver(struct staging *staging)
{
	const struct https_download *download = &staging->download;
	struct request *request = staging->request;
	struct lease lease;

	request->tally.total_bytes = 2 * download->size;
	if (site_lease(&staging->site, &lease, LEASE_TO_TRANSFER, &request->fault) < 0 ||
	    lease_end(&lease, LEASED(&lease, upload, staging->site.path, download->fd,
				     download->size, NULL, STORAGE_CREATE)) < 0)
		return -1;
	request->tally.files++;
	return 0;
}

static cJSON *stage(struct staging *staging)
{
	cJSON *result;

	staging->request->tally.total_files = 1;
	request_begin_job(staging->request, staging->summary);
	if (fetch(staging) < 0 || deliver(staging) < 0)
		return NULL;
	result = root_result(&staging->site);
	cJSON_AddStringToObject(result, "sha256", staging->download.sha256);
	cJSON_AddNumberToObject(result, "size", (double)staging->download.size);
	request_add_ids(result, staging->request);
	return result;
}

cJSON *method_stage_artifact(struct request *request, enum action action)
{
	struct staging staging = { request, wire_string(request->arguments, "sha256"),
				   .download.fd = -1 };
	cJSON *result = NULL;

	(void)action;
	if (check_policy(&staging) == 0 && resolve_and_ask(&staging) == 0)
		result = stage(&staging);
	sys_close(staging.download.fd);
	site_close(&staging.site);
	free(staging.summary);
	return result;
}
