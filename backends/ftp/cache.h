// SPDX-License-Identifier: MIT
// The directories that have lately been seen to be real ones, and their listings. All the logins to
// one server share them, from any thread. What does not fit in memory is just not remembered.
#ifndef BELAY_FTP_CACHE_H
#define BELAY_FTP_CACHE_H

#include "backends/ftp/listing.h"

// A listing that no longer changes, and is freed when its last user releases it.
struct ftp_snapshot {
	atomic_uint users;
	int64_t began; // of sys_uptime: it shows every change from before this
	bool unreadable;
	struct ftp_listing listing;
};

// An empty one that begins now, with one user.
struct ftp_snapshot *ftp_snapshot_new(void);
// Accepts NULL.
void ftp_snapshot_release(struct ftp_snapshot *snapshot);

// Handles that were opened with the same `access` get the same cache.
struct ftp_cache *ftp_cache_join(const struct storage_access *access);
void ftp_cache_leave(struct ftp_cache *cache);

void ftp_cache_clear(struct ftp_cache *cache);
void ftp_cache_clear_all(void);
// Clears it if it is too old or too large.
void ftp_cache_expire(struct ftp_cache *cache);

bool ftp_cache_has(struct ftp_cache *cache, const char *directory);
void ftp_cache_add(struct ftp_cache *cache, const char *directory);
// To be released. NULL if there is none.
struct ftp_snapshot *ftp_cache_get(struct ftp_cache *cache, const char *directory);
// For a directory that it has, and a snapshot that has just been completed.
void ftp_cache_put(struct ftp_cache *cache, const char *directory, struct ftp_snapshot *snapshot);

#endif
