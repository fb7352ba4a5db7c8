// SPDX-License-Identifier: MIT
#include "cli/doctor/checks.h"

#include "backends/trash/gc/recover.h"
#include "backends/trash/keep/store.h"
#include "cli/gc.h"
#include "cli/output/terminal.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <linux/fs.h>
#include <stdio.h>
#include <unistd.h>

// How a store can keep a file of its own volume.
struct store_features {
	bool link;
	bool reflink;
};

static const char *remedy_for_trash(int cause)
{
	if (cause == STORE_TOO_NEW)
		return "Upgrade belay.";
	return "Make it a folder that you own and can write to, or set `root` in belay.ini.";
}

bool check_trash(struct findings *findings, const struct context *context)
{
	const char *root = context->settings.root;
	int fd = store_open_home(root);
	bool usable = fd >= 0 && store_check_format(fd) == 0 && sys_access(fd, "", W_OK) == 0;
	int cause = errno;
	cJSON *finding;

	sys_close(fd);
	if (usable) {
		finding = findings_add(findings, "trash", HEALTH_OK, "The trash is at %s.",
				       terminal_path(root));
	} else {
		finding = findings_add(findings, "trash", HEALTH_BROKEN,
				       "Nothing can be kept in %s: %s.", terminal_path(root),
				       fault_reason(cause));
		findings_advise(finding, remedy_for_trash(cause));
	}
	json_add_name(finding, "path", root);
	return usable;
}

static void report_recovered(struct findings *findings, uint64_t files)
{
	cJSON *finding = findings_add(
		findings, "recovered", HEALTH_NOTE,
		"A crash or a disk fault has damaged the journal. belay recovered %s, but not where from.",
		shown_count(files, "file"));

	findings_advise(finding,
			"`belay trash list ~/belay-recovered` lists them, and `belay trash "
			"restore ~/belay-recovered` puts them there.");
	json_add_count(finding, "files", files);
}

void check_usage(struct findings *findings, const struct context *context)
{
	char words[GC_DESCRIPTION_SIZE];
	struct usage usage;
	enum usage_state state;
	cJSON *finding;

	gc_recover(context->settings.root, true);
	if (gc_usage(context, &usage) < 0) {
		findings_add(findings, "usage", HEALTH_BROKEN, "The trash cannot be read: %s.",
			     fault_reason(errno));
		return;
	}
	state = usage_state(&usage);
	finding = findings_add(findings, "usage", state == USAGE_WITHIN ? HEALTH_OK : HEALTH_NOTE,
			       "%s", gc_describe_usage(words, &usage));
	if (state == USAGE_YOUNG)
		findings_advise(finding, "If you need the room now, use `belay trash delete` from "
					 "outside a run.");
	json_add_count(finding, "size", usage.total);
	json_add_count(finding, "cap", usage.cap);
	cJSON_AddStringToObject(finding, "reason", usage_state_name(state));
	if (usage.recovered > 0)
		report_recovered(findings, usage.recovered);
}

// Tries both within the store, since the user's own folder is to be left alone.
static struct store_features probe_store(int store)
{
	const int flags = O_RDWR | O_CREAT | O_EXCL;
	char first[32], second[32];
	struct store_features features;
	int from, to;

	snprintf(first, sizeof(first), "probe-%d", getpid());
	snprintf(second, sizeof(second), "probe-%d-too", getpid());
	from = sys_open(store, first, flags, S_IRUSR | S_IWUSR);
	to = sys_open(store, second, flags, S_IRUSR | S_IWUSR);
	features.reflink = sys_write_all(from, "x", 1) == 0 && SYS(ioctl, to, FICLONE, from) == 0;
	sys_close(from);
	sys_close(to);
	sys_unlink(store, second, 0);
	features.link = sys_link(store, first, store, second) == 0;
	sys_unlink(store, second, 0);
	sys_unlink(store, first, 0);
	return features;
}

static void describe_store(struct findings *findings, const struct settings *settings,
			   const struct place *place)
{
	struct store_features features = { 0 };
	struct store store;
	size_t cursor = 0;
	bool near = store_open_near(&store, settings->root, place, &cursor) == 0;
	const char *path = *store.path ? store.path : settings->root, *overwrite, *removal;
	cJSON *finding;

	if (near) {
		features = probe_store(store.fd);
		store_remove_if_unused(&store);
	}
	sys_close(store.fd);
	overwrite = features.reflink ? "reflink" : "copy";
	removal = features.link ? "link" : overwrite;
	finding = findings_add(
		findings, "folder", features.link ? HEALTH_OK : HEALTH_NOTE,
		"This folder is served by %s: a removal is kept by %s, an overwrite by %s.",
		terminal_path(path), removal, overwrite);
	if (!near)
		findings_advise(finding,
				"Copying is slow. belay links instead once you may write to "
				"this folder, or to one above it on the same volume.");
	json_add_name(finding, "store", path);
	cJSON_AddStringToObject(finding, "removal", removal);
	cJSON_AddStringToObject(finding, "overwrite", overwrite);
}

void check_folder(struct findings *findings, const struct context *context)
{
	static struct place place;

	place_init(&place);
	if (place_find(&place, AT_FDCWD, "any file") < 0)
		findings_add(findings, "folder", HEALTH_NOTE,
			     "This folder cannot be looked at: %s.", strerror(errno));
	else if (settings_excludes(&context->settings, place.path.bytes))
		findings_add(findings, "folder", HEALTH_NOTE,
			     "Nothing is kept in this folder: belay.ini lists it under `exclude`.");
	else if (place.pseudo)
		findings_add(findings, "folder", HEALTH_NOTE,
			     "Nothing is kept in this folder: its files are the kernel's own.");
	else
		describe_store(findings, &context->settings, &place);
	place_close(&place);
}
