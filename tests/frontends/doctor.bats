# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # The inner shells expand what is in single quotes.
load ../lib/helpers

setup() {
	enter_scratch
	TRASH=$XDG_DATA_HOME/belay/trash INI=$XDG_CONFIG_HOME/belay/belay.ini
	mkdir "${INI%/*}"
}

# fact CHECK FIELD...: of the JSON in $output.
fact() {
	/usr/bin/python3 -IS -c '
import json, sys
[check] = [c for c in json.load(sys.stdin)["checks"] if c["name"] == sys.argv[1]]
print(*(check[field] for field in sys.argv[2:]))' "$@" <<<"$output"
}

# assert_doors SHIM LIBRARY SUPERVISOR: their states.
assert_doors() {
	assert_equal "$(fact shim state) $(fact library state) $(fact supervisor state)" "$*"
}

# own_install: a copy of belay that the test may damage.
own_install() {
	cp -R "$PREFIX" "$SCRATCH/prefix"
	PATH=$SCRATCH/prefix/bin:$PATH
}

@test "outside a run every door works, and nothing is said to be guarded" {
	run -0 belay doctor --json
	assert_doors ok ok ok
	assert_contains "$output" '"healthy":true'
	assert_equal "$(fact run state inside shims library supervisor)" 'note False False False False'
	assert_equal "$(fact config state path)" "ok $INI"
	assert_equal "$(fact folder store removal)" "$TRASH link"
}

@test "inside a run every door works, and everything is guarded" {
	run -0 belay run -- belay doctor --json
	assert_doors ok ok ok
	assert_equal "$(fact run state inside shims library supervisor)" 'ok True True True True'
}

@test "a person gets a line for each check, and the remedy below it" {
	run -0 belay doctor
	assert_matches "${lines[0]}" '^note +run +Not inside a run'
	assert_matches "${lines[1]}" '^ +Start the agent, or a shell, with `belay run`'
	assert_equal "$(grep -c '^ok .* was kept and restored' <<<"$output")" 6
}

