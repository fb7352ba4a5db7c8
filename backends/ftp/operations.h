// SPDX-License-Identifier: MIT
// The operations of backends/storage.h, for a handle of ftp_backend.
#ifndef BELAY_FTP_OPERATIONS_H
#define BELAY_FTP_OPERATIONS_H

#include "backends/storage.h"

int ftp_list(struct storage *storage, const struct storage_call *call,
	     const struct storage_listing *listing, struct storage_page *page);
int ftp_stat(struct storage *storage, const struct storage_call *call, const char *path,
	     struct storage_entry *entry, struct storage_metadata *metadata);
int ftp_mkdir(struct storage *storage, const struct storage_call *call, const char *directory);
int ftp_remove(struct storage *storage, const struct storage_call *call, const char *const paths[],
	       size_t count, bool removed[]);
int ftp_download(struct storage *storage, const struct storage_call *call,
		 const struct storage_entry *entry, int fd);
int ftp_upload(struct storage *storage, const struct storage_call *call, const char *path, int fd,
	       uint64_t size, const struct storage_metadata *metadata, enum storage_write write);
int ftp_rename(struct storage *storage, const struct storage_call *call, const char *from,
	       const char *to, enum storage_write write);

#endif
