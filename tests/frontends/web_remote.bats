# SPDX-License-Identifier: MIT
# `belay web` and the gate: approvals, jobs, and remote entries of the trash.
load ../lib/helpers
load ../lib/gate

scenario() {
	PYTHONPATH=$TESTS/lib /usr/bin/python3 -BsS "$TESTS/frontends/web_remote.py" "$@"
}

@test "remote entries are searched, browsed and copied, and go back through the gate" {
	policy 'auto = delete' 'auto = mkdir logs/'
	server_put logs/a hello
	server_put logs/deep/b hello
	server_put single hello
	scenario entries
	assert_equal "$(server_keys)" $'logs/a\nlogs/deep/\nlogs/deep/b\nsingle'
	assert_equal "$(server_get logs/deep/b)" hello
}

@test "force holds only for the remote conflicts that were shown" {
	policy 'auto = upload' 'auto = delete'
	scenario forcing
	assert_equal "$(server_keys)" ''
}

@test "the page answers only the request that was meant, stops a job, and undoes on a remote" {
	need chromium chromedriver
	REMOTE='keep_limit = 1K' policy 'auto = download'
	head -c 1M /dev/zero >"$HOME/big"
	server_put big "$HOME/big"
	server_put '<img src=x>' hello
	server_put spared hello
	fault 9 '^GET /[^?]*/big( |$)' freeze
	scenario panels
	assert_equal "$(server_keys)" $'<img src=x>\nspared'
	assert_contains "$(audited 'j["approver"]')" '(web)'
}

@test "an undo that waits for a silent server can be stopped" {
	need chromium chromedriver
	policy 'auto = delete'
	server_put a hello
	FAULT_RULES=$FAULT_RULES REQUESTS=$REQUESTS scenario silence
}
