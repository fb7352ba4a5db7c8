# SPDX-License-Identifier: MIT
# One approval for each command, and the answers that last for a run.
# shellcheck disable=SC2154 # bats' run sets status and output.
load ../lib/helpers
load ../lib/gate

# Starts a run that stays, and takes its commands from `inside`.
begin_run() {
	mkfifo "$SCRATCH/commands" "$SCRATCH/statuses"
	# shellcheck disable=SC2016 # The inner shell expands it.
	agent bash -c 'while read -r line; do eval "$line" >"$SCRATCH/said" 2>&1; echo $? >&4; done' \
		<"$SCRATCH/commands" 4>"$SCRATCH/statuses" 3>&- &
	RUN_PID=$!
	exec 7>"$SCRATCH/commands" 8<"$SCRATCH/statuses"
}

end_run() {
	exec 7>&-
	wait "$RUN_PID"
}

# inside STATUS COMMAND
inside() {
	local result
	echo "$2" >&7
	read -r result <&8
	[[ $result == "$1" ]] || fail "$2: expected status $1, got $result" "$(<"$SCRATCH/said")"
}

pending_count() {
	belay pending --json | field 'len(j)'
}

has_no_grants() {
	[[ $(belay grants --json) == '[]' ]]
}

@test "one command is one approval and one undo, and shows every file, the run and the project" {
	touch f{01..30}
	run -75 agent fds cp f?? fds://lab/d/
	assert_equal "$(pending_count) $(server_keys)" '1 '
	run belay pending
	assert_contains "$output" "upload 30 paths in $PWD/ to fds://lab/d/ (30 files, 0 B)"
	assert_equal "$(grep -c ' to fds://lab/d/f' <<<"$output")" 30
	assert_contains "$output" "Run $(audited 'j["run"]' | head -n 1), in $PWD"
	belay approve "$(pending_id)"
	agent fds cp f?? fds://lab/d/
	assert_equal "$(server_keys | wc -l)" 30
	policy 'auto = *'
	belay undo --yes
	assert_equal "$(server_keys)" ''
}

@test "a grant covers that kind of change under that directory, in that run, until it is revoked" {
	begin_run
	inside 75 'fds cp hello fds://lab/out/a'
	assert_contains "$(belay approve --for-run "$(pending_id)")" 'upload in fds://lab/out/'
	inside 0 'fds cp hello fds://lab/out/a'
	inside 0 'fds cp --overwrite hello fds://lab/out/a'
	inside 0 'fds cp --dry-run hello fds://lab/out/deep/b | grep "needs no approval"'
	inside 0 'fds cp hello fds://lab/out/deep/b'
	assert_contains "$(audited 'j["approver"]' | tail -n 1)" 'by grant'
	inside 75 'fds rm fds://lab/out/a'
	inside 75 'fds cp hello fds://lab/outside'
	run -75 agent fds cp hello fds://lab/out/c
	assert_contains "$(belay grants)" 'upload in fds://lab/out/'
	inside 77 "belay revoke $(belay grants --json | field 'j[0]["id"]')"
	belay revoke "$(belay grants --json | field 'j[0]["id"]')"
	inside 75 'fds cp hello fds://lab/out/d'
	end_run
}

@test "a grant never covers what cannot be undone, and ends with its run" {
	REMOTE='keep_limit = 10' policy
	echo 'more than ten' >large
	server_put d/small hello
	server_put d/large large
	begin_run
	inside 75 'fds rm fds://lab/d/small'
	belay approve --for-run "$(pending_id)"
	inside 75 'fds rm fds://lab/d/large'
	run -1 belay approve --for-run "$(pending_id)"
	inside 0 'fds rm fds://lab/d/small'
	assert_equal "$(server_keys)" d/large
	end_run
	until_true has_no_grants
}

@test "a denial holds for the rest of the run" {
	begin_run
	inside 75 'fds cp hello fds://lab/a'
	belay deny "$(pending_id)"
	inside 77 'fds cp hello fds://lab/a'
	inside 77 'echo more >>hello; fds cp hello fds://lab/a'
	inside 77 'fds cp --dry-run hello fds://lab/a'
	assert_equal "$(pending_count)" 0
	assert_contains "$(belay grants)" "never upload $PWD/hello"
	inside 75 'fds cp hello fds://lab/b'
	run -75 agent fds cp hello fds://lab/a
	end_run
	assert_equal "$(server_keys)" ''
}

@test "a grant frees the other requests that wait for the same" {
	WAIT=60 policy
	agent bash -c 'fds cp hello fds://lab/d/a & fds cp hello fds://lab/d/b && wait $!' &
	until [[ $(pending_count) == 2 ]]; do sleep 0.05; done
	assert_lacks "$(belay approve --for-run "$(pending_id)")" 'no longer waiting'
	wait $!
	assert_equal "$(server_keys | xargs) $(pending_count)" 'd/a d/b 0'
}
