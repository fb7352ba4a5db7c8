# SPDX-License-Identifier: MIT
# A build with --disable-remote. tests/run leaves this suite out of any other.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/trash

ABSENT='NOT_BUILT: this belay was built with --disable-remote'

setup() {
	enter_scratch
	CONFIG=$XDG_CONFIG_HOME/belay
}

# Nothing listens at these addresses, and nothing in this build could connect to them.
write_policy() {
	mkdir "$CONFIG"
	(umask 077 && echo 'SECRET: hunter2' >"$CONFIG/credentials.yaml" && echo hunter2 >"$HOME/key")
	cat >"$CONFIG/belay.ini" <<-END
		[s3 data]
		endpoint = http://127.0.0.1:9
		bucket = data
		access_key_ref = ACCESS
		secret_key_ref = SECRET
		[ssh lab]
		host = 127.0.0.1
		user = me
		key_file = ~/key
		fingerprint = SHA256:$(printf 'A%.0s' {1..43})
		auto = true
	END
}

@test "nothing installed loads a library of the remote half" {
	local loaded
	loaded=$(find "$PREFIX" -type f -perm -u+x -exec ldd {} +)
	assert_contains "$loaded" libseccomp
	refute grep -E 'curl|ssh2|crypto|expat|yaml' <<<"$loaded"
	assert_contains "$(belay --version)" --disable-remote
}

@test "with no remote section a run says nothing, keeps its own ssh, and can be undone" {
	echo kept >file
	run -0 belay run -- sh -c 'rm file; command -v ssh s3 | grep "$PREFIX"; true'
	assert_equal "$output" ''
	belay undo --yes
	assert_file file kept
	belay check
	belay doctor
}

@test "each remote command says why it is absent" {
	local command
	write_policy
	# shellcheck disable=SC2086 # Several words.
	for command in pending approve 'deny 0123456789' jobs check 'check --scan lab' \
		'call webfile_list' 'call ssh_exec host=lab command=true' 'call job_list'; do
		run -1 belay $command
		assert_contains "$output" "belay: $ABSENT"
	done
}

@test "the policy's hosts are not left to the system's ssh" {
	write_policy
	run -0 --separate-stderr belay run -- sh -c 'command -v ssh; command -v scp'
	assert_equal "$output" "$(printf '%s\n' "$PREFIX"/libexec/belay/shims/remote-ssh/{ssh,scp})"
	run -255 belay run -- ssh lab true
	assert_contains "$output" "ssh: $ABSENT"
	run -1 belay run -- scp lab:work/file .
	assert_contains "$output" "scp: $ABSENT"
	run -1 belay run -- s3 ls
	assert_contains "$output" "s3: $ABSENT"
}

@test "credentials, keys and the SSH agent are kept from the run all the same" {
	write_policy
	touch "$HOME/agent"
	SECRET=hunter2 SSH_AUTH_SOCK=$HOME/agent run belay run -- sh -c \
		'env; cat /proc/$PPID/environ ~/key "$0/credentials.yaml"; echo ran' "$CONFIG"
	assert_contains "$output" "belay: $ABSENT"
	assert_contains "$output" 'key: Permission denied'
	assert_contains "$output" 'credentials.yaml: Permission denied'
	assert_lacks "$output" hunter2
	assert_lacks "$output" "SSH_AUTH_SOCK=$HOME/agent"
}

@test "MCP offers the trash's tools alone, and they work" {
	echo kept >file
	belay run -- rm file
	assert_equal "$(printf '{"jsonrpc":"2.0","id":%s}\n' \
		'1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}' \
		'2,"method":"tools/list"' | belay mcp | tail -n 1 |
		field '" ".join(tool["name"] for tool in j["result"]["tools"])')" \
		'trash_list trash_restore history_status history_diff history_undo'
	belay call trash_restore id="$(belay call trash_list | field 'j["items"][0]["id"]')"
	assert_file file kept
}
