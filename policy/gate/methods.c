// SPDX-License-Identifier: MIT
#include "policy/gate/methods.h"

#include "common/shown.h"
#include "policy/gate/ssh/exec.h"

#ifdef METHODS_WITHOUT_HANDLERS
#define RUN(function) NULL
#else
#define RUN(function) function
#endif

// clang-format off
#define URL_FORMS "s3://NAME/PATH, fds://NAME/PATH or ftp://NAME/PATH, where NAME is a connection from webfile_list"
#define APPROVAL " It may wait for the user's approval: on PENDING, tell the user the id, and once they have approved make the very same call again."
#define AS_JOB " A long one answers with state \"running\" and a job id: follow it with job_list."

#define RECURSIVE MAY("recursive", FLAG, "Needed for a folder: takes all that it holds")
#define OVERWRITE MAY("overwrite", FLAG, "Replace what is there, keeping the old bytes in the trash. Without it that is EXISTS")
#define DRY_RUN MAY("dry_run", FLAG, "Only say what would happen. Needs no approval")

#define FILTERS MAY("filters", STRINGS, NULL) // see policy/client/filters.h
#define PRESERVE MAY("preserve", FLAG, NULL) // scp -p
#define SYNC MAY("sync", FLAG, NULL), MAY("delete", FLAG, NULL)

#define REMOTE_FILE \
	MUST("url", STRING, "Its URL, to pass to other tools"), \
	MUST("path", TEXT, "Its path within the connection"), \
	MUST("type", STRING, "file, directory or link"), \
	MUST("size", NUMBER, "In bytes"), \
	MAY("modified", STRING, "RFC 3339, in UTC"), \
	MAY("etag", STRING, "The server's version tag")

#define IN_ROOT \
	MUST("host", STRING, "An alias from ssh_list_file_roots"), \
	MUST("root", STRING, "One of that host's roots")
#define ROOT_COPY \
	RECURSIVE, OVERWRITE, DRY_RUN, \
	MAY("exclude", STRINGS, "Patterns of names to leave out at any depth, such as .git and *.pyc"), \
	MAY("preserve", FLAG, "Give each file exactly its source's mode and time")
#define ROOT_FILE \
	MUST("url", STRING, "As the trash and the audit log name it"), \
	MUST("path", TEXT, "Relative to the root")

static const struct field change_results[] = {
	MUST("summary", TEXT, "What was done, or would be"),
	MAY("undo", TEXT, "Whether it can be undone, in words"),
	MAY("undoable", FLAG, "Whether all that it destroys is kept in the trash"),
	MAY("dry_run", FLAG, "If true, nothing was changed"),
	MAY("needs_approval", FLAG, "Whether the policy asks the user about it"),
	MAY("files", NUMBER, "How many files it covers"),
	MAY("bytes", NUMBER, "Their size in all"),
	MAY("replaced", NUMBER, "How many files it replaces"),
	MAY("skipped", NUMBER, "Links and special files that were left alone"),
	LIST_OF("items", "The first of its steps", NULL),
	MAY("job", STRING, "Its id, for job_list and job_cancel"),
	MAY("op", STRING, "The id of what it put in the trash, for trash_restore"),
	{ 0 },
};

