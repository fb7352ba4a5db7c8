# SPDX-License-Identifier: MIT
# Commands that run long or print much: limits, background jobs and their logs.
# shellcheck disable=SC2016 # Another shell expands them.
load ../lib/helpers
load ../lib/ssh

log_has() {
	[[ $(belay jobs log "$1") == *"$2"* ]]
}

@test "a pipe gets every byte, and a tool a head and a tail with the rest in the log" {
	local job
	policy 'auto = ...' 'max_output = 1K'
	remote gpu seq 400000 | cmp - <(seq 400000)
	run belay call ssh_exec host=gpu command='seq 400000; ls missing'
	assert_equal "$(field 'j["ending"], j["exit_status"], j["truncated"], j["stdout"][:2], j["stdout"][-7:]' <<<"$output")" \
		"$(field '"exited", 2, True, "1\n", "400000\n"' <<<0)"
	assert_contains "$output" 'No such file'
	((${#output} < 1700))
	job=$(field 'j["job"]' <<<"$output")
	# The error may land in the middle of a line of the output.
	belay jobs log "$job" | wc -l >count
	assert_equal "$(<count)" 400001
	assert_equal "$(belay call job_log id="$job" offset=18 max_bytes=5 | field 'j["content"], j["next_offset"]')" \
		"$(field '"10\n11", 23' <<<0)"
	assert_contains "$(belay call job_log id="$job" tail=true)" 400000
}

@test "a terminal gets max_output, and is told where the rest is" {
	need script
	policy 'auto = ...' 'max_output = 1K'
	run script -qec "belay run -- $SSH -n gpu seq 50000" /dev/null
	assert_status 0
	assert_contains "$output" $'49999\r\n50000'
	((${#output} < 1700))
	[[ $output =~ belay\ jobs\ log\ ([a-z0-9]+) ]]
	belay jobs log "${BASH_REMATCH[1]}" | cmp - <(seq 50000)
}

@test "a very long log loses its middle" {
	local job
	job=$(remote --background gpu 'echo first; head -c 160000000 /dev/zero; echo last' </dev/null)
	belay jobs wait "$job"
	assert_equal "$(belay jobs log "$job" | tr -d '\0')" \
		$'first\n\n[belay: 16.0 MiB of the log\'s middle were dropped]\nlast'
}

@test "a timeout says how to ask for longer, which needs approval and has a limit" {
	local longer
	policy 'auto = sleep *' 'timeout = 1' 'max_timeout = 2 hours'
	fails TIMEOUT gpu sleep 1.3
	read -ra longer < <(advised 'ssh --timeout')
	fails 'run on gpu for up to 2h: sleep 1.3' "${longer[@]:1}" gpu sleep 1.3
	belay approve "$(pending_id)"
	fails PENDING --timeout 1h gpu sleep 1.3
	remote "${longer[@]:1}" gpu sleep 1.3 </dev/null
	fails 'at most 2h' --timeout 3h gpu sleep 1
	fails 'such as 90s' --timeout soon gpu sleep 1
	assert_contains "$(belay call ssh_exec host=gpu command='sleep 9')" 'timeout: 7200'
}

@test "a background command outlives its run, can be followed, and leaves nothing" {
	local job follower
	mkfifo "$SSH_HOME/go"
	job=$(remote --background gpu \
		"sh -c 'sleep 99 >/dev/null 2>&1 & echo \$! >pid; echo one; read _ <go; echo two >&2; exit 3'" </dev/null 3>&-)
	until_true log_has "$job" one
	belay jobs log "$job" --follow >followed 2>errors 3>&- &
	follower=$!
	assert_equal "$(belay call job_log id="$job" | field 'j["state"]')" running
	echo >"$SSH_HOME/go"
	refute wait "$follower"
	assert_equal "$(<followed)" $'one\ntwo'
	assert_contains "$(<errors)" 'exited with status 3'
	assert_equal "$(belay call job_log id="$job" offset=4 wait=9 | field 'j["content"], j["exit_status"]')" \
		"$(field '"two\n", 3' <<<0)"
	is_gone "$(<"$SSH_HOME/pid")"
}

@test "a tool's background command is approved with its limit, recorded, and cancelled" {
	local job start=(belay call ssh_exec host=gpu background=true "command=sh -c 'echo \$\$; exec sleep 99'")
	policy 'allow = sh ...'
	run "${start[@]}"
	assert_status 75
	assert_contains "$(belay pending)" 'in the background for up to 24h'
	belay approve "$(pending_id)"
	job=$("${start[@]}" 3>&- | field 'j["job"]')
	belay call job_log id="$job" wait=30 | field 'j["content"].strip()' >pid
	refute is_gone "$(<pid)"
	belay jobs cancel "$job"
	is_gone "$(<pid)"
	assert_contains "$(belay log)" 'cannot be undone'
}

@test "a background command that cannot start fails in its caller" {
	section_with port 'port = 1'
	fails NETWORK --background gpu true
}

has_forgotten() {
	remote gpu true </dev/null
	! belay jobs --json | grep -q 'echo first'
}

@test "a background command's log outlasts many later commands" {
	local job
	job=$(remote --background gpu echo kept </dev/null)
	agent bash -c '"$1" gpu echo first; for _ in {1..55}; do "$1" gpu true; done' bash "$SSH" </dev/null
	until_true has_forgotten
	assert_equal "$(belay jobs log "$job")" kept
}
