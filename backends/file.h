// SPDX-License-Identifier: MIT
// The local file of a transfer. A failure is -1, with the fault set.
#ifndef BELAY_FILE_H
#define BELAY_FILE_H

#include "common/fault.h"

#include <stddef.h>
#include <stdint.h>

// Exactly `size` bytes, or CHANGED if the file has become too short.
int file_read(int fd, void *bytes, size_t size, uint64_t offset, struct fault *fault);
int file_write(int fd, const void *bytes, size_t size, uint64_t offset, struct fault *fault);
// Sets room aside in one step, where the volume can. Fails only for a lack of it.
int file_reserve(int fd, uint64_t size, struct fault *fault);

// An upload notes the version before its first read, and checks it after its last: a file that was
// written to in between would arrive as a mix of old and new. That is CHANGED.
int64_t file_version(int fd);
int file_check_version(int fd, int64_t version, struct fault *fault);

// Gathers what libcurl hands over, 16 KiB at a time, into larger, aligned writes: those cost the
// kernel far less. Set `fd` and `offset`, and zero the rest.
struct file_writer {
	int fd;
	uint64_t offset; // of the next byte
	char *buffer;
	size_t held;
};

int file_writer_add(struct file_writer *writer, const char *bytes, size_t size,
		    struct fault *fault);
// Writes what is held, and frees the buffer, even if that fails.
int file_writer_flush(struct file_writer *writer, struct fault *fault);

#endif
