# SPDX-License-Identifier: MIT
# The SSH backend by itself, through drivers/sshcall.c, against OpenSSH's server.
# shellcheck disable=SC2016 # The server's shell expands them.
# shellcheck disable=SC2094 # The large file is only ever read.
# shellcheck disable=SC2030,SC2031 # Each test is meant to have its own variables.
load ../lib/helpers
# shellcheck source=tests/servers/ssh.bash
. "$TESTS/servers/ssh.bash"

setup_file() {
	start_ssh_server
	export BIG=$SSH_SERVER/big
	head -c 9000001 /dev/urandom >"$BIG"
	# MIDWAY and CANCEL_AFTER act at a report of progress, so this must outlast a few of those.
	export LONG=$SSH_SERVER/long
	for _ in {1..12}; do cat "$BIG"; done >"$LONG"
}

teardown_file() {
	stop_ssh_server
}

setup() {
	enter_scratch
	export SSH_ROOT=$PWD/work OUTCOME=$PWD/outcome
	CONNECTIONS="bash -c '. $TESTS/servers/ssh.bash; ssh_connection_processes'"
	DROP="$CONNECTIONS | xargs kill -KILL"
	mkdir work
	echo new >new
	exec </dev/null
}

teardown() {
	find "${SSH_HOME:?}" -mindepth 1 -delete
	leave_scratch
}

# fails CODE WORDS SSHCALL_ARGUMENT...
fails() {
	run sshcall "${@:3}"
	assert_status 1 && assert_matches "$output" "^$1: " && assert_contains "$output" "$2" &&
		assert_lacks "$output" 127.0.0.1 && assert_lacks "$output" "$SSH_ROOT"
}

# is_gone FILE: none of the processes that it lists is alive.
is_gone() {
	[[ -s $1 ]] && ! ps -o stat= -p "$(xargs <"$1")" | grep -qv Z
}

# A script with a child and a grandchild, which writes their ids to `pids` and runs COMMAND.
family() {
	echo "cd $PWD; sh -c 'sleep 99 & echo \$\$ \$!; wait' >>pids & until [ -s pids ]; do sleep 0.01; done
		echo \$\$ >>pids; $1"
}

@test 'the pin may be of any of the host keys, and a scan shows them all' {
	run sshcall scan
	assert_equal "$output" "ED25519 $SSH_FINGERPRINT"$'\n'"ECDSA $(ssh_fingerprint ecdsa)"
	assert_equal "$(SSH_FINGERPRINT=$(ssh_fingerprint ecdsa) sshcall exec 'echo in')" in
}

@test 'a wrong pin shows both sides, and no login is tried' {
	local wrong=SHA256:0000000000000000000000000000000000000000000 before
	before=$(grep -cE 'publickey|password' "$SSH_SERVER/log" || true)
	SSH_FINGERPRINT=$wrong fails HOST_KEY "pins $wrong" exec 'echo in'
	assert_contains "$output" "$SSH_FINGERPRINT (ED25519), $(ssh_fingerprint ecdsa) (ECDSA)"
	SSH_FINGERPRINT='' fails BAD_CONFIG 'belay check --scan gpu' exec 'echo in'
	assert_equal "$(grep -cE 'publickey|password' "$SSH_SERVER/log" || true)" "$before"
}

@test 'a key file with a passphrase, and what can be wrong with one' {
	ssh-keygen -q -t ecdsa -a 1 -N 'open sesame' -f key
	export SSH_KEY=$PWD/key
	SSH_SECRET='open sesame' fails AUTH authorized_keys exec true
	ssh_authorize key
	assert_equal "$(SSH_SECRET='open sesame' sshcall exec 'echo in')" in
	SSH_SECRET=barley fails NO_CREDENTIALS 'passphrase is wrong' exec true
	fails NO_CREDENTIALS 'set passphrase_ref' exec true
	SSH_KEY=$PWD/key.pub fails NO_CREDENTIALS 'not the .pub' exec true
	SSH_KEY=$PWD/none fails NO_CREDENTIALS 'No such file' exec true
	chmod 644 key
	fails NO_CREDENTIALS 'chmod 600' exec true
}