@test "nothing is left in the log or in any folder, and what the trash held stays" {
	local log files
	echo precious >file
	belay run -- sh -c 'echo new >file; rm file'
	log=$(belay log --all --json)
	files=$(find "$SCRATCH" "$OTHER" ! -path "$TRASH/journal/*" -o -type f | sort)
	belay doctor
	belay run -- belay doctor
	belay run --preload-only -- belay doctor
	(cd "$OTHER" && belay doctor)
	assert_equal "$(belay log --all --json)" "$log"
	assert_equal "$(find "$SCRATCH" "$OTHER" ! -path "$TRASH/journal/*" -o -type f | sort)" "$files"
	belay undo --run last --yes
	assert_file file precious
}

@test "without the supervisor, static programs are said not to be guarded" {
	run -0 belay run --preload-only -- belay doctor --json
	assert_doors ok ok ok
	assert_equal "$(fact run state library supervisor)" 'note True False'
	assert_lacks "$output" redirections
}

@test "the shell that ran belay env is told of its redirections, and one started from it is not" {
	run -0 bash -c 'eval "$(belay env)"; belay doctor --json; exit'
	assert_contains "$(fact shell message)" redirections
	run -0 bash -c 'eval "$(belay env)"; exec bash -c "belay doctor --json; exit"'
	assert_lacks "$output" redirections
}

@test "a run that has lost its library is broken" {
	run -1 bash -c 'eval "$(belay env)"; unset LD_PRELOAD; belay doctor --json'
	assert_equal "$(fact run state library)" 'broken False'
}

@test "a dead supervisor is found" {
	belay run -- sh -c 'reaper=$(ps -o ppid= -p $PPID); kill -KILL $reaper
		while [ "$(ps -o nlwp= -p $reaper)" -gt 1 ]; do sleep 0.02; done
		belay doctor --json >../part; mv ../part ../report' >/dev/null 2>&1 || true
	until [[ -e ../report ]]; do sleep 0.02; done
	output=$(<../report)
	assert_equal "$(fact run state supervisor)" 'broken False'
	assert_equal "$(fact library state)" ok
}

@test "a kernel that refuses the supervisor breaks that door alone" {
	run -1 stingy process_vm_readv belay doctor --json
	assert_doors ok ok broken
	assert_contains "$output" '"healthy":false'
	assert_contains "$(fact supervisor remedy)" process_vm_readv
}

@test "a shim that keeps nothing is found" {
	own_install
	cp --remove-destination /bin/rm "$SCRATCH/prefix/libexec/belay/shims/rm"
	run -1 belay doctor --json
	assert_doors broken ok ok
	assert_contains "$(fact shim message)" 'removed, and not kept'
}

@test "a damaged library is found, even where the supervisor covers for it" {
	own_install
	echo damaged >"$SCRATCH/prefix/lib/belay/libbelay.so"
	run -1 belay doctor --json
	assert_doors ok broken ok
	run -1 --separate-stderr belay run -- belay doctor --json
	assert_equal "$(fact library state)" broken
	assert_equal "$(belay log --all --json)" '[]'
}

@test "missing files are found" {
	own_install
	rm "$SCRATCH/prefix/lib/belay/libbelay.so"
	run -1 belay doctor --json
	assert_contains "$(fact install message)" 'make install'
}

@test "an error in belay.ini is given with its line, outside a run and inside one" {
	printf '[trash]\nmax_size = 1G\n' >"$INI"
	belay env >../env
	printf '[trash]\nmax_size = plenty\n' >"$INI"
	run -1 belay doctor --json
	assert_contains "$(fact config state message)" "broken $INI:2: "
	run -1 bash -c '. ../env; belay doctor --json'
	assert_contains "$(fact config state message)" "broken $INI:2: "
	assert_doors ok ok ok
}

@test "--config names the file in use, and is refused inside a run" {
	printf '[trash]\nroot = %s\n' "$OTHER/trash" >mine.ini
	run -0 belay doctor --json --config mine.ini
	assert_equal "$(fact config path) $(fact trash path)" "$PWD/mine.ini $OTHER/trash"
	run -77 belay run -- belay doctor --config mine.ini
	assert_contains "$output" 'belay: DENIED: '
}

@test "a trash that cannot be written to is broken" {
	mkdir -p "$TRASH"
	chmod 500 "$TRASH"
	run -1 belay doctor --json
	assert_equal "$(fact trash state message)" "broken Nothing can be kept in $TRASH: Permission denied."
}

@test "another volume is served by its own store, or by copying where there can be none" {
	cd "$OTHER"
	run -0 belay doctor --json
	assert_equal "$(fact folder state store removal overwrite)" "ok $OTHER/.belay-trash-$EUID link copy"
	chmod 555 "$OTHER"
	run -0 belay doctor --json
	assert_equal "$(fact folder state store removal)" "note $TRASH copy"
}

@test "an excluded folder is pointed out, and the canary is kept clear of it" {
	printf '[trash]\nexclude = %s\n' "$HOME" >"$INI"
	run -0 belay doctor --json
	assert_contains "$(fact folder message)" exclude
	assert_doors ok ok ok
}

@test "a trash over its cap says why" {
	printf '[trash]\nmax_size = 64K\n' >"$INI"
	head -c 200000 /dev/urandom >large
	belay run -- rm large
	run -0 belay doctor --json
	assert_equal "$(fact usage state reason cap)" 'note grace 65536'
}

@test "in a sandbox it says what it cannot examine, and leaves the log alone" {
	need bwrap
	run -0 belay run -- bwrap --ro-bind / / --bind "$PWD" "$PWD" belay doctor --json
	assert_equal "$(fact run state) $(fact trash state)" 'ok note'
	assert_equal "$(belay log --all --json)" '[]'
}

@test "a system cp that bypasses the library is noted, and covered inside a run" {
	local static=(bwrap --dev-bind / / --ro-bind "$(command -v busybox)" "$(realpath /bin/cp)")
	run -0 "${static[@]}" belay doctor --json
	assert_equal "$(fact cp state) $(fact mv state) $(fact rm state)" 'note ok ok'
	assert_contains "$(fact cp message)" 'not kept'
	run -0 "${static[@]}" belay run -- belay doctor --json
	assert_equal "$(fact cp state)" ok
}
