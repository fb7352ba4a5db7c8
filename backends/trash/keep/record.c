// SPDX-License-Identifier: MIT
#include "backends/trash/keep/record.h"

#include "common/hash.h"
#include "common/macros.h"

#include <string.h>

// A field is a 64-bit number in the given base, or a string.
struct field {
	unsigned char offset;
	unsigned char base;
};

#define STRING 0
#define AT(member) offsetof(struct record, member)

static const struct field header_fields[] = {
	{ AT(header.version), 10 },
	{ AT(header.run), ID_BASE },
	{ AT(header.pid), 10 },
	{ AT(header.depth), 10 },
	{ AT(header.cwd), STRING },
	{ AT(header.command), STRING },
	{ AT(header.step), ID_BASE },
	{ AT(header.turn), ID_BASE },
	{ AT(header.boot), 16 },
	{ AT(header.project), STRING },
	{ AT(header.step_command), STRING },
};

static const struct field entry_fields[] = {
	{ AT(entry.id), ID_BASE },  { AT(entry.time), 10 },         { AT(entry.flags), 16 },
	{ AT(entry.mode), 8 },      { AT(entry.uid), 10 },          { AT(entry.gid), 10 },
	{ AT(entry.device), 16 },   { AT(entry.inode), 10 },        { AT(entry.files), 10 },
	{ AT(entry.size), 10 },     { AT(entry.disk), 10 },         { AT(entry.mtime), 10 },
	{ AT(entry.ctime), 10 },    { AT(entry.folder_mtime), 10 }, { AT(entry.store), STRING },
	{ AT(entry.path), STRING }, { AT(entry.detail), STRING },   { AT(entry.links), 10 },
};

static const struct field settled_fields[] = {
	{ AT(settled.entry), ID_BASE }, { AT(settled.at), ID_BASE }, { AT(settled.time), 10 },
	{ AT(settled.mode), 8 },        { AT(settled.inode), 10 },   { AT(settled.size), 10 },
	{ AT(settled.mtime), 10 },      { AT(settled.ctime), 10 },   { AT(settled.hash), 16 },
	{ AT(settled.image), 16 },
};

static const struct field mark_fields[] = { { AT(mark.is_turn), 10 }, { AT(mark.label), STRING } };

static const struct field note_fields[] = {
	{ AT(note.entry), ID_BASE }, { AT(note.by), ID_BASE }, { AT(note.inode), 10 },
	{ AT(note.files), 10 },      { AT(note.size), 10 },    { AT(note.disk), 10 },
};

static const struct field checksum_fields[] = { { AT(note.entry), ID_BASE }, { AT(note.by), 16 } };

static const struct field gathered_fields[] = {
	{ AT(note.entry), ID_BASE },
	{ AT(note.by), ID_BASE },
	{ AT(note.path), STRING },
};

static const struct field exported_fields[] = {
	{ AT(note.entry), ID_BASE },
	{ AT(note.inode), 16 },
	{ AT(note.path), STRING },
};

static const struct field linked_fields[] = {
	{ AT(note.entry), ID_BASE },
	{ AT(note.inode), 10 },
	{ AT(note.path), STRING },
};

static const struct field stand_in_fields[] = {
	{ AT(stand_in.original.device), 16 }, { AT(stand_in.original.inode), 10 },
	{ AT(stand_in.original.time), 10 },   { AT(stand_in.copy.device), 16 },
	{ AT(stand_in.copy.inode), 10 },      { AT(stand_in.copy.time), 10 },
	{ AT(stand_in.path), STRING },
};

static const struct field summary_fields[] = {
	{ AT(summary.covers), 10 },         { AT(summary.last_time), 10 },
	{ AT(summary.removed), 10 },        { AT(summary.overwritten), 10 },
	{ AT(summary.folders), 10 },        { AT(summary.moved), 10 },
	{ AT(summary.created), 10 },        { AT(summary.lost), 10 },
	{ AT(summary.size), 10 },           { AT(summary.disk), 10 },
	{ AT(summary.entries), 10 },        { AT(summary.precious), 10 },
	{ AT(summary.pending), 10 },        { AT(summary.at_stake), 10 },
	{ AT(summary.held), 10 },           { AT(summary.elsewhere), 10 },
	{ AT(summary.undone_by), ID_BASE }, { AT(summary.path), STRING },
};

#define FIELDS(array) array, COUNT_OF(array)

