// SPDX-License-Identifier: MIT
// Usage: fill STORE FOLDER OPERATIONS ENTRIES DAYS [NOTABLE_EVERY [RUN]]
//
// Writes the journals of a busy past into a store, through belay's own encoder. The operations are
// spread evenly over DAYS, up to a few minutes ago, a hundred to a run. Operation N removed
// FOLDER/N: a file, or with more than one entry a folder, file by file. With NOTABLE_EVERY, only
// one in that many is more than scratch. They have no blobs, which no listing reads. With
// RUN they all join that run instead, a microsecond apart from now on.
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "common/path.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define OPERATIONS_IN_RUN 100
#define NO_SUCH_PROCESS (1 << 23)
// Older than its run, or a file under /tmp would pass for a temporary.
#define AGE (365 * (86400 * NS_PER_SECOND))
#define QUIET_TIME (300 * NS_PER_SECOND)

struct past {
	const char *root, *folder;
	long entries, notable_every;
	uint64_t run;
	bool one_run;
};

static void must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static void add(FILE *journal, const struct record *record)
{
	char buffer[2 * PATH_MAX];
	struct text line = TEXT_OVER(buffer);

	record_encode(record, &line);
	fwrite(line.bytes, 1, line.length, journal);
}

static void add_entries(const struct past *past, FILE *journal, long number, int64_t time)
{
	char path[PATH_MAX];

	for (long left = past->entries; left-- > 0;) {
		bool folder = left == 0 && past->entries > 1;
		struct entry entry = { .id = (uint64_t)(time - left),
				       .time = time,
				       .flags = number % past->notable_every ? ENTRY_SCRATCH : 0,
				       .mode = folder ? S_IFDIR | 0755 : S_IFREG | 0644,
				       .inode = (uint64_t)left,
				       .files = !folder,
				       .size = folder ? 0 : 4096,
				       .disk = folder ? 0 : 4096,
				       .mtime = time - AGE,
				       .ctime = time,
				       .folder_mtime = time,
				       .path = path };

		snprintf(path, sizeof(path), left ? "%s/%ld/file-%ld" : "%s/%ld", past->folder,
			 number, left);
		add(journal, &(struct record){ RECORD_REMOVE, .entry = entry });
	}
}

static FILE *create_journal(const char *root, uint64_t op, struct text *path)
{
	FILE *journal;

	journal_path(path, root, op);
	journal = fopen(path->bytes, "wx");
	if (!journal) {
		text_cut(path, path_dir_length(path->bytes));
		must(mkdir(path->bytes, S_IRWXU), path->bytes);
		journal_path(path, root, op);
		journal = fopen(path->bytes, "wx");
	}
	if (!journal)
		err(1, "%s", path->bytes);
	return journal;
}

static void add_operation(struct past *past, long number, int64_t time)
{
	uint64_t op = TIME_TO_ID(time);
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	FILE *journal = create_journal(past->root, op, &path);

	if (!past->one_run && number % OPERATIONS_IN_RUN == 0)
		past->run = op;
	add(journal, &(struct record){ RECORD_OPERATION,
				       .header = { FORMAT_VERSION, past->run, NO_SUCH_PROCESS,
						   .cwd = past->folder, .command = "rm -r" } });
	add_entries(past, journal, number, time);
	must(fclose(journal), buffer);
	must(sys_set_mtime(AT_FDCWD, buffer, time), buffer);
}

int main(int argc, char **argv)
{
	struct past past;
	long operations;
	int store;
	int64_t pace, end = sys_now() - QUIET_TIME;

	if (argc < 6 || argc > 8)
		errx(2, "usage: fill STORE FOLDER OPERATIONS ENTRIES DAYS [NOTABLE_EVERY [RUN]]");
	past = (struct past){ argv[1], argv[2], strtol(argv[4], NULL, 10),
			      .notable_every = argc > 6 ? strtol(argv[6], NULL, 10) : 1 };
	operations = strtol(argv[3], NULL, 10);
	pace = (int64_t)(strtod(argv[5], NULL) * 86400 * NS_PER_SECOND) / operations;
	if (argc == 8) {
		past.run = strtoull(argv[7], NULL, ID_BASE);
		past.one_run = true;
		pace = ID_TO_TIME(1);
		end = sys_now() + operations * pace;
	}
	store = store_open_home(past.root);
	must(store, past.root);
	must(store_claim(store), past.root);
	mkdirat(store, "journal", S_IRWXU);
	for (long number = 0; number < operations; number++)
		add_operation(&past, number, end - (operations - 1 - number) * pace);
	return 0;
}
