// SPDX-License-Identifier: MIT
// SSH's wire encoding (RFC 4251, section 5), for the few messages that libssh2 cannot make.
#ifndef BELAY_SSH_PACKET_H
#define BELAY_SSH_PACKET_H

#include "common/text.h"

// Bytes still to be read. Reading past the end gives 0 or an empty string.
struct packet {
	const unsigned char *bytes;
	size_t size;
};

uint32_t packet_take_number(struct packet *packet);
struct packet packet_take_string(struct packet *packet);
// Takes a string, and compares it.
bool packet_take_name(struct packet *packet, const char *name);

void packet_add_number(struct text *packet, size_t number);
void packet_add_bytes(struct text *packet, const void *bytes, size_t size);
void packet_add_string(struct text *packet, const char *string);
// Sets the number that the packet starts with to the length of the rest.
void packet_set_length(struct text *packet);

#endif
