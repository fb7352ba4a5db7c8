// SPDX-License-Identifier: MIT
// Recognises the variables that hold credentials, in an environment and in a shell script.
//
// `patterns` is a list of names in which "*" is a wildcard. The first that matches counts, and one
// that starts with SECRET_EXCEPTION says that the variable is not secret.
#ifndef BELAY_SECRET_VARIABLES_H
#define BELAY_SECRET_VARIABLES_H

#include <stdbool.h>
#include <stddef.h>

#define SECRET_EXCEPTION '!'
// A longer start-up file is neither searched nor served.
#define SCRIPT_LIMIT ((size_t)1 << 20)

// `assignment` is NAME or NAME=VALUE.
bool secret_variable(const char *patterns, const char *assignment);
// Overwrites the name and the value of each assignment to a secret variable with underscores, which
// leaves the script valid in sh, zsh, fish and csh. Returns whether there was any.
bool secret_variables_blank(const char *patterns, char *script);
// Whether a file's name, such as .env.example, says that it holds only placeholders.
bool secret_is_template(const char *name);

#endif
