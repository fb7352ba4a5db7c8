// SPDX-License-Identifier: MIT
#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"

#include <stdlib.h>

static struct storage *ftp_open(const struct storage_access *access)
{
	struct ftp_client *client = malloc(sizeof(*client));

	if (client)
		*client = (struct ftp_client){ .access = access, .control = CURL_SOCKET_BAD };
	return (struct storage *)client;
}

static void ftp_close(struct storage *storage)
{
	struct ftp_client *client = (struct ftp_client *)storage;

	if (!client)
		return;
	ftp_disconnect(client);
	ftp_cache_clear(&client->cache);
	free(client->home);
	free(client);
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
};
