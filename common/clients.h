// SPDX-License-Identifier: MIT
// The agents' clients, as data: how each is started inside a run, where it keeps its own state, and
// how `belay setup` keeps it guarded. A new client is a new row in clients.c.
//
// Every string of a row may be NULL, and has one of four forms:
//
//   words     separated by spaces. One that ends in '*' matches any ending.
//   list      strings that each end in a NUL, for FOR_EACH_LISTED.
//   place     a path, after any others that take precedence if their variable is set:
//             "$CODEX_HOME|~/.codex". It may end in '*', and "." is the run's project.
//   template  text for cli/agents/template.h to expand.
#ifndef BELAY_CLIENTS_H
#define BELAY_CLIENTS_H

#include <stdbool.h>
#include <stddef.h>

// Names the program that `belay launch` last started, whose own children are left as they are.
#define LAUNCHED_VARIABLE "BELAY_LAUNCHED"
// Not an agent, but it too hands work to a server, and so is started by `belay launch`.
#define TMUX_PROGRAM "tmux"

enum client_traits {
	CLIENT_NEEDS_SUPERVISOR = 1 << 0, // its own edits do not pass through libc
	CLIENT_REGISTERS_ONCE = 1 << 1,   // it fails if `config` has belay's server too
	CLIENT_OWNS_CONFIG = 1 << 2,      // `config` is a file of belay's alone
	CLIENT_NEVER_REMOVES = 1 << 3,    // it has no tool for that, so only placeholders go
};

struct agent_client {
	const char *name; // of its command
	const char *title;
	const char *package; // if other programs have that name too: a part of its real path
	enum client_traits traits;

	// Starting it. The first four are words of its command line.
	const char *plain;      // these start no session, so nothing is added
	const char *refused;    // these hand the tools to a process outside the run
	const char *one_prompt; // these make the whole process one turn
	const char *leading;    // as the first argument, these must stay the first
	const char *arguments;  // a list of templates, put before the user's
	const char *variables;  // a list of NAME=TEMPLATE. The user's own JSON is merged in.
	const char *files;      // a list of names in @FILES@, each followed by its template

	// Its own state. The last three are words, and name what lies directly in one of the
	// places.
	const char *programs;     // words: the names of its processes, up to any dot
	const char *state;        // a list of places
	const char *helpers;      // words: the programs that it has write for it
	const char *shared;       // a list of the places that those write to
	const char *placeholders; // words: what it makes for its sandbox; all below, with a slash
	const char *authored;     // what people write, though it may be through the client's tools
	const char *settings;     // what both people and the client write
	const char *tokens;

	// For `belay setup`.
	const char *consent;      // what the user must allow before its hooks run
	const char *json;         // a place: a JSON file of the user's
	const char *json_added;   // a template of an object to merge into that
	const char *config;       // a place: another such file, in a format that has # comments
	const char *config_added; // a template of lines to append to that
	const char *registration; // a template: how to offer it the MCP server by hand
};

// NULL past the last.
const struct agent_client *clients_at(size_t index);
// By the name of its command, or NULL.
const struct agent_client *clients_find(const char *name);

// Whether the first `length` bytes of `word` are among the words.
bool words_include(const char *words, const char *word, size_t length);

#endif
