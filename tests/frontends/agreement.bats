# SPDX-License-Identifier: MIT
# The command line, MCP and the web page give the same answers.
load ../lib/helpers

scenario() {
	PYTHONPATH=$TESTS/lib /usr/bin/python3 -BsS "$TESTS/frontends/agreement.py" "$@"
}

@test "undoing a removal" {
	scenario removed
}

@test "restoring an older version, and then again" {
	scenario older_version
}

@test "a file that was not kept fails the undo, and the rest comes back" {
	scenario not_kept
}

@test "a later change is left alone, and the rest comes back" {
	scenario conflict
}

@test "an id that the trash does not have" {
	scenario unknown_id
}

@test "a store of a newer format" {
	scenario newer_format
}
