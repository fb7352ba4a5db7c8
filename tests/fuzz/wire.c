// SPDX-License-Identifier: MIT
// Input: a client's request to the gate, less the length before it. Nothing is carried out.
#include "tests/fuzz/fuzz.h"

#include "common/fdpass.h"
#include "policy/gate/methods.h"

#include <sys/socket.h>

// One thread writes and reads, so all must fit in the socket's buffer, escapes included.
#define LONGEST 16384

static void check_request(cJSON *request)
{
	const struct method *operation = method_find(wire_string(request, "operation"));
	const cJSON *arguments = wire_member(request, "arguments");
	struct fault fault;

	wire_to_fault(request, &fault);
	if (!operation)
		return;
	if (signature_check(&operation->signature, arguments, &fault) < 0) {
		REQUIRE(fault.code == FAULT_USAGE && is_fit_message(fault.message));
		return;
	}
	for (const struct field *field = operation->signature.arguments; field->name; field++) {
		REQUIRE(!field->required || wire_member(arguments, field->name));
		if (field->type == FIELD_COUNT && wire_member(arguments, field->name))
			REQUIRE(wire_count(arguments, field->name) > 0);
	}
}

static void check_printable(const cJSON *value)
{
	REQUIRE(!cJSON_IsString(value) || is_utf8(value->valuestring, strlen(value->valuestring)));
	for (const cJSON *member = value->child; member; member = member->next)
		check_printable(member);
}

void fuzz_wire(const char *input, size_t size)
{
	static int ends[2];
	uint32_t length = size < LONGEST ? (uint32_t)size : LONGEST;
	cJSON *message, *again;
	int fd;

	REQUIRE(ends[1] || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	REQUIRE(fdpass_send(ends[0], &length, sizeof(length), -1) == 0 &&
		fdpass_send(ends[0], input, length, -1) == 0);
	message = wire_receive(ends[1], &fd);
	REQUIRE(fd == -1);
	if (!message)
		return;
	check_request(message);
	REQUIRE(wire_send(ends[1], cJSON_Duplicate(message, true), -1) == 0);
	again = wire_receive(ends[0], &fd);
	REQUIRE(again &&
		strcmp(wire_string(again, "operation"), wire_string(message, "operation")) == 0);
	wire_make_printable(again);
	check_printable(again);
	cJSON_Delete(again);
	cJSON_Delete(message);
}
