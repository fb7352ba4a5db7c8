# SPDX-License-Identifier: MIT
# FTP beside curl, on vsftpd.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench
load ../servers/ftp

setup_file() {
	need curl
	start_server
}

teardown_file() {
	stop_server
}

setup() {
	enter_scratch
	mkdir "$XDG_CONFIG_HOME/belay"
	{ server_section lab && echo 'auto = *'; } >"$XDG_CONFIG_HOME/belay/belay.ini"
	echo "user = \"$TEST_ACCESS_KEY:$TEST_SECRET_KEY\"" >login
	CURL='curl --disable --config login --silent --show-error'
	URL=ftp://127.0.0.1:$SERVER_PORT/big
	head -c 512M /dev/urandom >big
}

# transfer WORK BELAY CURL TARGET_FILE
transfer() {
	sync -f .
	COPY=$4 compare "$1" "belay run -- ftp cp $2" --beside curl "$CURL $3" --target 1.05 \
		--rounds 7 --prepare 'rm -f "$COPY"' --check 'cmp big "$COPY"'
}

@test 'upload' {
	transfer 'FTP upload of 512 MiB' 'big ftp://lab/big' "--upload-file big $URL" "$FTP_ROOT/big"
}

@test 'download' {
	ln big "$FTP_ROOT/big"
	transfer 'FTP download of 512 MiB' 'ftp://lab/big got' "--output got $URL" got
}

# far WORK BELAY LFTP OPTION...: only the control connection passes the proxy, for both.
far() {
	local port
	need lftp
	read -r port < <(/usr/bin/python3 -BES "$TESTS/bench/delay.py" "$SERVER_PORT" 30 3>&-)
	sed -i "s/^port = .*/port = $port/" "$XDG_CONFIG_HOME/belay/belay.ini"
	LFTP_PASSWORD=$TEST_SECRET_KEY compare "$1, 30 ms away" "belay run -- ftp $2" --beside lftp \
		"lftp -c 'open --env-password -u $TEST_ACCESS_KEY -p $port 127.0.0.1; $3'" \
		--check 'diff -r files "$FTP_ROOT/to"' --rounds 3 "${@:4}"
}

@test 'far: small files' {
	mkdir files
	head -c $((50 * 4096)) big | split -b 4096 - files/
	far '50 small files up by FTP' 'cp -r files ftp://lab/to' 'mput -O to files/*' --target 0.8 \
		--prepare 'rm -rf "$FTP_ROOT/to" && mkdir "$FTP_ROOT/to"'
}

@test 'far: a deep tree' {
	local folder=files
	for _ in {1..12}; do
		folder+=/d
		mkdir -p $folder
		head -c $((3 * 4096)) big | split -b 4096 - $folder/
	done
	far '36 files in 12 levels up by FTP' 'cp -r files ftp://lab/to' 'mirror -R files to' --target 1 \
		--prepare 'rm -rf "$FTP_ROOT/to"'
	far 'A sync of the same with nothing to do' 'sync files ftp://lab/to' \
		'mirror -R files to' --target 1 \
		--prepare 'find "$FTP_ROOT/to" -type f -exec touch {} +'
}
