# SPDX-License-Identifier: MIT
# The manual is true: its examples do what it says, and it has every command and option.
load ../lib/helpers
load ../lib/commands
load ../servers/s3
load ../servers/ssh
load ../lib/manual
load ../lib/trash

setup_file() {
	start_servers
}

teardown_file() {
	stop_servers
}

setup() {
	enter_scratch
	CONFIG=$XDG_CONFIG_HOME/belay PATH=$STAND_INS:$PATH
	mkdir src
	echo old >src/main.c
	rm -rf "$SSH_HOME/project"
	mkdir -p "$SSH_HOME/project/logs" "$SSH_HOME/logs"
}

# The remote examples of every page go by the policy of belay.ini(5).
use_example_policy() {
	local policy
	policy=$(examples belay.ini.5)
	set_up "$policy" "$(sed -n 's/^\w*_ref = \(.*\)/\1:/p' <<<"$policy")"
	pin gpu01 "$(belay check --scan gpu01 | grep -F ED25519)"
}

# play SCRIPT [COMMAND...]: every line must succeed, in a shell that COMMAND starts.
play() {
	[[ -n $1 ]] || fail 'there is no example' || return
	run -0 "${@:2}" bash -e -o pipefail -c "$1"
}

# follow PAGE [COMMAND...]
follow() {
	play "$(examples "$1" | on_test_host)" "${@:2}"
}

# agreeing COMMAND...: on a terminal, where the user says yes.
agreeing() {
	echo y | SHELL=$BASH on_terminal "${*@Q}"
}

edit_main() {
	belay run -- sh -c 'echo new >src/main.c'
}

@test "every page with examples is followed here" {
	local page
	for page in "$PREFIX"/share/man/man*/*; do
		page=${page##*/}
		[[ -z $(section "$page" EXAMPLES) ]] ||
			grep -qE "(follow|examples) $page\b" "$BATS_TEST_FILENAME" ||
			fail "no test runs the examples of $page"
	done
}

@test "every command is in the synopsis of a page, which has each of its options" {
	local command page option options
	list_commands
	for command in "${COMMANDS[@]}"; do
		page=$(page_of "belay $command")
		assert_contains "$(section belay.1 'SEE ALSO')" ".Xr ${page%.1} 1"
		# shellcheck disable=SC2086 # Some names are two words.
		options=$(belay complete $command -- | cut -sf2)
		assert_contains "$options" --help
		for option in $options; do
			[[ $option =~ ^--(config|help|version)$ ]] ||
				grep -qE "Fl ${option#-}\b" "$(page_file "$page")" ||
				fail "$page lacks belay $command $option"
		done
	done
}

