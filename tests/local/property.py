# SPDX-License-Identifier: MIT
"""Random file operations under belay, then undo, then undo of the undo.

A case is two shell scripts: one makes a tree and one wrecks it. A failing case is shrunk and
printed. Run from property.bats: this empties the current folder, $OTHER and belay's store.
"""

import argparse
import itertools
import json
import os
import random
import re
import subprocess
import sys
from collections import namedtuple

import snapshot

OTHER = os.environb[b"OTHER"]
TOPS = [b".", OTHER]
NAMES = [b"a", b"b", b"c", b"d", b"e"] * 3 + [
    b".git", b"node_modules", b"x.o", b"-f", b"two words", b"new\nline", b"\xff\xfe", b"n" * 255,
]
BUILDING = dict(create=8, mkdir=6, symlink=2, link=2)
WRECKING = dict(
    unlink=5, rmdir=2, rm=4, mv=2, rename=7, exchange=2, overwrite=4, patch=2, truncate=2,
    create=4, mkdir=3, symlink=1, link=2, **{"patch-cut": 1},
)

# Neighbouring steps of fileops with the same process number share one process.
Step = namedtuple("Step", "program words process")
Case = namedtuple("Case", "build wreck")
Failure = namedtuple("Failure", "kind detail")


def quoted(word):
    if word.startswith(OTHER):
        return '"$OTHER"' + quoted(word[len(OTHER):])
    if re.fullmatch(rb"[\w./-]+", word):
        return word.decode()
    return "$'" + "".join(chr(c) if 32 <= c < 127 else f"\\x{c:02x}" for c in word) + "'"


def script(steps):
    lines = []
    for (program, _), group in itertools.groupby(steps, lambda step: (step.program, step.process)):
        commands = [" ".join(map(quoted, step.words)) for step in group]
        if program.startswith("fileops"):
            commands = ["  ".join(commands)]
        lines += [f"{program} {command}" for command in commands]
    return "\n".join(lines)


def execute(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False)
    return done.returncode, done.stdout.decode(errors="backslashreplace")


def play(steps, *guard):
    return execute(*guard, "bash", "-c", script(steps))


def wipe():
    status, output = execute("sh", "-ec", """
        chmod -R u+rwX . "$OTHER" "$XDG_DATA_HOME"
        find . "$OTHER" "$XDG_DATA_HOME" -mindepth 1 -delete""")
    assert status == 0, output


def tree(times=True):
    return {top + b"/" + path: description
            for top in TOPS for path, description in snapshot.entries(top, times).items()}


class Generator:
    """Plays each step unguarded as it chooses it, so that most steps find something to act on."""

    def __init__(self, seed, static):
        self.random = random.Random(seed)
        self.doors = ["fileops", "fileops-static"] if static else ["fileops"]
        self.several_processes = self.random.random() < 0.6
        self.process = 0
        self.texts = 0
        self.entries = {}
        self.seen = []
        # Faults hide where steps meet, so the paths of the last few are favoured.
        self.recent = []

    def existing(self, types="-dl"):
        paths = [path for path, text in self.entries.items() if text[0] in types]
        if self.random.random() < 0.5:
            paths = [path for path in paths if path in self.recent] or paths
        return self.random.choice(paths) if paths else self.anywhere()

    def anywhere(self):
        gone = [path for path in self.recent if path not in self.entries]
        if gone and self.random.random() < 0.4:
            return self.random.choice(gone)
        if self.seen and self.random.random() < 0.35:
            return self.random.choice(self.seen)
        folders = TOPS + [b"."] + [path for path, text in self.entries.items() if text[0] in "dl"]
        return self.random.choice(folders) + b"/" + self.random.choice(NAMES)

    def destination(self, source):
        """Mostly on the volume of source, since the other only gives EXDEV."""
        for _ in range(3):
            path = self.random.choice([self.existing, self.anywhere])()
            if path[0] == source[0]:
                break
        return path

    def text(self):
        """Often as long as the text it replaces, so that the size gives nothing away."""
        self.texts += 1
        return b"text%03d" % self.texts * self.random.choice([1, 1, 2])

    def arguments(self, operation):
        if operation in ("rename", "exchange", "link"):
            source = self.existing("-l" if operation == "link" else "-dl")
            return [source, self.destination(source)]
        if operation == "symlink":
            # No target holds "..", so a link stays inside the trees wherever it is moved.
            name = self.random.choice(NAMES)
            return [self.random.choice([name, OTHER + b"/" + name]), self.anywhere()]
        if operation == "mkdir":
            return [self.anywhere()]
        if operation == "create":
            return [self.anywhere(), self.text()]
        if operation in ("unlink", "rmdir"):
            return [self.existing("d" if operation == "rmdir" else "-l")]
        if operation == "truncate":
            return [self.existing("-l"), self.random.choice([b"0", b"3", b"70000"])]
        return [self.random.choice([self.existing("-l")] * 3 + [self.anywhere()]), self.text()]

    def choose(self, weights):
        (operation,) = self.random.choices(list(weights), list(weights.values()))
        if operation == "rm":
            return Step(self.random.choice(["rm", "/bin/rm"]), [b"-rf", self.existing()], 0)
        if operation == "mv":
            return Step("mv", [b"-fT", self.existing(), self.anywhere()], 0)
        if self.several_processes and self.random.random() < 0.5:
            self.process = self.random.randrange(1000)
        door = self.doors[self.process % len(self.doors)]
        return Step(door, [operation.encode(), *self.arguments(operation)], self.process)

    def steps(self, weights, count):
        chosen = []
        for _ in range(count):
            chosen.append(self.choose(weights))
            play(chosen[-1:])
            self.entries = tree()
            self.seen += [path for path in self.entries if path not in self.seen]
            self.recent = [word for step in chosen[-4:] for word in step.words if word in self.seen]
        return chosen

    def metadata(self):
        modes = {"-": [b"600", b"755", b"444"], "d": [b"700", b"775", b"1777", b"555"]}
        chosen = []
        for path, text in self.entries.items():
            if text[0] in modes and self.random.random() < 0.3:
                chosen.append([b"xattr", path, self.text()])
            if text[0] in modes and self.random.random() < 0.3:
                chosen.append([b"chmod", path, self.random.choice(modes[text[0]])])
            if self.random.random() < 0.5:
                chosen.append([b"age", path])
        return [Step("fileops", words, 0) for words in chosen]

    def case(self):
        wipe()
        build = [step._replace(program="fileops", process=0) for step in self.steps(BUILDING, 16)]
        metadata = self.metadata()
        play(metadata)
        return Case(build + metadata, self.steps(WRECKING, self.random.randint(3, 25)))


