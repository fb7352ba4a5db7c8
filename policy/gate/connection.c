// SPDX-License-Identifier: MIT
#include "policy/gate/connection.h"

#include "backends/ssh/ssh.h"
#include "common/text.h"
#include "policy/credentials/credentials.h"
#include "policy/credentials/profile.h"
#include "policy/gate/workers.h"

#include <stdlib.h>
#include <sys/param.h>

// A stock client has this many requests under way at once, and each new connection costs a
// handshake.
#define MOST_IDLE 256
// Anything shorter would blot out pieces of ordinary words.
#define SHORTEST_BLOTTED 4

#define STRINGS_OF(access)                                                                         \
	{                                                                                          \
		&(access)->endpoint, &(access)->region, &(access)->bucket, &(access)->host,        \
			&(access)->ca_file, &(access)->user, &(access)->secret,                    \
			&(access)->session_token, &(access)->alias, &(access)->fingerprints,       \
			&(access)->key_file, &(access)->agent_socket, &(access)->root,             \
			&(access)->encryption, &(access)->kms_key, &(access)->storage_class        \
	}

struct connection {
	struct connection *next;
	char *name;
	const struct storage_backend *backend;
	struct storage_access access; // owns its strings
	struct storage_findings findings;
	unsigned users;
	struct storage *idle[MOST_IDLE];
	size_t idle_count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct connection *connections;

const struct storage_backend *connection_backend(const struct config_storage *section)
{
	static const struct storage_backend *const backends[STORAGE_KIND_COUNT] = {
		[STORAGE_S3] = &s3_backend,
		[STORAGE_FDS] = &fds_backend,
		[STORAGE_FTP] = &ftp_backend,
		[STORAGE_SSH] = &ssh_backend,
	};

	return backends[section->kind];
}

static void destroy(struct connection *connection)
{
	const char **strings[] = STRINGS_OF(&connection->access);

	while (connection->idle_count > 0)
		connection->backend->close(connection->idle[--connection->idle_count]);
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		credentials_free((char *)*strings[i]);
	free(connection->name);
	free(connection);
}

static char *look_up(struct request *request, const char *reference)
{
	const char *config = request->gate->settings->config_dir;
	const struct credential_sources sources = { request->gate->environment, config,
						    request->gate->project };

	return credentials_find(&sources, reference, &request->fault);
}

static int find_credentials(struct request *request, const struct config_storage *section,
			    struct storage_access *access)
{
	struct fault *fault = &request->fault;

