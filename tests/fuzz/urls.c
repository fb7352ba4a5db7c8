// SPDX-License-Identifier: MIT
// Input: a remote URL, which also serves as the path of an scp operand.
#include "tests/fuzz/fuzz.h"

#include "common/text.h"
#include "policy/rules/roots.h"
#include "policy/rules/urls.h"

#include <stdlib.h>

#define RULES "allow = logs/\ndeny = logs/audit/\nauto = * logs/tmp/\n"

static const char policy[] =
	"[s3 a]\nbucket = one\n" RULES "[s3 b]\nbucket = one\ndisabled = yes\n"
	"[ftp f]\nhost = f.invalid\ntls = none\nuser_ref = FTP_USER\npassword_ref = FTP_PASS\n" RULES
	"[ssh lab]\nhost = lab.invalid\nuser = ann\nagent = yes\n"
	"fingerprint = SHA256:0000000000000000000000000000000000000000000\n"
	"[root lab:work]\npath = /work\naccess = read-write\n"
	"[root lab:data]\npath = /work/data\n";

static bool is_below(const char *path, const char *folder)
{
	return text_starts_with(path, folder) && path[strlen(folder)] == '/';
}

static void check_permitted(const struct location *location, enum reach reach,
			    const struct ruling *ruling)
{
	const struct config_storage *storage = location->storage;
	const char *path = location->path;

	REQUIRE(!storage->disabled && *path != '/' && has_no_dots(path) && !strpbrk(path, "\r\n"));
	if (storage->root) {
		REQUIRE(!(reach & REACH_WRITE) ||
			(storage->root->writable && !is_below(path, "data")));
		return;
	}
	REQUIRE(is_below(path, "logs") && !is_below(path, "logs/audit"));
	REQUIRE(!(reach & REACH_BELOW) || strcmp(path, "logs/") != 0);
	REQUIRE(!ruling->automatic || text_starts_with(path, "logs/tmp"));
}

static void check_url(const struct config *config, const char *url)
{
	struct location location;
	struct ruling ruling;
	struct fault fault;

	if (urls_locate(config, url, &location, &fault) < 0) {
		REQUIRE(is_fit_message(fault.message) && !strstr(fault.message, ":" CANARY "@"));
		return;
	}
	for (enum reach reach = 0; reach <= (REACH_WRITE | REACH_BELOW); reach++) {
		enum action action = reach & REACH_WRITE ? ACTION_UPLOAD : ACTION_DOWNLOAD;

		if (rules_decide(config, &location, action, reach, &ruling, &fault) == 0)
			check_permitted(&location, reach, &ruling);
		else
			REQUIRE(fault.code == FAULT_DENIED && is_fit_message(fault.message));
	}
}

void fuzz_urls(const char *input, size_t size)
{
	static struct config *config;
	struct fault fault;
	char *error, *url;

	(void)size;
	if (!config)
		config = fuzz_load_policy(policy, strlen(policy), &error);
	REQUIRE(config && !config->remote_error);
	check_url(config, input);
	url = roots_url(config, &config->hosts[0], "", input, &fault);
	if (url)
		check_url(config, url);
	else
		REQUIRE(is_fit_message(fault.message));
	free(url);
}
