# SPDX-License-Identifier: MIT
"""Usage: differ.py rm|rmdir COUNT [FIRST_SEED]

For each seed, builds a random tree and runs a random command line on it twice: with GNU's program,
and with the shim under belay. Output, status and the tree left must be the same, and undo must then
give back the first tree. Run by root, it also makes files of a second user, and runs the commands
as TEST_UID.
"""

import os
import pty
import random
import shutil
import subprocess
import sys
import tempfile

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(__file__))
import snapshot  # noqa: E402

ARENA = os.fsencode(os.environ["SCRATCH"]) + b"/arena"
TOP = ARENA + b"/top"
DATA = os.environ["XDG_DATA_HOME"] + "/belay"
IS_ROOT = os.geteuid() == 0
USER = int(os.environ["TEST_UID"]), int(os.environ["TEST_GID"])
STRANGER = 4242, 4242

NAMES = [b"a", b"b", b"c", b"d", b"e.log", b".hidden", b"two words", b"new\nline", b"\xff\xfe",
         "é".encode(), b"-f", b"-", b"--", b"it's", b"*", b"back\\slash", b"...", b"n" * 255]
FILE_MODES = [0o644] * 6 + [0o444, 0o755, 0o000]
FOLDER_MODES = [0o755] * 14 + [0o555, 0o300, 0o600, 0o000, 0o1777, 0o1777, 0o777]
OPTIONS = {
    "rm": (
        "-r -r -R -f -f -rf -rf -rf -fr -d --recursive --force --rec --f --dir".split(),
        """-i -I -v -rv -ri -fi -if -rI -df --interactive --interactive=never --int=n --i=none
        --interactive=no --interactive=once --interactive=o --interactive=always --interactive=y
        --interactive= --interactive=bad --one-file-system --preserve-root --preserve-root=all
        --preserve-root=x --p --no-preserve-root --no-p --verb --ver --version --help --force=1 -z
        --bad ---presume-input-tty""".split(),
    ),
    "rmdir": (
        "-p -v -pv --parents --ignore-fail-on-non-empty".split(),
        "--p --ign --verb --ver --version --help -r --bad".split(),
    ),
}


def random_tree(rng):
    """Rows of (path, kind, mode, owner, target), parents first. No link leads out of the arena."""
    rows = {TOP: (TOP, "folder", 0o755, USER, None)}
    tame = rng.random() < 0.4
    for _ in range(rng.randint(1, 16)):
        folder = rng.choice([row[0] for row in rows.values() if row[1] == "folder"])
        path = folder + b"/" + rng.choice(NAMES)
        kind = rng.choice(["file"] * 6 + ["folder"] * 6 + ["link"] * 3 + ["twin", "pipe"])
        modes = FOLDER_MODES if kind == "folder" else FILE_MODES
        owner = STRANGER if rng.random() < 0.25 and IS_ROOT and not tame else USER
        files = [row[0] for row in rows.values() if row[1] == "file"]
        target = None
        if kind == "link":
            target = rng.choice([*rows, path, TOP + b"/nowhere"])
            target = rng.choice([target, os.path.relpath(target, folder)])
        elif kind == "twin":
            kind, target = ("twin", rng.choice(files)) if files else ("file", None)
        rows.setdefault(path, (path, kind, modes[0] if tame else rng.choice(modes), owner, target))
    return list(rows.values())


def wipe(path):
    if os.path.exists(path):
        subprocess.run(["chmod", "-R", "u+rwX", path], check=True)
        shutil.rmtree(path)


def build(rows):
    wipe(ARENA)
    os.mkdir(ARENA)
    os.chown(ARENA, *USER)
    os.mkdir(ARENA + b"/fence")  # where rmdir -p stops
    for number, (path, kind, _, _, target) in enumerate(rows):
        if kind == "folder":
            os.mkdir(path)
        elif kind == "link":
            os.symlink(target, path)
        elif kind == "twin":
            os.link(target, path)
        elif kind == "pipe":
            os.mkfifo(path)
        else:
            with open(path, "wb") as file:
                file.write(path * (number % 3))
    for number, (path, kind, mode, owner, _) in reversed(list(enumerate(rows))):
        os.utime(path, (number, number), follow_symlinks=False)
        os.lchown(path, *owner)
        if kind != "link":
            os.chmod(path, mode)


def random_operand(rng, rows, cwd):
    path, kind, *_ = rng.choice(rows[1:] * 3 + rows[:1])
    if rng.random() < 0.06:
        return rng.choice([b"", b".", b"..", b"./", b"missing", b"missing/a", b"n" * 256])
    if kind == "folder" and path != TOP and rng.random() < 0.1:
        return path + b"/../../" + os.path.basename(os.path.dirname(path))
    if rng.random() < 0.8:
        path = rng.choice([b"", b"", b"./"]) + os.path.relpath(path, cwd)
    endings = [b"/", b"/", b"//", b"/.", b"/./", b"/..", b"/" + rng.choice(NAMES)]
    if kind == "link":
        endings += [b"/" + os.path.basename(row[0]) for row in rows]
    return path + (rng.choice(endings) if rng.random() < 0.3 else b"")


