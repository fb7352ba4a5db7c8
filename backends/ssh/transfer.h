// SPDX-License-Identifier: MIT
// The two calls of struct storage_backend that move data.
#ifndef BELAY_SSH_TRANSFER_H
#define BELAY_SSH_TRANSFER_H

#include "backends/storage.h"

int ssh_download(struct storage *storage, const struct storage_call *call,
		 const struct storage_entry *entry, int fd);
int ssh_upload(struct storage *storage, const struct storage_call *call, const char *path, int fd,
	       uint64_t size, const struct storage_metadata *metadata, enum storage_write write);

#endif
