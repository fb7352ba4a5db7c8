# SPDX-License-Identifier: MIT
# belay mcp, belay call and belay setup.
load ../lib/helpers
load ../lib/gate
load ../lib/mcp

raw() {
	/usr/bin/python3 -IS "$TESTS/frontends/mcp/raw.py" "$@"
}

# refused CODE TOOL ARGUMENT...
refused() {
	run belay call "${@:2}"
	assert_contains "$output" "belay: $1: "
}

@test "a client's prompt approves exactly what it showed, or refuses it" {
	scenario prompts
}

@test "inside a run a client's yes counts only with elicitation = always" {
	need_clients
	agent node "$SCENARIOS" 'poses in vain' old new
	REMOTE='elicitation = always' policy
	agent node "$SCENARIOS" 'is believed' old new
}

@test "the broker takes no answer from a program that speaks to it directly" {
	run agent fds mkdir fds://lab/a
	assert_status 75
	cat >pose.py <<-'END'
		import glob, json, socket, struct, sys
		note = json.load(open(glob.glob(sys.argv[1] + "/requests/*.belay-note")[0]))
		message = json.dumps({"operation": "webfile_mkdir", "arguments": {"url": "fds://lab/a"},
		    "prompts": True, "answer": {"digest": note["digest"], "approved": True}}).encode()
		gate = socket.socket(socket.AF_UNIX)
		gate.connect(max(glob.glob(sys.argv[1] + "/broker-*")))
		gate.sendall(struct.pack("I", len(message)) + message)
		stream, reply = gate.makefile("rb"), {"event": ""}
		while "event" in reply:
		    reply = json.loads(stream.read(struct.unpack("I", stream.read(4))[0]))
		print(reply.get("error", {}).get("code", "done"))
	END
	assert_equal "$(agent python3 pose.py "$XDG_DATA_HOME/belay")" PENDING
	REMOTE='elicitation = always' policy
	assert_equal "$(agent python3 pose.py "$XDG_DATA_HOME/belay")" "done"
}

@test "an answer cannot be forged, moved or used twice" {
	raw answers
	assert_equal "$(server_keys | xargs)" 'c/ d/'
}

@test "a call that waits for approval holds up no other, and can be cancelled" {
	WAIT=30 policy
	scenario waiting
}

@test "calls that wait for approval do not count among the 32 that run" {
	WAIT=600 policy
	raw crowd
}

@test "a server that is killed takes its waiting call with it" {
	WAIT=30 policy
	printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' \
		1 initialize '{"protocolVersion":"2025-11-25","capabilities":{}}' \
		2 tools/call '{"name":"webfile_mkdir","arguments":{"url":"fds://lab/a"}}' >requests
	belay mcp <requests >/dev/null 3>&- &
	until_true has_pending
	kill -KILL "$!"
	while has_pending; do sleep 0.05; done
	until_true test -s "$XDG_DATA_HOME/belay/audit.jsonl"
	assert_equal "$(audited 'j["outcome"]')" CANCELLED
}

@test "a long transfer gives its job's id, and can be followed, cancelled or left" {
	policy 'auto = *'
	head -c 1M /dev/urandom >"$HOME/big"
	server_put big "$HOME/big"
	fault 9 '^GET /[^?]*/big( |$)' freeze
	fault 9 '^PUT .*orphan/held' hold "$HOME/go-orphan"
	fault 9 '^PUT .*/held' hold "$HOME/go"
	scenario jobs new
}

@test "bad input gets the right error, and the server lives on" {
	raw bad_input
}

@test "SIGTERM leaves nothing in the server's process group" {
	raw terminated
}

@test "exactly what is not JSON is a parse error" {
	raw mutations
}

@test "each revision gets what it knows" {
	raw revisions
}

@test "no stream is a local path" {
	policy 'auto = *'
	server_put file hello
	mkfifo pipe
	ln -s /dev/stdout out
	local path
	for path in - /dev/stdin /dev/stdout /dev/stderr /dev/fd/1 //dev/./fd/0 /proc/self/fd/1 \
		/proc/self/environ /dev/null pipe out; do
		refused USAGE webfile_download url=fds://lab/file "local_path=$path" overwrite=yes
		refused USAGE webfile_upload url=fds://lab/leak "local_path=$path"
	done
	assert_equal "$(server_keys)" file
}

