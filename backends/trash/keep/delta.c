// SPDX-License-Identifier: MIT
// A list of extents is in ascending order and little-endian. It ends with one of length 0, whose
// offset is the version's size.
#include "backends/trash/keep/delta.h"

#include "common/sys.h"

#include <endian.h>
#include <sys/param.h>
#include <unistd.h>

static int open_part(int store, struct blob_name name, const char *suffix, struct statx *status)
{
	char path[BLOB_PATH_SIZE];

	if (sys_stat(store, delta_path(path, name, suffix), status) < 0)
		return -1;
	if (S_ISREG(status->stx_mode))
		return copy_open_source(store, path, status);
	errno = EINVAL;
	return -1;
}

static int read_extent(const struct delta *delta, uint64_t index, struct delta_extent *extent)
{
	if (sys_pread(delta->carrier, extent, sizeof(*extent), index * sizeof(*extent)) !=
	    sizeof(*extent)) {
		errno = EBADMSG;
		return -1;
	}
	*extent = (struct delta_extent){ le64toh(extent->offset), le64toh(extent->length),
					 le64toh(extent->source) };
	return 0;
}

static int open_family(struct delta *delta, int store, struct blob_name name)
{
	struct statx status;
	struct delta_extent last;

	delta->base = open_part(store, name, BLOB_BASE, &status);
	delta->blocks = open_part(store, name, BLOB_BLOCKS, &status);
	delta->extent_count = delta->status.stx_size / sizeof(last) - 1;
	if (delta->base < 0 || delta->blocks < 0 ||
	    read_extent(delta, delta->extent_count, &last) < 0)
		return -1;
	delta->status.stx_size = last.offset;
	errno = EBADMSG;
	return last.length == 0 && last.offset > 0 && last.offset <= INT64_MAX ? 0 : -1;
}

int delta_open(struct delta *delta, int store, struct blob_name name)
{
	static const char suffixes[][sizeof(BLOB_SHARED)] = {
		[FORM_PLAIN] = "",
		[FORM_SHARED] = BLOB_SHARED,
		[FORM_DELTA] = BLOB_DELTA,
	};

	*delta = (struct delta){ .base = -1, .blocks = -1 };
	for (;; delta->form++) {
		delta->carrier = open_part(store, name, suffixes[delta->form], &delta->status);
		if (delta->carrier >= 0)
			break;
		if (errno != ENOENT || delta->form == FORM_DELTA)
			return -1;
	}
	if (delta->form != FORM_DELTA) {
		delta->base = delta->carrier;
	} else if (open_family(delta, store, name) < 0) {
		delta_close(delta);
		return -1;
	}
	return 0;
}

void delta_close(struct delta *delta)
{
	if (delta->base != delta->carrier)
		sys_close(delta->base);
	sys_close(delta->carrier);
	sys_close(delta->blocks);
}

int delta_locate(struct delta *delta, uint64_t offset, struct delta_piece *piece)
{
	struct delta_extent *extent = &delta->extent;

	if (offset == 0) {
		delta->next_extent = 0;
		*extent = (struct delta_extent){ 0 };
	}
	while (extent->offset + extent->length <= offset &&
	       delta->next_extent < delta->extent_count)
		if (read_extent(delta, delta->next_extent++, extent) < 0)
			return -1;
	if (offset < extent->offset)
		*piece = (struct delta_piece){ delta->base, offset, extent->offset - offset };
	else if (offset - extent->offset < extent->length)
		*piece = (struct delta_piece){ delta->blocks,
					       extent->source + (offset - extent->offset),
					       extent->length - (offset - extent->offset) };
	else
		*piece = (struct delta_piece){ delta->base, offset, INT64_MAX };
	return 0;
}

ssize_t delta_read(struct delta *delta, void *bytes, size_t size, uint64_t offset)
{
	struct delta_piece piece;
	long length;

	if (offset >= delta->status.stx_size)
		return 0;
	if (delta_locate(delta, offset, &piece) < 0)
		return -1;
	size = MIN(size, delta->status.stx_size - offset);
	length = sys_pread(piece.fd, bytes, MIN(size, piece.length), piece.source);
	if (length != 0)
		return length;
	errno = EBADMSG;
	return -1;
}

