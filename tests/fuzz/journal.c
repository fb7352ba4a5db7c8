// SPDX-License-Identifier: MIT
// Input: a journal without its checksums, which no fuzzer could guess. A line that starts with "!"
// is taken as it is, and an empty one stands for enough to make the journal a long one.
//
// The store is made in the current folder. The paths in the records are looked at, as a listing
// does; nothing that would change them is called.
#include "tests/fuzz/fuzz.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/gc/plan.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/trash.h"
#include "cli/output/json.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/path.h"

#include <inttypes.h>
#include <stdlib.h>

#define OP UINT64_C(1600000000000000)
#define PADDING 33000

static char root[PATH_MAX], cache[2 * PATH_MAX];
static int journal = -1;

struct tally {
	size_t entries;
	bool has_summary;
	struct map seen; // the ids that records have named
	bool disordered; // an id is used twice, or its note comes first: belay writes no such thing
};

// Entry 1 has a file for its blob, and entry 2 a tree.
static void make_store(void)
{
	char buffer[PATH_MAX], blob[BLOB_PATH_SIZE], name[] = "store.XXXXXX";
	struct text path = TEXT_OVER(buffer);
	int store;

	REQUIRE(mkdtemp(name) && realpath(name, root));
	store = store_open_home(root);
	REQUIRE(store >= 0 && store_claim(store) == 0 && store_make_blobs(store, OP) == 0);
	REQUIRE(mknodat(store, store_blob_path(blob, OP, 1, ""), S_IFREG | S_IRWXU, 0) == 0);
	REQUIRE(mkdirat(store, store_blob_path(blob, OP, 2, ""), S_IRWXU) == 0);
	REQUIRE(mkdirat(store, "journal", S_IRWXU) == 0);
	sys_close(store);
	snprintf(cache, sizeof(cache), "%s/%s/.summary", root, store_blobs_path(blob, OP));
	journal_path(&path, root, OP);
	text_cut(&path, path_dir_length(buffer));
	REQUIRE(mkdir(buffer, S_IRWXU) == 0);
	journal_path(&path, root, OP);
	journal = open(buffer, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
}

// What was read is written as one line, which reads the same.
static void check_round_trip(const struct record *record)
{
	static char buffers[2][RECORD_LINE_SIZE];
	struct text first = TEXT_OVER(buffers[0]), second = TEXT_OVER(buffers[1]);
	struct record again = { 0 };
	char *line;

	record_encode(record, &first);
	if (first.overflowed)
		return;
	line = fuzz_copy(first.bytes + 1, first.length - 2);
	REQUIRE(!strchr(line, '\n') && record_decode(&again, line, first.length - 2));
	record_encode(&again, &second);
	REQUIRE(strcmp(first.bytes, second.bytes) == 0);
	free(line);
}

static void count_record(struct tally *tally, const struct record *record)
{
	if (record_is_entry(record->kind)) {
		tally->entries++;
		tally->disordered |= map_get(&tally->seen, record->entry.id);
		map_set(&tally->seen, record->entry.id, 1);
	} else if (record->kind == RECORD_SUMMARY) {
		tally->has_summary = true;
	} else if (record->kind != RECORD_OPERATION) {
		map_set(&tally->seen, record->note.entry, 1);
	}
}

static void count_line(struct tally *tally, const char *text, size_t length)
{
	char *line = fuzz_copy(text, length);
	struct record record = { 0 };

	if (record_decode(&record, line, length)) {
		check_round_trip(&record);
		count_record(tally, &record);
	}
	free(line);
}

static struct tally write_journal(const char *input, size_t input_size)
{
	struct tally tally = { 0 };
	bool padded = false;
	size_t size = 0;
	char *bytes;
	FILE *out = open_memstream(&bytes, &size);

	REQUIRE(out);
	for (const char *line = input, *last = input + input_size, *end; line < last;
	     line = end + 1) {
		size_t start = size + 1, length;

		end = memchr(line, '\n', (size_t)(last - line));
		end = end ? end : last;
		length = (size_t)(end - line);
		fprintf(out, "\n%*s", length || padded ? 0 : PADDING, "");
		padded |= length == 0;
		fwrite(line + (*line == '!'), 1, length - (*line == '!'), out);
		if (length > 0 && *line != '!')
			fprintf(out, "\t%" PRIx64,
				hash_bytes(hash_bytes(HASH_START, line, length), "\t", 1));
		REQUIRE(fputc('\n', out) != EOF && fflush(out) == 0);
		count_line(&tally, bytes + start, size - start - 1);
	}
	REQUIRE(fclose(out) == 0);
	fuzz_fill(journal, bytes, size);
	// A real journal only grows, and its cache relies on that.
	remove(cache);
	free(bytes);
	map_clear(&tally.seen);
	return tally;
}

static void check_json(cJSON *value)
{
	char *text = cJSON_PrintUnformatted(value);

	REQUIRE(is_json(text, strlen(text)));
	cJSON_free(text);
	cJSON_Delete(value);
}

static void check_entry(const struct operation *operation, const struct kept *kept)
{
	const struct kept *head = desktop_head(kept);
	const char *path = kept->entry.path;
	struct statx status;

	REQUIRE(kept->top >= kept && kept->top->top == kept->top);
	REQUIRE(text_starts_with(path, kept->top->entry.path));
	// Its place in the item is the rest of its path.
	REQUIRE(!head || head == kept ||
		(text_starts_with(path, head->entry.path) &&
		 path[strlen(head->entry.path)] == '/'));
	if (kept_is_content(kept))
		blob_stat(root, kept, "", &status);
	// `belay log PATH` passes over an operation by its summary.
	if (kept_is_undoable(kept) && *path == '/')
		REQUIRE(operation_may_touch(operation, path));
	check_json(json_kept(kept));
}

static int check_change(const struct change *change, void *context)
{
	(void)context;
	REQUIRE(change->kind != CHANGE_NONE && change->op == OP && change->path);
	return 0;
}

// However little sense the entries make together, they have a net change.
static void check_net(const struct operation *operation)
{
	const struct settings settings = { .root = root };
	const struct span span = { SPAN_IDS, &operation->id, .id_count = 1 };
	struct fault fault;
	struct plan *plan = trash_plan(&settings, &span, PLAN_HISTORY | PLAN_ALL, &fault);

	REQUIRE(plan && plan_each_change(plan, check_change, NULL) == 0);
	plan_free(plan);
}

// A long journal is summed up without being held, and the next time by the summary that was saved.
static void check_peek(const struct operation *whole, const struct tally *tally)
{
	struct operation *peeked = operation_peek(root, OP);

	REQUIRE(peeked);
	check_json(json_operation(peeked));
	operation_touches(root, peeked, "/nonexistent/a/b");
	if (!tally->has_summary && !tally->disordered) {
		// Its first field only tells whether a saved one still holds.
		peeked->summary.covers = whole->summary.covers;
		REQUIRE(memcmp(&peeked->summary, &whole->summary, offsetof(struct summary, path)) ==
			0);
		REQUIRE(strcmp(peeked->summary.path, whole->summary.path) == 0);
	}
	operation_free(peeked);
}

static void check_gc(void)
{
	const struct gc_limits limits = { 14, 24, .max_size = 1 << 20, .min_free = UINT64_MAX };
	struct gc_plan plan;

	REQUIRE(gc_plan_scan(&plan, root, &limits) == 0 && plan.count == 1);
	REQUIRE(gc_plan_decide(&plan, &limits, NULL) == 0);
	REQUIRE(!plan.items[0].young || !plan.items[0].whole || plan.items[0].reason == GC_SPENT);
	gc_plan_free(&plan);
}

void fuzz_journal(const char *input, size_t size)
{
	struct operation *operation;
	struct tally tally;

	if (journal < 0)
		make_store();
	tally = write_journal(input, size);
	operation = operation_load(root, OP);
	if (!operation) {
		REQUIRE(errno == STORE_TOO_NEW);
		return;
	}
	// A damaged line costs only itself.
	REQUIRE(operation->count == tally.entries && operation_fold(operation) == 0);
	for (size_t i = 0; i < operation->count; i++)
		check_entry(operation, &operation->entries[i]);
	check_json(json_operation(operation));
	check_net(operation);
	check_peek(operation, &tally);
	check_peek(operation, &tally);
	check_gc();
	operation_free(operation);
}
