// SPDX-License-Identifier: MIT
// The operations on SSH hosts that are not about files.
#ifndef BELAY_SSH_EXEC_H
#define BELAY_SSH_EXEC_H

#include "policy/gate/request.h"

// In exec.c.
cJSON *method_exec(struct request *request, enum action action);

// In hosts.c.
cJSON *method_list_hosts(struct request *request, enum action action);
cJSON *method_scan_host(struct request *request, enum action action);
// Adds {url, error} for each host, with the error only if it could not even try to log in.
void hosts_check_credentials(struct request *request, cJSON *connections);

#endif
