# SPDX-License-Identifier: MIT
# A command over SSH beside OpenSSH's client, with the same key and the same server.
load bench
load ../servers/ssh

setup_file() {
	need ssh
	# shellcheck disable=SC2119 # Its arguments are optional.
	start_ssh_server
}

teardown_file() {
	stop_ssh_server
}

setup() {
	enter_scratch
	mkdir "$XDG_CONFIG_HOME/belay"
	printf '%s\n' "$(ssh_section lab)" 'auto = true' 'auto = echo ...' \
		>"$XDG_CONFIG_HOME/belay/belay.ini"
	echo "[127.0.0.1]:$SSH_PORT $(<"$SSH_SERVER/host-ed25519.pub")" >known_hosts
	cat >ssh_config <<-END
		Host lab
		HostName 127.0.0.1
		Port $SSH_PORT
		User $SSH_USER
		IdentityFile $SSH_KEY
		UserKnownHostsFile $PWD/known_hosts
		BatchMode yes
	END
	OPENSSH="$(command -v ssh) -F ssh_config"
	assert_equal "$(belay run -- ssh lab echo reached)" reached
	assert_equal "$($OPENSSH lab echo reached)" reached
}

@test 'warm' {
	printf '%s\n' 'ControlMaster auto' "ControlPath $TMPDIR/master" 'ControlPersist 60' >>ssh_config
	$OPENSSH lab true 3>&-
	$OPENSSH -O check lab
	# shellcheck disable=SC2016 # The backquotes are Markdown.
	compare '`ssh HOST true`, warm' "belay run -- $LAP --warm ssh lab true" \
		--beside 'OpenSSH with ControlMaster' "$LAP --warm $OPENSSH lab true" --laps \
		--target 0.8 --rounds 9
}

# A new run has a new broker, so its start is counted too.
@test 'cold' {
	# shellcheck disable=SC2016 # The backquotes are Markdown.
	compare '`ssh HOST true`, cold' 'belay run -- ssh lab true' \
		--beside OpenSSH "$OPENSSH lab true" --target 0.5 --rounds 15
}

@test 'small files, far away' {
	local port i
	read -r port < <(/usr/bin/python3 -BES "$TESTS/bench/delay.py" "$SSH_PORT" 30 3>&-)
	sed -i "s/\b$SSH_PORT\b/$port/" "$XDG_CONFIG_HOME/belay/belay.ini" ssh_config known_hosts
	printf '%s\n' '[root lab:work]' "path = $SSH_HOME" 'access = read-write' 'auto = yes' \
		>>"$XDG_CONFIG_HOME/belay/belay.ini"
	mkdir files
	for i in {1..50}; do head -c 4096 /dev/urandom >"files/$i"; done
	# shellcheck disable=SC2016 # The backquotes are Markdown.
	compare '50 small files up by `scp`, 30 ms away' "belay run -- scp $(echo files/*) lab:work/to/" \
		--beside OpenSSH "$(command -v scp) -q -F ssh_config $(echo files/*) lab:to/" \
		--prepare "rm -rf $SSH_HOME/to && mkdir $SSH_HOME/to" --check "diff -r files $SSH_HOME/to" \
		--target 0.25 --rounds 3
}
