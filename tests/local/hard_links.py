# SPDX-License-Identifier: MIT
"""Random steps on files with several names, undone and redone.

Snapshots are the oracle: each path's bytes and mode, and which paths are one file. Run from
hard-links.bats.
"""

import os
import random
import shlex
import subprocess
import sys

FILES = ["a", "b", "c", "d/a", "d/b", "e/a", "e/b", "d/in/a"]
DIRECTORIES = ["d", "e", "f", "d/in"]
COMMANDS = """
    echo {text} >{file}
    echo {text} >{file}
    echo {text} >>{file}
    sed -i 's/$/ {text}/' {file}
    chmod 7{digit}0 {file}
    ln {file} {other}
    ln -f {file} {other}
    rm {file}
    /bin/rm {file}
    rm -r {dir}
    /bin/rm -r {dir}
    mv -T {file} {other}
    mv -T {dir} {elsewhere}
    test -e {elsewhere} || cp -al {dir} {elsewhere}
""".strip().split("\n    ")


def files():
    return sorted(os.path.normpath(f"{top}/{name}")
                  for top, _, names in os.walk(".") for name in names)


def state():
    """Maps each path to its mode, its bytes and the file's first name."""
    found, first_names = {}, {}
    for path in files():
        info = os.stat(path)
        with open(path) as file:
            found[path] = f"{info.st_mode:o}", file.read(), first_names.setdefault(info.st_ino, path)
    return found


class Story:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.seed = seed
        self.lines = []
        self.marks = []
        self.states = []  # before each step, and after the last

    def play(self, line):
        self.lines.append(line)
        return subprocess.run(["bash", "-c", line], stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)

    def command(self):
        choose = self.random.choice
        return choose(COMMANDS).format(
            text=f"agent{self.random.randrange(10**6)}", digit=choose("0457"),
            file=choose(files() or FILES), other=choose(FILES), dir=choose(DIRECTORIES),
            elsewhere=choose(DIRECTORIES))

    def begin(self):
        names = self.random.sample(FILES, 6)
        links = [f"ln {self.random.choice(names[:2])} {name}" for name in names[2:]]
        self.play("; ".join(["mkdir -p d/in e",
                             *(f"echo first {name} >{name}" for name in names[:2]), *links]))
        self.states.append(state())

    def step(self):
        commands = [self.command() for _ in range(self.random.randint(1, 4))]
        self.marks.append(f"s{self.seed}-{len(self.lines)}")
        # The last command gives every step something to undo.
        script = "; ".join([f"belay mark {self.marks[-1]}", *commands, "echo step >>steps"])
        self.play(f"belay run -- sh -c {shlex.quote(script)}")
        self.states.append(state())

    def expect(self, words, wanted):
        done = self.play(f"belay {words} --yes")
        assert done.returncode == 0, done.stdout
        found = state()
        assert found == wanted, "".join(
            f"\n{path} is {found.get(path)}, not {wanted.get(path)}"
            for path in sorted({*found, *wanted}) if found.get(path) != wanted.get(path))

    def go_back(self, step):
        """Undoes, with up to two rounds of redo and undo after it."""
        undo = f"undo --since {self.marks[step]}"
        self.expect(undo, self.states[step])
        for _ in range(self.random.randint(0, 2)):
            self.expect("redo", self.states[-1])
            self.expect(undo, self.states[step])
        del self.states[step + 1:], self.marks[step:]

    def tell(self):
        self.begin()
        for _ in range(2):
            for _ in range(self.random.randint(1, 3)):
                self.step()
            self.go_back(self.random.randrange(len(self.states) - 1))
        if len(self.states) > 1:
            self.go_back(0)


def main(first, last):
    assert os.getcwd() == f"{os.environ['SCRATCH']}/home/project"
    failures = 0
    for seed in range(first, last + 1):
        os.makedirs(f"{os.environ['HOME']}/{seed}/project")
        os.chdir(f"{os.environ['HOME']}/{seed}/project")
        story = Story(seed)
        try:
            story.tell()
        except AssertionError as failure:
            print(f"seed {seed}: {failure}", *story.lines, "", sep="\n", flush=True)
            failures += 1
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