	if (section->profile) {
		struct profile_keys keys;
		int result =
			profile_find(section->profile, request->gate->environment, &keys, fault);

		access->user = keys.access_key;
		access->secret = keys.secret_key;
		access->session_token = keys.session_token;
		return result;
	}
	if (!(access->user = look_up(request, section->user_ref)) ||
	    !(access->secret = look_up(request, section->secret_ref)))
		return -1;
	if (section->session_token_ref &&
	    !(access->session_token = look_up(request, section->session_token_ref)) &&
	    !(section->token_is_optional && fault->code == FAULT_NO_CREDENTIALS))
		return -1;
	fault->code = FAULT_NONE;
	return 0;
}

// With copies of the strings.
static struct connection *create(struct request *request, const char *name,
				 const struct storage_backend *backend,
				 const struct storage_access *access)
{
	struct connection *connection = calloc(1, sizeof(*connection));
	bool whole = connection && (connection->name = strdup(name));

	if (whole) {
		const char **strings[] = STRINGS_OF(&connection->access);

		connection->backend = backend;
		connection->access = *access;
		connection->access.findings = &connection->findings;
		connection->access.multipart_threshold =
			request->config->remote.multipart_threshold;
		connection->access.stall_seconds = request->config->remote.stall_timeout;
		for (size_t i = 0; i < COUNT_OF(strings); i++)
			if (*strings[i] && !(*strings[i] = strdup(*strings[i])))
				whole = false;
	}
	if (whole)
		return connection;
	fault_errno(&request->fault, "cannot connect");
	if (connection)
		destroy(connection);
	return NULL;
}

static bool same_string(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool connection_is_same(const struct connection *a, const struct connection *b)
{
	const struct storage_access *ours = &a->access, *theirs = &b->access;

	return a->backend == b->backend && same_string(ours->endpoint, theirs->endpoint) &&
	       same_string(ours->bucket, theirs->bucket) && same_string(ours->host, theirs->host) &&
	       ours->port == theirs->port && same_string(ours->root, theirs->root) &&
	       ((a->backend->capabilities & STORAGE_BUCKETS) ||
		same_string(ours->user, theirs->user));
}

struct storage_findings *connection_findings(struct connection *connection)
{
	return &connection->findings;
}

bool connection_is_warm(const struct connection *connection)
{
	bool warm;

	pthread_mutex_lock(&lock);
	warm = connection->idle_count >= MOST_SPARES;
	pthread_mutex_unlock(&lock);
	return warm;
}

static bool is_interchangeable(const struct connection *a, const struct connection *b)
{
	const struct storage_access *ours = &a->access, *theirs = &b->access;

	return connection_is_same(a, b) && same_string(ours->region, theirs->region) &&
	       same_string(ours->ca_file, theirs->ca_file) &&
	       same_string(ours->user, theirs->user) && same_string(ours->secret, theirs->secret) &&
	       same_string(ours->session_token, theirs->session_token) &&
	       same_string(ours->fingerprints, theirs->fingerprints) &&
	       same_string(ours->key_file, theirs->key_file) &&
	       same_string(ours->agent_socket, theirs->agent_socket) &&
	       same_string(ours->encryption, theirs->encryption) &&
	       same_string(ours->kms_key, theirs->kms_key) &&
	       same_string(ours->storage_class, theirs->storage_class) &&
	       ours->path_style == theirs->path_style && ours->tls == theirs->tls &&
	       ours->multipart_threshold == theirs->multipart_threshold &&
	       ours->stall_seconds == theirs->stall_seconds;
}

// Returns `fresh`, or a known connection in its place.
static struct connection *share(struct connection *fresh)
{
	struct connection *found = NULL, *outdated = NULL;

	pthread_mutex_lock(&lock);
	for (struct connection **link = &connections; *link && !found;) {
		struct connection *known = *link;
		bool namesake =
			known->backend == fresh->backend && strcmp(known->name, fresh->name) == 0;

		if (namesake && is_interchangeable(known, fresh)) {
			found = known;
		} else if (namesake && known->users == 0 && !outdated) {
			outdated = known;
			*link = known->next;
		} else {
			link = &known->next;
		}
	}
	if (!found) {
		fresh->next = connections;
		connections = found = fresh;
	}
	found->users++;
	pthread_mutex_unlock(&lock);
	if (outdated)
		destroy(outdated);
	if (found != fresh)
		destroy(fresh);
	return found;
}

struct connection *connection_get(struct request *request, const struct config_storage *section)
{
	struct connection *fresh =
		create(request, section->name, connection_backend(section), &section->access);

	if (fresh && find_credentials(request, section, &fresh->access) == 0)
		return share(fresh);
	if (fresh)
		destroy(fresh);
	return NULL;
}

static const char *agent_socket(const struct gate *gate)
{
	static const char prefix[] = "SSH_AUTH_SOCK=";

	for (char *const *variable = gate->environment; *variable; variable++)
		if (text_starts_with(*variable, prefix))
			return *variable + strlen(prefix);
	return NULL;
}

static char *join_fingerprints(const struct config_list *pins)
{
	size_t size = pins->count * SSH_FINGERPRINT_SIZE + 1;
	char *buffer = malloc(size);
	struct text joined;

	if (!buffer)
		return NULL;
	joined = text_over(buffer, size);
	for (size_t i = 0; i < pins->count; i++) {
		text_add(&joined, i ? " " : "");
		text_add(&joined, pins->items[i]);
	}
	return buffer;
}

struct connection *connection_get_ssh(struct request *request, const struct config_host *host,
				      const struct config_root *root)
{
	const char *reference = host->key_file ? host->passphrase_ref : host->password_ref;
	char *pins = join_fingerprints(&host->fingerprints), *secret = NULL;
	struct connection *fresh = NULL;

	if (!pins) {
		fault_errno(&request->fault, "cannot connect");
	} else if (!reference || (secret = look_up(request, reference))) {
		const struct storage_access access = {
			.alias = host->name,
			.host = host->host,
			.port = host->port,
			.user = host->user,
			.secret = secret,
			.fingerprints = pins,
			.key_file = host->key_file,
			.cache = request->gate->settings->data,
			.agent_socket = host->agent ? agent_socket(request->gate) : NULL,
			.root = root ? root->path : NULL,
		};

		fresh = create(request, root ? root->name : host->name, &ssh_backend, &access);
	}
	credentials_free(secret);
	free(pins);
	return fresh ? share(fresh) : NULL;
}

// Spare logins are given back, since the user's own clients need them too.
void connection_put(struct connection *connection)
{
	struct storage *spare[MOST_IDLE];
	const struct storage_backend *backend;
	size_t count = 0;

	if (!connection)
		return;
	pthread_mutex_lock(&lock);
	backend = connection->backend;
	if (--connection->users == 0)
		spares_close(&connection->findings.spares);
	while (connection->users == 0 && backend->connect && connection->idle_count > FEW_WORKERS)
		spare[count++] = connection->idle[--connection->idle_count];
	pthread_mutex_unlock(&lock);
	while (count > 0)
		backend->close(spare[--count]);
}

int lease_begin(struct lease *lease, struct request *request, struct connection *connection,
		enum lease_use use, struct fault *fault)
{
	*lease = (struct lease){
		connection,
		connection->backend,
		.call = { &connection->access,
			  use == LEASE_TO_TRANSFER ? request_count : request_watch, request,
			  fault },
	};
	if (request_check(request, fault) < 0)
		return -1;
	pthread_mutex_lock(&lock);
	if (connection->idle_count > 0)
		lease->storage = connection->idle[--connection->idle_count];
	pthread_mutex_unlock(&lock);
	if (!lease->storage)
		lease->storage = connection->backend->open(&connection->access);
	return lease->storage ? 0
			      : fault_set(fault, FAULT_IO_ERROR,
					  "cannot set up a connection: out of memory");
}

static void blot_out(char *message, const char *secret)
{
	size_t length = secret ? strlen(secret) : 0;

	while (length >= SHORTEST_BLOTTED && (message = strstr(message, secret))) {
		memset(message, '*', 3);
		memmove(message + 3, message + length, strlen(message + length) + 1);
		message += 3;
	}
}

int lease_end(struct lease *lease, int result)
{
	struct connection *connection = lease->connection;
	struct fault *fault = lease->call.fault;

	pthread_mutex_lock(&lock);
	if (connection->idle_count < MOST_IDLE) {
		connection->idle[connection->idle_count++] = lease->storage;
		lease->storage = NULL;
	}
	pthread_mutex_unlock(&lock);
	if (lease->storage)
		lease->backend->close(lease->storage);
	if (result < 0) {
		blot_out(fault->message, connection->access.session_token);
		blot_out(fault->message, connection->access.secret);
		// An SSH account's name is no credential, and is often part of a file's.
		if (connection->backend != &ssh_backend)
			blot_out(fault->message, connection->access.user);
	}
	return result;
}

struct login {
	struct lease lease;
	struct fault fault;
	bool leased, worked;
};

static int try_login(size_t index, void *context, struct fault *fault)
{
	struct login *login = (struct login *)context + index;
	struct lease *lease = &login->lease;
	struct storage_entry top = { 0 };

	(void)fault;
	if (login->leased && lease->backend->connect)
		login->worked = lease->backend->connect(lease->storage, &lease->call) == 0;
	else if (login->leased)
		login->worked = LEASED(lease, stat, "", &top, NULL) == 0;
	storage_entry_clear(&top);
	return 0;
}

size_t connection_log_in(struct connection *connection, struct request *request, size_t wanted)
{
	struct login logins[MOST_LOGINS] = { 0 };
	size_t count = 0;

	wanted = MIN(wanted, MOST_LOGINS);
	for (size_t i = 0; i < wanted; i++)
		logins[i].leased = lease_begin(&logins[i].lease, request, connection, LEASE_TO_LOOK,
					       &logins[i].fault) == 0;
	workers_run(request, wanted, wanted, try_login, logins);
	for (size_t i = 0; i < wanted; i++) {
		count += logins[i].worked;
		if (logins[i].worked)
			lease_end(&logins[i].lease, 0);
		else if (logins[i].leased)
			connection->backend->close(logins[i].lease.storage);
	}
	return MAX(count, 1);
}
