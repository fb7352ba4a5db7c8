// SPDX-License-Identifier: MIT
// The operations of backends/storage.h, for a handle from http_open.
#ifndef BELAY_HTTP_OPERATIONS_H
#define BELAY_HTTP_OPERATIONS_H

#include "backends/storage.h"

int http_list(struct storage *storage, const struct storage_call *call,
	      const struct storage_listing *listing, struct storage_page *page);
int http_stat(struct storage *storage, const struct storage_call *call, const char *path,
	      struct storage_entry *entry, struct storage_metadata *metadata);
int http_mkdir(struct storage *storage, const struct storage_call *call, const char *directory);
int http_remove(struct storage *storage, const struct storage_call *call, const char *const paths[],
		size_t count, bool removed[]);
int http_download(struct storage *storage, const struct storage_call *call,
		  const struct storage_entry *entry, int fd);
int http_upload(struct storage *storage, const struct storage_call *call, const char *path, int fd,
		uint64_t size, const struct storage_metadata *metadata, enum storage_write write);
int http_copy(struct storage *storage, const struct storage_call *call,
	      const struct storage_entry *from, const char *to, enum storage_write write);

#endif
