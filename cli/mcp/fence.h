// SPDX-License-Identifier: MIT
// What no tool may read or write as a local path. The server often runs outside the sandbox that
// holds its agent, and outside any run, so it cannot count on either.
#ifndef BELAY_MCP_FENCE_H
#define BELAY_MCP_FENCE_H

#include "cli/context.h"

// The context's settings, with SSH keys, the project's credentials and /proc protected like belay's
// own files. Whatever walks a directory under these settings stops at them too.
struct fence {
	struct settings settings;
	char protect[SETTINGS_SIZE];
};

int fence_build(struct fence *fence, const struct context *context, struct fault *fault);
// Fails unless the path is an ordinary file or directory outside the fence, or could become one.
int fence_check(const struct settings *fenced, const char *path, struct fault *fault);
// Fails if the path is a directory that holds a hard link to something inside the fence.
int fence_check_contents(const struct settings *fenced, const char *path, struct fault *fault);
// For a restore, which nobody approves. A copy may go to `to` only if the agent's own sandbox would
// let it write there too. Both paths are real.
int fence_check_restore(const struct settings *fenced, const char *path, const char *to,
			struct fault *fault);
// Whether the contents of the file at this real path must not be shown. `fenced` is the settings.
bool fence_hides(const char *path, const void *fenced);
// Fails for what only a shell or a browser would take for a local path.
int fence_check_spelling(const char *path, struct fault *fault);

#endif
