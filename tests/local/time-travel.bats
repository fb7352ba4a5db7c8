# SPDX-License-Identifier: MIT
# Random steps, undone back to any of them; see time_travel.py. TEST_SEEDS=500 tries that many.
load ../lib/helpers

@test "undo gives an earlier step's state and spares later work, and redo gives the other" {
	time_limit $((120 + 5 * ${TEST_SEEDS:-0}))
	/usr/bin/python3 -IS "$TESTS/local/time_travel.py" 1 "${TEST_SEEDS:-25}"
}

@test "so it does in the stories that have found a fault" {
	local seed
	for seed in 28 49 80 95 127 166 307 384 416; do
		/usr/bin/python3 -IS "$TESTS/local/time_travel.py" "$seed" "$seed"
	done
}

@test "an undo of some paths does what it says, and one of the whole span does the rest" {
	time_limit $((120 + 5 * ${TEST_SEEDS:-0}))
	/usr/bin/python3 -IS "$TESTS/local/time_travel.py" 1 "${TEST_SEEDS:-25}" paths
}
