# SPDX-License-Identifier: MIT
# The official MCP clients, through belay, to MinIO.
load ../lib/helpers
load ../lib/mcp
load ../servers/s3

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

@test "every storage tool works, and a mistake there or here can be mended" {
	mkdir "$XDG_CONFIG_HOME/belay"
	{ server_section lab && echo 'auto = *'; } >"$XDG_CONFIG_HOME/belay/belay.ini"
	URL_OF_TOP=s3://lab scenario storage
}