def differences(expected, actual, paths):
    return "\n".join(
        f"{quoted(path)}\n  expected {expected.get(path)}\n  got      {actual.get(path)}"
        for path in sorted(paths) if expected.get(path) != actual.get(path))


def mtime(description):
    return int(found[1]) if (found := re.search(r" mtime=(\d+)", description or "")) else 0


def differences_but_touched(expected, actual, after):
    """A reverted file gets the current time, which is no earlier than the bystander's."""
    actual = dict(actual)
    for path, found in actual.items():
        if path in expected and mtime(found) >= mtime(after[b"./bystander"]):
            actual[path] = found.replace(f"mtime={mtime(found)}", f"mtime={mtime(expected[path])}")
    return differences(expected, actual, {*expected, *actual})


def violations(case, guard):
    """Yields (kind, detail) for each property in turn; the detail is empty where it holds."""
    # There is always something to undo.
    build = case.build + [Step("fileops", [b"create", b"./victim", b"text"], -1)]
    wreck = case.wreck + [Step("fileops", [b"unlink", b"./victim"], -1)]
    wipe()
    play(build)
    plain_result, plain_tree = play(wreck), tree(times=False)

    wipe()
    play(build)
    before = tree()
    result, guarded_tree = play(wreck, *guard), tree(times=False)
    # Sorted, because rm meets entries in an order that differs between two like folders.
    same = result[0] == plain_result[0] and (
        sorted(result[1].splitlines()) == sorted(plain_result[1].splitlines()))
    yield "the guard changed the output", "" if same else f"{plain_result}\n{result}"
    yield "the guard changed the tree", differences(
        plain_tree, guarded_tree, {*plain_tree, *guarded_tree})
    play([Step("fileops", [b"create", b"./bystander", b"text"], -1)])
    after = tree()
    before[b"./bystander"] = after[b"./bystander"]

    status, output = execute("belay", "undo", "--run", "last", "--yes")
    yield "undo failed", f"status {status}\n{output}" if status else ""
    undone = tree()
    yield "undo did not give the tree back", differences_but_touched(before, undone, after)
    yield "a missing file did not get its old time", differences(before, undone, [b"./victim"])

    newest = json.loads(subprocess.check_output(["belay", "log", "--json", "--all"]))[0]
    status, output = execute("belay", "undo", str(newest["id"]), "--yes")
    yield "undoing the undo failed", f"status {status}\n{output}" if status else ""
    redone = tree()
    yield "undoing the undo gave another tree", differences_but_touched(after, redone, after)


def check(case, guard):
    return next((Failure(*pair) for pair in violations(case, guard) if pair[1]), None)


def shrink(case, failure, guard):
    """Drops ever smaller stretches of steps for as long as the same kind of failure remains."""
    for size in (8, 4, 2, 1, 1):
        for part in ("wreck", "build"):
            for start in reversed(range(0, len(getattr(case, part)), size)):
                steps = getattr(case, part)
                smaller = case._replace(**{part: steps[:start] + steps[start + size:]})
                found = check(smaller, guard)
                if found and found.kind == failure.kind:
                    case, failure = smaller, found
    return case, failure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--static", action="store_true", help="use a static program too")
    parser.add_argument("--keep-going", action="store_true", help="go on after a failing seed")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, help="the last seed")
    parser.add_argument("guard", nargs=argparse.REMAINDER, help="such as: belay run --")
    options = parser.parse_args()
    scratch = os.environ["SCRATCH"]
    assert os.getcwd() == f"{scratch}/home/project"
    assert os.environ["XDG_DATA_HOME"].startswith(f"{scratch}/")

    failures = 0
    for seed in range(options.first, options.last + 1):
        case = Generator(seed, options.static).case()
        if failure := check(case, options.guard):
            print(f"seed {seed}: {failure.kind}", flush=True)
            case, failure = shrink(case, failure, options.guard)
            print(f"-- the tree:\n{script(case.build)}\n-- under the guard:\n{script(case.wreck)}")
            print(f"-- the fault:\n{failure.detail}\n", flush=True)
            failures += 1
            if not options.keep_going:
                break
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
