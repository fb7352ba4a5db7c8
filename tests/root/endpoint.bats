# SPDX-License-Identifier: MIT
# Needs the remote half.
# Network: loopback only.
# shellcheck disable=SC2016 # The agent's shell expands it.
load ../lib/helpers

@test "the S3 endpoint answers the run's user, and hangs up on another" {
	local list
	as_user mkdir "$XDG_CONFIG_HOME/belay"
	printf '%s\n' '[s3 lab]' 'endpoint = http://127.0.0.1:9' 'bucket = data' |
		as_user tee "$XDG_CONFIG_HOME/belay/belay.ini"
	as_user belay run -- sh -c 'echo "$S3_ENDPOINT_URL" >new; mv new url; exec sleep 100' 3>&- &
	until_true test -e url
	list=(curl --silent "$(<url)/data")
	assert_contains "$(as_user "${list[@]}")" AccessDenied
	run "${list[@]}"
	assert_equal "$output" ''
	assert_matches "$status" '^5[256]$'
}
