# SPDX-License-Identifier: MIT
# The S3 endpoint's own checks, with requests that endpoint_client.py builds by hand.
# Needs the remote half.
# Network: loopback only.
# shellcheck disable=SC2016 # The agent's shell expands them.
load ../lib/helpers
load ../lib/endpoint

CLIENT=(/usr/bin/python3 -IS "$TESTS/remote/endpoint_client.py")

# hold_run: a run that goes on in the background. Sets OTHERS to the value of its variable.
hold_run() {
	agent sh -c 'echo "$BELAY_S3_ENDPOINT" >address.new; mv address.new address; exec sleep 100' 3>&- &
	until_true test -e address
	OTHERS=$(<address)
}

is_clean() {
	! compgen -G "$XDG_DATA_HOME/belay/endpoint-*" >/dev/null
}

@test 'the store itself takes the chunked bodies of the test client' {
	BELAY_S3_ENDPOINT=$SERVER_PORT:$TEST_ACCESS_KEY:$TEST_SECRET_KEY "${CLIENT[@]}" chunked
}

@test 'chunked bodies are decoded, with each signature and trailing checksum' {
	agent "${CLIENT[@]}" chunked
}

@test 'a damaged body never becomes an object, nor replaces one' {
	stored results/old old
	agent "${CLIENT[@]}" damaged
	assert_equal "$(server_keys)" results/old
	assert_equal "$(server_get results/old)" old
	assert_equal "$(belay log --json)" '[]'
}

@test 'writes that race for one key are all undone' {
	local i
	stored results/x original
	for i in {1..6}; do
		echo "$i" >"$i"
		echo "cp $i s3://$BUCKET/results/x"
	done >commands
	agent s5cmd run commands
	belay undo --yes
	assert_equal "$(server_get results/x)" original
}

@test 'a request must be signed, whole, with the keys of the run' {
	agent "${CLIENT[@]}" signatures
	assert_equal "$(server_keys)" ''
	assert_lacks "$(audit_log)" '"OK"'
}

@test 'headers, documents and objects have limits' {
	stored results/big "$(seq 2000)"
	REMOTE='max_transfer = 4K' policy 'auto = *'
	agent "${CLIENT[@]}" limits
	assert_equal "$(server_keys)" results/big
}

@test 'dot segments and encoded slashes do not get past a rule' {
	stored elsewhere/precious precious
	stored results/private/key secret
	agent "${CLIENT[@]}" paths
	assert_equal "$(server_keys)" $'elsewhere/precious\nresults/private/key'
}

@test 'the keys of a run serve a nested run, but no other run and nothing outside' {
	hold_run
	assert_contains "$(BELAY_S3_ENDPOINT=$OTHERS "${CLIENT[@]}" get results/x)" 'inside its own run'
	assert_contains "$(agent env BELAY_S3_ENDPOINT="$OTHERS" "${CLIENT[@]}" get results/x)" \
		'inside its own run'
	assert_contains "$(agent belay run -- "${CLIENT[@]}" get results/x)" NoSuchKey
}

@test 'the real keys reach no client, even when the store quotes them' {
	local secret=wrong/$SRANDOM$SRANDOM
	TEST_SECRET_KEY=$secret run agent sh -c '"$@" get results/x; env
		cat "$RCLONE_CONFIG" "$AWS_SHARED_CREDENTIALS_FILE"' sh "${CLIENT[@]}"
	assert_contains "$output" 'does not accept the credentials'
	assert_lacks "$output" "$secret"
	assert_lacks "$output" "$TEST_ACCESS_KEY"
	until_true is_clean
}

@test 'a read-only section, and a download without approval, are refused' {
	stored results/x x
	policy 'read_only = yes'
	assert_contains "$(agent "${CLIENT[@]}" get results/x)" 'still waits for approval'
	assert_contains "$(agent "${CLIENT[@]}" delete results/x)" read-only
	assert_equal "$(server_keys)" results/x
}

@test 'the commands of one step are one question, and a no holds' {
	local step=(sh -c 'for key in a b c; do "$@" delete "results/$key"; done' sh "${CLIENT[@]}") id
	policy
	for id in a b c; do stored "results/$id" x; done
	agent "${step[@]}"
	id=$(pending_ids)
	assert_matches "$id" '^[0-9a-z]+$'
	belay deny "$id"
	assert_equal "$(agent "${step[@]}" | grep -c 'the user has refused')" 3
	assert_equal "$(server_keys)" $'results/a\nresults/b\nresults/c'
}

@test 'what is too large to keep needs approval, whatever the auto rules' {
	stored results/x "$(seq 2000)"
	REMOTE='keep_limit = 1K' policy 'auto = *'
	assert_contains "$(agent "${CLIENT[@]}" delete results/x)" 'still waits for approval'
	assert_contains "$(belay pending)" 'cannot be undone'
	assert_equal "$(server_keys)" results/x
}

@test "a new object gets the section's storage class" {
	policy 'auto = *' 'storage_class = REDUCED_REDUNDANCY'
	agent "${CLIENT[@]}" put results/x
	assert_contains "$(server_headers results/x)" 'storage-class: REDUCED_REDUNDANCY'
}

@test 'a download that the store breaks off does not look whole' {
	head -c 2M /dev/urandom >large
	start_faulty
	SECTION=$(server_section test-lab) policy 'auto = *'
	server_put large large
	fault 1 'GET .*/large' cut
	run agent env BUCKET="$(server_bucket)" "${CLIENT[@]}" get large
	assert_contains "$output" IncompleteRead
}

@test 'two sections for one bucket on different servers must be told apart' {
	stored results/x here
	policy 'auto = *' "$(sed 's/test-lab/twin/; s/127.0.0.1/localhost/' <<<"$SECTION")" 'deny = results/'
	assert_contains "$(agent "${CLIENT[@]}" get results/x)" 'on different servers'
	assert_equal "$(agent rclone cat "test-lab:$BUCKET/results/x")" here
	refute agent rclone cat "twin:$BUCKET/results/x"
}

@test 'without an [s3] section a run has no endpoint' {
	: >"$XDG_CONFIG_HOME/belay/belay.ini"
	assert_lacks "$(agent env)" ENDPOINT
}
