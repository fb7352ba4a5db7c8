// SPDX-License-Identifier: MIT
#include "cli/web/microhttpd.h"

#include "common/shown.h"

#include <dlfcn.h>

#define SONAME "libmicrohttpd.so.12"
#define FIND(library, name) (mhd.name = dlsym(library, "MHD_" #name))

struct microhttpd mhd;

enum status microhttpd_load(void)
{
	void *library = dlopen(SONAME, RTLD_NOW);

	if (library && FIND(library, add_response_header) &&
	    FIND(library, create_response_from_buffer) && FIND(library, destroy_response) &&
	    FIND(library, get_connection_values_n) && FIND(library, lookup_connection_value) &&
	    FIND(library, queue_response) && FIND(library, start_daemon) &&
	    FIND(library, stop_daemon))
		return STATUS_DONE;
	return report(FAULT_NOT_FOUND, "%s; install libmicrohttpd, which `belay web` needs",
		      shown(dlerror()));
}
