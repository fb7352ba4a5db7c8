// SPDX-License-Identifier: MIT
#include "backends/trash/journal/summary.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void check_move(const char *from, const char *to, const char *scope)
{
	struct kept move = { RECORD_MOVE, .entry = { .store = "", .path = from, .detail = to } };
	struct operation operation = { 0 };

	summary_begin(&operation);
	assert_int_equal(summary_add(&operation, &move), 0);
	assert_string_equal(operation.summary.path, scope);
	assert_true(operation_may_touch(&operation, from));
	assert_true(operation_may_touch(&operation, to));
	free(operation.scope);
}

static void the_scope_is_a_whole_folder(void **state)
{
	(void)state;
	check_move("/a/src/x", "/a/src2/x", "/a");
	check_move("/a", "/b", "/");
	check_move("s3://lab/a/x", "s3://lab/a/y", "s3://lab/a");
}

static void a_move_between_kinds_of_server_is_found_from_both_ends(void **state)
{
	(void)state;
	check_move("fds://lab/x", "ftp://lab/x", "/");
	check_move("s3://lab/x", "fds://lab/x", "/");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_scope_is_a_whole_folder),
		cmocka_unit_test(a_move_between_kinds_of_server_is_found_from_both_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
