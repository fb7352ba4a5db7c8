// SPDX-License-Identifier: MIT
// Usage: sshcall OPERATION [ARGUMENT...] [OPERATION [ARGUMENT...]]...
// Calls the SSH backend, all on one handle. The access comes from the SSH_ variables of main, and a
// call is cancelled once the file $CANCEL exists or $CANCEL_AFTER bytes have moved. A fault goes to
// standard error and makes the status 1. How a command ended is added to the file $OUTCOME.
#include "backends/ssh/ssh.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct storage *handle;
static struct fault fault;
static struct storage_call call;

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static uint64_t number(const char *digits, uint64_t otherwise)
{
	return digits ? strtoull(digits, NULL, 10) : otherwise;
}

static bool progress(int64_t bytes, void *context)
{
	static int64_t moved;
	const char *flag = setting("CANCEL"), *hook = setting("MIDWAY");

	(void)context;
	if (hook && moved == 0 && bytes > 0 && system(hook) != 0) // NOLINT(cert-env33-c)
		abort();
	moved += bytes;
	return (uint64_t)moved <= number(setting("CANCEL_AFTER"), UINT64_MAX) &&
	       !(flag && access(flag, F_OK) == 0);
}

static int run_exec(char **words)
{
	static const char *const endings[] = { "exited",   "signalled", "timed-out",
					       "too-much", "cancelled", "output-closed" };
	const struct ssh_command command = {
		words[0],
		setting("FOLDER"),
		0,
		1,
		2,
		number(setting("TIMEOUT"), 0),
		.max_output = number(setting("MAX_OUTPUT"), 0),
	};
	struct ssh_outcome outcome;
	FILE *record;

	if (ssh_exec(handle, &call, &command, &outcome) < 0)
		return -1;
	if (!(record = fopen(setting("OUTCOME"), "a")))
		abort();
	fputs(endings[outcome.ending], record);
	if (outcome.ending == SSH_EXITED)
		fprintf(record, " %d", outcome.status);
	fprintf(record, "%s%s%s\n", *outcome.signal ? " " : "", outcome.signal,
		outcome.lingers ? " lingers" : "");
	return fclose(record);
}

static int run_scan(char **words)
{
	struct ssh_host_keys found;

	(void)words;
	if (ssh_scan(&call, &found) < 0)
		return -1;
	for (size_t i = 0; i < found.count; i++)
		printf("%s %s\n", found.keys[i].type, found.keys[i].fingerprint);
	return 0;
}

static int run_resolve(char **words)
{
	char *canonical;

	if (ssh_resolve(handle, &call, words[0], &canonical) < 0)
		return -1;
	puts(canonical);
	free(canonical);
	return 0;
}

static int run_list(char **words)
{
	const struct storage_listing listing = { words[0],
						 .most = number(setting("MOST"), SIZE_MAX) };
	struct storage_page page;

	if (ssh_backend.list(handle, &call, &listing, &page) < 0)
		return -1;
	for (const struct storage_entry *entry = page.entries; entry < page.entries + page.count;
	     entry++)
		if (entry->directory || entry->link)
			printf("%s%s\n", entry->path, entry->link ? "@" : "");
		else
			printf("%s %" PRIu64 "\n", entry->path, entry->size);
	if (page.truncated)
		puts("...");
	storage_page_clear(&page);
	return 0;
}

// PATH OFFSET MOST. With $HASH, the SHA-256 follows the bytes.
static int run_read(char **words)
{
	char sha256[SSH_SHA256_SIZE] = "";
	struct ssh_range range = { number(words[1], 0), number(words[2], 0),
				   .sha256 = setting("HASH") ? sha256 : NULL };
	int result;

	if (!(range.bytes = malloc(range.most + 1)))
		abort();
	if ((result = ssh_read(handle, &call, words[0], &range)) == 0) {
		fwrite(range.bytes, 1, range.length, stdout);
		fputs(sha256, stdout);
	}
	free(range.bytes);
	return result;
}

// PATH LOCAL_FILE, as for create and replace.
static int run_get(char **words)
{
	int fd = open(words[1], O_WRONLY | O_CREAT | O_TRUNC, 0666);
	struct storage_entry entry = { 0 };
	int result = ssh_backend.stat(handle, &call, words[0], &entry, NULL);

	if (result == 0)
		result = ssh_backend.download(handle, &call, &entry, fd);
	storage_entry_clear(&entry);
	close(fd);
	return result;
}

static int upload(char **words, enum storage_write write)
{
	int fd = open(words[1], O_RDONLY);
	int result = ssh_backend.upload(handle, &call, words[0], fd,
					(uint64_t)lseek(fd, 0, SEEK_END), NULL, write);

	close(fd);
	return result;
}

static int run_create(char **words)
{
	return upload(words, STORAGE_CREATE);
}

static int run_replace(char **words)
{
	return upload(words, STORAGE_OVERWRITE);
}

static int run_mkdir(char **words)
{
	return ssh_backend.mkdir(handle, &call, words[0]);
}

static int run_remove(char **words)
{
	bool removed;

	return ssh_backend.remove(handle, &call, (const char *const *)words, 1, &removed);
}

// A command on this machine, between two calls.
static int run_here(char **words)
{
	int status = system(words[0]); // NOLINT(cert-env33-c)

	return status == 0 ? 0 : fault_set(&fault, FAULT_USAGE, "failed");
}

static const struct operation {
	const char *name;
	int word_count;
	int (*run)(char **words);
} operations[] = {
	{ "exec", 1, run_exec },       { "scan", 0, run_scan },   { "resolve", 1, run_resolve },
	{ "list", 1, run_list },       { "read", 3, run_read },   { "get", 2, run_get },
	{ "create", 2, run_create },   { "mkdir", 1, run_mkdir }, { "remove", 1, run_remove },
	{ "replace", 2, run_replace }, { "here", 1, run_here },
};

static const struct operation *find(const char *name, int words_left)
{
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		if (strcmp(operations[i].name, name) == 0 && operations[i].word_count <= words_left)
			return &operations[i];
	fprintf(stderr, "sshcall: bad operation %s\n", name);
	exit(2);
}

int main(int argc, char **argv)
{
	static struct storage_access access;
	int status = 0;

	access = (struct storage_access){
		.alias = "gpu",
		.host = "127.0.0.1",
		.port = (unsigned)number(setting("SSH_PORT"), 0),
		.user = setting("SSH_USER"),
		.secret = setting("SSH_SECRET"),
		.fingerprints = setting("SSH_FINGERPRINT"),
		.key_file = setting("SSH_KEY"),
		.agent_socket = setting("SSH_AGENT"),
		.root = setting("SSH_ROOT"),
		.stall_seconds = number(setting("SSH_STALL"), 30),
	};
	signal(SIGPIPE, SIG_IGN);
	call = (struct storage_call){ &access, progress, NULL, .fault = &fault };
	if (!(handle = ssh_backend.open(&access)))
		abort();
	for (int i = 1; i < argc;) {
		const struct operation *operation = find(argv[i], argc - i - 1);

		if (operation->run(argv + i + 1) < 0) {
			fprintf(stderr, "%s: %s\n", fault_name(fault.code), fault.message);
			status = 1;
		}
		fflush(stdout);
		i += operation->word_count + 1;
	}
	ssh_backend.close(handle);
	return status;
}
