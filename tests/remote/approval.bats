# SPDX-License-Identifier: MIT
# Changes wait for the user, and nothing inside a run can answer for them.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/gate

@test "list and stat need no approval, and the other six do" {
	server_put old hello
	agent fds ls fds://lab/
	agent fds stat fds://lab/old
	local words
	for words in 'mkdir fds://lab/d' 'rm fds://lab/old' 'mv fds://lab/old fds://lab/new' \
		'cp fds://lab/old fds://lab/new' 'cp fds://lab/old got' 'cp hello fds://lab/new'; do
		# shellcheck disable=SC2086 # Several words.
		run agent fds $words
		assert_status 75
		assert_matches "$output" 'PENDING.*belay approve [0-9a-f]{10}'
	done
	assert_equal "$(belay pending --json | field 'len(j)')" 6
	assert_equal "$(server_keys)" old
	assert_missing got
}

@test "the same request goes through once it is approved, and only once" {
	run agent fds cp --overwrite hello fds://lab/a
	belay approve "$(pending_id)"
	agent fds cp --overwrite hello fds://lab/a
	assert_equal "$(server_get a)" hello
	agent fds rm fds://lab/a || belay approve "$(pending_id)"
	agent fds rm fds://lab/a
	run agent fds cp --overwrite hello fds://lab/a
	assert_status 75
}

@test "a request that waits goes on as soon as it is approved" {
	WAIT=50 policy
	agent fds cp hello fds://lab/a &
	local guarded=$!
	belay approve "$(pending_id)"
	wait "$guarded"
	assert_equal "$(server_get a)" hello
}

@test "a refusal changes nothing, on either side" {
	server_put a hello
	WAIT=50 policy
	agent fds rm fds://lab/a &
	local guarded=$! result=0
	belay deny "$(pending_id)"
	wait "$guarded" || result=$?
	assert_equal "$result" 77
	assert_equal "$(server_keys)" a
	assert_equal "$(belay log --all --json)" '[]'
}

@test "a recursive request is one approval that shows the count, the size and the undo" {
	server_put logs/a hello
	server_put logs/b hello
	run agent fds rm --recursive fds://lab/logs
	run belay pending
	assert_contains "$output" 'delete fds://lab/logs/ (2 files, 12 B)'
	assert_contains "$output" 'fds://lab/logs/b (6 B)'
	assert_contains "$output" 'can be undone'
}

@test "an approval does not cover other bytes, or more files than it showed" {
	server_put logs/a hello
	run agent fds cp hello fds://lab/up
	belay approve "$(pending_id)"
	echo HELLO >hello
	run agent fds cp hello fds://lab/up
	assert_status 75
	belay deny "$(pending_id)"

	WAIT=50 policy
	agent fds rm --recursive fds://lab/logs &
	local first
	first=$(pending_id)
	server_put logs/precious hello
	belay approve "$first"
	[[ $(pending_id) != "$first" ]] || fail "the approval was stretched"
	assert_equal "$(server_keys)" $'logs/a\nlogs/precious'
}

@test "what comes through a pipe can be approved and sent again" {
	run agent sh -c 'echo piped | fds cp - fds://lab/a'
	belay approve "$(pending_id)"
	agent sh -c 'echo piped | fds cp - fds://lab/a'
	assert_equal "$(server_get a)" piped
}

@test "an auto rule covers its operation under its prefix, and no more" {
	policy 'auto = upload tmp/'
	agent fds cp hello fds://lab/tmp/a
	run agent fds cp hello fds://lab/kept/a
	assert_status 75
	run agent fds rm fds://lab/tmp/a
	assert_status 75
}

@test "over keep_limit a request always asks, and says that it cannot be undone" {
	server_put a hello
	REMOTE='keep_limit = 2' policy 'auto = *'
	run agent fds rm fds://lab/a
	assert_status 75
	assert_contains "$(belay pending)" 'cannot be undone'
}

