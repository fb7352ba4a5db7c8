// SPDX-License-Identifier: MIT
// The operations of backends/storage.h, for a handle from http_open.
#ifndef BELAY_HTTP_OPERATIONS_H
#define BELAY_HTTP_OPERATIONS_H

#include "backends/storage.h"

storage_list_fn http_list;
storage_stat_fn http_stat;
storage_mkdir_fn http_mkdir;
storage_remove_fn http_remove;
storage_download_fn http_download;
storage_upload_fn http_upload;
storage_copy_fn http_copy;

#endif
