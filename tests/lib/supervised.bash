# SPDX-License-Identifier: MIT
# What the suites about the supervisor share. Load it after helpers.

# recorded: "ACTION PATH" for each change in the log, scratch too, sorted, with paths from here.
recorded() {
	/usr/bin/python3 -IS - "$PWD/" <<'END' | sort
import json, subprocess, sys

def belay(*words):
    return json.loads(subprocess.check_output(["belay", *words, "--all", "--json"]))

for operation in belay("log"):
    for entry in belay("show", operation["id"])["entries"]:
        if entry["state"] not in ("failed", "unchanged"):
            print(entry["action"], entry["path"].removeprefix(sys.argv[1]))
END
}

# assert_recorded LINE...: the log holds these and no more.
assert_recorded() {
	assert_equal "$(recorded)" "$(printf '%s\n' "$@" | sort)"
}

# make_files PATH...: each holds its own path.
make_files() {
	local path
	for path; do
		echo "$path" >"$path"
	done
}

undo_run() {
	belay undo --run last --yes
}

# await COMMAND...: until it succeeds, or the test's time is up.
await() {
	until "$@"; do
		sleep 0.02
	done
}