static const struct method methods[] = {
	{ { "webfile_list", "List remote storage",
	    "Lists a folder on S3, FDS or FTP storage. Call it first with no url, to learn which connections the user has configured and which prefixes each allows. Nothing else can be reached.",
	    TRAIT_CONNECTS,
	    FIELDS(MAY("url", STRING, "A folder: " URL_FORMS ". Leave it out to list the connections"),
		   MAY("max_entries", COUNT, "200 by default, 1000 at most"),
		   MAY("token", STRING, "The next_token of the page before"),
		   MAY("recursive", FLAG, "List all that lies below it"),
		   MAY("all", FLAG, NULL)), // lifts max_entries where there are no tokens
	    FIELDS(LIST_OF("connections", "When no url was given", FIELDS(
			   MUST("url", STRING, "Its top folder"),
			   MUST("kind", STRING, "s3, fds or ftp"),
			   MUST("name", STRING, "As in its URLs"),
			   MUST("read_only", FLAG, "Whether every change is refused"),
			   MUST("disabled", FLAG, "Whether every request is refused"),
			   MUST("allow", STRINGS, "The prefixes that can be reached; none means all"))),
		   LIST_OF("entries", "What the folder holds", FIELDS(MUST("name", TEXT, "Below the folder"), REMOTE_FILE)),
		   MAY("url", STRING, "What was listed"),
		   MAY("truncated", FLAG, "Whether there is more"),
		   MAY("next_token", STRING, "Pass it as token for the next page"),
		   MAY("hidden", NUMBER, "How many entries the policy hides")) },
	  ACTION_LIST, RUN(method_list) },

	{ { "webfile_stat", "Describe a remote file",
	    "Gives the type, size, time and metadata of one remote file or folder, without downloading it. Use it to learn whether something exists: if not, the error is NOT_FOUND.",
	    TRAIT_CONNECTS,
	    FIELDS(MUST("url", STRING, URL_FORMS)),
	    FIELDS(REMOTE_FILE, MAY("metadata", OBJECT, "Its content type and other headers")) },
	  ACTION_STAT, RUN(method_stat) },

	{ { "webfile_mkdir", "Make a remote folder",
	    "Makes an empty folder on remote storage. An upload does not need it." APPROVAL,
	    TRAIT_CHANGES | TRAIT_IDEMPOTENT | TRAIT_CONNECTS,
	    FIELDS(MUST("url", STRING, URL_FORMS), DRY_RUN),
	    change_results },
	  ACTION_MKDIR, RUN(method_change) },

	{ { "webfile_delete", "Delete remote files",
	    "Deletes a remote file, or a folder. Up to the user's limit the bytes are first kept in the local trash, for trash_restore; dry_run says whether they would be." APPROVAL AS_JOB,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_IDEMPOTENT | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(MUST("url", STRING, URL_FORMS), RECURSIVE, DRY_RUN, FILTERS),
	    change_results },
	  ACTION_DELETE, RUN(method_change) },

	{ { "webfile_move", "Move remote files",
	    "Moves or renames a remote file or folder." APPROVAL AS_JOB,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(MUST("source", STRING, URL_FORMS),
		   MUST("destination", STRING, "The new URL. If it ends in /, the folder to move into"),
		   RECURSIVE, OVERWRITE, DRY_RUN, FILTERS),
	    change_results },
	  ACTION_MOVE, RUN(method_change) },

	{ { "webfile_copy", "Copy remote files",
	    "Copies a file or folder from one remote URL to another. For local files use webfile_upload or webfile_download." APPROVAL AS_JOB,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(MUST("source", STRING, URL_FORMS),
		   MUST("destination", STRING, "The copy's URL. If it ends in /, the folder to copy into"),
		   RECURSIVE, OVERWRITE, DRY_RUN, FILTERS, PRESERVE, SYNC),
	    change_results },
	  ACTION_COPY, RUN(method_change) },

	{ { "webfile_download", "Download files",
	    "Downloads a remote file or folder to this machine. It is the way to read a remote file: download it, then open the local copy. A file appears only once it is whole." APPROVAL AS_JOB,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(MUST("url", STRING, URL_FORMS),
		   MUST("local_path", STRING, "The local file to write, or a folder to put it in. Best absolute"),
		   RECURSIVE, OVERWRITE, DRY_RUN, FILTERS, PRESERVE, SYNC),
	    change_results },
	  ACTION_DOWNLOAD, RUN(method_change) },

	{ { "webfile_upload", "Upload files",
	    "Uploads a local file or folder to remote storage." APPROVAL AS_JOB,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(MUST("local_path", STRING, "The local file or folder. Best absolute"),
		   MUST("url", STRING, URL_FORMS ". If it ends in /, the folder to put it in"),
		   MAY("content_type", STRING, "Such as text/html"),
		   RECURSIVE, OVERWRITE, DRY_RUN, FILTERS, PRESERVE, SYNC),
	    change_results },
	  ACTION_UPLOAD, RUN(method_change) },

	{ { "ssh_list_hosts", "List SSH hosts",
	    "Lists the SSH hosts that the user has configured, and the commands that each permits. Call it before ssh_exec. Rules match word by word: * matches within one word, and a final ... matches any further words. deny beats auto, auto beats allow, and anything else is refused.",
	    0,
	    NO_FIELDS,
	    FIELDS(LIST_OF("hosts", "No other can be reached", FIELDS(
			   MUST("host", STRING, "Its alias"),
			   MUST("auto", STRINGS, "Commands that run at once"),
			   MUST("allow", STRINGS, "Commands that run once the user approves"),
			   MUST("deny", STRINGS, "Commands that never run"),
			   MUST("roots", STRINGS, "Folders that a command can start in"),
			   MUST("env", STRINGS, "Variables that may be set, beside harmless ones such as CUDA_VISIBLE_DEVICES"),
			   MUST("timeout", NUMBER, "The seconds after which a command is ended, unless it asks for more"),
			   MUST("max_timeout", NUMBER, "The most seconds that a command can ask for"),
			   MUST("max_output", NUMBER, "The most bytes of output that are returned")))) },
	  ACTION_LIST, RUN(method_list_hosts) },

	{ { "ssh_exec", "Run a command on an SSH host",
	    "Runs a command line on a host from ssh_list_hosts, if its rules allow each command, and returns the output. It cannot be undone. These work as in sh: quotes, |, &&, ||, ;, ~, NAME=value, 2>&1, redirections to and from /dev/null, and cd and wildcards inside a root. $variables, other redirections and & are refused. For anything that may take over a minute, set background. Check exit_status: a command that fails is not an error of this tool." APPROVAL,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS,
	    FIELDS(MUST("host", STRING, "An alias from ssh_list_hosts"),
		   MUST("command", STRING, "Such as: nvidia-smi | head -n 20"),
		   MAY("root", STRING, "One of the host's roots, to start in its folder instead of the account's home"),
		   MAY("stdin", TEXT, "Its standard input"),
		   MAY("timeout", COUNT, "End it after this many seconds. More than the host's timeout, up to its max_timeout, needs approval"),
		   MAY("background", FLAG, "Answer at once with a job id, for job_log and job_cancel, and let it run on"),
		   MAY("dry_run", FLAG, NULL), // only expand and judge it
		   MAY("user", STRING, NULL), MAY("port", STRING, NULL), // must be the policy's
		   MAY("stream", FLAG, NULL), MAY("stream_stdin", FLAG, NULL)), // see streams.h
	    FIELDS(MUST("ending", STRING, "exited or signal; timeout if belay ended it; running if it is in the background"),
		   MAY("job", STRING, "Its id, for job_log and job_cancel"),
		   MAY("timeout", NUMBER, "In the background: the seconds after which it is ended"),
		   MAY("op", STRING, "The id of its record in the log, if it needed approval"),
		   MAY("exit_status", NUMBER, "If it exited"),
		   MAY("signal", STRING, "The signal that killed it, such as KILL"),
		   MAY("message", TEXT, "Why belay ended it, and what to do"),
		   MAY("stdout", TEXT, "Bytes that are not text are replaced by U+FFFD"),
		   MAY("stderr", TEXT, "Likewise"),
		   MAY("truncated", FLAG, "Whether the middle of a long output was left out. job_log has all of it")) },
	  ACTION_STAT, RUN(method_exec) },

	// The keys that a host offers, for the user to pin.
	{ { "ssh_scan", NULL, NULL, TRAIT_CONNECTS, FIELDS(MUST("host", STRING, NULL)), NULL },
	  ACTION_STAT, RUN(method_scan_host) },

	// Whether each connection's credentials can be found.
	{ { "credentials_check", NULL, NULL, 0, NO_FIELDS, NULL },
	  ACTION_STAT, RUN(method_check_credentials) },

	{ { "ssh_list_file_roots", "List folders on SSH hosts",
	    "Lists the roots: the folders on SSH hosts whose files can be reached, and what each permits. Call it before the other ssh file tools. No file outside a root can be reached, and none can be deleted, moved or given another mode.",
	    0,
	    FIELDS(MAY("host", STRING, "Only this host's")),
	    FIELDS(LIST_OF("roots", "No other folder can be reached", FIELDS(
			   MUST("host", STRING, "Its host's alias"),
			   MUST("root", STRING, "Its name"),
			   MUST("access", STRING, "read-only or read-write"),
			   MUST("needs_approval", FLAG, "Whether a write waits for the user"),
			   MUST("max_file", NUMBER, "The most bytes of text in one read or write"))),
		   MUST("artifacts_enabled", FLAG, "Whether ssh_stage_artifact can be used")) },
	  ACTION_LIST, RUN(method_list_roots) },

	{ { "ssh_list_directory", "List a folder on an SSH host",
	    "Lists one folder under a root from ssh_list_file_roots, in order of name. Use it to find a file before you read or write it; it needs no approval.",
	    TRAIT_CONNECTS,
	    FIELDS(IN_ROOT,
		   MAY("path", TEXT, "Relative to the root. Leave it out for the root itself"),
		   MAY("max_entries", COUNT, "200 by default, 1000 at most"),
		   MAY("offset", NUMBER, "The next_offset of the page before")),
	    FIELDS(ROOT_FILE,
		   LIST_OF("entries", "What the folder holds", FIELDS(
			   MUST("name", TEXT, "Within the folder"),
			   MUST("type", STRING, "file, directory or link"),
			   MUST("size", NUMBER, "In bytes"),
			   MAY("modified", STRING, "RFC 3339, in UTC"))),
		   MUST("truncated", FLAG, "Whether there is more"),
		   MAY("next_offset", NUMBER, "Pass it as offset for the next page")) },
	  ACTION_LIST, RUN(method_list_directory) },

	{ { "ssh_read_file", "Read a text file on an SSH host",
	    "Reads UTF-8 text from a file under a root, and gives the whole file's SHA-256, which ssh_write_file needs to replace it. If truncated is true there is more: read on from next_offset before you rewrite the file.",
	    TRAIT_CONNECTS,
	    FIELDS(IN_ROOT,
		   MUST("path", STRING, "Relative to the root"),
		   MAY("offset", NUMBER, "The byte to start at; 0 by default"),
		   MAY("max_bytes", COUNT, "65536 by default, and the root's max_file at most")),
	    FIELDS(ROOT_FILE,
		   MUST("content", TEXT, "Whole characters, exactly as in the file"),
		   MUST("size", NUMBER, "Of the whole file, in bytes"),
		   MAY("sha256", STRING, "Of the whole file; left out if that is over max_transfer"),
		   MUST("offset", NUMBER, "The byte at which content starts"),
		   MUST("truncated", FLAG, "Whether more follows"),
		   MAY("next_offset", NUMBER, "Pass it as offset to read on")) },
	  ACTION_DOWNLOAD, RUN(method_read_file) },

	{ { "ssh_write_file", "Write a text file on an SSH host",
	    "Creates a text file under a read-write root, with any missing folders, or replaces all of one at a stroke, keeping its mode. To replace, pass the sha256 from ssh_read_file; if the file has changed since, the error is HASH_MISMATCH. The old bytes are kept for trash_restore." APPROVAL,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_IDEMPOTENT | TRAIT_CONNECTS,
	    FIELDS(IN_ROOT,
		   MUST("path", STRING, "Relative to the root"),
		   MUST("content", TEXT, "All that the file is to hold"),
		   MAY("expected_sha256", STRING, "Of the file as it is now. Leave it out to create one")),
	    FIELDS(ROOT_FILE,
		   MAY("sha256", STRING, "Of what was written, for the next write"),
		   MUST("size", NUMBER, "In bytes"),
		   MUST("replaced", FLAG, "Whether a file was there"),
		   MUST("undoable", FLAG, "Whether its old bytes are in the trash"),
		   MAY("op", STRING, "The id of what it put in the trash, for trash_restore")) },
	  ACTION_UPLOAD, RUN(method_write_file) },

	{ { "ssh_stage_artifact", "Put a download on an SSH host",
	    "For a host without internet: downloads a file over HTTPS on this machine, checks its SHA-256, and creates it under a read-write root. It is off unless the user has enabled it, reaches only their listed domains, and never replaces a file." APPROVAL AS_JOB,
	    TRAIT_CHANGES | TRAIT_IDEMPOTENT | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(IN_ROOT,
		   MUST("path", STRING, "The new file, relative to the root"),
		   MUST("url", STRING, "https://HOST/PATH"),
		   MUST("sha256", STRING, "As its publisher gives it, in hexadecimal")),
	    FIELDS(ROOT_FILE,
		   MUST("sha256", STRING, "As checked"),
		   MUST("size", NUMBER, "In bytes"),
		   MAY("job", STRING, "Its id, for job_list and job_cancel")) },
	  ACTION_UPLOAD, RUN(method_stage_artifact) },

	{ { "ssh_upload", "Copy to an SSH host",
	    "Copies a local file, or all that a local folder holds, to a path under a read-write root. It is one change, with one approval and one undo. Links are left out." APPROVAL AS_JOB,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(IN_ROOT,
		   MUST("local_path", STRING, "The local file or folder. Best absolute"),
		   MAY("path", TEXT, "Relative to the root: the new file, or the folder that gets the contents. If it ends in /, a file goes into it"),
		   ROOT_COPY),
	    change_results },
	  ACTION_UPLOAD, RUN(method_root_copy) },

	{ { "ssh_download", "Copy from an SSH host",
	    "Copies a file, or all that a folder holds, from under a root to this machine. A log that is still growing is copied as far as it has got. Links are followed only to files inside the root." AS_JOB,
	    TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS | TRAIT_JOB,
	    FIELDS(IN_ROOT,
		   MAY("path", TEXT, "Relative to the root. It may have wildcards, as in runs/*/metrics.json, which gives the matches by their paths below runs"),
		   MUST("local_path", STRING, "The local file to write, or the folder that gets the contents. Best absolute"),
		   ROOT_COPY),
	    change_results },
	  ACTION_DOWNLOAD, RUN(method_root_copy) },

	// What one of scp's operands names: {places: [{url, name, type} or {error}]}. A source must
	// exist, and may have wildcards.
	{ { "ssh_locate", NULL, NULL, TRAIT_CONNECTS,
	    FIELDS(MUST("host", STRING, NULL), MUST("path", TEXT, NULL), MAY("source", FLAG, NULL),
		   MAY("user", TEXT, NULL), MAY("port", TEXT, NULL)), NULL },
	  ACTION_STAT, RUN(method_locate) },

	// The changes of one command, each {operation, arguments}. Gives {results}.
	{ { "webfile_batch", NULL, NULL, TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS,
	    FIELDS(MUST("requests", OBJECTS, NULL)), NULL },
	  ACTION_UPLOAD, RUN(method_batch) },

	// Downloads into the trash what an operation has kept at or below a URL as versions in the bucket.
	{ { "remote_fetch", NULL, NULL, TRAIT_CONNECTS, FIELDS(MUST("op", STRING, NULL), MUST("url", STRING, NULL)), NULL },
	  ACTION_DOWNLOAD, RUN(method_fetch) },

	// Entries of the trash, as OP.N, newest first. storage/undo.c describes the result.
	{ { "remote_undo", NULL, NULL, TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS,
	    FIELDS(MUST("entries", STRINGS, NULL), MAY("force", FLAG, NULL), MAY("keep_new", FLAG, NULL),
		   MAY("dry_run", FLAG, NULL), MAY("step", STRING, NULL)), NULL },
	  ACTION_UPLOAD, RUN(method_undo) },
};
// clang-format on

const struct method *method_at(size_t index)
{
	return index < COUNT_OF(methods) ? &methods[index] : NULL;
}

const struct method *method_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (strcmp(methods[i].signature.name, name) == 0)
			return &methods[i];
	return NULL;
}

const struct method *method_admit(struct request *request)
{
	const struct method *method = method_find(request->method);

	if (!method)
		fault_set(&request->fault, FAULT_USAGE, "there is no operation %s",
			  shown(request->method));
	else if (signature_check(&method->signature, request->arguments, &request->fault) == 0)
		return method;
	return NULL;
}
