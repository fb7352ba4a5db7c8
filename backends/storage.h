// SPDX-License-Identifier: MIT
// Remote storage, as the gate sees it. A backend knows a protocol and no policy.
//
// A path is bytes, relative to the bucket or the login directory, with no leading slash. A
// directory's ends in a slash, and the top is "". The gate never sends a "." or ".." component.
//
// A handle serves one thread at a time, and keeps its connections between calls. Each call returns
// 0, or -1 with call->fault set. It retries what is transient, with back-off, gives up with TIMEOUT
// when stalled, and never does twice what must be done once.
#ifndef BELAY_STORAGE_H
#define BELAY_STORAGE_H

#include "backends/spares.h"
#include "common/fault.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define STORAGE_MOST_ENTRIES 1000
#define STORAGE_ETAG_SIZE 256

enum storage_tls {
	STORAGE_TLS_NONE,
	STORAGE_TLS_EXPLICIT,
	STORAGE_TLS_IMPLICIT
};

// What the handles of one server have found out about it.
struct storage_findings {
	atomic_bool honours_conditions;  // on an upload
	_Atomic int64_t quickest_reply;  // in nanoseconds; 0 before the first
	_Atomic uint64_t unversioned_in; // the gate's: a series of requests that need not ask again
	struct spares spares;
};

// What does not apply is NULL or 0.
struct storage_access {
	const char *endpoint; // "https://host[:port]"; NULL for AWS
	const char *region;
	const char *bucket;
	bool path_style;
	const char *host;
	unsigned port;
	enum storage_tls tls;
	const char *ca_file;
	const char *user; // or access key
	const char *secret;
	const char *session_token;
	// S3: for an object that is written without its own.
	const char *encryption;
	const char *kms_key;
	const char *storage_class;
	uint64_t multipart_threshold;
	uint64_t stall_seconds;
	struct storage_findings *findings; // optional
	// SSH. It logs in with the key file, whose passphrase is `secret`; or else with `secret` as
	// the password; or else with the agent.
	const char *alias;        // what messages call the server
	const char *fingerprints; // "SHA256:...", with spaces between; any one will do
	const char *key_file;
	const char *agent_socket;
	const char *cache; // a directory for what is worth knowing at the next connection, or NULL
	const char *root;  // the directory on the server that paths start from
};

// What a backend can tell of a write at no extra cost. Zeroed, it tells nothing.
struct storage_outcome {
	bool untouched; // it failed, and the target is certainly as it was
	bool described; // the next two are what stat would give for the new file
	int64_t mtime;
	char etag[STORAGE_ETAG_SIZE];
	// The length of the first directory of the target's path that it made, or 0. Those below
	// are new too.
	size_t first_made;
};

struct storage_call {
	const struct storage_access *access; // the one that the handle was opened with
	// Called at least five times a second, back-off included, with the bytes moved since the
	// last time: fewer than none when a retry starts over. False cancels: the backend then
	// clears away what it has begun on the server, and fails with CANCELLED.
	bool (*progress)(int64_t bytes, void *context);
	void *context;
	struct fault *fault;

	// The rest is optional.
	// For each file that the call replaces or removes, the etag that it must still have, or
	// NULL. Where the server can check that, another version stays, and the call fails with
	// CHANGED.
	const char *const *etags;
	// The file is not new, but moved or put back: its lack of a storage class is carried over
	// too.
	bool existing;
	// Many calls may follow at once, so a wait for the server is used to open spare
	// connections.
	bool opens_spares;
	// SSH. A write fails if a link lies on the way to its target.
	bool follows_no_links;
	// SSH. Unless it is 0, a download takes the file as it is on opening, up to this size, and
	// what is appended to the source of a download or an upload meanwhile is no failure.
	uint64_t may_grow_to;
	// A download fills it. A copy gives it to the new file, in place of the source's.
	struct storage_metadata *metadata;
	struct storage_outcome *outcome; // of an upload, a copy, a rename or a mkdir
};

struct storage_entry {
	char *path; // whole, not just the last name
	bool directory;
	bool link; // FTP: it may lead anywhere on the server
	uint64_t size;
	int64_t mtime;   // seconds since 1970; 0 if unknown
	char *etag;      // or NULL
	unsigned mode;   // SSH: its permission bits; else 0
	char *version;   // of a source: an earlier one to read, in a versioned bucket; else NULL
	bool special;    // SSH: a pipe, a socket or a device
	bool rough_time; // FTP: stat may give a better one
};

// Content type, cache control, user metadata and their like, as the headers that carry them,
// less the protocol's prefix: "storage-class", "server-side-encryption", "tagging". In a versioned
// bucket "version-id" names the version that was read, and is never written.
struct storage_metadata {
	struct storage_header {
		char *name; // in lower case; user metadata is "meta-NAME" on every backend
		char *value;
	} * headers;
	size_t count;
};

struct storage_page {
	struct storage_entry *entries; // in order of path
	size_t count;
	bool truncated;
	char *token; // for the next page; NULL if the protocol has none
};

struct storage_listing {
	const char *directory; // with STORAGE_ANY_PREFIX, any start of a key
	bool recursive;        // all that is below it; needs STORAGE_PAGING
	size_t most;           // with STORAGE_PAGING, up to STORAGE_MOST_ENTRIES
	const char *token;     // or NULL
};

enum storage_write {
	STORAGE_CREATE,
	STORAGE_OVERWRITE
}; // CREATE fails with EXISTS

