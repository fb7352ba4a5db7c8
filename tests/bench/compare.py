# SPDX-License-Identifier: MIT
"""Times belay's command beside its peers', and prints one row of the table.

The commands take turns, so that the machine's moods reach all of them alike. A first round warms
the caches and is not counted. The row gives medians, and the ratio to the fastest peer.
Commands are split into words and started with no shell; --prepare and --check are shell code.
"""
import argparse
import contextlib
import ctypes
import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

from lap import lap

MIB = 1024  # /proc and wait4 count in KiB
PR_SET_CHILD_SUBREAPER = 36


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", help="what the row measures")
    parser.add_argument("command", help="belay's command")
    parser.add_argument("--beside", nargs=2, metavar=("NAME", "COMMAND"), action="append",
                        required=True, help="a peer")
    targets = parser.add_mutually_exclusive_group(required=True)
    targets.add_argument("--target", type=float, help="the highest ratio that holds")
    targets.add_argument("--seconds", type=float, help="the longest time that holds")
    parser.add_argument("--memory", type=int, metavar="MIB", help="the most memory that holds")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--once", action="store_true",
                        help="for long work: one run of each gives both its time and its memory")
    parser.add_argument("--prepare", help="runs before each command, with SIDE=belay or its NAME")
    parser.add_argument("--check", help="must succeed after each command; it gets SIDE too")
    parser.add_argument("--laps", action="store_true",
                        help="each command prints its own seconds, as lap.py does")
    parser.add_argument("--processor", action="store_true",
                        help="count processor time, that of background processes included")
    return parser.parse_args()


def run_hook(code: str | None, side: str) -> None:
    if code and subprocess.run(["bash", "-ec", code], env={**os.environ, "SIDE": side}).returncode:
        sys.exit(f"failed for {side}: {code}")


def processor_seconds_so_far() -> float:
    """Waits for every descendant to end, and adds up their time."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of(command: str, options: argparse.Namespace) -> float:
    words = shlex.split(command)
    if options.processor:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        before = processor_seconds_so_far()
        lap(words)
        return processor_seconds_so_far() - before
    if options.laps:
        return float(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)
    return lap(words)


def family_memory(pid: int) -> int:
    """The resident sizes of a process and its descendants, added up."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                    for child in (task / "children").read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("VmRSS:"))
    return own + sum(map(family_memory, children))


def peak_memory_of(command: str) -> int:
    """The most that its processes held together, in samples, or that any one of them held."""
    process = subprocess.Popen(shlex.split(command), stdin=subprocess.DEVNULL,
                               stdout=subprocess.DEVNULL)
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, family_memory(process.pid))
        time.sleep(0.002)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        sys.exit(f"failed: {command}")
    return max(peak, ended[2].ru_maxrss)


def median_seconds(options: argparse.Namespace) -> dict[str, float]:
    sides = [("belay", options.command), *options.beside]
    samples: dict[str, list[float]] = {name: [] for name, _ in sides}
    for _ in range(options.rounds + 1):
        for name, command in sides:
            run_hook(options.prepare, name)
            samples[name].append(seconds_of(command, options))
            run_hook(options.check, name)
        sides.append(sides.pop(0))
    return {name: statistics.median(seconds[1:]) for name, seconds in samples.items()}


def measure_once(options: argparse.Namespace) -> tuple[dict[str, float], int]:
    """The seconds of each side, and belay's memory."""
    seconds, peaks = {}, {}
    for name, command in [("belay", options.command), *options.beside]:
        run_hook(options.prepare, name)
        start = time.perf_counter()
        peaks[name] = peak_memory_of(command)
        seconds[name] = time.perf_counter() - start
        run_hook(options.check, name)
    return seconds, peaks["belay"]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def main() -> None:
    options = parse_arguments()
    medians, peak = measure_once(options) if options.once else (median_seconds(options), 0)
    ours = medians.pop("belay")
    ratio = ours / min(medians.values())
    result = f"{ratio:.3f}x" if ratio < 0.1 else f"{ratio:.2f}x"
    if options.seconds:
        target, holds = duration(options.seconds), ours <= options.seconds
    else:
        target, holds = f"{options.target:g}x", ratio <= options.target
    if options.memory:
        if not options.once:
            run_hook(options.prepare, "belay")
            peak = peak_memory_of(options.command)
        result += f", {peak / MIB:.0f} MiB"
        target += f", {options.memory} MiB"
        holds = holds and peak / MIB <= options.memory
    peers = "; ".join(f"{name}: {duration(seconds)}" for name, seconds in medians.items())
    cells = [options.work, duration(ours), peers, result, target, "yes" if holds else "no"]
    print(f"| {' | '.join(cells)} |")


main()
