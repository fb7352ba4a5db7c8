# SPDX-License-Identifier: MIT
# aws, boto3, s5cmd and rclone inside a run, with no flags, against MinIO.
# Needs the remote half.
# Network: loopback only.
# shellcheck disable=SC2016 # The agent's shell expands them.
load ../lib/helpers
load ../lib/endpoint

ODD='odd name+%&é.txt'

# A tree that differs from results/ in every way, with a file that goes in parts.
make_trees() {
	mkdir -p out/deep
	echo changed here >out/changed
	echo odd >"out/deep/$ODD"
	: >out/empty
	echo scratch >out/skipped.tmp
	head -c 9M /dev/urandom >out/large
	stored results/run/changed before 'content-type: text/x-before' 'meta-owner: me'
	stored results/run/stale stale
	stored "results/run/stale $ODD" odd
	stored results/run/spared.tmp spared
	stored elsewhere/precious precious
}

# syncs_and_is_undone COMMAND...: it makes results/run/ like out/, but for *.tmp.
syncs_and_is_undone() {
	local before
	make_trees
	before=$(contents)
	agent "$@"
	assert_equal "$(server_keys)" "$(printf '%s\n' elsewhere/precious \
		results/run/{changed,"deep/$ODD",empty,large,spared.tmp})"
	server_get results/run/large | cmp - out/large
	assert_equal "$(server_get results/run/changed)" 'changed here'
	assert_matches "$(audit_log)" '"s3:DeleteObjects?".*results/run/stale.*"auto"'

	belay undo --yes
	assert_equal "$(contents)" "$before"
	assert_contains "$(server_headers results/run/changed)" 'content-type: text/x-before'
	assert_contains "$(server_headers results/run/changed)" 'meta-owner: me'
}

# is_refused COMMAND...: it tries to delete elsewhere/precious.
is_refused() {
	run agent "$@"
	assert_contains "$output" 'only what starts with s3://test-lab/results/ is allowed'
	assert_equal "$(server_get elsewhere/precious)" precious
	((status != 0))
}

@test 'aws syncs and deletes, is undone, and is refused outside the rules' {
	syncs_and_is_undone aws s3 sync --delete --exclude '*.tmp' out "s3://$BUCKET/results/run"
	is_refused aws s3 rm "s3://$BUCKET/elsewhere/precious"
	assert_lacks "$output" .aws
	# This starts with a HEAD, whose reply has no room for the advice.
	is_refused aws s3 cp "s3://$BUCKET/elsewhere/precious" .
}

@test "so does Debian's aws, through the shim" {
	need /usr/bin/aws
	rm "$SCRATCH/bin/aws"
	syncs_and_is_undone aws s3 sync --delete --exclude '*.tmp' out "s3://$BUCKET/results/run"
	is_refused aws --output text s3api delete-object --bucket "$BUCKET" --key elsewhere/precious
}

@test 'so does boto3' {
	local boto=("$S3_CLIENTS/python" "$TESTS/remote/stock_boto3.py")
	syncs_and_is_undone "${boto[@]}" sync out results/run/
	is_refused "${boto[@]}" delete elsewhere/precious
}

@test 'so does s5cmd' {
	syncs_and_is_undone s5cmd sync --delete --exclude '*.tmp' out/ "s3://$BUCKET/results/run/"
	is_refused s5cmd rm "s3://$BUCKET/elsewhere/precious"
}

@test 'so does rclone, with a remote named as the section' {
	syncs_and_is_undone sh -c 'rclone sync --exclude "*.tmp" out "test-lab:$BUCKET/results/run"'
	is_refused rclone delete --retries 1 "test-lab:$BUCKET/elsewhere/"
}

