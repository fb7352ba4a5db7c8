# SPDX-License-Identifier: MIT
# Which step a change belongs to, and what the header of its operation says.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/steps

setup() {
	enter_scratch
	make_agent
	touch a b c d
}

@test "a command is one step with all that it starts, however long it takes" {
	need busybox
	local slow='rm a; sleep 1.4; /bin/rm b'
	apart script has_steps 'a b' belay run -- sh -c "$slow"
	apart static has_steps 'a b' belay run -- busybox sh -c 'rm a; sleep 1.4; rm b'
	apart first has_steps 'a b' belay run -- "$AGENT" "$slow"
	apart program has_steps 'a b' belay run -- "$AGENT" "$AGENT -a 1.4 -b"
	apart cleared has_steps 'a b c' belay run -- "$AGENT" "rm c; busybox env -i /bin/sh -c '$slow'"
	apart orphan has_steps 'a b' belay run -- "$AGENT" 'rm a; (sleep 1.3; rm b) &' \
		'until [ ! -e b ]; do sleep 0.1; done'
	wait_for_cases
}

@test "a pause ends a step, and the time that a command takes is no pause" {
	apart commands has_steps 'a/b' belay run -- "$AGENT" 'rm a' 1.5 'rm b'
	apart own has_steps 'a b/c' belay run -- "$AGENT" -a -b 1.5 -c
	apart busy has_steps 'a b' belay run -- "$AGENT" 'rm a' 'sleep 1.4' 'rm b'
	apart library has_steps 'a/b' belay run --preload-only -- "$AGENT" 'rm a' 1.5 -b
	apart env has_steps 'a/b c' sh -c 'eval "$(belay env)"; "$0" -a 1.5 "rm b; rm c"; :' "$AGENT"
	wait_for_cases
}

@test "commands in a tight loop have the same steps as any" {
	local loop
	mapfile -t loop < <(yes '!true' | head -n 60)
	apart pause has_steps 'a/b' belay run -- "$AGENT" "${loop[@]}" '!unlink a' 1.5 'rm b'
	apart busy has_steps 'a b' belay run -- "$AGENT" 'rm a' "${loop[@]}" '!sleep 1.4' 'rm b'
	apart slow has_steps 'a b' belay run -- "$AGENT" "${loop[@]}" \
		'!find a b -exec sleep 1.2 ; -exec rm {} ;'
	wait_for_cases
}

@test "a launcher around the agent changes nothing" {
	need node busybox
	local work=('rm a; sleep 1.2; rm b' 1.5 -c)
	printf '#!/bin/sh\ntrue; "$@"; true\n' >"$SCRATCH/launcher"
	chmod +x "$SCRATCH/launcher"
	echo 'require("child_process").spawn(process.argv[2], process.argv.slice(3), {stdio: "inherit"})' \
		>"$SCRATCH/wrapper.js"
	echo 'require("child_process").execSync(process.argv[2], {stdio: "inherit"})' >"$SCRATCH/npx"
	apart script has_steps 'a b/c' belay run -- "$SCRATCH/launcher" timeout 50 "$AGENT" "${work[@]}"
	apart static has_steps 'a b/c' belay run -- busybox sh "$SCRATCH/launcher" "$AGENT" "${work[@]}"
	apart after has_steps 'a/b c' belay run -- sh -c '"$0" -a 1.5 -b; rm c' "$AGENT"
	apart wrapper has_steps 'a b/c' belay run -- node "$SCRATCH/wrapper.js" "$AGENT" "${work[@]}"
	apart package has_steps 'a b/c' belay run -- node "$SCRATCH/npx" "$AGENT ${work[*]@Q}"
	wait_for_cases
}

@test "a server left running joins no later steps together" {
	belay run -- "$AGENT" '&until [ ! -e b ]; do echo x >c; sleep 0.2; done; rm d' 1.5 'rm a' 1.5 -b \
		'until [ ! -e d ]; do sleep 0.1; done'
	assert_steps 'c d' a b
}

@test "nor does it make new ones, though it was started like a wrapped agent" {
	belay run -- python3 -c '
import subprocess, sys, time
server = subprocess.Popen([sys.argv[1], "-c", "3", "-d"])
time.sleep(1.5)
subprocess.run(["rm", "a"])
server.wait()' "$AGENT"
	assert_steps 'c d' a
}

