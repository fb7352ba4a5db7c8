# SPDX-License-Identifier: MIT
# S3 beside s5cmd and rclone, on MinIO. Each has its default settings.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench
load ../servers/s3

setup_file() {
	need s5cmd rclone
	# In memory, as the disk of the server is no part of what is compared.
	MINIO_VOLUME=/dev/shm start_server
}

teardown_file() {
	stop_server
}

# The peers are told all that they would otherwise look for, in files or on the network.
point_peers_at_server() {
	export S3_ENDPOINT_URL=http://127.0.0.1:$SERVER_PORT AWS_REGION=us-east-1 \
		AWS_ACCESS_KEY_ID=$TEST_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$TEST_SECRET_KEY \
		AWS_EC2_METADATA_DISABLED=true
	cat >"$SCRATCH/rclone.conf" <<-END
		[lab]
		type = s3
		provider = Minio
		endpoint = $S3_ENDPOINT_URL
		region = $AWS_REGION
		access_key_id = $TEST_ACCESS_KEY
		secret_access_key = $TEST_SECRET_KEY
	END
	export RCLONE_CONFIG=$SCRATCH/rclone.conf
}

setup() {
	enter_scratch
	mkdir "$XDG_CONFIG_HOME/belay"
	{ server_section lab && echo 'auto = *'; } >"$XDG_CONFIG_HOME/belay/belay.ini"
	BUCKET=$(server_bucket)
	export BUCKET STORED=$SERVER_HOME/data/$BUCKET
	point_peers_at_server
}

# transfer WORK BELAY S5CMD RCLONE OPTION...: the words after each program's command.
transfer() {
	compare "$1" "belay run -- s3 cp $2" --beside s5cmd "s5cmd cp $3" \
		--beside rclone "rclone copyto $4" --target 0.9 --memory 32 "${@:5}"
}

# A copy is removed behind MinIO's back, as it would do that work during the next round.
@test 'upload' {
	head -c 512M /dev/urandom >big
	sync -f .
	transfer 'S3 upload of 512 MiB' 'big s3://lab/big' "big s3://$BUCKET/big" \
		"big lab:$BUCKET/big" --rounds 3 --prepare 'rm -rf "$STORED/big"' \
		--check 'rclone cat "lab:$BUCKET/big" | cmp - big'
}

@test 'download' {
	head -c 512M /dev/urandom >big
	belay run -- s3 cp big s3://lab/big
	sync -f .
	transfer 'S3 download of 512 MiB' 's3://lab/big got' "s3://$BUCKET/big got" \
		"lab:$BUCKET/big got" --rounds 7 --prepare 'rm -f got' --check 'cmp got big'
}

# belay gives it a CRC.
@test 'download of one piece' {
	head -c 512M /dev/urandom >big
	printf '%s\n' '[remote]' 'multipart_threshold = 1G' >>"$XDG_CONFIG_HOME/belay/belay.ini"
	belay run -- s3 cp big s3://lab/big
	assert_matches "$(server_headers big)" 'etag: "[0-9a-f]{32}"'
	sync -f .
	compare 'S3 download of 512 MiB that was put in one piece' 'belay run -- s3 cp s3://lab/big got' \
		--beside s5cmd "s5cmd cp s3://$BUCKET/big got" --target 1 --memory 64 --rounds 7 \
		--prepare 'rm -f got' --check 'cmp got big'
}

# rclone checks sizes and MD5s.
@test 'small files' {
	mkdir tree
	head -c $((2000 * 4096)) /dev/urandom | split -b 4096 - tree/
	transfer 'S3 upload of 2,000 files of 4 KiB' '--recursive tree s3://lab/tree' \
		"tree/ s3://$BUCKET/tree/" "tree lab:$BUCKET/tree" --rounds 3 \
		--prepare 'rm -rf "$STORED/tree"' \
		--check 'rclone -q check tree "lab:$BUCKET/tree"'
}

@test 'stat' {
	echo hello >hello
	server_put hello hello
	assert_matches "$(belay run -- s3 stat --json s3://lab/hello)" '"size":\s*6\b'
	assert_matches "$(s5cmd head "s3://$BUCKET/hello")" '"size":\s*6\b'
	compare '`s3 stat` in a run' "belay run -- $LAP --warm s3 stat s3://lab/hello" \
		--beside '`s5cmd head`' "$LAP --warm s5cmd head s3://$BUCKET/hello" --laps --target 0.5 \
		--rounds 9
}

# far WORK BELAY S5CMD CHECK: 200 objects of 4 KiB in from/, behind a round trip of 30 ms.
far() {
	local port
	mkdir tree
	head -c $((200 * 4096)) /dev/urandom | split -b 4096 - tree/
	read -r port < <(/usr/bin/python3 -BES "$TESTS/bench/delay.py" "$SERVER_PORT" 30 3>&-)
	sed -i "s/:$SERVER_PORT$/:$port/" "$XDG_CONFIG_HOME/belay/belay.ini"
	export NEAR="s5cmd --log error --endpoint-url $S3_ENDPOINT_URL" S3_ENDPOINT_URL=http://127.0.0.1:$port
	compare "$1 of 200 small objects, 30 ms away" "belay run -- s3 $2" --beside s5cmd "$3" --target 1 \
		--memory 64 --rounds 5 --check "$4" \
		--prepare 'rm -rf got "$STORED/to"; $NEAR cp tree/ "s3://$BUCKET/from/"'
}

@test 'far: download' {
	far 'S3 download' 'cp -r s3://lab/from/ got' "s5cmd cp s3://$BUCKET/from/* got/" 'diff -r tree got'
}

@test 'far: copy' {
	far 'S3 copy' 'cp -r s3://lab/from/ s3://lab/to/' "s5cmd cp s3://$BUCKET/from/* s3://$BUCKET/to/" \
		'rclone -q check tree "lab:$BUCKET/to"'
}

@test 'far: move' {
	far 'S3 move' 'mv -r s3://lab/from/ s3://lab/to/' "s5cmd mv s3://$BUCKET/from/* s3://$BUCKET/to/" \
		'rclone -q check tree "lab:$BUCKET/to" && [ ! -e "$STORED/from" ]'
}

@test 'far: delete' {
	far 'S3 delete, kept for undo,' 'rm -r s3://lab/from/' \
		"sh -c 's5cmd cp \"s3://$BUCKET/from/*\" got/ && s5cmd rm \"s3://$BUCKET/from/*\"'" '[ ! -e "$STORED/from" ]'
}