@test "belay's own files and SSH keys are no local path and no target of a restore" {
	mkdir "$HOME/.ssh" keys
	echo key | tee "$HOME/.ssh/id" keys/lab dotfile .env hello.txt >/dev/null
	chmod 600 keys/lab
	policy 'auto = *' '[ssh lab]' 'host = 127.0.0.1' 'user = me' "key_file = $PWD/keys/lab"
	belay setup policy
	server_put file hello
	ln -s "$CONFIG" link
	ln keys/lab hard
	ln -s "$PWD/dotfile" "$HOME/.ssh/linked"
	belay run -- rm hello
	local path before
	before=$(snapshot "$CONFIG" "$HOME/.ssh" keys)
	for path in "$CONFIG/belay.ini" link/belay.ini "$CONFIG"/credentials* "$HOME/.ssh/id" keys/lab \
		hard dotfile .env "$XDG_DATA_HOME/belay/audit.jsonl"; do
		refused DENIED webfile_upload url=fds://lab/leak "local_path=$path"
		refused DENIED webfile_download url=fds://lab/file "local_path=$path" overwrite=yes
	done
	mkdir -p bundle/deep
	ln "$HOME/.ssh/id" bundle/deep/innocent
	ln hello.txt bundle/twin
	for path in keys bundle; do
		refused DENIED webfile_upload url=fds://lab/leak "local_path=$path" recursive=yes
	done
	rm bundle/deep/innocent
	belay call webfile_upload url=fds://lab/bundle local_path=bundle recursive=yes
	server_put tree/.ssh/authorized_keys dotfile
	refused DENIED webfile_download url=fds://lab/tree/ "local_path=$HOME" recursive=yes
	refused DENIED trash_restore path=hello "to=$HOME/.ssh/authorized_keys"
	refused DENIED trash_restore path=hello to=link/.env
	assert_snapshot "$before" "$CONFIG" "$HOME/.ssh" keys
	assert_lacks "$(server_keys)" leak

	belay run -- rm -r "$HOME/.ssh"
	refused DENIED trash_restore "path=$HOME/.ssh/id" to=copy
	refused DENIED trash_restore "id=$(newest_op)"
	assert_missing copy "$HOME/.ssh"
}

@test "what the policy comes to name after the server's start is fenced off too" {
	mkdir own store
	: >own/belay.ini
	policy 'auto = *' '[trash]' "root = $PWD/store"
	cp "$CONFIG/belay.ini" later.ini
	(umask 077 && touch own/credentials.yaml own/.env store/anything)
	raw late_policy --config own/belay.ini
	assert_equal "$(server_keys)" ''
}

@test "a restore, which nobody approves, cannot plant a file elsewhere" {
	mkdir folder
	echo planted >folder/.profile
	agent rm folder/.profile
	local item
	item=$(belay call trash_list path=folder | field 'j["items"][0]["id"]')
	rmdir folder
	ln -s "$HOME" folder
	refused DENIED trash_restore "id=$item" "to=$HOME/.profile"
	refused DENIED trash_restore "id=$item" to=../.profile
	refused DENIED trash_restore "id=$item" to=folder/.profile
	belay call trash_restore "id=$item" "to=$PWD/copy"
	assert_file copy planted
	belay call trash_restore "id=$item"
	assert_file folder/.profile planted
	assert_missing "$HOME/.profile"
}

@test "a restore cannot plant a file under a hidden name, which a sandbox keeps read-only" {
	mkdir -p .git/hooks .work
	ln -s .git/hooks innocent
	agent rm hello
	local path
	for path in .git/hooks/pre-commit innocent/pre-commit .mcp.json new/.claude/settings.json; do
		refused DENIED trash_restore path=hello "to=$path"
	done
	assert_missing .git/hooks/pre-commit .mcp.json new
	(cd .work && belay call trash_restore path=../hello to=./copy.txt)
	assert_file .work/copy.txt hello
}

@test "a remote folder that is named by its id is copied whole" {
	policy 'auto = *'
	server_put d/ /dev/null
	server_put d/a hello
	server_put d/sub/b hello
	agent fds rm --recursive fds://lab/d/
	local item
	item=$(belay show "$(newest_op)" --json | field '[e["id"] for e in j["entries"] if e["type"] == "folder"][0]')
	belay call trash_restore "id=$item" to=one
	belay trash restore "$item" --to two
	assert_equal "$(find . -type f | sort | xargs)" './hello ./one/a ./one/sub/b ./two/a ./two/sub/b'
}

@test "a ~ or a URL is not taken for the name of a local file" {
	policy 'auto = *'
	server_put file hello
	local path
	for path in \~ \~/a "file://$PWD/a"; do
		refused USAGE webfile_download url=fds://lab/file "local_path=$path"
		refused USAGE trash_list "path=$path"
		refused USAGE trash_restore "path=$path"
	done
	refused USAGE webfile_download url=fds://lab/file local_path=fds://lab/copy
	assert_equal "$(ls)" hello
}