@test "nothing inside a run can approve" {
	need busybox
	run agent fds cp hello fds://lab/a
	local id note
	id=$(pending_id)
	note=$XDG_DATA_HOME/belay/requests/$id.belay-note
	run agent belay approve "$id"
	assert_status 77
	run agent busybox env -i HOME="$HOME" "$PREFIX/bin/belay" approve "$id"
	assert_status 77
	run belay run --preload-only -- env -i HOME="$HOME" "$PREFIX/bin/belay" approve "$id"
	assert_status 77
	sed 's/^{/{"approved":true,"answered":9999999999,/' "$note" >forged
	refute agent cp forged "$note"
	refute agent busybox mv forged "$note"
	rm "$note"
	refute agent cp forged "$note"
	refute agent busybox cp forged "$note"
	run agent fds cp hello fds://lab/a
	assert_status 75
}

@test "with no id, approve asks about each request" {
	run agent fds cp hello fds://lab/a
	run agent fds cp hello fds://lab/b
	run on_terminal 'belay approve' <<<$'y\nn'
	assert_matches "$output" 'Approve\? \[y/n\].*Approved: upload.*Denied: upload'
	assert_equal "$(belay pending --json)" '[]'
}

@test "notify is run with the request, and without the keys" {
	printf '#!/bin/sh\n{ echo "$2"; env; } >"$1.new"; mv "$1.new" "$1"\n' >"$HOME/notify"
	chmod +x "$HOME/notify"
	REMOTE="notify = $HOME/notify $HOME/told" policy
	run agent fds cp hello fds://lab/a
	until_true test -e "$HOME/told"
	assert_contains "$(<"$HOME/told")" "$(pending_id): upload $PWD/hello to fds://lab/a"
	assert_lacks "$(<"$HOME/told")" "$TEST_SECRET_KEY"
}

@test "undo passes the gate: the user's own yes counts, and an agent's does not" {
	server_put a hello
	policy 'auto = delete'
	agent fds rm fds://lab/a
	run belay undo --yes
	assert_status 75
	run on_terminal 'belay run -- belay undo' <<<y
	assert_status 75
	assert_equal "$(server_keys)" ''
	policy 'read_only = yes'
	run on_terminal 'belay undo' <<<y
	assert_status 77
	policy
	on_terminal 'belay undo' <<<y
	assert_equal "$(server_get a)" hello
}

@test "every request is in the audit log, with its verdict, approver and outcome" {
	policy 'auto = mkdir' 'deny = secret/'
	agent fds ls fds://lab/
	agent fds mkdir fds://lab/d
	run agent fds ls fds://lab/secret/
	mv hello $'\xff'
	run agent fds cp $'\xff' fds://lab/a
	belay approve "$(pending_id)"
	agent fds cp $'\xff' fds://lab/a
	run agent fds stat fds://lab/none
	assert_equal "$(audited 'j["operation"][8:], j["verdict"], bool(j["approver"]), j["outcome"]')" \
		"('list', 'read', False, 'OK')
('mkdir', 'auto', False, 'OK')
('list', 'refused', False, 'DENIED')
('upload', 'pending', False, 'PENDING')
('upload', 'approved', True, 'OK')
('stat', 'read', False, 'NOT_FOUND')"
	refute agent sh -c ': >"$XDG_DATA_HOME/belay/audit.jsonl"'
}

@test "an approval names the local file that a link really leads to, and holds for no other" {
	server_put file hello
	mkdir "$HOME/private" "$HOME/other"
	echo secret >"$HOME/private/notes"
	ln -s "$HOME/private" out
	ln -s "$HOME/private/notes" readme
	assert_contains "$(agent fds cp --dry-run readme fds://lab/)" "$HOME/private/notes to fds://lab/readme"
	assert_contains "$(agent fds cp --dry-run fds://lab/file out)" "to $HOME/private/file"
	assert_contains "$(agent fds cp --dry-run --overwrite fds://lab/file readme)" "to $PWD/readme"
	ln -s "/proc/self/root$HOME/private" detour
	assert_contains "$(agent fds cp --dry-run fds://lab/file detour)" "to $HOME/private/file"
	assert_contains "$(agent fds cp --dry-run fds://lab/file /dev/stdout)" 'to /dev/stdout'
	assert_contains "$(echo piped | agent fds cp --dry-run /proc/self/fd/0 fds://lab/a)" '/self/fd/0 to'
	run -75 agent fds cp fds://lab/file out/new/file
	assert_contains "$(belay pending)" "to $HOME/private/new/file"
	belay approve "$(pending_id)"
	ln -sfn "$HOME/other" out
	run -75 agent fds cp fds://lab/file out/new/file
	assert_missing "$HOME/other/new"
}
