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
