// SPDX-License-Identifier: MIT
#include "backends/ftp/exchange.h"
#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"

#include <stdlib.h>

static struct storage *ftp_open(const struct storage_access *access)
{
	struct ftp_client *client = malloc(sizeof(*client));

	if (!client)
		return NULL;
	*client = (struct ftp_client){ .access = access,
				       .control = CURL_SOCKET_BAD,
				       .cache = ftp_cache_join(access) };
	if (client->cache)
		return (struct storage *)client;
	free(client);
	return NULL;
}

static void ftp_close(struct storage *storage)
{
	struct ftp_client *client = (struct ftp_client *)storage;

	if (!client)
		return;
	ftp_disconnect(client);
	ftp_snapshot_release(client->snapshot);
	ftp_cache_leave(client->cache);
	free(client->listed);
	free(client->home);
	free(client);
}

static int ftp_connect(struct storage *storage, const struct storage_call *call)
{
	struct ftp_task task = ftp_task(storage, call);
	struct ftp_reply reply;

	return ftp_attempt(&task, &(struct ftp_request){ .verb = "NOOP" }, &reply);
}

static int ftp_check_name(struct storage *storage, const struct storage_call *call,
			  const char *path)
{
	struct ftp_task task = ftp_task(storage, call);

	return retry_finish(&task.retry, ftp_check_new_name(&task, path));
}

const struct storage_backend ftp_backend = {
	.scheme = "ftp",
	.open = ftp_open,
	.close = ftp_close,
	.list = ftp_list,
	.stat = ftp_stat,
	.mkdir = ftp_mkdir,
	.remove = ftp_remove,
	.download = ftp_download,
	.upload = ftp_upload,
	.rename = ftp_rename,
	.connect = ftp_connect,
	.check_name = ftp_check_name,
};
