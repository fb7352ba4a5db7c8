// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/channel.h"

#include "common/sys.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

// From a slow store, a part-filled buffer goes to the client after this long.
#define FLUSH_MS 100

static void set_flag(struct channel *channel, bool *flag)
{
	pthread_mutex_lock(&channel->lock);
	*flag = true;
	pthread_mutex_unlock(&channel->lock);
	pthread_cond_broadcast(&channel->changed);
}

static void await_change(struct channel *channel)
{
	pthread_cond_wait(&channel->changed, &channel->lock);
}

// False if the time ran out.
static bool await_change_for(struct channel *channel, unsigned milliseconds)
{
	int64_t end = sys_clock(CLOCK_MONOTONIC) + milliseconds * (NS_PER_SECOND / 1000);
	const struct timespec deadline = { end / NS_PER_SECOND, end % NS_PER_SECOND };

	return pthread_cond_clockwait(&channel->changed, &channel->lock, CLOCK_MONOTONIC,
				      &deadline) == 0;
}

bool channel_await_first_move(struct channel *channel)
{
	bool replied;

	pthread_mutex_lock(&channel->lock);
	while (!channel->reading && !channel->replied)
		await_change(channel);
	replied = channel->replied;
	pthread_mutex_unlock(&channel->lock);
	return replied;
}

// Fills the reader's buffer from the piece on loan.
static void pass_input(struct channel *channel)
{
	size_t length = MIN(channel->wanted_size, channel->input_size);

	if (length == 0)
		return;
	channel->wanted = mempcpy(channel->wanted, channel->input, length);
	channel->wanted_size -= length;
	channel->input += length;
	channel->input_size -= length;
}

// The pieces are small, so the reader is woken only once its buffer is full.
void channel_feed(struct channel *channel, const char *bytes, size_t size)
{
	pthread_mutex_lock(&channel->lock);
	channel->input = bytes;
	channel->input_size = size;
	pass_input(channel);
	if (channel->wanted_size == 0)
		pthread_cond_broadcast(&channel->changed);
	while (channel->input_size > 0 && !channel->replied)
		await_change(channel);
	channel->input_size = 0;
	pthread_mutex_unlock(&channel->lock);
}

bool channel_await_reply(struct channel *channel, unsigned milliseconds)
{
	bool replied;

	set_flag(channel, &channel->input_ended);
	pthread_mutex_lock(&channel->lock);
	while (!channel->replied && await_change_for(channel, milliseconds))
		continue;
	replied = channel->replied;
	pthread_mutex_unlock(&channel->lock);
	return replied;
}

size_t channel_collect(struct channel *channel, char *bytes, size_t size)
{
	size_t used;

	pthread_mutex_lock(&channel->lock);
	channel->output = bytes;
	channel->output_size = size;
	channel->output_used = 0;
	pthread_cond_broadcast(&channel->changed);
	while (channel->output && !channel->closed)
		if (!await_change_for(channel, FLUSH_MS) && channel->output_used > 0)
			break;
	channel->output = NULL;
	used = channel->output_used;
	pthread_mutex_unlock(&channel->lock);
	return used;
}

void channel_abandon(struct channel *channel)
{
	set_flag(channel, &channel->abandoned);
}

size_t channel_read(struct channel *channel, char *bytes, size_t size)
{
	size_t done;
	bool lent;

	pthread_mutex_lock(&channel->lock);
	lent = channel->input_size > 0;
	channel->wanted = bytes;
	channel->wanted_size = size;
	pass_input(channel);
	if (!channel->reading || (lent && channel->input_size == 0))
		pthread_cond_broadcast(&channel->changed);
	channel->reading = true;
	while (channel->wanted_size > 0 && !channel->input_ended && !channel->abandoned)
		await_change(channel);
	done = size - channel->wanted_size;
	channel->wanted_size = 0;
	pthread_mutex_unlock(&channel->lock);
	return done;
}

void channel_reply(struct channel *channel)
{
	set_flag(channel, &channel->replied);
}

// A full buffer goes back only when more is to be written, so the end of a reply follows its line
// in the audit log.
bool channel_write(struct channel *channel, const char *bytes, size_t size)
{
	pthread_mutex_lock(&channel->lock);
	while (size > 0 && !channel->abandoned) {
		size_t length = MIN(size, channel->output_size - channel->output_used);

		if (!channel->output) {
			await_change(channel);
		} else if (length == 0) {
			channel->output = NULL;
			pthread_cond_broadcast(&channel->changed);
		} else {
			memcpy(channel->output + channel->output_used, bytes, length);
			channel->output_used += length;
			bytes += length;
			size -= length;
		}
	}
	pthread_mutex_unlock(&channel->lock);
	return size == 0;
}

void channel_close(struct channel *channel)
{
	set_flag(channel, &channel->closed);
	channel_reply(channel);
}