@test 'an RSA key works from a file of any format, and from the agent' {
	local holder
	ssh-keygen -q -t rsa -b 2048 -N '' -f key
	export SSH_KEY=$PWD/key
	fails AUTH authorized_keys exec true
	ssh_authorize key
	assert_equal "$(sshcall exec 'echo in')" in
	ssh-agent -D -a "$SCRATCH/agent" >/dev/null 3>&- &
	holder=$!
	until SSH_AUTH_SOCK=$SCRATCH/agent ssh-add -q key; do kill -0 "$holder"; done
	assert_equal "$(SSH_KEY='' SSH_AGENT=$SCRATCH/agent sshcall exec 'echo in')" in
	kill "$holder"
	ssh-keygen -q -p -m PEM -N '' -f key
	assert_equal "$(sshcall exec 'echo in')" in
}

@test 'the agent is asked for each of its keys' {
	local good=$SSH_KEY
	export SSH_KEY='' SSH_AGENT=$SCRATCH/agent
	fails NO_CREDENTIALS 'none answers' exec true
	ssh-agent -a "$SSH_AGENT" >/dev/null 3>&-
	fails NO_CREDENTIALS ssh-add exec true
	ssh-keygen -q -t ed25519 -N '' -f other
	SSH_AUTH_SOCK=$SSH_AGENT ssh-add -q other
	fails AUTH "any of the agent's keys" exec true
	SSH_AUTH_SOCK=$SSH_AGENT ssh-add -q "$good"
	assert_equal "$(sshcall exec 'echo in')" in
}

@test 'a password logs in, and a wrong one is sent once' {
	export SSH_KEY=''
	assert_equal "$(SSH_SECRET=$SSH_PASSWORD sshcall exec 'echo in')" in
	SSH_SECRET=barley fails AUTH 'the password' exec true
	assert_lacks "$output" barley
	assert_equal "$(grep -c '^Failed password' "$SSH_SERVER/log")" 1
}

@test 'a server with only CBC, or only MD5, is refused, and a dead one is reported' {
	local option
	for option in 'Ciphers aes128-cbc,aes256-cbc,3des-cbc' $'Ciphers aes128-ctr\nMACs hmac-md5'; do
		start_ssh_server "$option"
		fails REMOTE_ERROR 'no safe algorithms' exec true
		stop_ssh_server
	done
	fails NETWORK 'Connection refused' exec true
}

@test 'streams are binary-clean, and the status or the signal comes back' {
	sshcall exec 'tee /dev/stderr; exit 7' <"$BIG" 2>errors | cat >out
	cmp out "$BIG"
	cmp errors "$BIG"
	sshcall exec 'kill -KILL $$' exec 'exec <&- >&- 2>&-; sleep 0.1; exit 3' exec true </dev/zero
	assert_file outcome $'exited 7\nsignalled KILL\nexited 3\nexited 0'
}

@test 'streams and files survive a change of session keys' {
	start_ssh_server 'RekeyLimit 1M'
	# libssh2 leaks its copy of the host key each time.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
	sshcall exec cat create big "$BIG" get big got <"$BIG" >out
	cmp out "$BIG"
	cmp got "$BIG"
	stop_ssh_server
}

@test 'a command is ended even if its watchdog was killed' {
	local watchdog='$(pgrep -P $PPID | grep -vx $$)'
	CANCEL=stop sshcall exec "$(family "kill -KILL $watchdog && sleep 0.1 && touch stop && sleep 99")"
	assert_file outcome cancelled
	is_gone pids
}

@test 'a link that takes the place of a folder after a call is seen by the next' {
	mkdir work/sub outside
	fails DENIED 'outside the root' list sub/ here 'rmdir work/sub; ln -s ../outside work/sub' \
		create sub/a new
	assert_missing outside/a
}

@test 'any login shell gets the same bytes, less its chatter, and its command is ended' {
	local word=$'a\\\\b \\\' !! $HOME `id` %s\n\001\303 \377"' user
	need zsh fish tcsh
	mkdir -p "$SSH_HOME/.config/fish" "$SSH_HOME/.local/share/fish/generated_completions"
	echo 'echo hello; sh -c "printf there >&2"' |
		tee "$SSH_HOME"/{.bashrc,.zshenv,.tcshrc} >"$SSH_HOME/.config/fish/config.fish"
	for user in lab sh zsh fish tcsh; do
		rm -f pids
		SSH_USER=$user MAX_OUTPUT=100 sshcall exec "printf %s '${word//\'/\'\\\'\'}'" \
			exec "$(family 'printf %0101d 0; sleep 99')" &>out
		assert_file out "$word$(printf %0100d 0)"
		is_gone pids
	done
	assert_equal "$(sort -u outcome)" $'exited 0\ntoo-much'
	SSH_USER=nologin fails REMOTE_ERROR 'did not start /bin/sh' exec true
}

