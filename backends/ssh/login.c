// SPDX-License-Identifier: MIT
#include "backends/ssh/login.h"

#include "backends/ssh/hostkey.h"
#include "backends/ssh/rsa.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_KEY_FILE (64 * 1024)
#define LOCKED_RSA_ADVICE                                                                                                     \
	"libssh2 1.10 cannot use an RSA key in OpenSSH's format that has a passphrase, unless the server still takes SHA-1; " \
	"convert it with `ssh-keygen -p -m PKCS8 -f KEY`, or use agent = yes"

static int fail_refused(struct ssh_task *task, const char *what, const char *advice)
{
	return fault_set(task->fault, FAULT_AUTH, "%s does not accept %s: %s", ssh_name(task), what,
			 advice);
}

static int fail_key_file(struct ssh_task *task, const char *cause, const char *advice)
{
	return fault_set(task->fault, FAULT_NO_CREDENTIALS, "cannot use the key_file of %s: %s; %s",
			 ssh_name(task), cause, advice);
}

static int read_key_file(struct ssh_task *task, char text[LARGEST_KEY_FILE])
{
	int fd = open(task->client->access->key_file, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
	    result = 0;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || read(fd, text, LARGEST_KEY_FILE - 1) < 0)
		result = fail_key_file(task, strerror(errno), "check its path in belay.ini");
	else if (!strstr(text, "PRIVATE KEY-----"))
		result = fail_key_file(task, "it is not a private key in OpenSSH's or PEM format",
				       "name the private key, not the .pub file");
	else if (status.st_mode & (S_IRWXG | S_IRWXO))
		result = fail_key_file(task, "it is open to other users", "chmod 600 it");
	if (fd >= 0)
		close(fd);
	return result;
}

// After a refusal, which with libssh2 1.10 may have been of SHA-1.
static int offer_with_sha2(struct ssh_task *task, const char *text, const char *passphrase)
{
	bool is_locked = false;
	EVP_PKEY *key = ssh_has_rsa_sha2() ? NULL : rsa_read_key(text, passphrase, &is_locked);
	bool is_in = key && rsa_log_in_by_key(task, key);

	EVP_PKEY_free(key);
	if (is_in)
		return 0;
	return fail_refused(
		task, "the key",
		is_locked ? LOCKED_RSA_ADVICE
			  : "check the user in belay.ini, and that account's authorized_keys");
}

static int offer_key(struct ssh_task *task, const char *text)
{
	const struct storage_access *access = task->client->access;
	const char *passphrase = access->secret ? access->secret : "";
	ssize_t result = SSH_AWAIT(
		task, libssh2_userauth_publickey_fromfile(task->client->session, access->user, NULL,
							  access->key_file, passphrase));

	if (result == 0)
		return 0;
	if (task->client->broken)
		return ssh_lost(task);
	if (result == LIBSSH2_ERROR_FILE || result == LIBSSH2_ERROR_KEYFILE_AUTH_FAILED)
		return access->secret
			       ? fail_key_file(task,
					       "the passphrase is wrong, or the key is damaged",
					       "check what passphrase_ref names")
			       : fail_key_file(task, "it needs a passphrase, or is damaged",
					       "set passphrase_ref, or use agent = yes");
	return offer_with_sha2(task, text, passphrase);
}

static int use_key_file(struct ssh_task *task)
{
	char text[LARGEST_KEY_FILE] = "";
	int result = read_key_file(task, text);

	if (result == 0)
		result = offer_key(task, text);
	explicit_bzero(text, sizeof(text));
	return result;
}

static int offer_identities(struct ssh_task *task, LIBSSH2_AGENT *agent)
{
	struct libssh2_agent_publickey *key = NULL;

	size_t refused = 0;

	for (; libssh2_agent_get_identity(agent, &key, key) == 0; refused++) {
		if (SSH_AWAIT(task,
			      libssh2_agent_userauth(agent, task->client->access->user, key)) == 0)
			return 0;
		if (task->client->broken && (refused == 0 || task->gave_up))
			return ssh_lost(task);
		if (task->client->broken)
			return fail_refused(task, "so many tries",
					    "the agent holds too many other keys; use key_file");
	}
	key = NULL;
	while (!ssh_has_rsa_sha2() && !task->client->broken &&
	       libssh2_agent_get_identity(agent, &key, key) == 0)
		if (rsa_is_public_key(key->blob, key->blob_len) &&
		    rsa_log_in_by_agent(task, key->blob, key->blob_len))
			return 0;
	if (refused == 0)
		return fault_set(task->fault, FAULT_NO_CREDENTIALS,
				 "the SSH agent holds no keys; add the one for %s with ssh-add",
				 ssh_name(task));
	return fail_refused(task, "any of the agent's keys",
			    "check the user in belay.ini, and add the key with ssh-add");
}

