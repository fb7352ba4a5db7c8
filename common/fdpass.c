// SPDX-License-Identifier: MIT
#include "common/fdpass.h"

#include <errno.h>
#include <sys/socket.h>

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

int fdpass_send(int socket, const void *bytes, size_t size, int fd)
{
	union control control = { .space = { 0 } };
	struct iovec data = { (void *)bytes, size };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control };

	control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
					   .cmsg_level = SOL_SOCKET,
					   .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	while (data.iov_len > 0) {
		ssize_t sent;

		message.msg_controllen = fd >= 0 && data.iov_len == size ? sizeof(control) : 0;
		sent = sendmsg(socket, &message, MSG_NOSIGNAL);
		if (sent < 0 && errno != EINTR)
			return -1;
		if (sent > 0)
			data = (struct iovec){ (char *)data.iov_base + sent,
					       data.iov_len - (size_t)sent };
	}
	return 0;
}

int fdpass_receive(int socket, void *bytes, size_t size, int *fd)
{
	union control control;
	struct iovec data = { bytes, size };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control };

	if (fd)
		*fd = -1;
	while (data.iov_len > 0) {
		ssize_t got;

		// Room for one alone: the kernel closes any more.
		message.msg_controllen = fd && *fd < 0 ? CMSG_LEN(sizeof(*fd)) : 0;
		got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
		if (got == 0)
			errno = EPIPE;
		if (got <= 0 && errno != EINTR)
			return -1;
		if (got <= 0)
			continue;
		if (fd && CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
			memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
		data = (struct iovec){ (char *)data.iov_base + got, data.iov_len - (size_t)got };
	}
	return 0;
}
