// SPDX-License-Identifier: MIT
// Joins libmicrohttpd's thread, which is called back with buffers, to a request's worker, which
// reads and writes in blocking calls. Each side lends its own buffers, so the channel has none.
//
// First the request's body flows to the worker. Then the worker announces its reply, whose body may
// flow back. Then it closes the channel.
#ifndef BELAY_ENDPOINT_CHANNEL_H
#define BELAY_ENDPOINT_CHANNEL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct channel {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	const char *input; // what is left of the piece on loan
	size_t input_size;
	char *wanted; // what is left of a waiting reader's buffer
	size_t wanted_size;
	char *output; // the buffer on loan, or NULL
	size_t output_size, output_used;
	bool reading, input_ended, replied, closed, abandoned;
};

#define CHANNEL_INITIALIZER                                                                        \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER             \
	}

// The server's side.

// Waits until the worker reads or replies. True if it has replied.
bool channel_await_first_move(struct channel *channel);
// Returns once the worker has read the bytes, or has replied without them.
void channel_feed(struct channel *channel, const char *bytes, size_t size);
// Ends the input, and waits that long for the reply. True if it has come.
bool channel_await_reply(struct channel *channel, unsigned milliseconds);
// Waits for some of the reply's body. Returns its length, or 0 once the channel is closed.
size_t channel_collect(struct channel *channel, char *bytes, size_t size);
// The client has gone: the worker's reads end, and its writes fail.
void channel_abandon(struct channel *channel);

// The worker's side.

// Returns less than `size` only at the end of the input.
size_t channel_read(struct channel *channel, char *bytes, size_t size);
void channel_reply(struct channel *channel);
// False if the client has gone.
bool channel_write(struct channel *channel, const char *bytes, size_t size);
// Implies channel_reply.
void channel_close(struct channel *channel);

#endif
