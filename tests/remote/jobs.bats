# SPDX-License-Identifier: MIT
# Transfers as jobs.
load ../lib/helpers
load ../lib/gate

job_field() {
	belay jobs --json | field "j[-1]$1"
}

has_moved_bytes() {
	[[ $(belay jobs --json) != '[]' ]] && (($(job_field '["bytes"]') > 0))
}

has_seen() {
	(($(requests "$1") > 0))
}

# A download that stops halfway.
prepare_frozen_download() {
	policy 'auto = *'
	head -c 1M /dev/urandom >"$HOME/big"
	server_put big "$HOME/big"
	echo old >big
	fault 9 '^GET /[^?]*/big( |$)' freeze
}

@test "a job outlives its run, and can be waited for" {
	policy 'auto = *'
	fault 1 ^PUT hold "$HOME/go"
	local job
	job=$(agent fds cp --background hello fds://lab/a)
	assert_matches "$(belay jobs)" "^$job .* running .*upload $PWD/hello to fds://lab/a"
	touch "$HOME/go"
	belay jobs wait "$job"
	assert_equal "$(job_field '["state"]')" "done"
	assert_equal "$(server_get a)" hello
}

@test "a job that fails says why" {
	policy 'auto = *'
	fault 9 ^PUT reply 403 no
	run belay jobs wait "$(agent fds cp --background hello fds://lab/a)"
	assert_status 1
	assert_equal "$(job_field '["state"]')" failed
}

@test "a request that is refused or waits becomes no job" {
	run agent fds cp --background hello fds://lab/a
	assert_status 75
	assert_equal "$(belay jobs --json)" '[]'
}

@test "cancelling a download shows as killed, and leaves the old file alone" {
	prepare_frozen_download
	local job
	job=$(agent fds cp --background --overwrite fds://lab/big big)
	until_true has_moved_bytes
	assert_matches "$(belay jobs)" 'running +[0-9]+%'
	agent belay jobs cancel "$job"
	assert_equal "$(job_field '["state"]')" killed
	assert_file big old
	assert_equal "$(ls -A)" $'big\nhello'
}

@test "cancelling a multipart upload aborts it" {
	REMOTE='multipart_threshold = 5M' policy 'auto = *'
	head -c 12M /dev/zero >big
	fault 9 partNumber= stall
	local job
	job=$(agent fds cp --background big fds://lab/big)
	until_true has_seen partNumber=
	belay jobs cancel "$job"
	assert_equal "$(requests '^DELETE .*uploadId=')" 1
	assert_equal "$(server_keys)" ''
}

@test "on a terminal there is progress, and Ctrl-C kills the job" {
	prepare_frozen_download
	press_ctrl_c() {
		until_true has_moved_bytes
		printf '\3'
		until [[ $(job_field '["state"]') == killed ]]; do sleep 0.05; done
	}
	run on_terminal 'exec env --default-signal=INT belay run -- fds cp --overwrite fds://lab/big big' < <(press_ctrl_c)
	assert_status 130
	assert_matches "$output" '[0-9]+% .* of 1.0 MiB'
	assert_file big old
	assert_equal "$(ls -A)" $'big\nhello'
}

@test "a caller that is killed takes its transfer with it" {
	prepare_frozen_download
	agent fds cp --overwrite fds://lab/big big &
	until_true has_moved_bytes
	pkill -KILL -x fds
	until [[ $(job_field '["state"]') == killed ]]; do sleep 0.05; done
	assert_equal "$(ls -A)" $'big\nhello'
}

@test "an unknown job is NOT_FOUND" {
	run belay jobs wait ../nothing
	assert_status 1
	assert_contains "$output" NOT_FOUND
}
