// SPDX-License-Identifier: MIT
// libmicrohttpd, loaded when it is wanted. It brings GnuTLS along, and linking it would cost every
// other command milliseconds.
#ifndef BELAY_WEB_MICROHTTPD_H
#define BELAY_WEB_MICROHTTPD_H

#include "cli/output/report.h"

#include <microhttpd.h>

extern struct microhttpd {
	__typeof__(MHD_add_response_header) *add_response_header;
	__typeof__(MHD_create_response_from_buffer) *create_response_from_buffer;
	__typeof__(MHD_destroy_response) *destroy_response;
	__typeof__(MHD_get_connection_values_n) *get_connection_values_n;
	__typeof__(MHD_lookup_connection_value) *lookup_connection_value;
	__typeof__(MHD_queue_response) *queue_response;
	__typeof__(MHD_start_daemon) *start_daemon;
	__typeof__(MHD_stop_daemon) *stop_daemon;
} mhd;

// Fills `mhd`. Reports its own errors.
enum status microhttpd_load(void);

#endif
