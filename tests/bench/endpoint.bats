# SPDX-License-Identifier: MIT
# Stock clients through a run's S3 endpoint, beside the same clients straight to MinIO.
# Needs the remote half.
# Network: loopback only.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench
load ../lib/endpoint

# In memory, as the disk of the server is no part of what is compared.
export MINIO_VOLUME=/dev/shm

# through WORK COMMAND OPTION...: a run replaces these variables with its own.
through() {
	policy 'auto = *'
	AWS_ENDPOINT_URL_S3=http://127.0.0.1:$SERVER_PORT S3_ENDPOINT_URL=http://127.0.0.1:$SERVER_PORT \
		AWS_ACCESS_KEY_ID=$TEST_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$TEST_SECRET_KEY \
		AWS_REGION=us-east-1 STORED=$SERVER_HOME/data/$BUCKET \
		compare "$1" "belay run -- $2" --beside directly "$2" --target 1.2 --rounds 3 "${@:3}"
}

# both_ways CLIENT FILES UP DOWN: the two commands take `tree` to the bucket, and from there to `got`.
both_ways() {
	sync -f .
	through "Upload of $2 by $1" "$3" --prepare 'rm -rf "$STORED/tree"'
	through "Download of $2 by $1" "$4" --prepare 'rm -rf got' --check 'diff -r tree got'
}

each_client() {
	both_ways aws "$1" "aws s3 sync --quiet tree s3://$BUCKET/tree" \
		"aws s3 sync --quiet s3://$BUCKET/tree got"
	both_ways s5cmd "$1" "s5cmd --log error cp tree/ s3://$BUCKET/tree/" \
		"s5cmd --log error cp s3://$BUCKET/tree/* got/"
}

@test 'a large file' {
	mkdir tree
	head -c 512M /dev/urandom >tree/large
	each_client '512 MiB'
}

@test 'small files' {
	mkdir tree
	head -c $((2000 * 4096)) /dev/urandom | split -b 4096 - tree/
	each_client '2,000 files of 4 KiB'
}
