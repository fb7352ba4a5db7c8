// SPDX-License-Identifier: MIT
#include "backends/ssh/login.h"

#include "backends/ssh/hostkey.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_KEY_FILE (64 * 1024)
#define RSA_ADVICE                                                                                 \
	"libssh2 1.10 signs with RSA keys by SHA-1, which OpenSSH 8.8 and later refuse; use an "   \
	"ed25519 key, or build belay with libssh2 1.11"

// How a public key in SSH's own format begins.
static const char rsa_tag[] = "\0\0\0\7ssh-rsa";

static bool holds_rsa_tag(const void *bytes, size_t size)
{
	return memmem(bytes, size, rsa_tag, sizeof(rsa_tag) - 1) != NULL;
}

static bool is_rsa_key(const char *text, const char *passphrase)
{
	BIO *as_pem = BIO_new_mem_buf(text, -1), *as_openssh = BIO_new_mem_buf(text, -1);
	EVP_PKEY *key =
		as_pem ? PEM_read_bio_PrivateKey(as_pem, NULL, NULL, (void *)passphrase) : NULL;
	bool rsa = key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA;
	char *name = NULL, *header = NULL;
	unsigned char *bytes = NULL;
	long size = 0;

	// OpenSSH's format has the public key in the clear.
	if (!key && as_openssh && PEM_read_bio(as_openssh, &name, &header, &bytes, &size))
		rsa = holds_rsa_tag(bytes, (size_t)size);
	OPENSSL_clear_free(bytes, (size_t)size);
	OPENSSL_free(header);
	OPENSSL_free(name);
	EVP_PKEY_free(key);
	BIO_free(as_openssh);
	BIO_free(as_pem);
	return rsa;
}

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
	if (!ssh_has_rsa_sha2() && is_rsa_key(text, passphrase))
		return fail_refused(task, "the key", RSA_ADVICE);
	return fail_refused(task, "the key",
			    "check the user in belay.ini, and that account's authorized_keys");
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
	bool has_rsa = false;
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
		has_rsa |= holds_rsa_tag(key->blob, key->blob_len);
	}
	if (refused == 0)
		return fault_set(task->fault, FAULT_NO_CREDENTIALS,
				 "the SSH agent holds no keys; add the one for %s with ssh-add",
				 ssh_name(task));
	return fail_refused(task, "any of the agent's keys",
			    has_rsa && !ssh_has_rsa_sha2()
				    ? RSA_ADVICE
				    : "check the user in belay.ini, and add the key with ssh-add");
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
