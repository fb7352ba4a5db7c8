# SPDX-License-Identifier: MIT
load ../lib/helpers

@test "rm does as GNU's does among another user's files and sticky folders" {
	time_limit $((60 + ${TEST_SEEDS:-0}))
	python3 -IS "$TESTS/lib/differ.py" rm "${TEST_SEEDS:-100}" 100000
}

@test "rmdir does as GNU's does among another user's files and sticky folders" {
	time_limit $((60 + ${TEST_SEEDS:-0}))
	python3 -IS "$TESTS/lib/differ.py" rmdir "${TEST_SEEDS:-40}" 100000
}

@test "rm -r treats a mount point in the tree as GNU's does" {
	local before
	as_user mkdir -p tree/volume
	mount -t tmpfs -o "uid=$TEST_UID,gid=$TEST_GID,mode=755" belay-test tree/volume
	as_user sh -c 'echo here >tree/file; echo there >tree/volume/file'
	before=$(snapshot .)

	run -1 as_user belay run -- rm -rf --one-file-system tree
	assert_missing tree/file
	assert_exists tree/volume/file
	as_user belay undo --run last --yes

	run -1 as_user belay run -- rm -rf tree
	assert_missing tree/file tree/volume/file
	as_user belay undo --run last --yes
	assert_snapshot "$before" .
}