static const struct layout {
	const char *name;
	const struct field *fields;
	size_t count;
	size_t optional; // how many of the last fields an older journal lacks
} layouts[] = {
	[RECORD_OPERATION] = { "operation", FIELDS(header_fields), 5 },
	[RECORD_REMOVE] = { "remove", FIELDS(entry_fields), 1 },
	[RECORD_OVERWRITE] = { "overwrite", FIELDS(entry_fields), 1 },
	[RECORD_MOVE] = { "move", FIELDS(entry_fields), 1 },
	[RECORD_EXCHANGE] = { "exchange", FIELDS(entry_fields), 1 },
	[RECORD_CREATE] = { "create", FIELDS(entry_fields), 1 },
	[RECORD_APPEND] = { "append", FIELDS(entry_fields) },
	[RECORD_ALTER] = { "alter", FIELDS(entry_fields), 1 },
	[RECORD_LOST] = { "lost", FIELDS(entry_fields), 1 },
	[RECORD_EFFECT] = { "effect", FIELDS(entry_fields) },
	[RECORD_CANCEL] = { "cancel", FIELDS(note_fields) },
	[RECORD_UNDOING] = { "undoing", FIELDS(note_fields) },
	[RECORD_UNDONE] = { "undone", FIELDS(note_fields) },
	[RECORD_SUPERSEDED] = { "superseded", FIELDS(note_fields) },
	[RECORD_REDONE] = { "redone", FIELDS(note_fields) },
	[RECORD_UNCHANGED] = { "unchanged", FIELDS(note_fields) },
	[RECORD_SETTLED] = { "settled", FIELDS(settled_fields), 1 },
	[RECORD_CHECKSUM] = { "checksum", FIELDS(checksum_fields) },
	[RECORD_TAKEN] = { "taken", FIELDS(note_fields) },
	[RECORD_PURGED] = { "purged", FIELDS(note_fields) },
	[RECORD_GATHERED] = { "gathered", FIELDS(gathered_fields) },
	[RECORD_EXPORTED] = { "exported", FIELDS(exported_fields) },
	[RECORD_SUMMARY] = { "summary", FIELDS(summary_fields) },
	[RECORD_MARK] = { "mark", FIELDS(mark_fields) },
	[RECORD_UNDOES] = { "undoes", FIELDS(note_fields) },
	[RECORD_FINISHED] = { "finished", FIELDS(note_fields) },
	[RECORD_LINKED] = { "linked", FIELDS(linked_fields) },
	[RECORD_STAND_IN] = { "stand-in", FIELDS(stand_in_fields) },
};

const char *id_format(char buffer[ID_SIZE], uint64_t id)
{
	struct text text = text_over(buffer, ID_SIZE);

	text_add_number(&text, id, ID_BASE);
	return buffer;
}

const char *record_kind_name(enum record_kind kind)
{
	return layouts[kind].name;
}

bool record_is_entry(enum record_kind kind)
{
	return layouts[kind].fields == entry_fields;
}

void record_encode(const struct record *record, struct text *line)
{
	const struct layout *layout = &layouts[record->kind];
	size_t start;

	// A newline in front as well, so that a torn record cannot run into this one.
	text_add_char(line, '\n');
	start = line->length;
	text_add(line, layout->name);
	for (size_t i = 0; i < layout->count; i++) {
		const void *value = (const char *)record + layout->fields[i].offset;

		text_add_char(line, '\t');
		if (layout->fields[i].base != STRING)
			text_add_number(line, *(const uint64_t *)value, layout->fields[i].base);
		else if (*(const char *const *)value)
			text_add_field(line, *(const char *const *)value, '\t');
	}
	text_add_char(line, '\t');
	text_add_number(line, hash_bytes(HASH_START, line->bytes + start, line->length - start),
			16);
	text_add_char(line, '\n');
}

static bool decode_fields(struct record *record, const struct layout *layout, char *rest)
{
	for (size_t i = 0; i < layout->count; i++) {
		void *value = (char *)record + layout->fields[i].offset;
		unsigned base = layout->fields[i].base;

		if (!rest && i + layout->optional < layout->count)
			return false;
		if (base == STRING) {
			*(const char **)value = rest ? text_take_field(&rest, '\t') : "";
		} else if (!rest) {
			*(uint64_t *)value = 0;
		} else {
			rest = (char *)text_scan_number(rest, base, value);
			if (!rest || (*rest && *rest != '\t'))
				return false;
			rest = *rest ? rest + 1 : NULL;
		}
	}
	return true;
}

bool record_decode_again(struct record *record, char *line, size_t length)
{
	char *last_tab = memrchr(line, '\t', length);
	const char *name;

	if (!last_tab)
		return false;
	*last_tab = '\0';
	name = text_take_field(&line, '\t');
	for (size_t kind = 0; kind < COUNT_OF(layouts); kind++) {
		if (*name == *layouts[kind].name && strcmp(name, layouts[kind].name) == 0) {
			record->kind = (enum record_kind)kind;
			return decode_fields(record, &layouts[kind], line);
		}
	}
	return false;
}

bool record_decode(struct record *record, char *line, size_t length)
{
	const char *last_tab = memrchr(line, '\t', length);
	uint64_t sum;

	return last_tab && text_to_number(last_tab + 1, 16, &sum) &&
	       sum == hash_bytes(HASH_START, line, (size_t)(last_tab + 1 - line)) &&
	       record_decode_again(record, line, length);
}
