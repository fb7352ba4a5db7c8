// SPDX-License-Identifier: MIT
// The XML documents that the endpoint reads or rewrites. The others pass through untouched.
#ifndef BELAY_ENDPOINT_DOCUMENTS_H
#define BELAY_ENDPOINT_DOCUMENTS_H

#include "policy/gate/endpoint/head.h"

#include <stdio.h>

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

// The body of a DeleteObjects request.
struct delete_list {
	struct delete_item {
		char *key;
		bool qualified; // it names a version or a condition too
	} * items;
	size_t count;
	bool quiet;
};

// Start with a zeroed list, and clear it whatever the result.
int delete_list_parse(struct delete_list *list, const char *xml, size_t length,
		      struct refusal *refusal);
void delete_list_clear(struct delete_list *list);

// How a listing says where its next page starts.
enum listing_paging {
	PAGING_MARKER,     // ListObjects
	PAGING_TOKEN,      // ListObjectsV2
	PAGING_KEY_MARKER, // ListMultipartUploads
};

// Starts a continuation token of belay's own. The rest is the key to start after, percent-encoded.
#define OWN_TOKEN "belay-after:"

struct listing_filter {
	const char *root;   // ListBucketResult or ListMultipartUploadsResult
	const char *prefix; // that was asked for
	enum listing_paging paging;
	bool (*allows)(const char *key, void *context);
	void *context;
};

// The listing without the keys and prefixes that are not allowed, to be freed; or NULL.
char *listing_filter(const struct listing_filter *filter, const char *xml, size_t length);

// <Code> and <Message>, for inside an <Error>.
void error_write(FILE *stream, const struct refusal *refusal);

#endif
