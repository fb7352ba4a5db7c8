// SPDX-License-Identifier: MIT
#include "backends/fds/fds.h"

#include "backends/http/operations.h"

static const struct http_field attributes[] = {
	{ "server-side-encryption", "x-xiaomi-meta-server-side-encryption" },
	{ "storage-class", "x-xiaomi-meta-storage-class" },
	{ 0 },
};

static const char *const reserved[] = {
	FDS_SIZE_HEADER,
	FDS_PARTS_HEADER,
	"x-xiaomi-meta-hash-crc64ecma",
	"x-xiaomi-meta-ongoing-restore",
	"x-xiaomi-meta-restore-expiry",
	NULL,
};

static const struct http_dialect dialect = {
	.header_prefix = FDS_HEADER_PREFIX,
	.size_header = FDS_SIZE_HEADER,
	.attributes = attributes,
	.reserved = reserved,
	.sign = galaxy_sign,
	.judge = fds_judge,
	.head = fds_head,
	.describe = fds_describe,
	.list = fds_list,
	.remove = fds_remove,
	.receipt = fds_receipt,
	.begin = fds_begin,
	.complete = fds_complete,
	.copy = fds_copy,
};

static struct storage *fds_open(const struct storage_access *access)
{
	return http_open(access, &dialect, access->endpoint, false);
}

const struct storage_backend fds_backend = {
	.scheme = "fds",
	.capabilities = STORAGE_OBJECT_STORE,
	.open = fds_open,
	.close = http_close,
	.list = http_list,
	.stat = http_stat,
	.mkdir = http_mkdir,
	.remove = http_remove,
	.download = http_download,
	.upload = http_upload,
	.copy = http_copy,
	.rename = fds_rename,
};
