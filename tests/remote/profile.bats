# SPDX-License-Identifier: MIT
# Keys from an AWS profile, against MinIO.
# Network: loopback only
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../servers/s3

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

setup() {
	enter_scratch
	mkdir "$XDG_CONFIG_HOME/belay" ~/.aws
	{ server_section lab | grep -v _ref && echo 'profile = work'; } >"$XDG_CONFIG_HOME/belay/belay.ini"
}

agent() {
	env -u TEST_ACCESS_KEY -u TEST_SECRET_KEY belay run -- "$@"
}

# use_process EXPIRATION: a credential_process that counts its calls in ~/calls.
use_process() {
	cat >~/"get keys" <<-END
		#!/bin/sh
		echo call >>~/calls
		echo '{"Version": 1, "AccessKeyId": "$TEST_ACCESS_KEY", "SecretAccessKey": "$TEST_SECRET_KEY",'
		echo "\"Expiration\": \"$1\"}"
	END
	chmod +x ~/"get keys"
	printf '[profile work]\ncredential_process = "%s/get keys"\n' "$HOME" >~/.aws/config
}

@test "keys come from the named profile, which the run cannot read" {
	printf '%s\r\n' '[default]' 'aws_access_key_id = wrong' 'aws_secret_access_key = wrong' '[work]' \
		"aws_access_key_id=$TEST_ACCESS_KEY" "AWS_SECRET_ACCESS_KEY = $TEST_SECRET_KEY" >~/.aws/credentials
	run -0 agent sh -c 'busybox cat ~/.aws/credentials; s3 ls s3://lab/'
	assert_lacks "$output" "$TEST_SECRET_KEY"
}

@test "a credential_process is run once while its keys are fresh" {
	use_process '$(TZ=America/Lima date -d +1hour --iso-8601=ns | tr , .)'
	agent sh -ec 's3 ls s3://lab/; s3 ls s3://lab/'
	assert_file ~/calls call
}

@test "keys are renewed before they expire" {
	use_process '$(date -u -d +4seconds +%FT%TZ)'
	agent sh -ec 'until [ "$(cat ~/calls | wc -l)" -ge 2 ]; do s3 ls s3://lab/; sleep 0.3; done'
}

@test "a role is left to the AWS command line" {
	use_process ''
	mkdir ~/bin
	printf '#!/bin/sh\necho "$*" >~/asked; exec ~/"get keys"\n' >~/bin/aws
	chmod +x ~/bin/aws
	printf '[profile work]\nrole_arn = arn:aws:iam::1:role/a\nsource_profile = b\n' >~/.aws/config
	PATH=$HOME/bin:$PATH agent s3 ls s3://lab/
	assert_file ~/asked 'configure export-credentials --profile work'
}

@test "each failure names the profile and the cause, and no key" {
	run agent s3 ls s3://lab/
	assert_contains "$output" 'NO_CREDENTIALS: there is no AWS profile work'
	printf '[work]\naws_access_key_id = half\n' >~/.aws/credentials
	run agent s3 ls s3://lab/
	assert_contains "$output" 'the AWS profile work has no aws_secret_access_key'
	rm ~/.aws/credentials
	use_process 2001-01-01T00:00:00Z
	run agent s3 ls s3://lab/
	assert_contains "$output" 'keys that have expired'
	assert_lacks "$output" "$TEST_SECRET_KEY"
	printf '[profile work]\ncredential_process = false\n' >~/.aws/config
	run agent s3 ls s3://lab/
	assert_contains "$output" 'credential_process printed no AccessKeyId'
}
