// SPDX-License-Identifier: MIT
// The keys are in files as well as in variables: some agents' clients drop every variable with KEY
// or SECRET in its name, and sh drops those that would name an rclone remote with a hyphen.
#include "cli/run/s3-clients.h"

#include "cli/run/rclone.h"
#include "cli/run/secrets.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/endpoint-address.h"

#include <errno.h>
#include <stdlib.h>

// An access key of KEY.SECTION confines its client to that section.
static void write_profile(FILE *out, const struct endpoint_address *address, const char *name,
			  const char *section)
{
	fprintf(out, "[%s]\naws_access_key_id = %s%s%s\naws_secret_access_key = %s\n\n", name,
		address->key, *section ? "." : "", section, address->secret);
}

// aws rejects a file in which a name comes twice.
static void write_new_profile(FILE *out, const struct endpoint_address *address,
			      struct config_list *written, const char *name, const char *section)
{
	if (!name || !*name || strpbrk(name, "]\r\n"))
		return;
	for (size_t i = 0; i < written->count; i++)
		if (strcmp(written->items[i], name) == 0)
			return;
	if (config_list_add(written, name) == 0)
		write_profile(out, address, name, section);
}

// A project's scripts may well name the profile that a section takes its keys from, and a login
// shell sets AWS_PROFILE again.
static void write_profiles(FILE *out, const struct endpoint_address *address,
			   const struct config *config)
{
	const struct config_storage *sections = config->storages;
	struct config_list written = { 0 };

	write_new_profile(out, address, &written, "default", "");
	for (size_t i = 0; i < config->storage_count; i++)
		if (sections[i].kind == STORAGE_S3)
			write_new_profile(out, address, &written, sections[i].name,
					  sections[i].name);
	for (size_t i = 0; i < config->storage_count; i++)
		write_new_profile(out, address, &written, sections[i].profile, "");
	write_new_profile(out, address, &written, getenv("AWS_PROFILE"), "");
	write_new_profile(out, address, &written, getenv("AWS_DEFAULT_PROFILE"), "");
	config_list_clear(&written);
}

// A nested run finds the file there already.
static int write_file(const char *path, enum endpoint_file file, const struct config *config,
		      const struct endpoint_address *address)
{
	int fd = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (!out) {
		sys_close(fd);
		return errno == EEXIST ? 0 : -1;
	}
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	if (file == ENDPOINT_AWS_FILE)
		write_profiles(out, address, config);
	else
		rclone_write_remotes(out, address, config);
	return fclose(out);
}

// botocore would send even a request for loopback to the proxy.
static int bypass_proxy(void)
{
	const char *list = getenv("no_proxy") ? getenv("no_proxy") : getenv("NO_PROXY");
	char *longer;
	int result;

	if (!getenv("http_proxy") && !getenv("HTTP_PROXY"))
		return 0;
	if (list && (strstr(list, "127.0.0.1") || strcmp(list, "*") == 0))
		return 0;
	if (asprintf(&longer, "%s%s127.0.0.1", list ? list : "", list && *list ? "," : "") < 0)
		return -1;
	result = setenv("no_proxy", longer, 1) | setenv("NO_PROXY", longer, 1);
	free(longer);
	return result;
}

// Without a region, clients ask the instance metadata service or the bucket for one.
static int set_region(const struct config *config)
{
	const char *region =
		getenv("AWS_REGION") ? getenv("AWS_REGION") : getenv("AWS_DEFAULT_REGION");
	const struct config_storage *first = NULL;

	for (size_t i = config->storage_count; i-- > 0;)
		if (config->storages[i].kind == STORAGE_S3)
			first = &config->storages[i];
	if (!region)
		region = first && first->access.region ? first->access.region
						       : ENDPOINT_DEFAULT_REGION;
	return setenv("AWS_REGION", region, 0) | setenv("AWS_DEFAULT_REGION", region, 0);
}

static int configure(const struct context *context, const struct endpoint_address *address)
{
	char paths[ENDPOINT_FILE_COUNT][PATH_MAX];

	for (enum endpoint_file file = 0; file < ENDPOINT_FILE_COUNT; file++)
		if (write_file(endpoint_file_path(paths[file], &context->settings, file), file,
			       context->config, address) < 0)
			return -1;
	if (setenv("AWS_ENDPOINT_URL_S3", address->url, 1) < 0 ||
	    setenv("S3_ENDPOINT_URL", address->url, 1) < 0 ||
	    rclone_configure(context, address, paths[ENDPOINT_RCLONE_FILE]) < 0 ||
	    bypass_proxy() < 0)
		return -1;
	if (secrets_exposes_aws(context))
		return 0;
	if (set_region(context->config) < 0)
		return -1;
	return endpoint_use_keys(address, &context->settings);
}

void s3_clients_configure(const struct context *context)
{
	struct endpoint_address address;

	if (context->settings.broker &&
	    endpoint_address_parse(&address, getenv(ENDPOINT_VARIABLE)) &&
	    configure(context, &address) < 0)
		report_errno(errno, "cannot configure S3 clients in %s",
			     shown(context->settings.data));
}
