// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/uploads.h"

#include "common/hash.h"
#include "common/map.h"

#define WHOLE 0

// By upload and part number: the part's size, or for WHOLE one more than the sum.
static struct map sizes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t key_of(const struct site *site, const char *id, uint64_t number)
{
	uint64_t hash = hash_of_string(site->section->name);

	hash = hash_bytes(hash, site->path, strlen(site->path) + 1);
	hash = hash_bytes(hash, id, strlen(id) + 1);
	return hash_bytes(hash, &number, sizeof(number));
}

int uploads_add(const struct site *site, const char *id)
{
	int result;

	pthread_mutex_lock(&lock);
	result = map_set(&sizes, key_of(site, id, WHOLE), 1);
	pthread_mutex_unlock(&lock);
	return result;
}

uint64_t uploads_part_size(const struct site *site, const char *id, uint64_t number)
{
	uint64_t size;

	pthread_mutex_lock(&lock);
	size = map_get(&sizes, key_of(site, id, number));
	pthread_mutex_unlock(&lock);
	return size;
}

bool uploads_has(const struct site *site, const char *id)
{
	return uploads_part_size(site, id, WHOLE) > 0;
}

int uploads_add_part(const struct site *site, const char *id, uint64_t number, uint64_t size,
		     uint64_t *total)
{
	uint64_t whole = key_of(site, id, WHOLE), part = key_of(site, id, number);
	int result;

	pthread_mutex_lock(&lock);
	*total = map_get(&sizes, whole) - 1 - map_get(&sizes, part) + size;
	result = map_set(&sizes, part, size);
	if (result == 0)
		result = map_set(&sizes, whole, *total + 1);
	pthread_mutex_unlock(&lock);
	return result;
}
