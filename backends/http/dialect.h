// SPDX-License-Identifier: MIT
// What a protocol adds to the shared client. Functions that take a task set its fault.
#ifndef BELAY_HTTP_DIALECT_H
#define BELAY_HTTP_DIALECT_H

#include "backends/http/client.h"
#include "backends/http/digest.h"
#include "backends/http/message.h"

#include <time.h>

#define HTTP_ETAG_SIZE STORAGE_ETAG_SIZE

// Causes that more than one place gives.
#define HTTP_BAD_KEYS                                                                              \
	"the server does not accept the credentials; check those that the section names"
#define HTTP_BUSY "the server is failing or busy; try again later"
#define HTTP_CHANGED "it has changed since it was looked at; try again"
#define HTTP_DAMAGED                                                                               \
	"what arrived was not what was read; the file is changing, or the link damages it"
#define HTTP_FORBIDDEN "the server does not allow it with these credentials"
#define HTTP_SKEWED "this machine's clock is too far from the server's; set it"
#define HTTP_UPLOAD_GONE "the server has dropped the unfinished upload; try again"

// What is wrong with a reply. Zeroed fields are filled in from its status.
struct http_verdict {
	enum fault_code code;
	const char *cause; // ours, with the next step
	char words[512];   // the server's, raw
};

// An object, as a reply's headers describe it.
struct http_object {
	uint64_t size;
	int64_t mtime;
	char etag[HTTP_ETAG_SIZE]; // tells one version from the next; may be empty
	// Its MD5 in hex; or, with "-N" added, the MD5 of the MD5s of its N parts; or empty.
	char digest[HTTP_DIGEST_SIZE];
	uint64_t part_size;          // of each of those but the last, if the headers tell
	enum checksum_kind crc_kind; // if the server has a CRC of all its bytes
	char crc[CRC_TEXT_SIZE];
};

struct http_upload {
	const char *key;
	const struct storage_metadata *metadata;
	uint64_t size;
	char *id;
	bool by_crc; // its parts go with CRCs; `begin` clears it if the server will not have them
	struct http_part *parts;
	size_t count;
};

// The outcome for one key of a batch delete.
enum http_removal {
	HTTP_UNSETTLED,
	HTTP_REMOVED,
	HTTP_REFUSED,
};

struct http_dialect {
	const char *header_prefix; // before "meta-NAME"
	const char *size_header;   // in the reply to `head`
	// Lists that end at a NULL: headers that describe an object, as {name in metadata, header},
	// and headers that only look like user metadata.
	const struct http_field *attributes;
	const char *const *reserved;
	bool conditional;      // the protocol has If-Match and If-None-Match
	bool lists_own_marker; // a listing of "a/" is sure to hold the key "a/"

	// Adds the date, the body's digest and the signature. Fails with errno.
	int (*sign)(const struct http_client *client, const struct http_request *request,
		    time_t now, struct storage_metadata *headers);
	// Optional: adds what the section prescribes for a new object. Fails with errno.
	int (*add_defaults)(const struct storage_call *call, struct storage_metadata *headers);
	// Optional: adds the metadata that an object's headers only hint at.
	int (*read_more)(struct http_task *task, const char *key,
			 const struct storage_metadata *headers, struct storage_metadata *metadata);
	// Sees every reply. True if it is a failure.
	bool (*judge)(struct http_client *client, const struct http_request *request,
		      struct http_reply *reply, struct http_verdict *verdict);

	// Asks for an object's headers.
	int (*head)(struct http_task *task, const char *key, struct http_reply *reply);
	// All but the size, from those or from a download's.
	void (*describe)(const struct http_reply *reply, struct http_object *object);
	// Optional: whether the object can be fetched as `count` parts, by number.
	bool (*has_parts)(struct http_task *task, const char *key, size_t count);

	// Adds the entries of one reply as they come, and sets `truncated` and `token`.
	int (*list)(struct http_task *task, const struct storage_listing *listing,
		    struct storage_page *page);
	// The keys are plain text. Those left unsettled are tried one by one. For the first that is
	// refused it sets the task's fault, without failing.
	int (*remove)(struct http_task *task, const char *const keys[], const char *const etags[],
		      size_t count, enum http_removal outcomes[]);

	// Checks the reply to an upload, or to that of a part, for which it sets *etag. `md5` is
	// NULL if the server has confirmed a CRC.
	int (*receipt)(struct http_task *task, const struct http_reply *reply,
		       const unsigned char *md5, char **etag);
	// Sets upload->id.
	int (*begin)(struct http_task *task, struct http_upload *upload);
	int (*complete)(struct http_task *task, const struct http_upload *upload,
			enum storage_write write, struct http_reply *reply);
	// `metadata` is that of `from`, which has just been seen unchanged, or else the call's.
	// Sets `etag`, of HTTP_ETAG_SIZE, if the reply states the copy's.
	int (*copy)(struct http_task *task, const struct storage_entry *from,
		    const struct storage_metadata *metadata, const char *to,
		    enum storage_write write, struct http_reply *reply, char *etag);
};

// For `list`. Copies both strings; `etag` may be NULL or empty. Fails with errno.
int http_page_add(struct storage_page *page, const char *path, uint64_t size, int64_t mtime,
		  const char *etag);

#endif