def can_enter(rows, folder):
    return all(row[2] & 0o111 == 0o111 for row in rows if (folder + b"/").startswith(row[0] + b"/"))


def is_link(cwd, operand):
    # As the user, who may not be able to see it.
    return subprocess.run(["test", "-L", operand], cwd=cwd, **as_user()).returncode == 0


def as_user():
    return {"user": USER[0], "group": USER[1], "extra_groups": []} if IS_ROOT else {}


class Case:
    def __init__(self, program, seed):
        rng = random.Random(seed)
        common, rare = OPTIONS[program]
        self.rows = random_tree(rng)
        folders = [row[0] for row in self.rows if row[1] == "folder"]
        self.cwd = rng.choice([TOP] * 12 + [f for f in folders if can_enter(self.rows, f)])
        self.input = rng.choice(["terminal", "terminal", "file", "nothing"])
        self.answers = b"".join(rng.choice([b"y\n"] * 5 + [b"n\n", b"\n"]) for _ in range(200))
        self.environment = {"POSIXLY_CORRECT": "1"} if rng.random() < 0.15 else {}
        count = rng.choice([0] + [1, 2, 3, 5] * 6)
        self.operands = [random_operand(rng, self.rows, self.cwd) for _ in range(count)]
        options = [
            os.fsencode(rng.choice(rare if rng.random() < 0.25 else common))
            for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]))
        ]
        split = rng.choice([len(options)] * 3 + [rng.randint(0, len(options))])
        self.before = [os.fsencode(program), *options[:split]] + [b"--"] * (rng.random() < 0.4)
        self.after = options[split:]

    def command_lines(self):
        """GNU's and the shim's. They differ where rm is given "link/", and means "link"."""
        ours, theirs = [], []
        for operand in self.operands:
            bare = operand.rstrip(b"/")
            if self.before[0] != b"rm" or bare == operand or not is_link(self.cwd, bare):
                bare = operand
            # Further on, the link may be gone by its turn, and then the slash shows in a message.
            ours.append(bare if ours or bare.startswith(b"-") else operand)
            theirs.append(bare)
        return [self.before + operands + self.after for operands in (theirs, ours)]

    def run(self, command):
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            descriptors = self.open_input()
            status = subprocess.run(
                command, cwd=self.cwd, env={**os.environ, **self.environment},
                stdin=descriptors[-1], stdout=out, stderr=err, **as_user(),
            ).returncode
            for descriptor in descriptors:
                os.close(descriptor)
            out.seek(0)
            err.seek(0)
            return {"status": status, "stdout": out.read(), "stderr": err.read(), "tree": tree()}

    def open_input(self):
        if self.input == "terminal":
            master, terminal = pty.openpty()
            os.write(master, self.answers)
            return [master, terminal]
        with tempfile.TemporaryFile() as file:
            file.write(self.answers if self.input == "file" else b"")
            file.seek(0)
            return [os.dup(file.fileno())]


def tree():
    return snapshot.entries(ARENA)


def without_pipes(entries):
    return {path: line for path, line in entries.items() if not line.startswith("p")}


def differences(what, expected, actual):
    if expected == actual:
        return []
    if not isinstance(expected, dict):
        return [f"{what}: expected {expected!r}, got {actual!r}"]
    return [
        line
        for key in sorted({*expected, *actual})
        for line in differences(f"{what} {key!r}", expected.get(key), actual.get(key))
    ]


def check(case):
    """Returns what went wrong, and whether anything was removed."""
    wipe(DATA)
    build(case.rows)
    first = tree()
    theirs, ours = case.command_lines()
    expected = case.run(theirs)
    build(case.rows)
    problems = differences("shim", expected, case.run([b"belay", b"run", b"--", *ours]))
    changed = without_pipes(tree()) != without_pipes(first)
    if changed:
        undo = subprocess.run(
            "belay undo --run last --yes".split(), cwd=ARENA, capture_output=True, **as_user()
        )
        problems += differences(f"undo status ({undo.stderr})", 0, undo.returncode)
        problems += differences("undo", without_pipes(first), without_pipes(tree()))
    if problems:
        problems.insert(0, f"{ours} in {case.cwd}, input {case.input}, {case.environment}")
    return problems, changed


def main(program, count, first_seed="1"):
    failures = removals = 0
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        problems, changed = check(Case(program, seed))
        removals += changed
        failures += bool(problems)
        if problems:
            print(f"seed {seed}:", *problems, sep="\n    ", flush=True)
    print(f"{count} seeds, {removals} removed something, {failures} failed")
    return failures > 0 or removals == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else __doc__)
