// SPDX-License-Identifier: MIT
#include "cli/agents/launch.h"

#include "backends/trash/keep/run-state.h"
#include "cli/agents/files.h"
#include "cli/agents/json-edit.h"
#include "cli/agents/places.h"
#include "cli/agents/template.h"
#include "cli/run/mark.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/walk.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// As a shell has them.
#define STATUS_CANNOT_RUN 126
#define STATUS_NO_PROGRAM 127

struct command_line {
	char **words;
	size_t count;
};

static int add_word(struct command_line *line, char *word)
{
	char **slot = ARRAY_PUSH(line->words, line->count);

	if (slot)
		*slot = word;
	return slot ? 0 : -1;
}

static int add_words(struct command_line *line, char *const words[])
{
	for (; *words; words++)
		if (add_word(line, *words) < 0)
			return -1;
	return add_word(line, NULL);
}

char *const *agents_wrap_command(const struct context *context, char *const argv[])
{
	static struct command_line line;
	const char *name = path_name(argv[0]);

	if (!clients_find(name) && strcmp(name, TMUX_PROGRAM) != 0)
		return argv;
	if (add_word(&line, (char *)context->program) < 0 ||
	    add_word(&line, (char *)"launch") < 0 || add_words(&line, argv) < 0)
		return NULL;
	return line.words;
}

// Not under TMPDIR, which a client may change, and which may be too long for a socket.
static const char *tmux_directory(char path[PATH_MAX], const struct settings *settings)
{
	char id[ID_SIZE];

	snprintf(path, PATH_MAX, "/tmp/belay-tmux-%s", id_format(id, settings->run));
	return path;
}

static int remove_socket(const struct walk_entry *entry, void *context)
{
	(void)context;
	if (S_ISSOCK(entry->status.stx_mode))
		sys_unlink(entry->dirfd, entry->name, 0);
	return WALK_ON;
}

static int remove_directory(const struct walk_entry *entry, void *context)
{
	(void)context;
	sys_unlink(entry->dirfd, entry->name, AT_REMOVEDIR);
	return 0;
}

void agents_clean_up(const struct settings *settings)
{
	char path[PATH_MAX];

	walk(AT_FDCWD, tmux_directory(path, settings),
	     &(struct walker){ remove_socket, remove_directory, NULL });
}

static enum status prepare_tmux(const struct settings *settings)
{
	const char *server = getenv("TMUX");
	char path[PATH_MAX], sockets[32];
	struct statx status;
	int directory;

	// Where its directory is missing, tmux would fall back on the user's own server.
	sys_mkdir(AT_FDCWD, tmux_directory(path, settings), S_IRWXU);
	directory = sys_open(AT_FDCWD, path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	if (directory < 0 || sys_stat(directory, "", &status) < 0 || status.stx_uid != geteuid())
		return report(FAULT_DENIED,
			      "tmux needs a server inside the run, and %s cannot be made for it; "
			      "run the command without tmux",
			      path);
	// Made here, it stays out of the log.
	snprintf(sockets, sizeof(sockets), "tmux-%u", (unsigned)getuid());
	sys_mkdir(directory, sockets, S_IRWXU);
	sys_close(directory);
	if (server && !path_within(server, path)) {
		unsetenv("TMUX");
		unsetenv("TMUX_PANE");
	}
	return setenv("TMUX_TMPDIR", path, 1) < 0 ? report_errno(errno, "cannot start tmux")
						  : STATUS_DONE;
}

// The first argument that is among the words, or NULL. One without a dash counts only as the
// subcommand, which may follow options and their values.
static const char *find_argument(const char *words, char *const arguments[])
{
	bool may_be_subcommand = true, is_value = false;

	for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
		const char *word = *arguments;
		bool is_option = *word == '-';

		if ((is_option || (may_be_subcommand && !is_value)) &&
		    words_include(words, word, is_option ? strcspn(word, "=") : strlen(word)))
			return word;
		may_be_subcommand &= is_option || is_value;
		is_value = is_option && !strchr(word, '=');
	}
	return NULL;
}

static bool has_argument(char *const arguments[], const char *word)
{
	while (*arguments && strcmp(*arguments, word) != 0)
		arguments++;
	return *arguments;
}

static bool is_static(const char *path)
{
	int fd = sys_open(AT_FDCWD, path, O_RDONLY, 0);
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	bool lacks_loader = pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
			    memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;

	for (size_t i = 0; lacks_loader && i < header.e_phnum; i++)
		if (sys_pread(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) >
		    0)
			lacks_loader = segment.p_type != PT_INTERP;
	sys_close(fd);
	return lacks_loader;
}

static enum status check_guarded(const struct agent_client *client, char *const argv[])
{
	const char *refused = find_argument(client->refused, argv + 1);

	if (refused && !text_ends_with(refused, "=false"))
		return report(
			FAULT_DENIED,
			"`%s %.*s` hands the tools to a process outside this run, where nothing "
			"is kept; start it without that, or unguarded as %s from outside the run",
			client->name, (int)strcspn(refused, "="), refused, shown(argv[0]));
	if (!sys_supervised() && (client->traits & CLIENT_NEEDS_SUPERVISOR || is_static(argv[0])))
		return report(
			FAULT_DENIED,
			"%s changes files without libc, so only the supervisor can guard it; use "
			"`belay run` without --preload-only, and if that fails see `belay doctor`",
			client->title);
	return STATUS_DONE;
}

