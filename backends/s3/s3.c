// SPDX-License-Identifier: MIT
#include "backends/s3/s3.h"

#include "backends/http/operations.h"
#include "backends/s3/sigv4.h"

#define ATTRIBUTE(name)                                                                            \
	{                                                                                          \
		name, "x-amz-" name                                                                \
	}

static const struct http_field attributes[] = {
	ATTRIBUTE("server-side-encryption"),
	ATTRIBUTE("server-side-encryption-aws-kms-key-id"),
	ATTRIBUTE("server-side-encryption-bucket-key-enabled"),
	ATTRIBUTE("storage-class"),
	ATTRIBUTE("tagging"),
	ATTRIBUTE("website-redirect-location"),
	{ 0 },
};

static const struct http_dialect dialect = {
	.header_prefix = "x-amz-",
	.size_header = "content-length",
	.attributes = attributes,
	.conditional = true,
	.lists_own_marker = true,
	.sign = sigv4_sign,
	.add_defaults = s3_add_defaults,
	.read_more = s3_read_more,
	.judge = s3_judge,
	.head = s3_head,
	.describe = s3_describe,
	.has_parts = s3_has_parts,
	.list = s3_list,
	.remove = s3_remove,
	.receipt = s3_receipt,
	.begin = s3_begin,
	.complete = s3_complete,
	.copy = s3_copy,
};

static const char *domain_of(const char *region)
{
	if (text_starts_with(region, "eusc-"))
		return "amazonaws.eu";
	return text_starts_with(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}

static struct storage *s3_open(const struct storage_access *access)
{
	const char *region = access->region ? access->region : S3_DEFAULT_REGION;
	char aws[320];

	snprintf(aws, sizeof(aws), "https://s3.%.255s.%s", region, domain_of(region));
	return http_open(access, &dialect, access->endpoint ? access->endpoint : aws,
			 !access->path_style);
}

const struct storage_backend s3_backend = {
	.scheme = "s3",
	.capabilities = STORAGE_OBJECT_STORE | STORAGE_ANY_PREFIX,
	.open = s3_open,
	.close = http_close,
	.list = http_list,
	.stat = http_stat,
	.mkdir = http_mkdir,
	.remove = http_remove,
	.download = http_download,
	.upload = http_upload,
	.copy = http_copy,
	.is_versioned = s3_is_versioned,
};
