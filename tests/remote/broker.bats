# SPDX-License-Identifier: MIT
# The keys and the policy stay outside the run.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/gate

# keys_to FILE FORMAT: moves the keys out of the environment, into a file.
keys_to() {
	# shellcheck disable=SC2059 # The format is the point.
	printf "$2\n" TEST_ACCESS_KEY "$TEST_ACCESS_KEY" TEST_SECRET_KEY "$TEST_SECRET_KEY" >"$1"
	chmod 600 "$1"
	export -n TEST_ACCESS_KEY TEST_SECRET_KEY
}

@test "a shim is on PATH only if the policy has its kind" {
	assert_contains "$(agent sh -c 'command -v fds')" "$PREFIX"
	assert_lacks "$(agent sh -c 'command -v s3 ftp; true')" "$PREFIX"
	assert_equal "$(agent fds ls)" fds://lab/
}

@test "the keys are in no environment of the run's, nor of belay's own processes" {
	run agent sh -c 'fds ls fds://lab/ && env &&
		for process in $(pgrep belay) $$; do tr "\0" "\n" </proc/$process/environ; cat /proc/$process/cmdline; done 2>/dev/null; true'
	assert_status 0
	assert_contains "$output" BELAY_RUN=
	assert_lacks "$output" "$TEST_SECRET_KEY"
	assert_lacks "$output" "$TEST_ACCESS_KEY"
}

@test "the credentials files work, and cannot be opened, changed or sent" {
	local file
	policy 'auto = *'
	for file in credentials.yaml .env; do
		keys_to "$CONFIG/$file" "$([[ $file == .env ]] && echo %s=%s || echo '%s: %s')"
		agent fds ls fds://lab/
		ln -sf "$CONFIG/$file" link
		run agent sh -c 'cat "$1"; cat link; cat <link; cp link copy; ln "$1" twin; cat twin; sed p "$1"
			python3 -c "print(open(\"link\").read())"; env -i /bin/cat "$1"; tar cf - "$1"
			fds cp link fds://lab/stolen; fds cp --recursive "${1%/*}" fds://lab/; echo >>"$1"; rm -f "$1"' sh "$CONFIG/$file"
		assert_lacks "$output" "$TEST_SECRET_KEY"
		assert_missing copy twin
		assert_equal "$(wc -l <"$CONFIG/$file")" 2
		rm "$CONFIG/$file"
	done
	export TEST_ACCESS_KEY TEST_SECRET_KEY
	assert_equal "$(server_keys)" ''
}

@test "a hard link to the credentials is not sent, inside a run or outside" {
	policy 'auto = *'
	keys_to "$CONFIG/credentials.yaml" '%s: %s'
	mkdir folder
	ln "$CONFIG/credentials.yaml" folder/twin
	refute agent fds cp --recursive folder fds://lab/
	run -77 "$PREFIX/libexec/belay/shims/remote-fds/fds" cp --recursive folder fds://lab/
	assert_contains "$output" "belay's own files"
	export TEST_ACCESS_KEY TEST_SECRET_KEY
	assert_lacks "$(server_keys)" twin
}

@test "the project's .env is searched too, and is then hidden" {
	keys_to .env %s=%s
	agent fds ls fds://lab/
	run -2 agent grep -q TEST_SECRET_KEY .env
}

@test "a rotated key and an edited policy apply to the next request" {
	keys_to "$CONFIG/credentials.yaml" '%s: %s'
	mkfifo next answer
	agent sh -c 'while read -r _ <next; do fds ls fds://lab/ >answer 2>&1; done' &
	step() { echo >next && cat answer; }
	assert_equal "$(step)" ''
	sed -i 's/^TEST_SECRET_KEY: /&wrong/' "$CONFIG/credentials.yaml"
	assert_matches "$(step)" 'AUTH|PERMISSION'
	keys_to "$CONFIG/credentials.yaml" '%s: %s'
	assert_equal "$(step)" ''
	policy 'disabled = yes'
	assert_contains "$(step)" DENIED
}

@test "a credentials file that others can read is refused" {
	keys_to "$CONFIG/credentials.yaml" '%s: %s'
	chmod 644 "$CONFIG/credentials.yaml"
	run agent fds ls fds://lab/
	assert_status 1
	assert_matches "$output" 'BAD_CONFIG.*600'
	refute belay check
}

@test "the policy can be neither edited nor swapped for another" {
	need busybox
	{ cat "$CONFIG/belay.ini" && echo 'auto = *'; } >mine.ini
	mkdir -p mine/belay
	cp mine.ini mine/belay/belay.ini
	keys_to .env %s=%s
	cp .env mine/belay/
	refute agent sh -c 'echo "auto = *" >>"$1"' sh "$CONFIG/belay.ini"
	refute agent cp mine.ini "$CONFIG/belay.ini"
	run agent belay run --config mine.ini -- fds cp hello fds://lab/a
	assert_status 77
	run agent env XDG_CONFIG_HOME="$PWD/mine" belay run -- fds cp hello fds://lab/a
	assert_status 75
	refute agent busybox env -i PATH="$PATH" XDG_CONFIG_HOME="$PWD/mine" belay run -- fds cp hello fds://lab/a
	export TEST_ACCESS_KEY TEST_SECRET_KEY
	assert_equal "$(server_keys)" ''
}

