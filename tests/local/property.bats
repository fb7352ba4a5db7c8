# SPDX-License-Identifier: MIT
# Random file operations, undone and redone; see property.py. TEST_SEEDS=500 tries that many.
load ../lib/helpers

property() {
	time_limit $((120 + 5 * ${TEST_SEEDS:-0}))
	PYTHONPATH=$TESTS/lib /usr/bin/python3 -B "$TESTS/local/property.py" ${TEST_SEEDS:+--keep-going} "$@"
}

@test "undo gives back the starting tree, and undoing it the other: preload alone" {
	property 1 "${TEST_SEEDS:-30}" belay run --preload-only --
}

@test "undo gives back the starting tree, and undoing it the other: with the supervisor" {
	property --static 31 $((30 + ${TEST_SEEDS:-30})) belay run --
}

@test "so it does after a static program has tried to move a directory into itself" {
	property --static 445 445 belay run --
}
