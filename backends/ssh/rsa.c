// SPDX-License-Identifier: MIT
// libssh2 takes the signature's algorithm from the type inside the public key. So the key is sent
// with "rsa-sha2-512" for its type, which OpenSSH reads as RSA.
#include "backends/ssh/rsa.h"

#include "backends/ssh/packet.h"
#include "common/sys.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#define KEY_TYPE "ssh-rsa"
#define ALGORITHM "rsa-sha2-512"
// PROTOCOL.key in OpenSSH's source.
#define KEY_MAGIC "openssh-key-v1"
// draft-miller-ssh-agent
#define AGENT_SIGN_REQUEST 13
#define AGENT_SIGN_RESPONSE 14
#define AGENT_RSA_SHA2_512 4
// Of a signature, or a number of a key. OpenSSH takes up to 16384 bits.
#define LONGEST_NUMBER 2048
#define LONGEST_PACKET (8 * LONGEST_NUMBER)

struct signer {
	EVP_PKEY *key; // or NULL for the agent
	const char *agent_socket;
	struct packet blob; // the public key
};

bool rsa_is_public_key(const unsigned char *blob, size_t size)
{
	return packet_take_name(&(struct packet){ blob, size }, KEY_TYPE);
}

// The private section has n, e and d first, and a signature needs no more.
static EVP_PKEY *read_numbers(struct packet *section)
{
	static const char *const names[] = { OSSL_PKEY_PARAM_RSA_N, OSSL_PKEY_PARAM_RSA_E,
					     OSSL_PKEY_PARAM_RSA_D };
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	BIGNUM *numbers[COUNT_OF(names)] = { 0 };
	bool is_whole = context && builder;
	OSSL_PARAM *parameters = NULL;
	EVP_PKEY *key = NULL;

	for (size_t i = 0; i < COUNT_OF(names) && is_whole; i++) {
		struct packet number = packet_take_string(section);

		numbers[i] = BN_secure_new();
		is_whole = numbers[i] && BN_bin2bn(number.bytes, (int)number.size, numbers[i]) &&
			   OSSL_PARAM_BLD_push_BN(builder, names[i], numbers[i]);
	}
	if (is_whole && (parameters = OSSL_PARAM_BLD_to_param(builder)) &&
	    EVP_PKEY_fromdata_init(context) > 0)
		EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, parameters);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		BN_clear_free(numbers[i]);
	OSSL_PARAM_free(parameters);
	OSSL_PARAM_BLD_free(builder);
	EVP_PKEY_CTX_free(context);
	return key;
}

static EVP_PKEY *read_openssh_key(const unsigned char *bytes, size_t size, bool *is_locked)
{
	struct packet file, public_key, section;
	bool is_clear;

	if (size < sizeof(KEY_MAGIC) || memcmp(bytes, KEY_MAGIC, sizeof(KEY_MAGIC)) != 0)
		return NULL;
	file = (struct packet){ bytes + sizeof(KEY_MAGIC), size - sizeof(KEY_MAGIC) };
	is_clear = packet_take_name(&file, "none");
	packet_take_string(&file); // how the passphrase is stretched
	packet_take_string(&file);
	packet_take_number(&file); // one key
	public_key = packet_take_string(&file);
	section = packet_take_string(&file);
	*is_locked = !is_clear && rsa_is_public_key(public_key.bytes, public_key.size);
	packet_take_number(&section); // two check numbers
	packet_take_number(&section);
	return is_clear && packet_take_name(&section, KEY_TYPE) ? read_numbers(&section) : NULL;
}

EVP_PKEY *rsa_read_key(const char *text, const char *passphrase, bool *is_locked)
{
	BIO *as_pem = BIO_new_mem_buf(text, -1), *as_openssh = BIO_new_mem_buf(text, -1);
	char *name = NULL, *header = NULL;
	unsigned char *bytes = NULL;
	EVP_PKEY *key = NULL;
	long size = 0;

	*is_locked = false;
	if (as_pem)
		key = PEM_read_bio_PrivateKey(as_pem, NULL, NULL, (void *)passphrase);
	if (!key && as_openssh && PEM_read_bio(as_openssh, &name, &header, &bytes, &size))
		key = read_openssh_key(bytes, (size_t)size, is_locked);
	OPENSSL_clear_free(bytes, (size_t)size);
	OPENSSL_free(header);
	OPENSSL_free(name);
	BIO_free(as_openssh);
	BIO_free(as_pem);
	if (key && EVP_PKEY_is_a(key, "RSA") && EVP_PKEY_get_size(key) <= LONGEST_NUMBER)
		return key;
	EVP_PKEY_free(key);
	return NULL;
}

