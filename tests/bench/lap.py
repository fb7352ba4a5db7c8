# SPDX-License-Identifier: MIT
"""Usage: lap.py [--warm] COMMAND...

Prints the seconds that COMMAND takes, for `compare --laps`. Started by `belay run`, it times a
command inside the run. With --warm, it prints the median of several laps after a first one.
"""
import os
import statistics
import sys
import time

WARM_LAPS = 9


def lap(words: list[str]) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
               (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, os.environ, file_actions=silence), 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    return seconds


if __name__ == "__main__":
    if sys.argv[1] == "--warm":
        print(statistics.median([lap(sys.argv[2:]) for _ in range(WARM_LAPS + 1)][1:]))
    else:
        print(lap(sys.argv[1:]))