@test 'a command runs in the folder given, or not at all' {
	mkdir "it's \$here"
	assert_equal "$(FOLDER="$PWD/it's \$here" sshcall exec pwd)" "$PWD/it's \$here"
	FOLDER=$PWD/none fails NOT_FOUND 'cannot enter' exec "touch $PWD/ran"
	assert_missing ran
}

@test 'the timeout ends what ignores TERM or has left the group, though nobody reads the output' {
	mkfifo unread
	TIMEOUT=1 sshcall exec "trap '' TERM; $(family 'timeout 99 sleep 99 & echo $! >>pids; yes')" 1<>unread
	assert_file outcome timed-out
	is_gone pids
}

@test 'a cancel, or a reader that leaves, ends the command, and the connection is kept' {
	local before
	before=$(ssh_logins)
	CANCEL=stop sshcall exec "$(family "trap 'touch warned' TERM; touch stop; sleep 99")" \
		here 'rm stop' exec yes exec true | head -c 1 >/dev/null
	assert_file outcome $'cancelled\noutput-closed\nexited 0'
	assert_exists warned
	is_gone pids
	assert_equal "$(ssh_logins)" $((before + 1))
}

@test 'a command is ended behind a forced command too' {
	ssh-keygen -q -t ed25519 -N '' -f key
	echo "command=\"sh -c \\\"\$SSH_ORIGINAL_COMMAND\\\"; exit\" $(<key.pub)" >>"$SSH_SERVER/authorized"
	SSH_KEY=$PWD/key CANCEL=stop sshcall exec "$(family 'touch stop; sleep 99')"
	assert_file outcome cancelled
	is_gone pids
}

@test 'what a finished command left in the background is spared' {
	sshcall exec "sleep 99 >/dev/null 2>&1 & echo \$! >$PWD/pids"
	until_true eval '[[ -z $(ssh_connection_processes) ]]'
	sleep 0.2
	refute is_gone pids
}

@test 'a kept connection that has dropped or gone silent is replaced' {
	local before
	before=$(ssh_logins)
	run env SSH_STALL=2 sshcall exec 'echo 1' here "$DROP" exec 'echo 2' list '' here "$DROP" create a new \
		here "$CONNECTIONS | xargs kill -STOP" exec 'echo 3'
	assert_equal "$output" $'1\n2\n3'
	assert_file work/a new
	assert_equal "$(ssh_logins)" $((before + 4))
}

@test 'a command whose connection drops is ended, and not run again' {
	sshcall exec "$(family 'echo ran >>runs; sleep 99')" exec 'echo next' &>out 3>&- &
	until_true test -s runs
	ssh_drop_connections
	refute wait $!
	assert_matches "$(<out)" $'^NETWORK: .*was not run again.*\nnext$'
	assert_file runs ran
	until_true is_gone pids
}

@test 'no path, link or look-alike sibling leads out of the root' {
	local path before calls=()
	mkdir work-secret work/sub
	echo secret >work-secret/key
	ln -s ../work-secret work/sibling
	ln -s "$PWD/work-secret/key" work/file
	ln -s ../work-secret/unborn work/dangling
	ln -s ../.. work/sub/up
	ln -s loop work/loop
	before=$(snapshot work work-secret)
	for path in ../work-secret/key "$PWD/new" sub/../../new sibling/key sibling/unborn \
		sibling/a/b file dangling sub/up/new loop; do
		calls+=(read "$path" 0 9 get "$path" got list "$path/" create "$path" new
			replace "$path" new mkdir "$path/" remove "$path/key")
	done
	run sshcall "${calls[@]}"
	assert_equal "$(cut -d: -f1 <<<"$output" | uniq -c | xargs)" '70 DENIED'
	assert_snapshot "$before" work work-secret
}

