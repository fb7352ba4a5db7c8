// SPDX-License-Identifier: MIT
#include "backends/ssh/packet.h"

#include <arpa/inet.h>
#include <string.h>

static struct packet take(struct packet *packet, size_t size)
{
	struct packet taken = { packet->bytes, size <= packet->size ? size : 0 };

	packet->bytes += taken.size;
	packet->size = size <= packet->size ? packet->size - size : 0;
	return taken;
}

uint32_t packet_take_number(struct packet *packet)
{
	uint32_t number = 0;
	struct packet taken = take(packet, sizeof(number));

	memcpy(&number, taken.bytes, taken.size);
	return ntohl(number);
}

struct packet packet_take_string(struct packet *packet)
{
	return take(packet, packet_take_number(packet));
}

bool packet_take_name(struct packet *packet, const char *name)
{
	struct packet string = packet_take_string(packet);

	return string.size == strlen(name) && memcmp(string.bytes, name, string.size) == 0;
}

void packet_add_number(struct text *packet, size_t number)
{
	uint32_t bytes = htonl((uint32_t)number);

	text_add_bytes(packet, (const char *)&bytes, sizeof(bytes));
}

void packet_add_bytes(struct text *packet, const void *bytes, size_t size)
{
	packet_add_number(packet, size);
	text_add_bytes(packet, bytes, size);
}

void packet_add_string(struct text *packet, const char *string)
{
	packet_add_bytes(packet, string, strlen(string));
}

void packet_set_length(struct text *packet)
{
	uint32_t length = htonl((uint32_t)(packet->length - sizeof(length)));

	memcpy(packet->bytes, &length, sizeof(length));
}