@test 'each client downloads what is allowed, and sees nothing that is denied' {
	local client
	mkdir expected
	head -c 9M /dev/urandom >expected/large
	echo odd >"expected/$ODD"
	server_put results/large expected/large
	stored "results/$ODD" odd
	stored results/private/key secret
	agent sh -ec 'aws s3 sync "s3://$BUCKET/results" aws
		s5cmd cp "s3://$BUCKET/results/*" s5cmd/
		rclone copy "test-lab:$BUCKET/results" rclone'
	for client in aws s5cmd rclone; do
		diff -r expected "$client"
	done
}

@test 'each client moves a large object on a versioned bucket, and all is undone' {
	local before
	server_client versioning Enabled
	head -c 9M /dev/urandom >large
	server_put results/one large 'meta-owner: me' 'x-amz-tagging: kind=large'
	before=$(contents)
	agent sh -ec 'aws s3 mv "s3://$BUCKET/results/one" "s3://$BUCKET/results/two"
		s5cmd mv "s3://$BUCKET/results/two" "s3://$BUCKET/results/three"
		rclone moveto "test-lab:$BUCKET/results/three" "test-lab:$BUCKET/results/four"
		echo piped | rclone rcat "test-lab:$BUCKET/results/piped"
		rclone touch "test-lab:$BUCKET/results/piped"'
	assert_equal "$(server_keys)" $'results/four\nresults/piped'
	server_get results/four | cmp - large
	belay undo --yes
	assert_equal "$(contents)" "$before"
}

@test 'new tags are undone' {
	stored results/one one 'x-amz-tagging: old=1'
	agent "$S3_CLIENTS/python" "$TESTS/remote/stock_boto3.py" retag results/one
	assert_contains "$(server_headers results/one)" 'tagging-count: 2'
	belay undo --yes
	assert_contains "$(server_headers results/one)" 'tagging-count: 1'
}

@test 'boto3 lists, reads, writes, copies, tags and deletes as it does directly' {
	stored results/private/one secret
	stored results/private/two secret
	agent "$S3_CLIENTS/python" "$TESTS/remote/stock_boto3.py" operations
	assert_equal "$(server_uploads)" ''
	assert_equal "$(server_get results/private/one)" secret
}

@test 'a sync is one question, and outlasts the timeout of a client while it waits' {
	local sync id
	WAIT=50 policy 'allow = results/'
	make_trees
	AWS_MAX_ATTEMPTS=1 agent aws s3 sync --delete out "s3://$BUCKET/results/run" \
		--cli-read-timeout 3 2>errors 3>&- &
	sync=$!
	until_true has_pending
	# The point is that this much time passes.
	sleep 4
	id=$(pending_ids)
	assert_matches "$id" '^[0-9a-z]+$'
	assert_contains "$(belay pending)" "aws s3 sync --delete out s3://$BUCKET/results/run"
	assert_equal "$(server_get results/run/changed)" before
	assert_equal "$(grep -c "belay approve $id" errors)" 1
	belay approve "$id"
	wait "$sync"
	server_get results/run/large | cmp - out/large
	assert_lacks "$(server_keys)" stale
}

@test 'after PENDING the same command goes through once approved, and no other does' {
	local before id sync=(s5cmd sync --delete out/ "s3://$BUCKET/results/run/")
	policy 'allow = results/'
	make_trees
	stored results/other other
	before=$(contents)
	run agent "${sync[@]}"
	assert_status 1
	id=$(pending_ids)
	assert_contains "$output" "belay approve $id"
	belay approve "$id"
	refute agent s5cmd rm "s3://$BUCKET/results/other"
	assert_equal "$(contents)" "$before"
	agent "${sync[@]}"
	assert_lacks "$(server_keys)" stale
}

@test 'clients work without the variables that name a key, and behind a proxy setting' {
	stored results/one one
	SECTION=${SECTION/127.0.0.1/localhost} policy 'auto = *'
	http_proxy=http://127.0.0.1:9 no_proxy=localhost AWS_PROFILE=work agent \
		env -u AWS_ACCESS_KEY_ID -u AWS_SECRET_ACCESS_KEY "$SCRATCH/bin/aws" \
		s3 cp "s3://$BUCKET/results/one" one
	assert_file one one
}

