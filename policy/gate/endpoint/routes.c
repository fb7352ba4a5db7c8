// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/routes.h"

#include "common/shown.h"

enum scope {
	SERVICE,
	BUCKET,
	OBJECT,
	COPY, // an object, with x-amz-copy-source
};

// clang-format off
#define LISTING "delimiter encoding-type prefix "
#define READING "partNumber response-cache-control response-content-disposition response-content-encoding response-content-language response-content-type response-expires versionId"
#define CONDITIONS "if-match if-modified-since if-none-match if-unmodified-since if-range range x-amz-checksum-mode"
#define CHECKSUMS "content-md5 x-amz-checksum-* x-amz-sdk-checksum-algorithm "
#define SOURCE "x-amz-copy-source-if-* x-amz-copy-source-range "
#define METADATA \
	"cache-control content-disposition content-encoding content-language content-type expires " \
	"x-amz-meta-* x-amz-server-side-encryption x-amz-server-side-encryption-aws-kms-key-id " \
	"x-amz-server-side-encryption-bucket-key-enabled x-amz-server-side-encryption-context " \
	"x-amz-storage-class x-amz-tagging x-amz-website-redirect-location x-amz-acl "
// On any request.
#define ALWAYS_FORWARDED "x-amz-expected-bucket-owner x-amz-request-payer"
#define NEVER_FORWARDED \
	"x-amz-api-version x-amz-content-sha256 x-amz-copy-source x-amz-date " \
	"x-amz-decoded-content-length x-amz-security-token x-amz-te x-amz-trailer x-amz-user-agent"

// The first that matches counts. The lists are for list_has_word.
static const struct route {
	const char *name;
	const char *method;
	enum scope scope;
	const char *selector; // the parameter that it must have, or ""
	const char *parameters;
	const char *headers;
} routes[S3_OPERATION_COUNT] = {
	[S3_LIST_BUCKETS] = { "s3:ListBuckets", "GET", SERVICE, "", "bucket-region continuation-token max-buckets prefix", "" },
	[S3_HEAD_BUCKET] = { "s3:HeadBucket", "HEAD", BUCKET, "", "", "" },
	[S3_GET_BUCKET_LOCATION] = { "s3:GetBucketLocation", "GET", BUCKET, "location", "", "" },
	[S3_LIST_OBJECTS_V2] = { "s3:ListObjectsV2", "GET", BUCKET, "list-type", LISTING "continuation-token fetch-owner max-keys start-after", "x-amz-optional-object-attributes" },
	[S3_LIST_MULTIPART_UPLOADS] = { "s3:ListMultipartUploads", "GET", BUCKET, "uploads", LISTING "key-marker max-uploads upload-id-marker", "" },
	[S3_LIST_OBJECTS] = { "s3:ListObjects", "GET", BUCKET, "", LISTING "marker max-keys", "x-amz-optional-object-attributes" },
	[S3_DELETE_OBJECTS] = { "s3:DeleteObjects", "POST", BUCKET, "delete", "", CHECKSUMS },
	[S3_HEAD_OBJECT] = { "s3:HeadObject", "HEAD", OBJECT, "", READING, CONDITIONS },
	[S3_GET_OBJECT_TAGGING] = { "s3:GetObjectTagging", "GET", OBJECT, "tagging", "versionId", "" },
	[S3_LIST_PARTS] = { "s3:ListParts", "GET", OBJECT, "uploadId", "max-parts part-number-marker", "" },
	[S3_GET_OBJECT] = { "s3:GetObject", "GET", OBJECT, "", READING, CONDITIONS " accept-encoding" },
	[S3_PUT_OBJECT_TAGGING] = { "s3:PutObjectTagging", "PUT", OBJECT, "tagging", "", CHECKSUMS },
	[S3_UPLOAD_PART_COPY] = { "s3:UploadPartCopy", "PUT", COPY, "uploadId", "partNumber", SOURCE },
	[S3_UPLOAD_PART] = { "s3:UploadPart", "PUT", OBJECT, "uploadId", "partNumber", CHECKSUMS },
	[S3_COPY_OBJECT] = { "s3:CopyObject", "PUT", COPY, "", "", SOURCE METADATA "x-amz-checksum-algorithm x-amz-metadata-directive x-amz-tagging-directive" },
	[S3_PUT_OBJECT] = { "s3:PutObject", "PUT", OBJECT, "", "", METADATA CHECKSUMS },
	[S3_CREATE_MULTIPART_UPLOAD] = { "s3:CreateMultipartUpload", "POST", OBJECT, "uploads", "", METADATA CHECKSUMS },
	[S3_COMPLETE_MULTIPART_UPLOAD] = { "s3:CompleteMultipartUpload", "POST", OBJECT, "uploadId", "", CHECKSUMS "content-type x-amz-mp-object-size" },
	[S3_DELETE_OBJECT_TAGGING] = { "s3:DeleteObjectTagging", "DELETE", OBJECT, "tagging", "", "" },
	[S3_ABORT_MULTIPART_UPLOAD] = { "s3:AbortMultipartUpload", "DELETE", OBJECT, "uploadId", "", "" },
	[S3_DELETE_OBJECT] = { "s3:DeleteObject", "DELETE", OBJECT, "", "", "" },
};
// clang-format on