@test 'links that stay inside are followed, and the root may be one' {
	mkdir work/sub
	echo old >work/sub/file
	ln -s sub work/near
	ln -s "$PWD/work/sub/file" work/link
	ln -s work root
	run env SSH_ROOT="$PWD/root" sshcall resolve near/a/b resolve link replace link new \
		read near/file 0 3
	assert_equal "$output" $'sub/a/b\nsub/file\nnew'
	assert_equal "$(readlink work/link)" "$PWD/work/sub/file"
	sshcall remove link remove link mkdir a/b/ remove a/b/
	assert_equal "$(cd work && echo * a/* sub/*)" 'a near sub a/* sub/file'
	fails DIR_NOT_EMPTY sub/ remove sub/
}

@test 'a listing is in order, marks links, and can be cut short' {
	mkdir work/b work/many
	touch work/b.txt work/many/{1000..2200}
	cp new work/.a
	ln -s / work/c
	assert_equal "$(sshcall list '')" $'.a 4\nb.txt 0\nb/\nc@\nmany/'
	assert_equal "$(MOST=2 sshcall list many/)" $'many/1000 0\nmany/1001 0\n...'
}

@test 'a range can be read, with the hash of the whole' {
	cp "$BIG" work/big
	touch work/empty
	sshcall read big 8000000 70000 | cmp - <(tail -c +8000001 "$BIG" | head -c 70000)
	HASH=yes sshcall read big 8999999 50 read big 9999999 5 read empty 0 5 |
		cmp - <(tail -c 2 "$BIG" && sha256sum "$BIG" "$BIG" work/empty | cut -c-64 | tr -d '\n')
}

@test 'what is missing, forbidden or no file is named as such' {
	mkfifo work/pipe
	mkdir -m 500 work/locked
	install -m 0 new work/private
	run sshcall read none 0 1 read locked 0 1 read pipe 0 1 replace pipe new read private 0 1 \
		create locked/a new create private/a new list private/ replace locked new
	assert_equal "$(cut -d: -f1 <<<"$output" | xargs)" \
		'NOT_FOUND IS_A_DIRECTORY USAGE USAGE PERMISSION PERMISSION NOT_FOUND NOT_FOUND IS_A_DIRECTORY'
	SSH_ROOT=$PWD/none fails NOT_FOUND 'check its path' create a new
}

@test 'a large file goes up and comes down, and replacing keeps the mode' {
	install -m 751 new work/tool
	ln work/tool before
	: >empty
	sshcall replace tool "$BIG" get tool got create a/b/empty empty
	cmp got "$BIG"
	assert_equal "$(stat -c %a work/tool)" 751
	assert_file before new
	assert_equal "$(cd work && find . -type f | sort | xargs)" './a/b/empty ./tool'
}

@test 'creating never replaces, even a file that comes meanwhile' {
	MIDWAY='echo theirs >work/a' fails EXISTS 'exists already' create a "$LONG"
	fails EXISTS 'exists already' create a new
	assert_file work/a theirs
	assert_equal "$(ls -A work)" a
}

@test 'an upload that is cancelled leaves nothing, and one that is cut off starts over' {
	echo old >work/a
	CANCEL_AFTER=1 fails CANCELLED cancelled replace a "$LONG"
	CANCEL_AFTER=1 fails CANCELLED cancelled create b/c/d "$LONG"
	assert_file work/a old
	assert_equal "$(ls -A work)" a
	MIDWAY="[ -e dropped ] || { touch dropped; $DROP; }" sshcall replace a "$LONG"
	assert_exists dropped
	cmp work/a "$LONG"
	assert_equal "$(ls -A work)" a
}

@test 'a write that the server fails half way leaves nothing' {
	ssh-keygen -q -t ed25519 -N '' -f key
	echo "command=\"trap '' XFSZ; ulimit -f 1000; exec /usr/lib/openssh/sftp-server\" $(<key.pub)" \
		>>"$SSH_SERVER/authorized"
	echo old >work/a
	SSH_KEY=$PWD/key fails REMOTE_ERROR 'may be full' replace a "$BIG" create b/c "$BIG"
	assert_file work/a old
	assert_equal "$(ls -A work)" a
}

@test 'a file that changes while it is copied is not passed off as whole' {
	cp "$LONG" work/big
	MIDWAY='echo more >>work/big' fails CHANGED 'has changed' get big got
	MIDWAY='echo new 1<>work/big' fails CHANGED 'was written to' create copy work/big
	assert_equal "$(ls -A work)" big
}
