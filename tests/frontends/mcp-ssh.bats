# SPDX-License-Identifier: MIT
# The official MCP clients, through belay, to OpenSSH's server.
load ../lib/helpers
load ../lib/mcp
load ../servers/ssh

setup_file() {
	start_ssh_server
}

teardown_file() {
	stop_ssh_server
}

setup() {
	enter_scratch
	mkdir "$XDG_CONFIG_HOME/belay" "$SCRATCH/work"
	cat >"$XDG_CONFIG_HOME/belay/belay.ini" <<-END
		$(ssh_section lab)
		auto = cat
		auto = sleep *
		allow = echo ...
		[root lab:work]
		path = $SCRATCH/work
		access = read-write
		max_file = 4M
	END
}

@test "every tool is listed, with its schemas and true annotations" {
	scenario catalogue
}

@test "every SSH tool works, with approvals at the client's prompt" {
	head -c 4M /dev/zero | tr '\0' x >"$SCRATCH/work/large"
	scenario ssh
}