const char *route_name(enum s3_operation operation)
{
	return routes[operation].name;
}

bool route_forwards(enum s3_operation operation, const char *header)
{
	return list_has_word(routes[operation].headers, ' ', header) ||
	       list_has_word(ALWAYS_FORWARDED, ' ', header);
}

static enum scope scope_of(const struct head *head)
{
	if (!*head->name.bucket)
		return SERVICE;
	if (!*head->name.key)
		return BUCKET;
	return head_header(head, "x-amz-copy-source") ? COPY : OBJECT;
}

static bool matches(const struct route *route, const struct head *head)
{
	if (strcmp(route->method, head->method) != 0 || route->scope != scope_of(head) ||
	    (*route->selector && !head_query(head, route->selector)))
		return false;
	for (size_t i = 0; i < head->query.count; i++) {
		const char *name = head->query.headers[i].name;

		// Some SDKs name the operation in x-id.
		if (!list_has_word(route->selector, ' ', name) && strcmp(name, "x-id") != 0 &&
		    !list_has_word(route->parameters, ' ', name))
			return false;
	}
	return true;
}

static int check_headers(const struct head *head, enum s3_operation operation,
			 struct refusal *refusal)
{
	const char *acl = head_header(head, "x-amz-acl");

	if (acl && *acl && !list_has_word("private bucket-owner-full-control", ' ', acl))
		return refuse(refusal, S3_ACCESS_DENIED,
			      "an object cannot be shared from inside a run; leave out the ACL, "
			      "or ask the user to set it");
	for (size_t i = 0; i < head->headers.count; i++) {
		const char *name = head->headers.headers[i].name;

		if (text_starts_with(name, "x-amz-") && !route_forwards(operation, name) &&
		    !list_has_word(NEVER_FORWARDED, ' ', name))
			return refuse(refusal, S3_ACCESS_DENIED,
				      "%s is not served with the header %s; leave out the option "
				      "that sends it, or ask the user to do this",
				      route_name(operation), shown(name));
	}
	return 0;
}

int route_find(const struct head *head, enum s3_operation *operation, struct refusal *refusal)
{
	char buffer[FAULT_LIST_SIZE];
	struct text names = TEXT_OVER(buffer);

	for (enum s3_operation each = 0; each < S3_OPERATION_COUNT; each++) {
		if (matches(&routes[each], head)) {
			*operation = each;
			return check_headers(head, each, refusal);
		}
	}
	for (size_t i = 0; i < head->query.count; i++) {
		text_add_char(&names, i ? '&' : '?');
		text_add(&names, shown(head->query.headers[i].name));
	}
	return refuse(refusal, S3_ACCESS_DENIED,
		      "%s %s%s is not served; inside a run, objects can be listed, read, written, "
		      "copied, tagged and deleted. Ask the user for anything else, such as a "
		      "change to a bucket, an ACL or a version",
		      shown(head->method), *head->name.key ? "/BUCKET/KEY" : "/BUCKET",
		      text_elided(&names));
}
