// SPDX-License-Identifier: MIT
#include "cli/run/signer.h"

#include "backends/trash/keep/record.h"
#include "backends/trash/keep/store.h"
#include "cli/output/report.h"
#include "cli/run/descriptors.h"
#include "cli/run/secret-search.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <endian.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

// The agent protocol: draft-ietf-sshm-ssh-agent, and OpenSSH's PROTOCOL.sshsig.
enum {
	AGENT_FAILURE = 5,
	AGENT_REQUEST_IDENTITIES = 11,
	AGENT_IDENTITIES_ANSWER = 12,
	AGENT_SIGN_REQUEST = 13,
	AGENT_SIGN_RESPONSE = 14,
};
#define GIT_SIGNATURE "SSHSIG\0\0\0\3git"
#define MESSAGE_LIMIT (256 * 1024)
#define WORD sizeof(uint32_t)
#define MOST_KEYS 64

struct message {
	uint32_t length;
	unsigned char bytes[MESSAGE_LIMIT]; // the first is its type
};

struct signer {
	struct sockaddr_un address, upstreams[2]; // the user's agent, then the private one
	const char *keys[MOST_KEYS];
	size_t key_count;
};

static uint32_t get_word(const unsigned char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, WORD);
	return be32toh(word);
}

static bool receive_message(int fd, struct message *message)
{
	unsigned char length[WORD];

	if (recv(fd, length, WORD, MSG_WAITALL) != WORD)
		return false;
	message->length = get_word(length);
	return message->length > 0 && message->length <= MESSAGE_LIMIT &&
	       recv(fd, message->bytes, message->length, MSG_WAITALL) == message->length;
}

static bool send_message(int fd, const struct message *message)
{
	uint32_t length = htobe32(message->length);

	return sys_write_all(fd, &length, WORD) == 0 &&
	       sys_write_all(fd, message->bytes, message->length) == 0;
}

// Returns whether the agent gave an answer of that type.
static bool ask(const struct sockaddr_un *agent, const struct message *request,
		struct message *answer, int type)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool answered = *agent->sun_path && SYS(connect, fd, (long)agent, sizeof(*agent)) == 0 &&
			send_message(fd, request) && receive_message(fd, answer);

	sys_close(fd);
	return answered && answer->bytes[0] == type;
}

// The request is its type, the key, the data to sign, and flags.
static bool is_git_signature(const struct message *request)
{
	const size_t prefix = sizeof(GIT_SIGNATURE) - 1;
	size_t data = 1 + 2 * WORD;

	if (request->bytes[0] != AGENT_SIGN_REQUEST || request->length < data)
		return false;
	data += get_word(request->bytes + 1);
	return data + prefix <= request->length &&
	       get_word(request->bytes + data - WORD) >= prefix &&
	       memcmp(request->bytes + data, GIT_SIGNATURE, prefix) == 0;
}

// An answer is its type, the number of keys, and the keys.
static void list_identities(const struct signer *signer, const struct message *request,
			    struct message *answer)
{
	static struct message part;
	const uint32_t head = 1 + WORD;
	uint32_t count = 0;

	answer->bytes[0] = AGENT_IDENTITIES_ANSWER;
	answer->length = head;
	for (size_t i = 0; i < COUNT_OF(signer->upstreams); i++) {
		if (!ask(&signer->upstreams[i], request, &part, AGENT_IDENTITIES_ANSWER) ||
		    part.length < head || answer->length + part.length > MESSAGE_LIMIT)
			continue;
		memcpy(answer->bytes + answer->length, part.bytes + head, part.length - head);
		answer->length += part.length - head;
		count += get_word(part.bytes + 1);
	}
	count = htobe32(count);
	memcpy(answer->bytes + 1, &count, WORD);
}

static void respond(const struct signer *signer, const struct message *request,
		    struct message *answer)
{
	if (request->bytes[0] == AGENT_REQUEST_IDENTITIES) {
		list_identities(signer, request, answer);
		return;
	}
	for (size_t i = 0; i < COUNT_OF(signer->upstreams) && is_git_signature(request); i++)
		if (ask(&signer->upstreams[i], request, answer, AGENT_SIGN_RESPONSE))
			return;
	answer->bytes[0] = AGENT_FAILURE;
	answer->length = 1;
}

static void serve_client(const struct signer *signer, int client)
{
	static struct message request, answer;

	while (receive_message(client, &request)) {
		respond(signer, &request, &answer);
		if (!send_message(client, &answer))
			break;
	}
}

