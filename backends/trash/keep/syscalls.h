// SPDX-License-Identifier: MIT
// The system calls that change files, and where each keeps its arguments. The syscall() hook and
// the supervisor's filter are both drawn from this table.
#ifndef BELAY_SYSCALLS_H
#define BELAY_SYSCALLS_H

#include "backends/trash/keep/call.h"

enum syscall_style {
	STYLE_PLAIN,
	STYLE_OPEN_HOW, // `flags` points to a struct open_how
	STYLE_NOFOLLOW,
	STYLE_NULL_PATH, // changes `dirfd` itself if the path is NULL
	STYLE_BY_FD, // changes `dirfd` itself, whose bytes were kept at the open unless it appends
	STYLE_ALLOCATE, // likewise, if the mode that follows `dirfd` asks for more than room
};

struct syscall_form {
	char name[24];
	long number; // -1 if only 32-bit programs have it
	enum call_kind kind;
	// Which argument each is, counted from 1; 0 if there is none. A group follows an owner.
	unsigned char dirfd, path, to_dirfd, to, flags, at_flags;
	unsigned implied_flags;
	enum syscall_style style;
};

// Ends with an empty name.
extern const struct syscall_form syscall_forms[];

const struct syscall_form *syscall_form_of(long number);
// Whether the call changes its descriptor, and has no path.
bool syscall_is_by_fd(const struct syscall_form *form, const long args[5]);
// Whether it does so if its path is empty.
bool syscall_takes_empty_path(const struct syscall_form *form, const long args[5]);
// The paths of the result point into the caller's memory, wherever that is.
struct call syscall_to_call(const struct syscall_form *form, const long args[5]);

#endif
