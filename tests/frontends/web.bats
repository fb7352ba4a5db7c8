# SPDX-License-Identifier: MIT
# `belay web` and its API. web_page.bats tries the page.
load ../lib/helpers

scenario() {
	PYTHONPATH=$TESTS/lib /usr/bin/python3 -BsS "$TESTS/frontends/web_api.py" "$@"
}

@test "it does not start inside a run, even with a terminal and a cleared environment" {
	run script -qec "belay run -- env -i $PREFIX/bin/belay web" /dev/null
	assert_status 77
	assert_lacks "$output" token=
}

@test "it does not start without a terminal" {
	run setsid --wait belay web
	assert_status 2
	assert_contains "$output" "only on a terminal"
}

@test "a port must be one" {
	for port in 65536 -1 http; do
		run belay web --port "$port"
		assert_status 2
		assert_contains "$output" "--port takes a number"
	done
}

@test "the other commands do not load libmicrohttpd" {
	run ldd "$PREFIX/bin/belay"
	assert_contains "$output" libc.so
	assert_lacks "$output" microhttpd
}

@test "it listens on loopback alone, at the port asked for" {
	scenario address
}

@test "every call needs this start's token, which only the terminal sees" {
	scenario token
}

@test "other hosts and origins are refused" {
	scenario strangers
}

@test "only POST changes anything" {
	scenario methods
}

@test "the page's files come with a strict policy" {
	scenario page_files
}

@test "arguments that are malformed, ambiguous or too large change nothing" {
	scenario bad_arguments
}

@test "a tree that went whole is browsed and restored from, whatever its names" {
	scenario tree whole
}

@test "so is a tree that went file by file" {
	scenario tree piecewise
}

@test "nothing follows a link out of the trash" {
	scenario links
}

@test "preview and diff" {
	scenario contents
}

@test "search looks inside a tree that went whole" {
	scenario searching whole
}

@test "search looks inside a tree that went file by file" {
	scenario searching piecewise
}

@test "undo follows its plan, and can be undone" {
	scenario undoing
}

@test "undo names what cannot come back" {
	scenario failing
}

@test "a copy replaces nothing, and leaves the trash as it is" {
	scenario copying
}

@test "delete and empty take only what was asked for" {
	scenario deleting
}

@test "what lies in the desktop's trash is reached too" {
	scenario desktop
}

@test "the revision and the usage follow the trash" {
	scenario watching
}

@test "100,000 operations are paged in both directions" {
	scenario many_operations
}

@test "100,000 files that went whole are paged and searched" {
	scenario huge_operation whole
}

@test "100,000 files that went one by one are paged and searched" {
	scenario huge_operation piecewise
}
