# SPDX-License-Identifier: MIT
# For the suites on steps, marks and settling, which read the journals themselves.

journal() {
	/usr/bin/python3 -IS "$TESTS/lib/journal.py" "$@"
}

# assert_steps NAMES...: each argument holds the names that one step changed.
assert_steps() {
	assert_equal "$(journal steps)" "$(printf '%s\n' "$@")"
}

# journal_shows TEXT VIEW...
journal_shows() {
	[[ $(journal "${@:2}") == "$1" ]]
}

# make_agent: writes $AGENT, which takes each argument as a pause in seconds, as "-NAME" to remove a
# file itself, as "&COMMAND" to leave running, as "!WORDS" to run with no shell, or as a command for
# `bash -c`.
make_agent() {
	AGENT=$SCRATCH/agent.py
	cat >"$AGENT" <<-'END'
		#!/usr/bin/python3 -IS
		import os, subprocess, sys, time
		for word in sys.argv[1:]:
		    if word[0].isdigit():
		        time.sleep(float(word))
		    elif word[0] == "-":
		        os.unlink(word[1:])
		    elif word[0] == "&":
		        subprocess.Popen(["bash", "-c", word[1:]])
		    elif word[0] == "!":
		        subprocess.run(word[1:].split(), check=True)
		    else:
		        subprocess.run(["bash", "-c", word], check=True)
	END
	chmod +x "$AGENT"
}

# apart NAME COMMAND...: runs a case in the background, in a directory and with a trash of its own,
# so that the pauses of many cases overlap. `wait_for_cases` fails if one does.
apart() {
	(
		export XDG_DATA_HOME=$SCRATCH/data-$1
		mkdir "$SCRATCH/$1" && cd "$SCRATCH/$1" && touch a b c d || exit
		"${@:2}" || fail "in the case: $1"
	) 3>&- &
	cases+=($!)
}

wait_for_cases() {
	local pid result=0
	for pid in "${cases[@]}"; do
		wait "$pid" || result=1
	done
	return "$result"
}

# has_steps 'NAMES/NAMES...' COMMAND...
has_steps() {
	local expected
	IFS=/ read -ra expected <<<"$1"
	"${@:2}" && assert_steps "${expected[@]}"
}