// These two return the signature's size, or 0.

static size_t sign_by_key(const struct signer *signer, const unsigned char *data, size_t data_size,
			  unsigned char *signature)
{
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	size_t size = LONGEST_NUMBER;

	if (!context || EVP_DigestSignInit(context, NULL, EVP_sha512(), NULL, signer->key) <= 0 ||
	    EVP_DigestSign(context, signature, &size, data, data_size) <= 0)
		size = 0;
	EVP_MD_CTX_free(context);
	return size;
}

// The reply takes the request's place. It is empty on failure.
static struct packet ask_agent(const char *path, struct text *request)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct packet reply = { (unsigned char *)request->bytes, sizeof(uint32_t) };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	uint32_t size = 0;

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    sys_write_all(fd, request->bytes, request->length) == 0 &&
	    recv(fd, request->bytes, sizeof(size), MSG_WAITALL) == sizeof(size))
		size = packet_take_number(&reply);
	if (size > 0 &&
	    (size > request->size || recv(fd, request->bytes, size, MSG_WAITALL) != (ssize_t)size))
		size = 0;
	sys_close(fd);
	return (struct packet){ (unsigned char *)request->bytes, size };
}

static size_t sign_by_agent(const struct signer *signer, const unsigned char *data,
			    size_t data_size, unsigned char *signature)
{
	char buffer[LONGEST_PACKET];
	struct text request = TEXT_OVER(buffer);
	struct packet reply;

	packet_add_number(&request, 0);
	text_add_char(&request, AGENT_SIGN_REQUEST);
	packet_add_bytes(&request, signer->blob.bytes, signer->blob.size);
	packet_add_bytes(&request, data, data_size);
	packet_add_number(&request, AGENT_RSA_SHA2_512);
	packet_set_length(&request);
	reply = ask_agent(signer->agent_socket, &request);
	if (reply.size == 0 || *reply.bytes != AGENT_SIGN_RESPONSE)
		return 0;
	reply = packet_take_string(&(struct packet){ reply.bytes + 1, reply.size - 1 });
	if (!packet_take_name(&reply, ALGORITHM))
		return 0;
	reply = packet_take_string(&reply);
	if (reply.size > LONGEST_NUMBER)
		return 0;
	memcpy(signature, reply.bytes, reply.size);
	return reply.size;
}

static LIBSSH2_USERAUTH_PUBLICKEY_SIGN_FUNC(sign)
{
	const struct signer *signer = *abstract;

	(void)session;
	if (!(*sig = malloc(LONGEST_NUMBER)))
		return -1;
	*sig_len = (signer->key ? sign_by_key : sign_by_agent)(signer, data, data_len, *sig);
	if (*sig_len > 0)
		return 0;
	free(*sig);
	return -1;
}

static bool log_in(struct ssh_task *task, struct signer *signer)
{
	struct packet numbers = signer->blob;
	char buffer[LONGEST_PACKET];
	struct text relabelled = TEXT_OVER(buffer);
	void *context = signer;

	packet_take_string(&numbers);
	packet_add_string(&relabelled, ALGORITHM);
	text_add_bytes(&relabelled, (const char *)numbers.bytes, numbers.size);
	return SSH_AWAIT(task, libssh2_userauth_publickey(task->client->session,
							  task->client->access->user,
							  (unsigned char *)buffer,
							  relabelled.length, sign, &context)) == 0;
}

// OpenSSL's MPI format is SSH's mpint.
static void add_parameter(struct text *blob, const EVP_PKEY *key, const char *name)
{
	unsigned char bytes[LONGEST_NUMBER + 8];
	BIGNUM *number = NULL;

	if (EVP_PKEY_get_bn_param(key, name, &number) && BN_num_bytes(number) <= LONGEST_NUMBER)
		text_add_bytes(blob, (char *)bytes, (size_t)BN_bn2mpi(number, bytes));
	BN_free(number);
}

bool rsa_log_in_by_key(struct ssh_task *task, EVP_PKEY *key)
{
	char buffer[LONGEST_PACKET];
	struct text blob = TEXT_OVER(buffer);

	packet_add_string(&blob, KEY_TYPE);
	add_parameter(&blob, key, OSSL_PKEY_PARAM_RSA_E);
	add_parameter(&blob, key, OSSL_PKEY_PARAM_RSA_N);
	return log_in(task,
		      &(struct signer){ key, .blob = { (unsigned char *)buffer, blob.length } });
}

bool rsa_log_in_by_agent(struct ssh_task *task, const unsigned char *blob, size_t size)
{
	return log_in(task,
		      &(struct signer){ NULL, task->client->access->agent_socket, { blob, size } });
}