@test "every shim is in the synopsis of a page, which has each option of its help" {
	local shim name page option options
	for shim in "$PREFIX"/libexec/belay/shims/{*,*/*}; do
		name=${shim##*/}
		# aws only passes its words on: belay-endpoint(7) describes it.
		[[ -f $shim && $name != aws ]] || continue
		page=$(page_of "$name")
		# These two take the system's options.
		[[ $name != rm && $name != rmdir ]] || continue
		options=$("$shim" --help | sed '/^Example/,$d' | grep -oE '(^| |\[)(--?|/)[a-z][a-z-]*')
		for option in ${options//[/}; do
			grep -qE "(Fl( .*)? ${option#-}|Fl \w*${option#-}\w*|Cm $option)( |$)" \
				"$(page_file "$page")" || fail "$page lacks $name $option"
		done
	done
}

start_uncommitted_work() {
	git init -q
	git add src
	git -c user.name=me -c user.email=me@example.com commit -qm first
	echo changed >src/main.c
	echo key >.env
}

@test "README.md" {
	local steps
	start_uncommitted_work
	mapfile -t steps < <(fenced ../README console | sed -n 's/^\$ //p')
	assert_equal "${#steps[@]}" 3
	play "${steps[0]}"
	assert_missing src
	play "${steps[1]}"
	assert_matches "$output" 'Turn .*Tidy up.*removed 1 file'
	play "${steps[2]}" agreeing
	assert_matches "$output" 'Undo will:.*Undo\? \[y/N\].*Done: restored'
	assert_equal "$(git status --short)" $' M src/main.c\n?? .env'
	assert_file src/main.c changed
}

@test "belay(1), belay-run(1) and belay-undo(1)" {
	start_uncommitted_work
	follow belay.1 agreeing
	assert_file src/main.c changed
	assert_file .env key
	follow belay-run.1
	assert_missing .env
	follow belay-undo.1 agreeing
	assert_file .env key
}

@test "belay-status(1) and belay-diff(1)" {
	edit_main
	follow belay-status.1
	assert_matches "$output" 'Lost.*src/main.c'
	follow belay-diff.1
	assert_contains "$output" '1 file changed'
	assert_file src/main.c old
}

@test "belay-log(1), belay-show(1) and belay-trash(1)" {
	edit_main
	follow belay-log.1
	assert_contains "$output" src/main.c
	follow belay-show.1
	assert_contains "$output" $'-old\n+new'
	follow belay-trash.1
	assert_file main.old.c old
	assert_file src/main.c new
}

@test "belay-env(1)" {
	need fish
	local shell
	for shell in bash:1 fish:2; do
		"${shell%:*}" -c "$(examples belay-env.1 | sed -n "${shell#*:}p"); rm -r src"
		belay undo --yes
		assert_file src/main.c old
	done
	assert_equal "$(examples belay-env.1 | wc -l)" 2
}

@test "belay-mark(1)" {
	follow belay-mark.1
	belay run -- rm -r src
	belay undo --since tests-pass --yes
	assert_file src/main.c old
}

@test "belay-doctor(1)" {
	follow belay-doctor.1
	assert_contains "$output" 'every program started from here is guarded'
}

@test "belay-rm(1) and belay-del(1)" {
	mkdir -p logs build node_modules/a
	touch logs/{build,other}.log build/out.bin
	follow belay-rm.1 belay run --
	assert_equal "$(ls logs)" build.log
	follow belay-del.1 belay run --
	assert_missing logs/build.log build/out.bin node_modules
}

@test "belay-s3(1) and belay-jobs(1)" {
	use_example_policy
	mkdir results "$FTP_ROOT/out"
	echo 1 | tee results/a big.tar "$FTP_ROOT"/out/{report,other}.csv >/dev/null
	server_put logs/2026/a.gz big.tar
	keep_approving
	follow belay-s3.1 belay run --
	follow belay-jobs.1 belay run --
	assert_equal "$(server_keys | xargs)" \
		'logs/2026/a.gz results/7/a results/big.tar results/report.csv results/src.tar.gz'
	assert_equal "$(echo ./*.csv "$FTP_ROOT"/out/*)" "./other.csv $FTP_ROOT/out/other.csv"
}

@test "belay-scp(1), belay-ssh(1) and belay-call(1)" {
	use_example_policy
	echo 'import sys; print("trained", *sys.argv[1:])' >train.py
	echo 'rate: 1' | tee "$SSH_HOME"/project/{config.yaml,logs/run.log} >/dev/null
	server_put logs/2026/a.gz train.py
	keep_approving
	follow belay-scp.1 belay run --
	assert_contains "$output" 'rate: 1'
	assert_file run.log 'rate: 1'
	follow belay-ssh.1 belay run --
	assert_matches "$output" 'GPU 0.*trained --epochs 3'
	edit_main
	follow belay-call.1
	assert_contains "$output" 'GPU 0'
	cmp a.gz train.py
	assert_file main.old.c old
}

@test "belay-check(1) and belay-approve(1)" {
	use_example_policy
	follow belay-check.1
	assert_matches "$output" '^needs approval: delete .*allowed: run on gpu01.*pinned'
	sed -i '1i [remote]\napproval_wait = 0' "$CONFIG/belay.ini"
	run -75 belay run -- s3 mkdir s3://data/results/new
	follow belay-approve.1 agreeing
	belay run -- s3 mkdir s3://data/results/new
}

@test "belay-web(1)" {
	need curl
	local port tunnel token
	port=$(free_port)
	printf '%s\n' 'Host *' 'HostName 127.0.0.1' "Port $SSH_PORT" "User $SSH_USER" \
		"IdentityFile $SSH_KEY" 'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' >ssh_config
	examples belay-web.1 | sed "s/8765/$port/g" >example
	# Both ends are this machine, so the near one takes another loopback address.
	tunnel=$(sed -n '1s/^ssh \(.*\)-L /ssh -F ssh_config \1-L 127.0.0.2:/p' example)
	sleep 600 | on_terminal "$tunnel" >screen 3>&- &
	disown
	until token=$(grep -oP '#token=\K[0-9a-f]{32}' screen); do sleep 0.05; done
	play "$(sed "1d; s/curl /curl --connect-to ::127.0.0.2: /" example)" <<<"$token"
	assert_contains "$output" '{"operations":[]'
}

@test "docs/agents.md" {
	local steps
	mapfile -t steps < <(fenced agents sh)
	play "${steps[0]}"
	assert_missing src
	play "${steps[1]}" agreeing
	assert_file src/main.c old
	belay setup policy
	set_up "$(cat "$CONFIG/belay.ini" && fenced agents ini)" "$(fenced agents yaml)"
	server_put results/a src/main.c
	play "${steps[2]}"
	assert_contains "$(<"$CONFIG/belay.ini")" "fingerprint = $SSH_FINGERPRINT"
	play "$(printf '%s\n' "${steps[@]:3}")"
	assert_matches "$output" 'has its credentials.*s3://data/results/a.*GPU 0'
}

@test "docs/remote.md" {
	local rows
	set_up "$(fenced remote ini)" "$(fenced remote yaml)"
	play "$(indented remote)"
	assert_matches "$output" 'has its credentials.*needs approval'
	# shellcheck disable=SC2016 # The backquotes are Markdown's.
	mapfile -t rows < <(sed -n 's/^| `\(s3 [^`]*\)` |.*/\1/p' "$TESTS/../docs/remote.md")
	assert_equal "${#rows[@]}" 4
	echo 1 >out.txt
	server_put logs/2025/a out.txt
	server_put logs/audit/a out.txt
	play "${rows[0]}" belay run --
	assert_contains "$output" 2025/
	assert_lacks "$output" audit
	play "${rows[1]}" belay run --
	keep_approving
	play "${rows[2]}" belay run --
	assert_equal "$(server_keys | xargs)" 'logs/audit/a logs/tmp/out.txt'
	belay undo --yes
	assert_equal "$(server_get logs/2025/a)" 1
	run -77 belay run -- sh -c "${rows[3]}"
}

@test "belay-trash(1) names the fields of gc" {
	edit_main
	play 'belay trash gc --json'
	assert_equal "$(field 'sorted(j), j["usage"]["state"]' <<<"${lines[-1]}")" \
		"(['compacted', 'dry_run', 'evicted', 'freed', 'usage', 'waiting'], 'within')"
}