// ssh-agent ends with its command, and that when the signer's end of the socket pair closes. The
// PATH is fixed, since the run can write to the user's own.
static void start_private_agent(const struct signer *signer)
{
	const char *envp[] = { "PATH=/usr/bin:/bin:/usr/local/bin", "SSH_ASKPASS_REQUIRE=never",
			       NULL };
	const char *argv[MOST_KEYS + 5] = {
		"sh", "-c",
		"exec ssh-agent -a \"$0\" sh -c 'ssh-add \"$@\" </dev/null; echo; read -r _' sh \"$@\"",
		signer->upstreams[1].sun_path
	};
	int ends[2];
	char ready;

	memcpy(argv + 4, signer->keys, signer->key_count * sizeof(*argv));
	if (signer->key_count == 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	if (fork() == 0) {
		signal(SIGCHLD, SIG_DFL);
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		SYS(execve, (long)"/bin/sh", (long)argv, (long)envp);
		_exit(EXIT_FAILURE);
	}
	sys_close(ends[1]);
	recv(ends[0], &ready, 1, 0);
}

static void remove_socket(struct sockaddr_un *address)
{
	sys_unlink(AT_FDCWD, address->sun_path, 0);
	address->sun_path[path_dir_length(address->sun_path)] = '\0';
	sys_unlink(AT_FDCWD, address->sun_path, AT_REMOVEDIR);
}

static void serve(struct signer *signer, const struct settings *settings, int listener, int run)
{
	struct pollfd watched[] = { { listener, POLLIN, 0 }, { run, POLLIN, 0 } };
	char directory[PATH_MAX];
	bool started = false;

	setsid();
	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	descriptors_keep_only((int[]){ listener, run }, 2);
	SYS(chdir, (long)"/");
	snprintf(directory, sizeof(directory), "%s/" SIGNER_DIRECTORY, settings->data);
	while (poll(watched, COUNT_OF(watched), -1) > 0 && !watched[1].revents) {
		int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		// A socket's path must be short, so the private agent's is relative.
		if (!started && SYS(fchdir, store_open_home(directory)) == 0)
			start_private_agent(signer);
		started = true;
		if (client >= 0 && fork() == 0) {
			serve_client(signer, client);
			_exit(EXIT_SUCCESS);
		}
		sys_close(client);
	}
	sys_unlink(AT_FDCWD, signer->upstreams[1].sun_path, 0);
	remove_socket(&signer->address);
}

static int listen_privately(struct sockaddr_un *address)
{
	char directory[] = P_tmpdir "/" SIGNER_PREFIX "XXXXXX";
	int listener;

	if (!mkdtemp(directory))
		return -1;
	snprintf(address->sun_path, sizeof(address->sun_path), "%s/agent", directory);
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (bind(listener, (struct sockaddr *)address, sizeof(*address)) == 0 &&
	    listen(listener, SOMAXCONN) == 0)
		return listener;
	sys_close(listener);
	remove_socket(address);
	return -1;
}

void signer_start(const struct settings *settings, pid_t owner, const char *agent)
{
	struct signer signer = { { AF_UNIX, "" },
				 .upstreams = { { AF_UNIX, "" }, { AF_UNIX, "" } } };
	int listener = -1, run;
	pid_t child = -1;

	FOR_EACH_LISTED (path, settings->secrets)
		if (signer.key_count < MOST_KEYS && secret_is_private_key(path))
			signer.keys[signer.key_count++] = path;
	if (!*agent && signer.key_count == 0)
		return;
	snprintf(signer.upstreams[0].sun_path, sizeof(signer.upstreams[0].sun_path), "%s", agent);
	id_format(signer.upstreams[1].sun_path, TIME_TO_ID(sys_now()));
	run = (int)SYS(pidfd_open, owner, 0);
	if (run >= 0)
		listener = listen_privately(&signer.address);
	if (listener >= 0)
		child = fork();
	// As a grandchild, so that it is no child of the job.
	if (child == 0) {
		if (fork() == 0)
			serve(&signer, settings, listener, run);
		_exit(EXIT_SUCCESS);
	}
	if (child < 0 || setenv(AGENT_VARIABLE, signer.address.sun_path, 1) < 0)
		report_errno(errno, "cannot set up the signing of commits in " P_tmpdir);
	sys_close(listener);
	sys_close(run);
	if (child > 0)
		waitpid(child, NULL, 0);
}
