// SPDX-License-Identifier: MIT
#include "cli/commands/command.h"
#include "cli/commands/setup-git.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/credentials/credentials.h"

#include <cJSON.h>
#include <errno.h>
#include <stdlib.h>

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-"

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

// What the instructions must name.
struct names {
	const char *program;
	const char *config; // NULL for the usual one
};

static void print_for_shell(const char *word)
{
	bool plain = word[strspn(word, PLAIN_IN_SHELL)] == '\0';

	fputs(plain ? "" : "'", stdout);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*word);
	fputs(plain ? "" : "'", stdout);
}

// JSON's strings and lists of them are also TOML's and YAML's. Frees the value.
static void print_setting(const char *before, cJSON *value)
{
	char *text = cJSON_PrintUnformatted(value);

	printf("%s%s\n", before, text ? text : "");
	cJSON_free(text);
	cJSON_Delete(value);
}

static cJSON *server_arguments(const struct names *names)
{
	return cJSON_CreateStringArray((const char *[]){ "mcp", "--config", names->config },
				       names->config ? 3 : 1);
}

static void print_command(const struct names *names, const char *command)
{
	print_for_shell(names->program);
	printf(" %s", command);
	if (names->config) {
		fputs(" --config ", stdout);
		print_for_shell(names->config);
	}
}

static void print_start(const struct names *names, const char *agent)
{
	fputs("\n2. Start it guarded, each time:\n\n", stdout);
	print_command(names, "run");
	printf(" -- %s\n\n", agent);
	puts("Approve its remote changes with `belay approve` in another terminal, or on the page of\n"
	     "`belay web`. `belay setup policy` begins the list of what it may reach.");
}

// A client's own directory, which a variable may move.
static const char *home_of(const char *variable, const char *usual)
{
	const char *moved = getenv(variable);

	return moved && *moved ? shown(moved) : usual;
}

static void print_claude(const struct names *names)
{
	fputs("1. Register the server with Claude Code, once:\n\n"
	      "claude mcp add --transport stdio --scope user belay -- ",
	      stdout);
	print_command(names, "mcp");
	putchar('\n');
	print_start(names, "claude");
}

// Codex starts a server with only a few variables, and without BELAY_RUN it cannot find its run.
static void print_codex(const struct names *names)
{
	printf("1. Register the server with Codex, once. Add to %s/config.toml:\n\n"
	       "[mcp_servers.belay]\n",
	       home_of("CODEX_HOME", "~/.codex"));
	print_setting("command = ", cJSON_CreateString(names->program));
	print_setting("args = ", server_arguments(names));
	puts("env_vars = [\"" SETTINGS_VARIABLE
	     "\", \"XDG_CONFIG_HOME\", \"XDG_DATA_HOME\", \"SSH_AUTH_SOCK\"]\n"
	     "tool_timeout_sec = 600");
	print_start(names, "codex");
}

static void print_dsh(const struct names *names)
{
	printf("1. Register the server with DeepSeek Harness, once. Add to %s/cordis.patch.yml,\n"
	       "   in place of [] if that is all it holds:\n\n"
	       "- insert:\n"
	       "    - id: mcp-belay\n"
	       "      name: '@deepseek-ai/dsh-mcp-client'\n"
	       "      config:\n"
	       "        serverName: belay\n"
	       "        transport: stdio\n",
	       home_of("DSH_HOME", "~/.dsh"));
	print_setting("        command: ", cJSON_CreateString(names->program));
	print_setting("        args: ", server_arguments(names));
	puts("        toolCallTimeoutMs: 600000");
	print_start(names, "dsh web");
}

static int make_directories_above(const char *path)
{
	char *copy = strdup(path);
	int result = copy ? 0 : -1;

	for (char *slash = copy; result == 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		result = mkdir(copy, S_IRWXU) < 0 && errno != EEXIST ? -1 : 0;
	}
	free(copy);
	return result;
}

static enum status write_new(const char *path, const char *text)
{
	int fd = make_directories_above(path) < 0
			 ? -1
			 : sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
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
	static const struct {
		const char *name;
		void (*print)(const struct names *names);
	} clients[] = { { "claude", print_claude },
			{ "codex", print_codex },
			{ "dsh", print_dsh } };
	const char *wanted = options->operands[0], *config = options->given[OPTION_CONFIG];
	bool policy = strcmp(wanted, "policy") == 0;
	enum status status = context_open(context, policy ? NULL : config);

	if (status != STATUS_DONE)
		return status;
	if (policy)
		return write_policy(context, config);
	if (strcmp(wanted, "git") == 0)
		return setup_git(context, options);
	for (size_t i = 0; i < COUNT_OF(clients); i++) {
		if (strcmp(wanted, clients[i].name) == 0) {
			clients[i].print(&(struct names){
				context->program, config ? context->settings.config : NULL });
			return STATUS_DONE;
		}
	}
	return report_usage("setup", "expected claude, codex, dsh, git or policy, not %s",
			    shown(wanted));
}

const struct command belay_setup = {
	.name = "setup",
	.synopsis = "claude|codex|dsh|git|policy [--yes]",
	.summary = "Show how to guard an agent, or write a starter policy",
	.help = "  claude          what to run for Claude Code\n"
		"  codex           what to paste and run for Codex\n"
		"  dsh             likewise for DeepSeek Harness\n"
		"  git             offer the [ssh] sections for this repository's remotes\n"
		"  --yes           add those without asking\n"
		"  policy          write belay.ini and an empty credentials file, replacing nothing\n"
		"\nExample:\n  belay setup policy && belay setup claude\n",
	.takes = TAKES(YES),
	.least_operands = 1,
	.most_operands = 1,
	.opens_context = true,
	.run = set_up,
};
