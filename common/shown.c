// SPDX-License-Identifier: MIT
#include "common/shown.h"

#include "common/macros.h"
#include "common/sys.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LONGEST ((size_t)1024)
#define BUFFER_SIZE (4 * LONGEST + 8)
#define BUFFER_COUNT 8

static pthread_key_t buffers_key;

static void create_key(void)
{
	pthread_key_create(&buffers_key, free);
}

// A thread's buffers are made at its first use, since most of the gate's hundreds never show
// anything. Keeps errno, which is often reported beside the result.
static struct text next_buffer(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static _Thread_local char *buffers, spare[64];
	static _Thread_local unsigned turn;
	int saved = errno;

	if (!buffers) {
		buffers = malloc(BUFFER_COUNT * BUFFER_SIZE);
		pthread_once(&once, create_key);
		pthread_setspecific(buffers_key, buffers);
		errno = saved;
	}
	if (!buffers)
		return TEXT_OVER(spare);
	return text_over(buffers + turn++ % BUFFER_COUNT * BUFFER_SIZE, BUFFER_SIZE);
}

const char *shown(const char *string)
{
	struct text text = next_buffer();
	size_t length = strlen(string);

	if (length > LONGEST) {
		text_add_shown(&text, string, LONGEST / 2);
		text_add(&text, "...");
		string += length - LONGEST / 2;
		length = LONGEST / 2;
	}
	text_add_shown(&text, string, length);
	return text.bytes;
}

const char *shown_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	struct text text = next_buffer();
	double amount = (double)bytes;
	size_t unit = 0;

	for (; amount >= 1023.95; unit++)
		amount /= 1024;
	snprintf(text.bytes, text.size, "%.*f %s", unit ? 1 : 0, amount, units[unit]);
	return text.bytes;
}

const char *shown_count(uint64_t count, const char *noun)
{
	struct text text = next_buffer();
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			text_add_char(&text, ',');
		text_add_char(&text, digits[i]);
	}
	text_add_char(&text, ' ');
	text_add(&text, noun);
	if (count != 1)
		text_add_char(&text, 's');
	return text.bytes;
}

const char *shown_time(int64_t time)
{
	struct text text = next_buffer();
	time_t seconds = time / NS_PER_SECOND;
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(text.bytes, text.size, "%F %T", &parts);
	return text.bytes;
}
