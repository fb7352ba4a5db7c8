# SPDX-License-Identifier: MIT
# The official MCP clients, through belay, to vsftpd.
load ../lib/helpers
load ../lib/mcp
load ../servers/ftp

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

@test "every storage tool works, and a mistake there or here can be mended" {
	mkdir "$XDG_CONFIG_HOME/belay"
	{ server_section lab && echo 'auto = *'; } >"$XDG_CONFIG_HOME/belay/belay.ini"
	URL_OF_TOP=ftp://lab scenario storage
}
