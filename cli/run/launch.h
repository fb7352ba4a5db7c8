// SPDX-License-Identifier: MIT
// Runs a command so that its caller cannot tell belay is in between.
//
//   front          the caller's child and the shell's job: mirrors the command's stops and its end
//     reaper       an ancestor of all that the command starts, for as long as any of it lives
//       witness    in the job's process group: tells which signals the whole group has received
//         command
//
// The reaper must be an ancestor because Yama lets only ancestors read a process's memory.
#ifndef BELAY_RUN_LAUNCH_H
#define BELAY_RUN_LAUNCH_H

// All run with every signal blocked.
//
// The reaper has a session of its own and works in "/". Every descriptor from before launch() is
// closed there, and 0, 1 and 2 are /dev/null. It reaps every child, and stays for those that a
// hook has forked as it does for the command's.
struct launch_hooks {
	// In the command's process, last before exec. `channel` is a Unix stream socket to `start`,
	// closed on exec.
	void (*prepare)(int channel, void *context);
	// In the reaper, once the command is forked. Must return soon; threads that it starts live
	// until the reaper exits. The hook closes `channel`.
	void (*start)(int channel, void *context);
	// In the reaper, when the command has ended and before the front does.
	void (*finish)(void *context);
	// In the reaper, when the last descendant has ended, just before it exits. If that was the
	// command, the front waits for this too.
	void (*leave)(void *context);
	void *context;
	// Unless NULL: in a child of the front, which Ctrl-C can end,
	// last before the front ends.
	void (*conclude)(void *context);
};

// Looks argv[0] up on the PATH of `envp`. Ends this process as the command ends: with its status,
// by its signal, or with 126 or 127 and a message, as a shell does. Exit handlers do not run.
// Returns -1 if it could not fork. Call it before starting any thread.
int launch(char *const argv[], char *const envp[], const struct launch_hooks *hooks);

#endif
