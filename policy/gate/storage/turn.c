// SPDX-License-Identifier: MIT
#include "policy/gate/storage/turn.h"

#include "common/hash.h"
#include "common/sys.h"
#include "policy/client/mailbox.h"

#include <errno.h>
#include <poll.h>

#define PAUSE_MS 10

// Each remote file has one byte of the lock file. It is the same by any root that holds the file.
static off_t byte_of(const struct config_root *root, const char *path)
{
	uint64_t hash = hash_of_string(root->host->host);

	if (strcmp(root->path, "/") != 0)
		hash = hash_bytes(hash, root->path, strlen(root->path));
	hash = hash_bytes(hash_bytes(hash, "/", 1), path, strlen(path));
	return (off_t)(hash % INT32_MAX);
}

static int open_locks(const struct request *request)
{
	int mailbox = mailbox_open(request->gate->settings->data, "turns");
	int fd = mailbox < 0 ? -1
			     : sys_open(mailbox, "locks", O_RDWR | O_CREAT | O_NOFOLLOW,
					S_IRUSR | S_IWUSR);

	sys_close(mailbox);
	return fd;
}

int turn_take(const struct storage_plan *plan, int *turn)
{
	const struct config_root *root = plan->to.section ? plan->to.section->root : NULL;
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1 };
	struct request *request = plan->request;

	*turn = -1;
	if (!root || plan->replaced == 0)
		return 0;
	// A root takes single files.
	lock.l_start = byte_of(root, plan->steps->target);
	*turn = open_locks(request);
	while (*turn < 0 || fcntl(*turn, F_OFD_SETLK, &lock) < 0) {
		if (*turn < 0 || errno != EAGAIN)
			return request->config->trash.proceed
				       ? 0
				       : fault_errno(&request->fault, "cannot write to the trash");
		if (request_check(request, &request->fault) < 0)
			return -1;
		poll(NULL, 0, PAUSE_MS);
	}
	return 0;
}
