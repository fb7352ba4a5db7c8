// SPDX-License-Identifier: MIT
// Messages between a client and the gate: a length, a JSON object, and at most one descriptor.
//
//   client -> gate   {operation, arguments, confirmed, prompts, answer, series}
//   gate -> client   {event, ...}   has no reply
//                    {ask, ...}     about local files; the reply is an object, or {error}
//                    {result} or {error: {code, message}}, which ends the request
//
// A client cancels by shutting its side for writing.
#ifndef BELAY_CLIENT_WIRE_H
#define BELAY_CLIENT_WIRE_H

#include "common/fault.h"

#include <cJSON.h>
#include <stdbool.h>
#include <stdint.h>

// Frees the message. `fd` may be -1.
int wire_send(int socket, cJSON *message, int fd);
// NULL at the end of the stream, or for what is no message. *fd is -1 if none came with it.
cJSON *wire_receive(int socket, int *fd);

cJSON *wire_from_fault(const struct fault *fault);
// Whether the message is an error; if so, fills `fault`.
bool wire_to_fault(const cJSON *message, struct fault *fault);

// Members of an object that may be absent, or of the wrong type: then "", 0, false or NULL.
const char *wire_string(const cJSON *object, const char *key);
uint64_t wire_count(const cJSON *object, const char *key);
bool wire_flag(const cJSON *object, const char *key);
const cJSON *wire_member(const cJSON *object, const char *key);

// Names are bytes, and JSON is not. Gives each string that is not UTF-8 as it is shown, and
// exactly under the same key with "_hex" added.
void wire_make_printable(cJSON *value);
void wire_make_string_printable(cJSON *holder, cJSON *string);

// Adds an empty object to an array, and returns it.
cJSON *wire_append(cJSON *array);

#endif
