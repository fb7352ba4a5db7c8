// SPDX-License-Identifier: MIT
// Reads command lines: what kind of program one starts, and how to write it in the log.
//
// `arguments` is as in /proc/PID/cmdline, with a NUL after `length` bytes.
#ifndef BELAY_COMMAND_H
#define BELAY_COMMAND_H

#include "common/text.h"

#define COMMAND_SIZE 400

enum program_kind {
	PROGRAM_UNKNOWN,       // its command line was not read
	PROGRAM_OTHER,         // may be an agent
	PROGRAM_TOOL,          // known to be none, though it may start one; also a shell script
	PROGRAM_SHELL_COMMAND, // sh -c
	PROGRAM_SHELL,         // reads commands from its input
	PROGRAM_CLIENT,        // known to be an agent
};

// Which operands of a program are known to hold no secret.
enum program_operands {
	OPERANDS_HIDDEN,
	OPERANDS_SUBCOMMAND,
	OPERANDS_FILES,
};

struct program {
	const char *name;
	enum program_kind kind;
	enum program_operands operands;
};

// Looks a program up by argv[0]. Never NULL.
const struct program *program_find(const char *path);
// Whether a shell's option is -c, alone or among others.
bool program_option_takes_script(const char *option);
// The name of the program, or of the script if that is an interpreter.
const char *command_program(const char *arguments, size_t length);
enum program_kind command_classify(const char *arguments, size_t length);

enum command_style {
	COMMAND_WHOLE,
	COMMAND_SCRIPT_ALONE, // without the `sh -c` before a script
};

// No test can tell a password from a word, so only what is known to be harmless is written:
// programs, the names of options, a well-known tool's subcommands, git's revisions, and paths. All
// else becomes "...". The script of `sh -c` is read by the same rules, less any wrapper that an
// agent's client has put around it. Paths are from `cwd`. Overwrites `arguments`. With
// COMMAND_SCRIPT_ALONE, writes nothing for a wrapper whose command is out of sight.
void command_describe(struct text *out, char *arguments, size_t length, int cwd,
		      enum command_style style);

// Whether some of these bytes look like a generated key or token.
bool command_looks_secret(const char *bytes, size_t length);

#endif
