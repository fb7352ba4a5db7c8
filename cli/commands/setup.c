// SPDX-License-Identifier: MIT
#include "cli/agents/setup.h"
#include "cli/agents/files.h"
#include "cli/commands/command.h"
#include "cli/commands/setup-git.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/credentials/credentials.h"

#include <errno.h>
#include <stdlib.h>

#define SUBJECTS "claude|codex|gemini|opencode|dsh|git|policy"

static const char starter_policy[] =
	"# belay's policy: see belay.ini(5). After a change, run `belay check`.\n"
	"# The trash needs none of this. A remote can be reached only if it has a section here.\n"
	"# Keys never go in this file: a *_ref names an entry of " CREDENTIALS_FILE ", beside it,\n"
	"# such as the line  BUCKET_ACCESS_KEY: AKIA...\n"
	"\n"
	"[trash]\n"
	"# retention_days = 14\n"
	"# max_size = 5G\n"
	"\n"
	"[remote]\n"
	"# approval_wait = 45          # seconds that a change waits for `belay approve`\n"
	"# elicitation = outside-run   # when a yes in the agent's own window counts\n"
	"\n"
	"# [s3 data]\n"
	"# endpoint = https://s3.example.com   # leave out for AWS\n"
	"# region = us-east-1\n"
	"# bucket = my-bucket\n"
	"# access_key_ref = BUCKET_ACCESS_KEY\n"
	"# secret_key_ref = BUCKET_SECRET_KEY\n"
	"# allow = results/                    # nothing else can be reached\n"
	"# auto = upload results/tmp/          # needs no approval\n"
	"\n"
	"# [ssh lab]\n"
	"# host = lab.example.com\n"
	"# user = me\n"
	"# key_file = ~/.ssh/id_ed25519\n"
	"# auto = nvidia-smi ...               # runs without approval\n"
	"# allow = python3 train.py ...        # runs once approved\n"
	"## Then `belay check --scan lab --pin` adds its fingerprint.\n"
	"\n"
	"# [root lab:work]\n"
	"# path = /home/me/project\n"
	"# access = read-write\n";

static enum status write_new(const char *path, const char *text)
{
	int directory = file_make_parent(path);
	int fd = directory < 0 ? -1
			       : sys_open(directory, path_name(path), O_WRONLY | O_CREAT | O_EXCL,
					  S_IRUSR | S_IWUSR);
	enum status status = STATUS_DONE;

	if (fd < 0 && errno == EEXIST) {
		printf("Left as it is: %s\n", shown(path));
	} else if (fd < 0) {
		status = report_errno(errno, "cannot create %s", shown(path));
	} else if (fchmod(fd, S_IRUSR | S_IWUSR) < 0 || sys_write_all(fd, text, strlen(text)) < 0) {
		status = report_errno(errno, "cannot write %s", shown(path));
		sys_unlink(AT_FDCWD, path, 0);
	} else {
		printf("Wrote %s\n", shown(path));
	}
	sys_close(fd);
	sys_close(directory);
	return status;
}

static enum status write_pair(const char *policy, const char *directory)
{
	enum status status = write_new(policy, starter_policy);
	char credentials[PATH_MAX];

	snprintf(credentials, sizeof(credentials), "%s/" CREDENTIALS_FILE, directory);
	if (status == STATUS_DONE)
		status = write_new(credentials, "");
	if (status == STATUS_DONE)
		puts("Put your remotes in the first and their keys in the second, then run `belay check`.");
	return status;
}

// `chosen` may be NULL, and need not exist yet.
static enum status write_policy(const struct context *context, const char *chosen)
{
	enum status status = context_require_outside(context, "setup policy");
	char *policy, *directory;

	if (status != STATUS_DONE)
		return status;
	if (!chosen)
		return write_pair(context->settings.config, context->settings.config_dir);
	policy = resolve_name(chosen);
	directory = policy ? strndup(policy, path_dir_length(policy)) : NULL;
	status = directory ? write_pair(policy, directory)
			   : report_errno(errno, "cannot resolve %s", shown(chosen));
	free(policy);
	free(directory);
	return status;
}

static enum status set_up(struct context *context, const struct options *options)
{
	const char *wanted = options->operands[0], *config = options->given[OPTION_CONFIG];
	const struct agent_client *client = clients_find(wanted);
	bool policy = strcmp(wanted, "policy") == 0;
	enum status status = context_open(context, policy ? NULL : config);

	if (status != STATUS_DONE)
		return status;
	if (client)
		return setup_client(context, client, options);
	if (!policy && strcmp(wanted, "git") != 0)
		return report_usage("setup", "expected %s, not %s", SUBJECTS, shown(wanted));
	if (options->given[OPTION_APPLY] || options->given[OPTION_REMOVE])
		return report_usage("setup", "--apply and --remove go with the name of a client");
	return policy ? write_policy(context, config) : setup_git(context, options);
}

const struct command belay_setup = {
	.name = "setup",
	.synopsis = SUBJECTS " [--apply|--remove] [--yes]",
	.summary = "Keep an agent guarded, or write a starter policy",
	.help = "  CLIENT          show the changes that keep it guarded when typed by its plain name\n"
		"  --apply         make them\n"
		"  --remove        take them out again\n"
		"  git             offer the [ssh] sections for this repository's remotes\n"
		"  --yes           add those without asking\n"
		"  policy          write belay.ini and an empty credentials file, replacing nothing\n"
		"\nExample:\n  belay setup policy && belay setup claude --apply\n",
	.takes = TAKES(APPLY) | TAKES(REMOVE) | TAKES(YES),
	.least_operands = 1,
	.most_operands = 1,
	.opens_context = true,
	.run = set_up,
};
