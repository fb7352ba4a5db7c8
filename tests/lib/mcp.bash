# SPDX-License-Identifier: MIT
# What the suites of the MCP server share.

SCENARIOS=$TESTS/frontends/mcp/scenarios.mjs

need_clients() {
	need node
	[[ -d /tmp/node_modules/@modelcontextprotocol ]] ||
		skip 'the MCP clients are not installed; scripts/test installs them'
}

# scenario NAME [old|new]: with the official client of each kind, or of one.
scenario() {
	need_clients
	(($# > 1)) || set -- "$1" old new
	node "$SCENARIOS" "$@"
}
