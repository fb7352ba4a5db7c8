// SPDX-License-Identifier: MIT
#include "backends/ssh/pipeline.h"

#include "backends/ssh/shell.h"

enum {
	REPLY_STATUS = 101,
	REPLY_HANDLE = 102,
	REPLY_DATA = 103,
	REPLY_NAME = 104,
	REPLY_ATTRIBUTES = 105,
};

// Its type, id and one number.
#define SHORTEST_REPLY 9

static void take_status(struct packet *packet, LIBSSH2_SFTP_ATTRIBUTES *status)
{
	*status = (LIBSSH2_SFTP_ATTRIBUTES){ .flags = packet_take_number(packet) };
	if (status->flags & LIBSSH2_SFTP_ATTR_SIZE) {
		status->filesize = (uint64_t)packet_take_number(packet) << 32;
		status->filesize |= packet_take_number(packet);
	}
	if (status->flags & LIBSSH2_SFTP_ATTR_UIDGID) {
		status->uid = packet_take_number(packet);
		status->gid = packet_take_number(packet);
	}
	if (status->flags & LIBSSH2_SFTP_ATTR_PERMISSIONS)
		status->permissions = packet_take_number(packet);
	if (status->flags & LIBSSH2_SFTP_ATTR_ACMODTIME) {
		status->atime = packet_take_number(packet);
		status->mtime = packet_take_number(packet);
	}
}

void pipeline_add_status(struct text *request, const LIBSSH2_SFTP_ATTRIBUTES *status)
{
	packet_add_number(request, status->flags);
	if (status->flags & LIBSSH2_SFTP_ATTR_UIDGID) {
		packet_add_number(request, status->uid);
		packet_add_number(request, status->gid);
	}
	if (status->flags & LIBSSH2_SFTP_ATTR_PERMISSIONS)
		packet_add_number(request, status->permissions);
	if (status->flags & LIBSSH2_SFTP_ATTR_ACMODTIME) {
		packet_add_number(request, status->atime);
		packet_add_number(request, status->mtime);
	}
}

static int take_reply(struct pipeline *pipeline, unsigned char type, struct packet *packet)
{
	uint32_t id = packet_take_number(packet);
	struct sftp_reply *reply = id < PIPELINE_DEPTH ? pipeline->waiting[id] : NULL;

	if (!reply)
		return -1;
	pipeline->waiting[id] = NULL;
	pipeline->count--;
	if (type == REPLY_NAME)
		packet_take_number(packet); // of the names
	if (type == REPLY_STATUS) {
		if (reply->refusal == LIBSSH2_FX_OK)
			reply->refusal = packet_take_number(packet);
	} else if (type == REPLY_ATTRIBUTES) {
		take_status(packet, &reply->status);
	} else if ((type == REPLY_HANDLE || type == REPLY_DATA || type == REPLY_NAME) &&
		   reply->string) {
		struct packet string = packet_take_string(packet);

		text_add_bytes(reply->string, (const char *)string.bytes, string.size);
		return reply->string->overflowed ? -1 : 0;
	} else {
		return -1;
	}
	return 0;
}

static void receive(struct pipeline *pipeline)
{
	struct ssh_task *task = pipeline->task;
	LIBSSH2_CHANNEL *channel = libssh2_sftp_get_channel(task->client->sftp);
	unsigned char *bytes = (unsigned char *)pipeline->buffer;
	size_t size = 0;

	if (ssh_channel_receive(task, channel, 0, bytes, sizeof(uint32_t)) > 0)
		size = packet_take_number(&(struct packet){ bytes, sizeof(uint32_t) });
	if (size < SHORTEST_REPLY || size > sizeof(pipeline->buffer) ||
	    ssh_channel_receive(task, channel, 0, bytes, size) <= 0 ||
	    take_reply(pipeline, *bytes, &(struct packet){ bytes + 1, size - 1 }) < 0)
		task->client->broken = true;
}

struct text *pipeline_begin(struct pipeline *pipeline, enum sftp_request type,
			    struct sftp_reply *reply)
{
	const struct ssh_client *client = pipeline->task->client;
	size_t id = 0;

	if (pipeline->count == PIPELINE_DEPTH && !client->broken)
		receive(pipeline);
	if (!client->broken) {
		while (pipeline->waiting[id])
			id++;
		pipeline->waiting[id] = reply;
		pipeline->count++;
	}
	pipeline->request = TEXT_OVER(pipeline->buffer);
	packet_add_number(&pipeline->request, 0);
	text_add_char(&pipeline->request, (char)type);
	packet_add_number(&pipeline->request, id);
	return &pipeline->request;
}

void pipeline_send(struct pipeline *pipeline)
{
	struct ssh_client *client = pipeline->task->client;

	packet_set_length(&pipeline->request);
	if (!client->broken)
		ssh_channel_send(pipeline->task, libssh2_sftp_get_channel(client->sftp),
				 pipeline->request.bytes, pipeline->request.length);
}

void pipeline_ask(struct pipeline *pipeline, enum sftp_request type, const char *path,
		  struct sftp_reply *reply)
{
	packet_add_string(pipeline_begin(pipeline, type, reply), path);
	pipeline_send(pipeline);
}

void pipeline_ask_handle(struct pipeline *pipeline, enum sftp_request type,
			 const struct text *handle, struct sftp_reply *reply)
{
	packet_add_bytes(pipeline_begin(pipeline, type, reply), handle->bytes, handle->length);
	pipeline_send(pipeline);
}

int pipeline_wait(struct pipeline *pipeline)
{
	while (pipeline->count > 0 && !pipeline->task->client->broken)
		receive(pipeline);
	return pipeline->task->client->broken ? ssh_lost(pipeline->task) : 0;
}