@test "a section's profile can be named, and exposed keys stay for the agent's own use" {
	stored results/one one
	mkdir ~/.aws
	(umask 077 && printf '%s\n' '[work]' "aws_access_key_id = $TEST_ACCESS_KEY" \
		"aws_secret_access_key = $TEST_SECRET_KEY" >~/.aws/credentials)
	SECTION=$(grep -v _ref <<<"$SECTION")
	policy 'profile = work' 'auto = *' '[secrets]' 'expose = AWS_*'
	AWS_ACCESS_KEY_ID=own AWS_SECRET_ACCESS_KEY=own agent \
		sh -c 'aws --profile work s3 cp "s3://$BUCKET/results/one" one; echo "$AWS_ACCESS_KEY_ID" >key'
	assert_file one one
	assert_file key own
}

@test 'clients work in a login shell that sets the keys and the profile again' {
	stored results/one one
	export AWS_PROFILE=work
	echo "export AWS_PROFILE=work AWS_ACCESS_KEY_ID=$TEST_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$TEST_SECRET_KEY" >~/.profile
	agent bash -elc '"$0" s3 cp "s3://$BUCKET/results/one" one; s3 cp s3://test-lab/results/one two' "$SCRATCH/bin/aws"
	assert_file one one
	assert_file two one
}

@test 'the endpoint knows its callers without netlink' {
	stored results/one one
	assert_equal "$(stingy netlink belay run -- s5cmd cat "s3://$BUCKET/results/one")" one
}

@test "rclone keeps the user's remotes, without their credentials unless exposed" {
	stored results/one one
	stored elsewhere/precious precious
	echo local >file
	mkdir "$XDG_CONFIG_HOME/rclone"
	printf '%s\r\n' '[old name]' 'type = s3' "endpoint = http://127.0.0.1:$SERVER_PORT/" \
		"access_key_id = $TEST_ACCESS_KEY" "secret_access_key = $TEST_SECRET_KEY" \
		'[here]' 'type = alias' "remote = $PWD" '[scratch]' 'type = memory' 'token = hunter2' \
		>"$XDG_CONFIG_HOME/rclone/rclone.conf"
	run agent bash -c 'rclone cat "old name:$BUCKET/results/one"; rclone cat here:file; rclone config dump; rclone ls scratch:'
	assert_equal "${lines[*]:0:2}" 'one local'
	assert_matches "${lines[-1]}" 'belay hides this remote'
	assert_lacks "$output" hunter2
	assert_lacks "$output" "$TEST_SECRET_KEY"
	is_refused rclone delete --retries 1 "old name:$BUCKET/elsewhere/"

	policy 'auto = *' '[secrets]' "expose = $XDG_CONFIG_HOME/rclone"
	assert_equal "$(agent bash -ec 'rclone lsd scratch:; rclone cat "test-lab:$BUCKET/results/one"')" one
}

@test 'the aws shim leaves other commands and endpoints alone' {
	printf '#!/bin/sh\necho "$*"\n' >"$SCRATCH/bin/aws"
	assert_equal "$(agent aws --profile s3 sts get-caller-identity)" '--profile s3 sts get-caller-identity'
	assert_matches "$(agent aws --region r s3 ls)" '^--endpoint-url http://127.0.0.1:[0-9]+ --region r s3 ls$'
}

@test "one client's many connections make one operation, whose overwrites are all undone" {
	local before name
	mkdir out
	for name in {1..40}; do echo old "$name" >"out/$name"; done
	agent s5cmd cp out/ "s3://$BUCKET/results/"
	before=$(contents)
	for name in {21..60}; do echo new "$name" >"out/$name"; done
	agent s5cmd cp out/ "s3://$BUCKET/results/"
	assert_equal "$(belay log --json --run last | field 'len(j)')" 1
	belay undo --yes
	assert_equal "$(contents)" "$before"
}
