# SPDX-License-Identifier: MIT
# The page of `belay web` and commands on OpenSSH's server.
load ../lib/helpers
load ../lib/web
load ../servers/ssh

setup_file() {
	start_ssh_server
}

teardown_file() {
	stop_ssh_server
}

@test "a command is approved after its wait, shows its log, and is stopped" {
	mkdir "$XDG_CONFIG_HOME/belay"
	printf '%s\n' '[remote]' 'approval_wait = 0' "$(ssh_section lab)" 'allow = sh ...' \
		>"$XDG_CONFIG_HOME/belay/belay.ini"
	browse web_remote ssh
}
