// SPDX-License-Identifier: MIT
#include "policy/config/config.h"

#include "common/array.h"

#include <stdlib.h>
#include <string.h>

int config_list_add(struct config_list *list, const char *item)
{
	char *copy = strdup(item);
	char **slot = copy ? ARRAY_PUSH(list->items, list->count) : NULL;

	if (!slot) {
		free(copy);
		return -1;
	}
	*slot = copy;
	return 0;
}

void config_list_clear(struct config_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct config_list){ 0 };
}
