// SPDX-License-Identifier: MIT
#include "policy/config/section.h"

#include "policy/config/value.h"

#define MOST_SECONDS UINT64_C(86400)

static int read_wait(struct loader *loader, const struct line *line, void *field)
{
	return value_number(line, MOST_SECONDS, field, &loader->problem);
}

static int read_timeout(struct loader *loader, const struct line *line, void *field)
{
	if (read_wait(loader, line, field) < 0)
		return -1;
	if (*(uint64_t *)field == 0)
		return value_refuse(line, "every request would time out; write 1 or more",
				    &loader->problem);
	return 0;
}

static int read_elicitation(struct loader *loader, const struct line *line, void *field)
{
	return value_word(line, (const char *[]){ "outside-run", "always", "never" }, field,
			  &loader->problem);
}

static int read_command(struct loader *loader, const struct line *line, void *field)
{
	return value_command(line, field, &loader->problem);
}

const struct config_remote remote_defaults = {
	.max_transfer = 2 * GIB,
	.multipart_threshold = 64 * MIB,
	.keep_limit = 256 * MIB,
	.approval_wait = 45,
	.stall_timeout = 60,
};

#define REMOTE(field) offsetof(struct config_remote, field)

static const struct key remote_keys[] = {
	{ "max_transfer", section_read_size, REMOTE(max_transfer), 0 },
	{ "multipart_threshold", section_read_size, REMOTE(multipart_threshold), 0 },
	{ "keep_limit", section_read_size, REMOTE(keep_limit), 0 },
	{ "approval_wait", read_wait, REMOTE(approval_wait), 0 },
	{ "stall_timeout", read_timeout, REMOTE(stall_timeout), 0 },
	{ "elicitation", read_elicitation, REMOTE(elicitation), 0 },
	{ "notify", read_command, REMOTE(notify), 0 },
};

static int open_remote(struct loader *loader, const struct line *heading)
{
	(void)heading;
	loader->record = &loader->config->remote;
	return 0;
}

const struct section remote_section = {
	.name = "remote",
	.keys = remote_keys,
	.key_count = COUNT_OF(remote_keys),
	.open = open_remote,
};