struct storage;

// Leaves out the directory's own marker. A recursive listing has the markers below it, as
// directories. A missing directory is NOT_FOUND, or with STORAGE_PREFIXES empty.
typedef int storage_list_fn(struct storage *storage, const struct storage_call *call,
			    const struct storage_listing *listing, struct storage_page *page);
// The file of that name, or else the directory: a prefix with children is one. A path that
// ends in a slash means the directory alone. `metadata` may be NULL.
typedef int storage_stat_fn(struct storage *storage, const struct storage_call *call,
			    const char *path, struct storage_entry *entry,
			    struct storage_metadata *metadata);
// With the directories above it. One that exists is no error.
typedef int storage_mkdir_fn(struct storage *storage, const struct storage_call *call,
			     const char *directory);
// Up to STORAGE_MOST_ENTRIES files, markers and empty directories, in the order given. What
// is already gone counts as removed. Sets removed[i] for each that is known to be; if any
// is not, fails, naming the first.
typedef int storage_remove_fn(struct storage *storage, const struct storage_call *call,
			      const char *const paths[], size_t count, bool removed[]);

// Into an empty regular file that is open for reading too, verified. CHANGED if it is no
// longer the size and etag of `entry`: never more than entry->size bytes are written.
typedef int storage_download_fn(struct storage *storage, const struct storage_call *call,
				const struct storage_entry *entry, int fd);
// The first `size` bytes of a regular file, read with pread. It appears under its name only
// when whole and verified, and missing directories are made. CHANGED if it was written to
// meanwhile, unless what arrived is known to be of one version. `metadata` may be NULL.
typedef int storage_upload_fn(struct storage *storage, const struct storage_call *call,
			      const char *path, int fd, uint64_t size,
			      const struct storage_metadata *metadata, enum storage_write write);

// Optional, both: one file, on the server, with its metadata. Without `copy` the gate
// downloads and uploads; without `rename` it copies, checks and removes.
typedef int storage_copy_fn(struct storage *storage, const struct storage_call *call,
			    const struct storage_entry *from, const char *to,
			    enum storage_write write);
typedef int storage_rename_fn(struct storage *storage, const struct storage_call *call,
			      const char *from, const char *to, enum storage_write write);

enum storage_capability {
	STORAGE_PREFIXES = 1,    // a directory is only a key prefix, or a "key/" marker
	STORAGE_METADATA = 2,    // stat returns metadata, and upload stores it
	STORAGE_PAGING = 4,      // listings can be recursive, and come in pages with tokens
	STORAGE_BUCKETS = 8,     // paths start from a bucket, which is the same for every user
	STORAGE_PARALLEL = 16,   // servers take many connections from one user
	STORAGE_ANY_PREFIX = 32, // a listing need not be of a whole directory
};

struct storage_backend {
	const char *scheme;
	enum storage_capability capabilities;

	// Connects to nothing yet. `access` outlives the handle.
	struct storage *(*open)(const struct storage_access *access);
	void (*close)(struct storage *storage);

	storage_list_fn *list;
	storage_stat_fn *stat;
	storage_mkdir_fn *mkdir;
	storage_remove_fn *remove;
	storage_download_fn *download;
	storage_upload_fn *upload;
	storage_copy_fn *copy;
	storage_rename_fn *rename;
	// Optional: one attempt to log in, by which the gate learns how many logins a server
	// allows. Without it, a stat of the top serves.
	int (*connect)(struct storage *storage, const struct storage_call *call);
	// Optional: whether what is replaced or removed is sure to stay, as an earlier version.
	bool (*is_versioned)(struct storage *storage, const struct storage_call *call);
	// Optional: fails as a write to this path would, for its name alone.
	int (*check_name)(struct storage *storage, const struct storage_call *call,
			  const char *path);
	// Optional: gives a new directory its source's mode and time if `preserve` is set, and else
	// only takes away the permissions that the source lacks. Its owner keeps all of them.
	int (*finish_directory)(struct storage *storage, const struct storage_call *call,
				const char *directory, const struct storage_entry *source,
				bool preserve);
};

#define STORAGE_OBJECT_STORE                                                                       \
	(STORAGE_PREFIXES | STORAGE_METADATA | STORAGE_PAGING | STORAGE_BUCKETS | STORAGE_PARALLEL)

extern const struct storage_backend s3_backend, fds_backend, ftp_backend;

// Each frees what is inside and zeroes it. A zeroed one is empty.
void storage_entry_clear(struct storage_entry *entry);
void storage_page_clear(struct storage_page *page);
void storage_metadata_clear(struct storage_metadata *metadata);
// Copies both strings.
int storage_metadata_add(struct storage_metadata *metadata, const char *name, const char *value);
// NULL if there is none.
const char *storage_metadata_get(const struct storage_metadata *metadata, const char *name);
void storage_metadata_remove(struct storage_metadata *metadata, const char *name);
// For a backend that has made a directory, whose path ends in a slash.
void storage_made_directory(const struct storage_call *call, const char *directory);
// The mode that finish_directory gives. A set-group-id bit from the directory above stays.
static inline unsigned storage_directory_mode(uint64_t now, uint64_t source, bool preserve)
{
	return (unsigned)((now & S_ISGID) | S_IRWXU |
			  (source & (preserve ? source : now) & ACCESSPERMS));
}

// Compares two entries, for qsort.
int storage_by_path(const void *a, const void *b);

#endif
