// SPDX-License-Identifier: MIT
// The operations of backends/storage.h, for a handle of ftp_backend.
#ifndef BELAY_FTP_OPERATIONS_H
#define BELAY_FTP_OPERATIONS_H

#include "backends/storage.h"

storage_list_fn ftp_list;
storage_stat_fn ftp_stat;
storage_mkdir_fn ftp_mkdir;
storage_remove_fn ftp_remove;
storage_download_fn ftp_download;
storage_upload_fn ftp_upload;
storage_rename_fn ftp_rename;

#endif
