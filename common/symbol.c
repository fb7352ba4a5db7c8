// SPDX-License-Identifier: MIT
// The loader lists its objects in the order in which it searches them. Those of the start never
// leave that list, and libc is among them, so it can be walked without a lock.
#include "common/symbol.h"

#include <gnu/lib-names.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

// Weak, so that the loader does not become a dependency.
#pragma weak _r_debug

#define VERSION_HIDDEN 0x8000

struct gnu_hash {
	uint32_t bucket_count, first_symbol, bloom_count, bloom_shift;
	ElfW(Addr) bloom[];
};

struct range {
	uint32_t first, end;
};

static const void *table_of(const struct link_map *object, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
		ElfW(Addr) address = entry->d_un.d_ptr;

		// Where this section is read-only, the loader has left its addresses relative.
		if (entry->d_tag == tag)
			return (void *)(address < object->l_addr ? object->l_addr + address
								 : address);
	}
	return NULL;
}

static uint32_t gnu_hash_of(const char *name)
{
	uint32_t hash = 5381;

	while (*name)
		hash = hash * 33 + (unsigned char)*name++;
	return hash;
}

// The indexes among which the name must be. An object with only the older table is searched whole.
static struct range candidates(const struct link_map *object, const char *name)
{
	const struct gnu_hash *table = table_of(object, DT_GNU_HASH);
	const uint32_t *older = table_of(object, DT_HASH), *buckets, *chain;
	struct range range = { 0, older ? older[1] : 0 };

	if (!table || table->bucket_count == 0)
		return range;
	buckets = (const uint32_t *)(table->bloom + table->bloom_count);
	chain = buckets + table->bucket_count;
	range.first = range.end = buckets[gnu_hash_of(name) % table->bucket_count];
	// The lowest bit ends a bucket.
	for (bool is_last = range.first == STN_UNDEF; !is_last; range.end++)
		is_last = chain[range.end - table->first_symbol] & 1;
	return range;
}

static any_function find_in(const struct link_map *object, const char *name)
{
	const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
	const ElfW(Versym) *versions = table_of(object, DT_VERSYM);
	const char *names = table_of(object, DT_STRTAB);
	struct range range = candidates(object, name);

	for (uint32_t i = range.first; symbols && names && i < range.end; i++) {
		const ElfW(Sym) *symbol = &symbols[i];

		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
		    !(versions && versions[i] & VERSION_HIDDEN) &&
		    strcmp(names + symbol->st_name, name) == 0)
			return (any_function)(object->l_addr + symbol->st_value);
	}
	return NULL;
}

static const struct link_map *own_object(void)
{
	const struct link_map *object = &_r_debug ? _r_debug.r_map : NULL;

	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

static bool is_libc(const struct link_map *object)
{
	const char *names = table_of(object, DT_STRTAB);

	for (const ElfW(Dyn) *entry = object->l_ld; names && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_SONAME)
			return strcmp(names + entry->d_un.d_val, LIBC_SO) == 0;
	return false;
}

any_function symbol_next(const char *name)
{
	const struct link_map *object = own_object();
	any_function found = NULL;

	while (!found && object && !is_libc(object) && (object = object->l_next))
		found = find_in(object, name);
	return found;
}

any_function symbol_in_libc(const char *name)
{
	const struct link_map *object = own_object();

	while (object && !is_libc(object))
		object = object->l_next;
	return object ? find_in(object, name) : NULL;
}

const char *symbol_own_file(void)
{
	const struct link_map *object = own_object();

	return object ? object->l_name : NULL;
}