static uint64_t next_data(int fd, uint64_t offset, uint64_t size)
{
	long data = SYS(lseek, fd, (long)offset, SEEK_DATA);

	if (data < 0)
		return errno == ENXIO ? size : offset;
	return (uint64_t)data;
}

bool delta_has_bytes(struct delta *delta, int file, struct copy_space *space)
{
	uint64_t size = delta->status.stx_size;
	struct statx status;
	bool same = sys_stat(file, "", &status) == 0 && status.stx_size == size;
	bool sparse = same && delta->form != FORM_DELTA && status.stx_blocks * 512 < size;

	for (uint64_t offset = 0; same && offset < size;) {
		ssize_t length = delta_read(delta, space->names, sizeof(space->names), offset);

		same = length > 0 &&
		       sys_pread(file, space->value, (size_t)length, offset) == length &&
		       memcmp(space->names, space->value, (size_t)length) == 0;
		offset += (uint64_t)length;
		// Holes that both have may be terabytes long.
		if (same && sparse) {
			uint64_t ours = next_data(delta->base, offset, size);
			uint64_t theirs = next_data(file, offset, size);

			offset = MIN(ours, theirs);
		}
	}
	return same;
}

// The base goes first, so that its holes stay holes.
int delta_extract(struct delta *delta, int to, struct copy_space *space)
{
	uint64_t size = delta->status.stx_size, offset = 0;
	struct delta_piece piece;
	struct statx base;

	if (sys_stat(delta->base, "", &base) < 0 || copy_bytes(delta->base, to, COPY_UNLIMITED) < 0)
		return -1;
	while (offset < size) {
		ssize_t length;

		if (delta_locate(delta, offset, &piece) < 0)
			return -1;
		if (piece.fd == delta->base) {
			offset = MIN(offset + piece.length, size);
			// A base that a power cut has left short must not be padded with zeros.
			errno = EBADMSG;
			if (offset > base.stx_size)
				return -1;
			continue;
		}
		length = delta_read(delta, space->value, sizeof(space->value), offset);
		if (length < 0 || SYS(lseek, to, (long)offset, SEEK_SET) < 0 ||
		    sys_write_all(to, space->value, (size_t)length) < 0)
			return -1;
		offset += (uint64_t)length;
	}
	if (SYS(ftruncate, to, (long)size) < 0)
		return -1;
	return copy_metadata(delta->carrier, to, &delta->status, space);
}

int delta_patch(struct delta *delta, int to, struct copy_space *space)
{
	uint64_t offset = 0;
	ssize_t length;

	while ((length = delta_read(delta, space->names, sizeof(space->names), offset)) > 0) {
		bool same = sys_pread(to, space->value, (size_t)length, offset) == length &&
			    memcmp(space->names, space->value, (size_t)length) == 0;

		if (!same && (SYS(lseek, to, (long)offset, SEEK_SET) < 0 ||
			      sys_write_all(to, space->names, (size_t)length) < 0))
			return -1;
		offset += (uint64_t)length;
	}
	if (length < 0 || SYS(ftruncate, to, (long)offset) < 0)
		return -1;
	return copy_metadata(delta->carrier, to, &delta->status, space);
}

const char *delta_path(char buffer[BLOB_PATH_SIZE], struct blob_name name, const char *suffix)
{
	struct text path = text_over(buffer, BLOB_PATH_SIZE);

	if (name.op)
		return store_blob_path(buffer, name.op, name.entry, suffix);
	text_add(&path, HELD_DIRECTORY "/");
	text_add_number(&path, name.entry >> 32, 10);
	text_add_char(&path, '.');
	text_add_number(&path, name.entry & UINT32_MAX, 10);
	text_add(&path, suffix);
	return buffer;
}
