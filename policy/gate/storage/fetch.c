// SPDX-License-Identifier: MIT
// Gives blobs to entries that were kept as versions in their bucket, so that the trash can make
// local copies of them as of any other.
#include "backends/trash/journal/blob.h"
#include "backends/trash/remote.h"
#include "common/path.h"
#include "policy/gate/methods.h"
#include "policy/gate/storage/metadata.h"
#include "policy/gate/storage/site.h"

#include <stdlib.h>

static int download_version(struct site *site, const struct kept *kept, int fd)
{
	const struct storage_entry version = { site->path, .size = kept->entry.size,
					       .version = metadata_version(kept->entry.detail) };
	struct fault *fault = &site->request->fault;
	struct lease lease;
	int result = -1;

	if (!version.version)
		fault_set(fault, FAULT_NOT_KEPT, "the trash does not know its version");
	else if (site_lease(site, &lease, LEASE_TO_TRANSFER, fault) == 0)
		result = lease_end(&lease, LEASED(&lease, download, &version, fd));
	free(version.version);
	return result < 0 ? site_blame(site, "fetch", site->path, fault) : 0;
}

static int fetch_entry(struct request *request, const struct kept *kept)
{
	const struct remote_receipt receipt = { kept->operation->id, kept->entry.id };
	struct site site;
	int fd = -1, result = -1;

	if (site_open(&site, request, kept->entry.path) == 0 &&
	    site_permit(&site, site.path, ACTION_DOWNLOAD, REACH_READ, NULL) == 0) {
		fd = remote_begin_blob(request->author, &receipt);
		result = fd < 0 ? fault_errno(&request->fault, "cannot write to the trash")
				: download_version(&site, kept, fd);
	}
	if (result == 0 && remote_finish_blob(request->author, &receipt, fd) < 0)
		result = fault_errno(&request->fault, "cannot write to the trash");
	if (result < 0)
		remote_drop_blob(request->author, &receipt);
	sys_close(fd);
	site_close(&site);
	return result;
}

cJSON *method_fetch(struct request *request, enum action action)
{
	const char *root = request->gate->settings->root;
	struct operation *operation = NULL;
	uint64_t id;
	int result = 0;

	(void)action;
	if (text_to_number(wire_string(request->arguments, "op"), ID_BASE, &id))
		operation = operation_load(root, id);
	if (!operation)
		result = fault_set(&request->fault, FAULT_NOT_FOUND,
				   "the trash has no such operation");
	for (size_t i = 0; operation && i < operation->count && result == 0; i++) {
		const struct kept *kept = &operation->entries[i];
		struct statx status;

		if (kept->entry.flags & ENTRY_VERSIONED && kept_is_content(kept) &&
		    path_within(kept->entry.path, wire_string(request->arguments, "url")) &&
		    blob_stat(root, kept, "", &status) < 0)
			result = fetch_entry(request, kept);
	}
	operation_free(operation);
	return result == 0 ? cJSON_CreateObject() : NULL;
}