@test "at a prompt each command line is a step, and an agent has steps of its own" {
	need script
	touch e f
	printf '%s\n' 'rm a' 'rm b; sleep 1.2; (rm c) | cat' ': >d' "$AGENT -e 1.5 -f" exit |
		HISTFILE='' script -qec 'belay run -- bash --norc -i' /dev/null
	assert_steps a 'b c' d e f
}

# type_lines SHELL_COMMAND FIRST_LINE
type_lines() {
	printf '%s\n' "$2" 'rm a' 'rm b; sleep 1.2; rm c' 'rm d' exit | HISTFILE='' script -qec "$1" /dev/null
}

@test "so it is in a shell with no line editor, and under belay env" {
	need script dash
	apart dash has_steps 'a/b c/d' type_lines 'belay run -- dash -i' :
	apart env has_steps 'a/b c/d' type_lines 'bash --norc -i' 'eval "$(belay env)"'
	wait_for_cases
}

@test "a shell that reads its input follows the agent's pauses and hooks" {
	touch e
	belay run -- python3 -c '
import subprocess, time
shell = subprocess.Popen("bash", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
def run(line):
    shell.stdin.write(line + b"; echo\n")
    shell.stdout.readline()
run(b"rm a")
time.sleep(1.5)
run(b"rm b")
for line in b"rm c; sleep 1.2; rm e", b"rm d":
    subprocess.run("belay mark --hook step".split(), input=line)
    run(line)'
	assert_steps a b 'c e' d
}

@test "the commands of a script are one step even when the run's memory is gone" {
	sh -c 'belay env >../env; :'
	until_true refute pgrep -x belay-settler
	sh -c '. ../env; rm a; /bin/rm b; :'
	assert_steps 'a b'
}

@test "a mark ends the step, inside a command and from outside the run" {
	belay run -- "$AGENT" 'rm a; belay mark good; rm b; until [ -e ../go ]; do sleep 0.05; done; rm c' 3>&- &
	until_true test ! -e b
	assert_matches "$(belay mark 'from outside')" 'undo --since [0-9a-z]{10}'
	touch ../go
	wait $!
	assert_steps a b c
	assert_equal "$(journal label | grep .)" $'good\nfrom outside'
}

@test "hooks begin turns and steps exactly" {
	belay run -- "$AGENT" 'echo "fix the   build, token=s3cret" | belay mark --hook turn' \
		'echo "Edit a" | belay mark --hook step' -a 1.2 'rm b' \
		'echo "make clean" | belay mark --hook step' 'rm c' \
		'belay mark --hook end' 'echo next | belay mark --hook turn' 'rm d'
	assert_steps 'a b' c d
	local turns
	mapfile -t turns < <(journal id label | grep '|.' | cut -d'|' -f1)
	assert_equal "$(journal turn label step_command)" "${turns[0]}|fix the build, token=***|
${turns[0]}||Edit a
${turns[0]}||Edit a
${turns[0]}||make clean
${turns[1]}|next|
${turns[1]}||"
}

@test "with labels = no, a turn has none; outside a run a hook does nothing" {
	echo prompt | belay mark --hook turn
	assert_missing "$XDG_DATA_HOME/belay"
	printf '[trash]\nlabels = no\n' >"$SCRATCH/belay.ini"
	belay run --config "$SCRATCH/belay.ini" -- "$AGENT" 'echo prompt | belay mark --hook turn' -a
	refute grep -r prompt "$XDG_DATA_HOME/belay"
	assert_equal "$(journal turn | uniq)" "$(journal id | head -n 1)"
	run belay mark --hook never
	assert_contains "$output" "takes turn, step, end"
}

@test "the header names the project and what the step ran" {
	need git
	git init -q .
	mkdir sub
	cd sub
	touch x
	belay run -- "$AGENT" "source /dev/null || true && eval 'rm x && echo '\"'\"'hi'\"'\"'' && pwd -P >| /dev/null"
	assert_equal "$(journal project step_command command)" "$HOME/project|rm x && echo ...|rm x"
}

@test "a process's own clock bends neither ids nor times" {
	need faketime
	local before=$EPOCHSECONDS time
	belay run -- sh -c 'rm a; faketime -f +900d /bin/rm b; faketime -f -900d /bin/rm c; rm d'
	assert_equal "$(journal command | grep '^rm' | uniq)" "$(printf 'rm %s\n' a b c d)"
	for time in $(journal time); do
		((before <= time / 10 ** 9 && time / 10 ** 9 <= EPOCHSECONDS))
	done
}
