// SPDX-License-Identifier: MIT
// A stretch of a text file under a root, in whole characters.
#include "backends/ssh/ssh.h"
#include "policy/gate/methods.h"
#include "policy/gate/ssh/root.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define DEFAULT_BYTES ((uint64_t)64 << 10)
// In JSON a byte can become six, and a reply has a limit too.
#define MOST_BYTES ((uint64_t)16 << 20)
// What a character can have after its first byte.
#define LONGEST_TAIL ((size_t)3)

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

// Whole characters from `start`, as many as fit in `most` but at least one, so that reading on
// always gets further. Sets *end to where they stop, which on failure is at what is not text.
static bool measure_text(const struct ssh_range *range, size_t start, size_t most, size_t *end)
{
	for (*end = start; *end < range->length && *end - start < most;) {
		uint32_t code;
		size_t length = text_character(range->bytes + *end, range->length - *end, &code);

		if (length == 0 || code == 0)
			return false;
		if (*end > start && *end - start + length > most)
			break;
		*end += length;
	}
	return true;
}

static cJSON *describe(const struct site *site, struct ssh_range *range, size_t most)
{
	size_t start = 0, end;
	bool truncated;
	cJSON *result;

	while (range->offset > 0 && start < MIN(LONGEST_TAIL, range->length) &&
	       is_continuation(range->bytes[start]))
		start++;
	if (!measure_text(range, start, most, &end)) {
		fault_set(&site->request->fault, FAULT_USAGE,
			  "%s is not UTF-8 text (at byte %" PRIu64 "); copy it here with scp",
			  site_shown(site, site->path), range->offset + end);
		return NULL;
	}
	range->bytes[end] = '\0';
	truncated = range->offset + end < range->file_size;
	result = root_result(site);
	cJSON_AddNumberToObject(result, "size", (double)range->file_size);
	if (range->sha256)
		cJSON_AddStringToObject(result, "sha256", range->sha256);
	cJSON_AddNumberToObject(result, "offset", (double)(range->offset + start));
	cJSON_AddBoolToObject(result, "truncated", truncated);
	if (truncated)
		cJSON_AddNumberToObject(result, "next_offset", (double)(range->offset + end));
	cJSON_AddStringToObject(result, "content", range->bytes + start);
	return result;
}

static int fetch(struct site *site, struct ssh_range *range)
{
	struct request *request = site->request;
	struct storage_entry entry = { 0 };
	struct lease lease;

	if (site_stat(site, site->path, &entry, NULL, &request->fault) < 0)
		return -1;
	// The sum takes all of the file across.
	if (entry.size > request->config->remote.max_transfer)
		range->sha256 = NULL;
	storage_entry_clear(&entry);
	if (site_lease(site, &lease, LEASE_TO_LOOK, &request->fault) < 0)
		return -1;
	return lease_end(&lease, ssh_read(lease.storage, &lease.call, site->path, range));
}

static cJSON *read_text(struct site *site)
{
	const cJSON *arguments = site->request->arguments;
	uint64_t asked = wire_count(arguments, "max_bytes"),
		 limit = MIN(site->section->root->max_file, MOST_BYTES);
	size_t most = MIN(asked ? asked : DEFAULT_BYTES, limit);
	char sha256[SSH_SHA256_SIZE];
	// With room for a character that is cut at either end.
	struct ssh_range range = { .offset = wire_count(arguments, "offset"),
				   .most = most + 2 * LONGEST_TAIL,
				   .sha256 = sha256 };
	cJSON *result = NULL;

	range.bytes = malloc(range.most + 1);
	if (!range.bytes)
		fault_errno(&site->request->fault, "cannot read %s", site_shown(site, site->path));
	else if (fetch(site, &range) == 0)
		result = describe(site, &range, most);
	free(range.bytes);
	return result;
}

cJSON *method_read_file(struct request *request, enum action action)
{
	struct site site;
	cJSON *result = NULL;

	if (root_open(&site, request, action, REACH_READ, NULL) == 0)
		result = read_text(&site);
	site_close(&site);
	return result;
}