static int use_agent(struct ssh_task *task)
{
	const char *socket = task->client->access->agent_socket;
	LIBSSH2_AGENT *agent = socket && *socket ? libssh2_agent_init(task->client->session) : NULL;
	int result;

	if (agent)
		libssh2_agent_set_identity_path(agent, socket);
	if (agent && libssh2_agent_connect(agent) == 0 && libssh2_agent_list_identities(agent) == 0)
		result = offer_identities(task, agent);
	else
		result = fault_set(task->fault, FAULT_NO_CREDENTIALS,
				   "%s needs an SSH agent, and none answers; start belay with "
				   "SSH_AUTH_SOCK naming one",
				   ssh_name(task));
	if (agent)
		libssh2_agent_free(agent);
	return result;
}

// Only a lone hidden prompt is taken to be for the password.
static LIBSSH2_USERAUTH_KBDINT_RESPONSE_FUNC(answer_prompt)
{
	const struct ssh_client *client = *abstract;

	(void)name, (void)name_len, (void)instruction, (void)instruction_len;
	if (num_prompts == 1 && !prompts[0].echo &&
	    (responses[0].text = strdup(client->access->secret)))
		responses[0].length = (unsigned)strlen(responses[0].text);
}

static int use_password(struct ssh_task *task)
{
	LIBSSH2_SESSION *session = task->client->session;
	const char *user = task->client->access->user, *secret = task->client->access->secret;
	const char *ways;
	ssize_t result;

	(void)SSH_AWAIT(task, ssh_error_of(task, ways = libssh2_userauth_list(
							 session, user, (unsigned)strlen(user))));
	if (!ways)
		return libssh2_userauth_authenticated(session) ? 0 : ssh_lost(task);
	if (strstr(ways, "password"))
		result = SSH_AWAIT(task, libssh2_userauth_password(session, user, secret));
	else if (strstr(ways, "keyboard-interactive"))
		result = SSH_AWAIT(
			task, libssh2_userauth_keyboard_interactive(session, user, answer_prompt));
	else
		return fail_refused(task, "passwords", "use key_file or agent");
	if (result == 0)
		return 0;
	// Sending a wrong password again would bring the account nearer to being locked.
	task->committed = true;
	if (task->client->broken)
		return ssh_lost(task);
	return fail_refused(task, "the password",
			    result == LIBSSH2_ERROR_PASSWORD_EXPIRED
				    ? "it has expired; the user must log in and change it"
				    : "check the user in belay.ini, and what password_ref names");
}

static int log_in(struct ssh_task *task)
{
	const struct storage_access *access = task->client->access;
	int result;

	if (access->key_file)
		result = use_key_file(task);
	else if (access->secret)
		result = use_password(task);
	else
		result = use_agent(task);
	// libssh2 tries a key as each type in turn, and libcurl would find those errors.
	ERR_clear_error();
	return result;
}

int ssh_connect(struct ssh_task *task)
{
	struct ssh_client *client = task->client;

	if (ssh_check(task) < 0)
		return -1;
	if (client->session && !client->broken)
		return 0;
	if (ssh_reach_pinned(task) == 0 && log_in(task) == 0)
		return 0;
	ssh_hang_up(client);
	return -1;
}

int ssh_check_key_file(const struct storage_call *call)
{
	struct ssh_client client = { .access = call->access, .socket = -1 };
	char text[LARGEST_KEY_FILE] = "";
	bool is_locked = false;
	struct ssh_task task;
	int result;

	ssh_begin(&task, (struct storage *)&client, call);
	if ((result = read_key_file(&task, text)) == 0 && !ssh_has_rsa_sha2())
		EVP_PKEY_free(rsa_read_key(text, "", &is_locked));
	explicit_bzero(text, sizeof(text));
	ERR_clear_error();
	if (is_locked)
		result = fault_set(task.fault, FAULT_NO_CREDENTIALS, LOCKED_RSA_ADVICE);
	return ssh_finish(&task, result);
}
