// SPDX-License-Identifier: MIT
// Logins by RSA with SHA-2, for libssh2 1.10. That signs by SHA-1 alone, which OpenSSH 8.8 and
// later refuse, but it lets its caller sign instead.
#ifndef BELAY_SSH_RSA_H
#define BELAY_SSH_RSA_H

#include "backends/ssh/task.h"

#include <openssl/evp.h>

// Whether a public key in SSH's encoding is RSA.
bool rsa_is_public_key(const unsigned char *blob, size_t size);
// Returns NULL unless the text of a key file is an RSA key that can be read. *is_locked is set if
// it is one in OpenSSH's format with a passphrase, which OpenSSL cannot open.
EVP_PKEY *rsa_read_key(const char *text, const char *passphrase, bool *is_locked);

// Both return whether the server has let the account in.
bool rsa_log_in_by_key(struct ssh_task *task, EVP_PKEY *key);
bool rsa_log_in_by_agent(struct ssh_task *task, const unsigned char *blob, size_t size);

#endif
