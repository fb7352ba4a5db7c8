# SPDX-License-Identifier: MIT
"""Usage: each_kill.py MAKE DAMAGE COMMAND FINISH

All four are shell commands, run in the current folder. For each step of COMMAND, which calls
`$KILL PROGRAM...`: starts afresh, runs MAKE and DAMAGE, kills COMMAND at that step, runs it again
in full, and runs FINISH. The folder must then be as MAKE left it, and the stores free of litter.
The files named in $REVERTED may have a new time.
"""

import os
import re
import subprocess
import sys

sys.path[:0] = [os.path.dirname(__file__), os.path.dirname(__file__) + "/../lib"]
from snapshot import entries

KILLED = 137
WIPE = """
set -- "$PWD" "$OTHER" "$XDG_DATA_HOME"
chmod -R u+rwx "$@" && find "$@" -mindepth 1 -delete
"""
LITTER = """
find "$OTHER" "$XDG_DATA_HOME" -name '*.part' -o -name '*.twin' -o -name loans \
    -o -name '.belay-restoring*' 2>/dev/null | (! grep .)
"""


def shell(script, kill="", allowed=(0,)):
    environment = dict(os.environ, KILL=kill)
    if kill:
        # The leak checker needs ptrace for itself.
        environment["ASAN_OPTIONS"] = "exitcode=99:detect_leaks=0"
    done = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)
    if done.returncode not in allowed:
        raise AssertionError(f"status {done.returncode}: {script}\n{done.stdout}{done.stderr}")
    return done.returncode


def state():
    found = entries(".")
    for path in os.environb.get(b"REVERTED", b"").split():
        if path in found:
            found[path] = re.sub(r" mtime=\d+", "", found[path])
    return found


def attempt(step, make, damage, command, finish):
    """Returns whether there was such a step."""
    shell(WIPE + make)
    before = state()
    if damage:
        shell(damage)
        if state() == before:
            raise AssertionError("the damage changed nothing")
    killed = shell(command, f"killat {step}", (0, KILLED)) == KILLED
    shell(f"{command if killed else ''}\n{finish}\n{LITTER}")
    after = state()
    wrong = [
        f"{path}: {before.get(path)} became {after.get(path)}"
        for path in sorted({*before, *after})
        if before.get(path) != after.get(path)
    ]
    if wrong:
        raise AssertionError("\n".join(wrong))
    return killed


def main(scripts):
    if len(scripts) != 4:
        sys.exit(__doc__)
    step = 1
    try:
        while attempt(step, *scripts):
            step += 1
    except AssertionError as error:
        sys.exit(f"killed at step {step}: {error}")
    if step == 1:
        sys.exit("the command was never killed")
    print(f"{step - 1} steps")


if __name__ == "__main__":
    main(sys.argv[1:])