@test "a broken policy refuses every remote request, naming the line, and the trash goes on" {
	policy 'alow = logs/'
	run agent sh -c 'rm hello; fds ls fds://lab/'
	assert_status 1
	assert_contains "$output" "belay.ini:$(wc -l <"$CONFIG/belay.ini"):"
	belay undo --yes
	assert_file hello hello
	assert_equal "$(requests .)" 0
}

@test "what is outside the policy is refused before any connection" {
	policy 'allow = logs/' 'deny = logs/audit/' 'auto = *'
	local words
	for words in 'ls fds://lab/' 'ls fds://other/' 'stat fds://lab/logs/../x' 'rm fds://lab/logs/audit/a' \
		'rm --recursive fds://lab/logs' 'cp hello fds://lab/logsx' 'mv fds://lab/logs/a fds://lab/b' \
		'cp fds://lab/logs/a fds://lab/logs/audit/'; do
		# shellcheck disable=SC2086 # Several words.
		run agent fds $words
		assert_status 77
	done
	assert_equal "$(requests .)" 0
}

@test "a key that the server echoes reaches no output and no log" {
	fault 9 . reply 403 "no such key $TEST_ACCESS_KEY or $TEST_SECRET_KEY"
	run agent fds ls fds://lab/
	assert_status 1
	assert_lacks "$output" "$TEST_SECRET_KEY"
	assert_lacks "$output" "$TEST_ACCESS_KEY"
	refute grep -rF -e "$TEST_SECRET_KEY" -e "$TEST_ACCESS_KEY" "$XDG_DATA_HOME"
}

@test "outside belay run the same gate serves" {
	policy 'auto = upload'
	sh -c 'eval "$(belay env)"; fds cp hello fds://lab/a'
	"$PREFIX/libexec/belay/shims/remote-fds/fds" cp hello fds://lab/b
	assert_equal "$(server_keys)" $'a\nb'
	run "$PREFIX/libexec/belay/shims/remote-fds/fds" rm fds://lab/a
	assert_status 75
}

@test "a sandbox with a read-only home and no network reaches the broker" {
	need bwrap
	policy 'auto = *'
	agent bwrap --ro-bind / / --dev /dev --bind "$PWD" "$PWD" --unshare-net \
		sh -c 'fds cp hello fds://lab/a && echo old >back && fds cp --overwrite fds://lab/a back'
	assert_file back hello
}

@test "the broker ends with the run, but not before a daemon that was left behind" {
	mkfifo go
	agent sh -c '(read -r _ <go; fds ls >listed.new; mv listed.new listed) >/dev/null 2>&1 &'
	echo >go
	until_true test -e listed
	assert_file listed fds://lab/
	until_true refute compgen -G "$XDG_DATA_HOME/belay/broker-*"
}

@test "check validates the policy, and explains a verdict by file and line" {
	policy 'allow = logs/' 'deny = logs/audit/' 'auto = upload logs/tmp/'
	local last
	last=$(wc -l <"$CONFIG/belay.ini")
	assert_contains "$(belay check)" 'fds://lab/  has its credentials'
	assert_matches "$(belay check -- fds cp x fds://lab/logs/tmp/)" "^allowed.*belay.ini:$last"
	assert_matches "$(belay check -- fds rm fds://lab/logs/a)" "^needs approval.*belay.ini:$((last - 2))"
	run belay check -- fds ls fds://lab/logs/audit
	assert_status 77
	assert_matches "$output" "^refused.*belay.ini:$((last - 1))"
	assert_equal "$(requests .)" 0
	policy 'secret_key = hunter2'
	run belay check
	assert_status 1
	assert_lacks "$output" hunter2
}

@test "a remote folder with markers can be copied out of the trash, by path or by id" {
	policy 'auto = *'
	agent sh -c 'fds mkdir fds://lab/old/sub && fds cp hello fds://lab/old/sub/ && fds rm -r fds://lab/old'
	belay trash restore fds://lab/old --to by-path
	assert_file by-path/sub/hello hello
	belay trash restore "$(belay trash list --json | field '[e["id"] for e in j if e["type"] == "folder"][0]')" --to by-id
	assert_file "$(find by-id -name hello)" hello
}

@test "show --diff does not take a remote file for an empty one" {
	policy 'auto = *'
	server_put a hello
	agent fds cp --overwrite hello fds://lab/a
	assert_contains "$(belay show "$(newest_op)" --diff)" 'fds://lab/a is remote'
}
