// SPDX-License-Identifier: MIT
// Sends `aws s3` and `aws s3api` to the run's endpoint. Before version 2.13, aws ignores
// AWS_ENDPOINT_URL_S3; and a run in which the user's own AWS keys are exposed has those in its
// environment. Every other command reaches aws unchanged.
#include "common/macros.h"
#include "policy/client/endpoint-address.h"
#include "shims/real.h"

#include <stdio.h>
#include <stdlib.h>

// The global options whose value is the next word, which may be "s3".
static bool takes_value(const char *option)
{
	static const char *const options[] = {
		"--ca-bundle",
		"--cli-binary-format",
		"--cli-connect-timeout",
		"--cli-error-format",
		"--cli-read-timeout",
		"--color",
		"--endpoint-url",
		"--output",
		"--profile",
		"--query",
		"--region",
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strcmp(option, options[i]) == 0)
			return true;
	return false;
}

static bool is_for_s3(char *const words[])
{
	while (*words && **words == '-')
		words += takes_value(*words) && words[1] ? 2 : 1;
	return *words && (strcmp(*words, "s3") == 0 || strcmp(*words, "s3api") == 0);
}

int main(int argc, char *argv[])
{
	static char storage[SETTINGS_SIZE];
	const char *run = getenv(SETTINGS_VARIABLE);
	struct endpoint_address address;
	struct settings settings;
	char **words;
	int status;

	if (argc < 2 || !is_for_s3(argv + 1) || !run ||
	    settings_decode(&settings, run, storage) < 0 ||
	    !endpoint_address_parse(&address, getenv(ENDPOINT_VARIABLE)))
		return real_exec("aws", argv);
	words = calloc((size_t)argc + 3, sizeof(*words));
	if (!words || endpoint_use_keys(&address, &settings) < 0) {
		perror("aws");
		free(words);
		return EXIT_FAILURE;
	}
	// First, so that an --endpoint-url of the caller's own still wins.
	words[0] = argv[0];
	words[1] = (char *)"--endpoint-url";
	words[2] = address.url;
	memcpy(words + 3, argv + 1, (size_t)(argc - 1) * sizeof(*words));
	status = real_exec("aws", words);
	free(words);
	return status;
}
