// SPDX-License-Identifier: MIT
#include "backends/file.h"

#include "common/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// The page cache takes a block of memory as large as the write. Larger ones are a little cheaper,
// but a virtual machine gives free ones back to its host, and then each page costs a fault there.
#define WRITE_SIZE ((size_t)32 * 1024)
#define LARGEST_UNRESERVED ((uint64_t)128 * 1024)

int file_read(int fd, void *bytes, size_t size, uint64_t offset, struct fault *fault)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)));

		if (got < 0)
			return fault_errno(fault, "cannot read the local file");
		if (got == 0)
			return fault_set(fault, FAULT_CHANGED,
					 "the local file has shrunk while it was read; try again");
		done += (size_t)got;
	}
	return 0;
}

int file_write(int fd, const void *bytes, size_t size, uint64_t offset, struct fault *fault)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = TEMP_FAILURE_RETRY(pwrite(fd, (const char *)bytes + done,
							  size - done, (off_t)(offset + done)));

		if (wrote < 0)
			return fault_errno(fault, "cannot write the local file");
		done += (size_t)wrote;
	}
	return 0;
}

// ext4 keeps what it could get, so going on would leave the volume full until the transfer failed.
int file_reserve(int fd, uint64_t size, struct fault *fault)
{
	if (size > LARGEST_UNRESERVED && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) < 0 &&
	    (errno == ENOSPC || errno == EDQUOT))
		return fault_errno(fault, "cannot write the local file");
	return 0;
}

// Not the ctime: a file that is renamed or removed meanwhile still has its bytes.
int64_t file_version(int fd)
{
	struct statx status;

	return sys_stat(fd, "", &status) == 0 ? sys_nanoseconds(status.stx_mtime) : 0;
}

int file_check_version(int fd, int64_t version, struct fault *fault)
{
	if (file_version(fd) == version)
		return 0;
	return fault_set(fault, FAULT_CHANGED,
			 "the local file was written to while it was read; "
			 "send a copy, or try again once nothing writes to it");
}

static int write_held(struct file_writer *writer, struct fault *fault)
{
	size_t held = writer->held;

	writer->held = 0;
	return file_write(writer->fd, writer->buffer, held, writer->offset - held, fault);
}

int file_writer_add(struct file_writer *writer, const char *bytes, size_t size, struct fault *fault)
{
	if (!writer->buffer && !(writer->buffer = malloc(WRITE_SIZE)))
		return fault_errno(fault, "cannot write the local file");
	while (size > 0) {
		size_t taken = MIN(size, WRITE_SIZE - writer->offset % WRITE_SIZE);

		memcpy(writer->buffer + writer->held, bytes, taken);
		writer->held += taken;
		writer->offset += taken;
		bytes += taken;
		size -= taken;
		if (writer->offset % WRITE_SIZE == 0 && write_held(writer, fault) < 0)
			return -1;
	}
	return 0;
}

int file_writer_flush(struct file_writer *writer, struct fault *fault)
{
	int result = write_held(writer, fault);

	free(writer->buffer);
	writer->buffer = NULL;
	return result;
}
