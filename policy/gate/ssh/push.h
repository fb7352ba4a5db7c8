// SPDX-License-Identifier: MIT
// The ref updates of a git push. git sends them before its pack (gitprotocol-pack(5), "Reference
// Update Request"), so they can be held back until the user has seen them.
#ifndef BELAY_SSH_PUSH_H
#define BELAY_SSH_PUSH_H

#include "policy/gate/digest.h"
#include "policy/gate/ssh/streams.h"

struct push;

// `remote` is the repository as git names it, ALIAS:PATH, and outlives the push. Reads the updates
// from `input`, and nothing after them, and notes them for the audit log.
struct push *push_read(struct request *request, int input, const char *remote);
// Accepts NULL.
void push_free(struct push *push);

// All that was read, to be sent on.
const char *push_bytes(const struct push *push, size_t *size);
bool push_is_empty(const struct push *push);
// Whether it deletes or rewrites a ref, or may.
bool push_is_destructive(const struct push *push);

// For the approval. The summary is to be freed.
char *push_summary(const struct push *push);
void push_add_details(const struct push *push, cJSON *details);
void push_add_to_digest(const struct push *push, struct digest *digest);

// Records each update as an effect at `url`, with the way to reverse it.
int push_record(struct push *push, const char *url);
// Takes back the records of the updates that the server has reported as refused.
void push_withdraw_refused(struct push *push, const struct streams *streams);

#endif
