// SPDX-License-Identifier: MIT
#include "policy/config/section.h"

#include "policy/config/value.h"

#include <stdlib.h>
#include <string.h>

static int read_domain(struct loader *loader, const struct line *line, void *field)
{
	char *domain;
	int result;

	if (strchr(line->value, '*'))
		return value_refuse(line, "there are no wildcards; give each host name a line",
				    &loader->problem);
	if (value_host(line, &domain, &loader->problem) < 0)
		return -1;
	result = config_list_add(field, domain);
	free(domain);
	return result;
}

const struct config_artifacts artifacts_defaults = { .max_size = 2 * GIB };

#define ARTIFACTS(field) offsetof(struct config_artifacts, field)

static const struct key artifacts_keys[] = {
	{ "enabled", section_read_switch, ARTIFACTS(enabled), 0 },
	{ "domain", read_domain, ARTIFACTS(domains), KEY_REPEATS },
	{ "ca_file", section_read_path, ARTIFACTS(ca_file), 0 },
	{ "max_size", section_read_size, ARTIFACTS(max_size), 0 },
};

static int open_artifacts(struct loader *loader, const struct line *heading)
{
	(void)heading;
	loader->record = &loader->config->artifacts;
	return 0;
}

const struct section artifacts_section = {
	.name = "artifacts",
	.keys = artifacts_keys,
	.key_count = COUNT_OF(artifacts_keys),
	.open = open_artifacts,
};
