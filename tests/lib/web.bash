# SPDX-License-Identifier: MIT
# What the suites of `belay web` share.

# browse FILE SCENARIO: runs a scenario of tests/frontends/FILE.py that needs Chromium.
browse() {
	need chromium chromedriver
	PYTHONPATH=$TESTS/lib /usr/bin/python3 -BsS "$TESTS/frontends/$1.py" "${@:2}"
}

# check_grant URL: for the server that the suite has started.
check_grant() {
	local name
	mkdir "$XDG_CONFIG_HOME/belay"
	server_section lab >"$XDG_CONFIG_HOME/belay/belay.ini"
	echo hello >hello
	for name in {0..29} sub/a sub/b; do
		server_put "dir/$name" hello
	done
	browse web_remote grant "$1"
	assert_equal "$(server_get dir/sub/b)" hello
}