static int write_file(const char *name, const char *template, const struct template_values *values)
{
	char path[PATH_MAX], *wanted = template_expand(template, values), *present;
	int result = wanted ? 0 : -1;

	snprintf(path, sizeof(path), "%s/%s", values->files, name);
	present = file_read_text(path);
	if (wanted && !(present && strcmp(present, wanted) == 0))
		result = file_replace_text(path, wanted, S_IRUSR | S_IWUSR);
	free(present);
	free(wanted);
	return result;
}

static bool is_registered(const struct agent_client *client)
{
	char path[PATH_MAX];
	char *text = place_expand(path, client->config) ? file_read_text(path) : NULL;
	bool found = text && strstr(text, "mcp-belay");

	free(text);
	return found;
}

// They depend only on where belay is, so all its runs share them. Returns whether they can be used.
static bool write_files(const struct template_values *values)
{
	const struct agent_client *client = values->client;

	if (client->traits & CLIENT_REGISTERS_ONCE && is_registered(client))
		return false;
	FOR_EACH_LISTED (item, client->files ? client->files : "") {
		const char *name = item;

		item += strlen(item) + 1;
		if (write_file(name, item, values) < 0) {
			report_errno(errno, "%s starts without belay's hooks: cannot write in %s",
				     client->title, shown(values->files));
			return false;
		}
	}
	return true;
}

static int set_variable(const char *template, const struct template_values *values)
{
	char *name = template_expand(template, values), *value, *merged = NULL;
	const char *own;
	int result = 0;

	if (!name)
		return -1;
	value = name + strcspn(name, "=");
	*value++ = '\0';
	own = getenv(name);
	if (*value == '{' && own && *own)
		value = merged = json_edit(own, value, JSON_MERGE);
	// What is not JSON is the client's to complain of.
	if (value)
		result = setenv(name, value, 1);
	free(merged);
	free(name);
	return result;
}

static int adapt(const struct context *context, const struct agent_client *client, char *argv[],
		 struct command_line *line)
{
	char files[PATH_MAX], id[ID_SIZE], **rest = argv + 1;
	const struct template_values values = { context, client, .files = files };
	bool has_files;

	snprintf(files, sizeof(files), "%s/agents/%s-%s", context->settings.data, client->name,
		 id_format(id, hash_of_string(context->program)));
	has_files = write_files(&values);
	FOR_EACH_LISTED (template, client->variables ? client->variables : "")
		if ((has_files || !strstr(template, "@FILES")) &&
		    set_variable(template, &values) < 0)
			return -1;
	if (add_word(line, argv[0]) < 0)
		return -1;
	if (*rest && words_include(client->leading, *rest, strlen(*rest)) &&
	    add_word(line, *rest++) < 0)
		return -1;
	FOR_EACH_LISTED (template, client->arguments ? client->arguments : "") {
		char *word = template_expand(template, &values);

		if (word &&
		    (has_argument(rest, word) || (!has_files && strstr(template, "@FILES"))))
			free(word);
		else if (!word || add_word(line, word) < 0)
			return -1;
	}
	return add_words(line, rest);
}

// So that `--turn last` works though the client has no hooks, or has not been told to trust them.
// Its options are not known here, so the prompt is taken to be the last sentence, or else the last
// argument.
static void mark_only_prompt(const struct context *context, const struct agent_client *client,
			     char *const arguments[])
{
	const char *prompt = "";
	bool found = false;

	for (; *arguments; arguments++) {
		const char *word = *arguments;

		if (words_include(client->one_prompt, word, strlen(word)))
			found = true;
		else if (found && *word != '-' && (strchr(word, ' ') || !strchr(prompt, ' ')))
			prompt = word;
	}
	if (found)
		mark_own_turn(context, prompt);
}

static enum status prepare_client(const struct context *context, const struct agent_client *client,
				  char *argv[], struct command_line *line)
{
	enum status status;

	run_state_of(&context->settings)->has_client = true;
	if (!places_is_client(client, argv[0]) || find_argument(client->plain, argv + 1))
		return STATUS_DONE;
	status = check_guarded(client, argv);
	if (status != STATUS_DONE)
		return status;
	if (adapt(context, client, argv, line) < 0)
		return report_errno(errno, "cannot start %s", client->title);
	mark_only_prompt(context, client, argv + 1);
	return STATUS_DONE;
}

int agents_launch(char *argv[])
{
	static struct context context;
	static struct command_line line;
	const char *name = argv[0] ? path_name(argv[0]) : "";
	const struct agent_client *client = clients_find(name);
	enum status status = context_open(&context, NULL);
	char found[PATH_MAX];
	int cause;

	if (status != STATUS_DONE)
		return (int)status;
	if (!argv[0] || !context.inside_run || (!client && strcmp(name, TMUX_PROGRAM) != 0))
		return (int)report_usage("run", "start a program with `belay run`");
	if (name == argv[0] || places_is_wrapper(&context, argv[0])) {
		if (!places_find_program(found, &context, name)) {
			report(FAULT_NOT_FOUND, "%s is not on PATH; install it first", name);
			return STATUS_NO_PROGRAM;
		}
		argv[0] = found;
	}
	status = client ? prepare_client(&context, client, argv, &line)
			: prepare_tmux(&context.settings);
	if (status != STATUS_DONE)
		return (int)status;
	if (setenv(LAUNCHED_VARIABLE, name, 1) == 0)
		execvp(argv[0], line.words ? line.words : argv);
	cause = errno;
	report_errno(cause, "cannot run %s", shown(argv[0]));
	return cause == ENOENT ? STATUS_NO_PROGRAM : STATUS_CANNOT_RUN;
}