@test "outside a run a replaced file goes to the trash that --config names" {
	policy 'auto = *' '[trash]' "root = $HOME/elsewhere"
	mv "$CONFIG/belay.ini" "$HOME/other.ini"
	server_put file hello
	echo precious >mine
	belay call --config "$HOME/other.ini" webfile_download url=fds://lab/file local_path=mine overwrite=true
	assert_file mine hello
	assert_equal "$(belay trash list --json)" '[]'
	belay trash restore --config "$HOME/other.ini" mine
	assert_file mine precious
}

@test "an agent finds and restores a version, a file out of a tree, or a whole operation" {
	mkdir -p src/deep
	echo one >src/deep/a
	echo two >$'odd\xff'
	agent rm -r src hello $'odd\xff'
	assert_equal "$(belay call trash_list limit=2 | field 'len(j["items"]), j["truncated"]')" '(2, True)'
	belay call trash_restore path=src/deep/a to=copy
	assert_file copy one
	refused EXISTS trash_restore path=src/deep/a to=copy
	local item
	item=$(belay call trash_list path=hello | field 'j["items"][0]["id"]')
	agent belay call trash_restore "id=$item"
	assert_file hello hello
	assert_missing src
	belay call trash_restore "id=${item%.*}"
	assert_file src/deep/a one
	assert_file $'odd\xff' two
	refused NOT_FOUND trash_restore "id=${item%.*}.99"
	refused NOT_FOUND trash_restore path=never
	refused USAGE trash_restore
}

@test "belay call exits by the error's code" {
	run -75 belay call webfile_mkdir url=fds://lab/new
	run -77 belay call webfile_stat url=fds://other/x
	run -1 belay call webfile_stat url=fds://lab/missing
	run -2 belay call webfile_list max_entries=many
	run -2 belay call webfile_list url
	run -2 belay call remote_undo
	assert_contains "$(belay call)" 'webfile_stat url='
}

@test "setup policy writes a valid starter and private credentials, and replaces nothing" {
	rm -r "$XDG_CONFIG_HOME"
	run -77 agent belay setup policy
	(umask 0 && belay setup policy)
	assert_equal "$(stat -c '%a %s' "$CONFIG"/credentials*)" '600 0'
	belay check
	sed -i -E 's/^# (\[|[a-z_]+ = )/\1/' "$CONFIG/belay.ini"
	assert_equal "$(belay call webfile_list | field 'j["connections"][0]["url"]')" s3://data/
	local before
	before=$(snapshot "$CONFIG")
	belay setup policy
	assert_snapshot "$before" "$CONFIG"
}

@test "what setup prints survives an awkward path" {
	local odd="$HOME/new/it's \"odd\".ini" words
	belay setup policy --config "$odd"
	assert_exists "$HOME/new/credentials.yaml"
	eval "words=($(belay setup claude --config "$odd" | grep '^claude mcp add'))"
	assert_equal "${words[*]: -4}" "$PREFIX/bin/belay mcp --config $odd"
	assert_equal "$(belay setup dsh --config "$odd" | sed -n 's/^ *args: //p' | field 'j[2]')" "$odd"
	assert_equal "$(belay setup codex | sed -n 's/^command = //p' | field j)" "$PREFIX/bin/belay"
	local client
	for client in claude codex dsh; do
		eval "words=($(belay setup $client --config "$odd" | grep -F ' run --config '))"
		assert_equal "${words[*]:0:6}" "$PREFIX/bin/belay run --config $odd -- $client"
	done
	run -2 belay setup emacs
}

@test "setup names the file that the client really reads" {
	assert_contains "$(belay setup codex)" ' ~/.codex/config.toml'
	assert_contains "$(CODEX_HOME=/moved belay setup codex)" ' /moved/config.toml'
	assert_contains "$(DSH_HOME=/moved belay setup dsh)" ' /moved/cordis.patch.yml'
}

@test "a server that gets only the variables that Codex is told to pass on reaches the broker" {
	local kept
	# shellcheck disable=SC2016 # The inner shell expands them.
	kept=$(belay setup codex | sed -n 's/^env_vars = //p' | field '" ".join(f"{n}=\"${n}\"" for n in j)')
	server_put file hello
	run -0 agent busybox sh -c "busybox env -i HOME=\"\$HOME\" $kept $PREFIX/bin/belay call webfile_stat url=fds://lab/file"
	assert_equal "$(field 'j["size"]' <<<"$output")" 6
	run -77 agent busybox env -i "HOME=$HOME" "$PREFIX/bin/belay" call webfile_stat url=fds://lab/file
	assert_contains "$output" 'without BELAY_RUN'
}
