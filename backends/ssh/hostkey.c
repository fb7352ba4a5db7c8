// SPDX-License-Identifier: MIT
#include "backends/ssh/hostkey.h"

#include "backends/ssh/transport.h"
#include "common/hash.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/text.h"

#include <inttypes.h>
#include <limits.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#define ALL_TYPES ((1U << SSH_KEY_TYPES) - 1)

static const struct key_type {
	int id;
	const char *name;
	const char *algorithms;
} key_types[SSH_KEY_TYPES] = {
	{ LIBSSH2_HOSTKEY_TYPE_ED25519, "ED25519", "ssh-ed25519" },
	{ LIBSSH2_HOSTKEY_TYPE_ECDSA_256, "ECDSA", "ecdsa-sha2-nistp256" },
	{ LIBSSH2_HOSTKEY_TYPE_ECDSA_384, "ECDSA", "ecdsa-sha2-nistp384" },
	{ LIBSSH2_HOSTKEY_TYPE_ECDSA_521, "ECDSA", "ecdsa-sha2-nistp521" },
	{ LIBSSH2_HOSTKEY_TYPE_RSA, "RSA", "rsa-sha2-512,rsa-sha2-256,ssh-rsa" },
};

static int dial_for(struct ssh_task *task, unsigned types)
{
	char buffer[256];
	struct text algorithms = TEXT_OVER(buffer);

	for (size_t i = 0; i < SSH_KEY_TYPES; i++)
		if (types & 1U << i) {
			text_add(&algorithms, algorithms.length ? "," : "");
			text_add(&algorithms, key_types[i].algorithms);
		}
	return ssh_dial(task, buffer);
}

// Returns the bit of the key's type, or 0 if it is none of `types`.
static unsigned read_key(LIBSSH2_SESSION *session, unsigned types, struct ssh_host_key *key)
{
	const char *hash = libssh2_hostkey_hash(session, LIBSSH2_HOSTKEY_HASH_SHA256);
	unsigned char base64[SSH_FINGERPRINT_SIZE];
	size_t length;
	int id;

	if (!hash || !libssh2_session_hostkey(session, &length, &id))
		return 0;
	EVP_EncodeBlock(base64, (const unsigned char *)hash, SHA256_DIGEST_LENGTH);
	snprintf(key->fingerprint, sizeof(key->fingerprint), "SHA256:%.43s", base64);
	for (size_t i = 0; i < SSH_KEY_TYPES; i++)
		if (key_types[i].id == id) {
			key->type = key_types[i].name;
			return types & 1U << i;
		}
	return 0;
}

// Adds the server's keys of these types to `seen`. At one that is among `pins` it stops, still
// connected, and returns 1.
static int probe_keys(struct ssh_task *task, unsigned types, const char *pins,
		      struct ssh_host_keys *seen)
{
	for (seen->count = 0; types; seen->count++) {
		struct ssh_host_key *key = &seen->keys[seen->count];
		int result = dial_for(task, types);
		unsigned type;

		if (result != 0)
			return result == SSH_NOTHING_IN_COMMON && seen->count > 0 ? 0 : -1;
		if (!(type = read_key(task->client->session, types, key)))
			return fault_set(task->fault, FAULT_HOST_KEY,
					 "%s showed a type of host key that was not asked for; "
					 "tell its administrator",
					 ssh_name(task));
		// Fingerprints are all of one length, so none is part of another.
		if (strstr(pins, key->fingerprint)) {
			task->client->pinned_type = type;
			return 1;
		}
		types &= ~type;
	}
	return 0;
}

static int fail_mismatch(struct ssh_task *task, const char *pins, const struct ssh_host_keys *seen)
{
	char buffer[SSH_KEY_TYPES * (SSH_FINGERPRINT_SIZE + 16)];
	struct text keys = TEXT_OVER(buffer);

	for (size_t i = 0; i < seen->count; i++) {
		text_add(&keys, i ? ", " : "");
		text_add(&keys, seen->keys[i].fingerprint);
		text_add(&keys, " (");
		text_add(&keys, seen->keys[i].type);
		text_add(&keys, ")");
	}
	return fault_set(task->fault, FAULT_HOST_KEY,
			 "%s does not have the pinned host key, so no login was tried: belay.ini "
			 "pins %s, and the server has %s; the user should find out why before "
			 "changing the pin%s",
			 ssh_name(task), shown(pins), buffer,
			 ssh_has_rsa_sha2() ? ""
					    : " (if it is of an RSA key, that needs libssh2 1.11)");
}

// Asking for the wrong type of key means hanging up before the login, and OpenSSH 9.8 and later
// block an address that often does so. So the right type is remembered, in a file for these pins.
static const char *hint_path(const struct storage_access *access, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/host-key-%016" PRIx64, access->cache,
		 hash_of_string(access->fingerprints));
	return path;
}

static unsigned read_hint(const struct storage_access *access)
{
	char path[PATH_MAX], algorithms[64];

	if (access->cache &&
	    sys_read_file(AT_FDCWD, hint_path(access, path), algorithms, sizeof(algorithms)) > 0)
		for (size_t i = 0; i < SSH_KEY_TYPES; i++)
			if (strcmp(algorithms, key_types[i].algorithms) == 0)
				return 1U << i;
	return 0;
}

static void write_hint(const struct storage_access *access, unsigned type)
{
	const char *algorithms = key_types[ffs((int)type) - 1].algorithms;
	char path[PATH_MAX];
	int fd;

	if (!access->cache)
		return;
	fd = sys_open(AT_FDCWD, hint_path(access, path), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW,
		      S_IRUSR | S_IWUSR);
	sys_write_all(fd, algorithms, strlen(algorithms));
	sys_close(fd);
}

int ssh_reach_pinned(struct ssh_task *task)
{
	struct ssh_client *client = task->client;
	const char *pins = client->access->fingerprints;
	struct ssh_host_keys seen;
	unsigned likely;
	int result;

	if (!pins || !*pins)
		return fault_set(
			task->fault, FAULT_BAD_CONFIG,
			"%s has no fingerprint; the user can add one with: belay check --scan %s --pin",
			ssh_name(task), ssh_name(task));
	likely = client->pinned_type ? client->pinned_type : read_hint(client->access);
	client->pinned_type = 0;
	if (likely && (result = probe_keys(task, likely, pins, &seen)) != 0 &&
	    (result > 0 || task->gave_up))
		return result > 0 ? 0 : -1;
	if ((result = probe_keys(task, ALL_TYPES, pins, &seen)) == 0)
		return fail_mismatch(task, pins, &seen);
	if (result > 0 && (likely || seen.count > 0))
		write_hint(client->access, client->pinned_type);
	return result > 0 ? 0 : -1;
}

int ssh_scan(const struct storage_call *call, struct ssh_host_keys *found)
{
	struct ssh_client client = { .access = call->access, .socket = -1 };
	struct ssh_task task;
	int result;

	ssh_begin(&task, (struct storage *)&client, call);
	do
		result = probe_keys(&task, ALL_TYPES, "", found);
	while (ssh_again(&task, result));
	ssh_hang_up(&client);
	return ssh_finish(&task, result);
}
