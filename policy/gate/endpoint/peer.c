// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/peer.h"

#include "backends/trash/keep/step.h"
#include "common/array.h"
#include "common/map.h"
#include "common/proc.h"
#include "common/sys.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#define LISTING_BUFFER 8192

// The sockets that the latest search came across, by inode. Clients connect in bursts, so one
// search serves many connections, and the next begins with the same process.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map holders;
static pid_t latest;

// A process that has connections.
struct peer {
	struct author author; // first, so that peer_put finds the rest
	unsigned connections;
	LIST_ENTRY(peer) link;
};

static LIST_HEAD(, peer) peers;

// For a kernel without sock_diag, or a container that forbids netlink. This reads every socket.
static ino_t find_in_table(const char *table, const struct sockaddr_in *peer, uint16_t port)
{
	FILE *sockets = fopen(table, "re");
	char line[256], ours[16], theirs[16], local[48], remote[48], uid[16], inode[24];
	ino_t found = 0;

	// An IPv6 address that maps one of IPv4 ends with it.
	snprintf(theirs, sizeof(theirs), "%08X:%04X", peer->sin_addr.s_addr, ntohs(peer->sin_port));
	snprintf(ours, sizeof(ours), "%08X:%04X", htonl(INADDR_LOOPBACK), port);
	while (sockets && !found && fgets(line, sizeof(line), sockets))
		if (sscanf(line, "%*s %47s %47s %*s %*s %*s %*s %15s %*s %23s", local, remote, uid,
			   inode) == 4 &&
		    text_ends_with(local, theirs) && text_ends_with(remote, ours) &&
		    strtoul(uid, NULL, 10) == geteuid())
			found = strtoull(inode, NULL, 10);
	if (sockets)
		fclose(sockets);
	return found;
}

// An IPv4 query also finds an IPv6 socket with a mapped address.
ino_t peer_socket(const struct sockaddr_in *peer, uint16_t port)
{
	const struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} query = {
		{ sizeof(query), SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		{ AF_INET, IPPROTO_TCP, .idiag_states = UINT32_MAX,
		  .id = { peer->sin_port,
			  htons(port),
			  { peer->sin_addr.s_addr },
			  { htonl(INADDR_LOOPBACK) },
			  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} answer;
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	bool found = fd >= 0 && send(fd, &query, sizeof(query), 0) > 0 &&
		     recv(fd, &answer, sizeof(answer), 0) == sizeof(answer) &&
		     answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
	ino_t inode;

	sys_close(fd);
	if (found)
		return answer.body.idiag_uid == geteuid() ? answer.body.idiag_inode : 0;
	inode = find_in_table("/proc/net/tcp", peer, port);
	return inode ? inode : find_in_table("/proc/net/tcp6", peer, port);
}

struct descriptors {
	int directory;
	pid_t pid;
};

static int note_socket(const char *name, uint64_t inode, void *context)
{
	static const char prefix[] = "socket:[";
	const struct descriptors *descriptors = context;
	char target[64];

	(void)inode;
	if (sys_readlink(descriptors->directory, name, target, sizeof(target)) < 0 ||
	    !text_starts_with(target, prefix))
		return 0;
	return map_set(&holders, strtoull(target + strlen(prefix), NULL, 10),
		       (uint64_t)descriptors->pid);
}

static bool holds(pid_t pid, ino_t socket)
{
	char path[64], buffer[LISTING_BUFFER];
	struct descriptors descriptors = { .pid = pid };

	snprintf(path, sizeof(path), "/proc/%d/fd", (int)pid);
	descriptors.directory = sys_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
	if (descriptors.directory >= 0)
		sys_list(descriptors.directory, buffer, sizeof(buffer), note_socket, &descriptors);
	sys_close(descriptors.directory);
	return map_get(&holders, socket) != 0;
}

struct processes {
	pid_t *pids;
	size_t count;
};

static int note_process(const char *name, uint64_t inode, void *context)
{
	struct processes *processes = context;
	uint64_t number;
	pid_t *slot;

	(void)inode;
	if (!text_to_number(name, 10, &number))
		return 0;
	slot = ARRAY_PUSH(processes->pids, processes->count);
	if (slot)
		*slot = (pid_t)number;
	return slot ? 0 : -1;
}

// From the highest id down, since a client is most often one of the newest processes.
static void search(ino_t socket)
{
	struct processes processes = { 0 };
	char buffer[LISTING_BUFFER];
	int proc;

	map_clear(&holders);
	if (latest && holds(latest, socket))
		return;
	proc = sys_open(AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY, 0);
	sys_list(proc, buffer, sizeof(buffer), note_process, &processes);
	sys_close(proc);
	while (processes.count > 0 && !holds(processes.pids[processes.count - 1], socket))
		processes.count--;
	free(processes.pids);
}

// The broker in the settings that a process was started with, or 0.
static uint64_t broker_of(pid_t pid)
{
	static const char prefix[] = SETTINGS_VARIABLE "=";
	char path[64], *variable = NULL;
	struct settings settings;
	uint64_t broker = 0;
	size_t size = 0;
	FILE *environment;

	snprintf(path, sizeof(path), "/proc/%d/environ", (int)pid);
	environment = fopen(path, "re");
	while (environment && !broker && getdelim(&variable, &size, '\0', environment) > 0) {
		char *storage = text_starts_with(variable, prefix) ? malloc(size) : NULL;

		if (storage && settings_decode(&settings, variable + strlen(prefix), storage) == 0)
			broker = settings.broker;
		free(storage);
	}
	if (environment)
		fclose(environment);
	free(variable);
	return broker;
}

// A program may have emptied or overwritten its environment, so its ancestors count too.
static bool is_in_run(pid_t pid, const struct settings *settings)
{
	for (; pid > 0; pid = proc_parent(pid))
		if (broker_of(pid) == settings->broker)
			return true;
	return false;
}

static struct peer *add_peer(pid_t pid, const struct settings *settings)
{
	struct peer *peer = calloc(1, sizeof(*peer));

	if (!peer)
		return NULL;
	peer->author = (struct author){ settings, settings->run, .foreign = true };
	if (is_in_run(pid, settings)) {
		peer->author.pid = pid;
		// The first call reads its ancestry, which its connections need not each do.
		step_current(&peer->author);
	}
	LIST_INSERT_HEAD(&peers, peer, link);
	return peer;
}

struct author *peer_get(ino_t socket, const struct settings *settings)
{
	struct peer *peer;
	pid_t pid;

	pthread_mutex_lock(&lock);
	if (socket && !map_get(&holders, socket))
		search(socket);
	pid = latest = socket ? (pid_t)map_get(&holders, socket) : 0;
	peer = LIST_FIRST(&peers);
	while (peer && peer->author.pid != pid)
		peer = LIST_NEXT(peer, link);
	if (!peer)
		peer = add_peer(pid, settings);
	if (peer)
		peer->connections++;
	pthread_mutex_unlock(&lock);
	return peer ? &peer->author : NULL;
}

void peer_put(struct author *author)
{
	struct peer *peer = (struct peer *)author;

	pthread_mutex_lock(&lock);
	if (peer && --peer->connections == 0) {
		LIST_REMOVE(peer, link);
		free(peer);
	}
	pthread_mutex_unlock(&lock);
}
