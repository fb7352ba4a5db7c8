# SPDX-License-Identifier: MIT
"""Random steps, with real git commands and the user's own edits among them, undone and redone.

Snapshots are the oracle. Going back to before any step must give that step's snapshot wherever
there is no conflict, must change no path that has one, and must lose nothing that the user wrote.
Redo must give back the state before the undo. An undo of some paths must do what its plan says, and
leave the rest to an undo of the whole span. Run from time-travel.bats.
"""

import json
import os
import random
import re
import subprocess
import sys
from collections import namedtuple

FILES = ["a", "b", "c", "d/a", "d/b", "e/a", "d/in/c"]
DIRECTORIES = ["d", "e", "f", "d/in"]
ON_FILES = """
    echo {text} >{file}
    echo {text} >>{file}
    mkdir -p {dir}; echo {text} >{dir}/new
    sed -i 's/$/ {text}/' {file}
    rm {file}
    rm -rf {dir}
    /bin/rm -rf {dir}
    mv -T {file} {other}
    mv -T {dir} {elsewhere}
    cp {file} {other}
    mv {file} {file}~ && echo {text} >{file}; rm {file}~
    chmod 755 {file}
    ln {file} {text} && echo {text} >{text}; rm {text}
    ln -sfn nowhere-{text} link
""".strip().split("\n    ")
WITH_MOVES = """
    mv {dir} {elsewhere}/
    mv -T {dir} {elsewhere}
    mv {file} {dir}/
    mkdir {dir}
    chmod 750 {dir}
""".strip().split("\n    ")
WITH_GIT = """
    git add -A
    git add -A; git commit -qm {text}
    git commit -qam {text}
    git commit -qa --amend -m {text}
    git reset -q --hard
    git reset -q --hard HEAD~
    git clean -qfd
    git stash -qu
    git stash pop -q
    git stash drop -q
    git checkout -qB {branch}
    git checkout -q {branch}
    git branch -qD {branch}
    git merge -q --no-edit {branch}
    git gc -q
    git tag {text}
""".strip().split("\n    ")
REPOSITORY = """git for-each-ref; git symbolic-ref -q HEAD; git ls-files -s; git stash list
    git fsck --no-dangling --no-progress; ls .git | grep -E 'lock|MERGE_HEAD'"""

State = namedtuple("State", "files repository")
# What the user did after `step` steps: to a path, or with None in the repository.
Edit = namedtuple("Edit", "step path text")


def shell(script, *guard):
    return subprocess.run([*guard, "bash", "-c", script], stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)


def describe(path):
    if os.path.islink(path):
        return f"-> {os.readlink(path)}"
    mode = f"{os.stat(path).st_mode:o}"
    if os.path.isdir(path):
        return mode
    with open(path) as file:
        return f"{mode} {file.read()}"


def state():
    files = {}
    for top, directories, names in os.walk("."):
        directories[:] = set(directories) - {".git"}
        for name in directories + names:
            path = os.path.normpath(f"{top}/{name}")
            files[path] = describe(path)
    return State(files, shell(REPOSITORY).stdout)


def within(path, directory):
    return f"{path}/".startswith(f"{directory}/")


def own_texts(files):
    return set(re.findall(r"mine\d+\b", " ".join(files.values())))


class Story:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.before = []  # the state before each step
        self.edits = []
        self.seed = seed
        self.user_tidies = seed % 2

    def play(self, script, *guard):
        self.lines.append(" ".join([*guard, "bash -c", json.dumps(script)]))
        return shell(script, *guard)

    def existing(self):
        files = [path for path in FILES if os.path.isfile(path)]
        return self.random.choice(files or FILES)

    def command(self):
        choose = self.random.choice
        return choose(choose([ON_FILES, ON_FILES, WITH_GIT])).format(
            text=f"agent{self.random.randrange(10**6)}", file=self.existing(), other=choose(FILES),
            dir=choose(DIRECTORIES), elsewhere=choose(DIRECTORIES), branch=choose(["main", "side"]))

    def step(self):
        self.before.append(state())
        commands = "; ".join(self.command() for _ in range(self.random.randint(1, 3)))
        if self.user_tidies:
            commands = commands.replace("git gc -q", "true")
        self.play(f"belay mark s{self.seed}-{len(self.before) - 1}; {commands}", "belay", "run", "--")

    def edit(self):
        text, kind = f"mine{len(self.lines)}", self.random.random()
        path = self.random.choice([self.existing(), self.random.choice(FILES)])
        if kind < 0.25:
            # Neither is a change. But a gc of the user's on top of one of the agent's is a conflict.
            self.play(self.random.choice(["git status", "git gc -q"][:1 + self.user_tidies]))
        elif kind < 0.4:
            self.play(f"git commit -q --allow-empty -m {text}")
            self.edits.append(Edit(len(self.before), None, text))
        elif self.play(f"echo {text} >>{path}").returncode == 0:
            self.edits.append(Edit(len(self.before), path, text))

    def tell(self):
        self.play(f"git init -q -b main; mkdir -p d/in e; for f in {' '.join(FILES)}; do "
                  "echo first $f >$f; done; git add a b d; git commit -qm first; git branch side")
        meddling = self.random.choice([0, 0.2, 0.5])
        for _ in range(self.random.randint(2, 6)):
            self.step()
            if self.random.random() < meddling:
                self.edit()

    def belay(self, words):
        done = self.play(f"belay {words} --yes --json 2>../errors")
        with open("../errors") as errors:
            self.lines.append(f"# status {done.returncode} {errors.read()}")
        return done.returncode, json.loads(done.stdout)


class MovingStory(Story):
    """No git and no edits, but many moves, and commands that follow the files around."""

    def command(self):
        choose, files = self.random.choice, state().files
        directories = [path for path in sorted(files) if os.path.isdir(path)] + DIRECTORIES
        names = [path for path in sorted(files) if os.path.isfile(path)] or FILES
        return choose(choose([ON_FILES, WITH_MOVES])).format(
            text=f"agent{self.random.randrange(10**6)}", file=choose(names), other=choose(FILES),
            dir=choose(directories), elsewhere=choose(directories))

    def tell(self):
        self.play(f"mkdir -p d/in e; for f in {' '.join(FILES)}; do echo first $f >$f; done")
        for _ in range(self.random.randint(3, 6)):
            self.step()


def check_files(wanted, now, undone, conflicts, staying, edits):
    """`staying` has the old path of each directory that is said to be undone only inside."""
    edited = [edit.path for edit in edits if edit.path]
    texts = {edit.text for edit in edits}
    for path in sorted({*wanted, *now, *undone}):
        found = undone.get(path)
        holders = [held for held in conflicts if within(path, held)]
        top = max(holders, key=len, default=path)
        if top != path and top in staying:
            earlier = wanted.get(staying[top] + path[len(top):])
            assert found in (now.get(path), earlier), f"{path} is {found!r}, not {earlier!r}"
        elif holders:
            assert found == now.get(path), f"{path} has a conflict, but became {found!r}"
        elif own_texts({path: found or ""}) & texts or path in edited:
            continue
        elif not any(within(held, path) for held in [*conflicts, *edited]):
            assert found == wanted.get(path), f"{path} is {found!r}, not {wanted.get(path)!r}"
    lost = (own_texts(now) & texts) - own_texts(undone)
    assert not lost, f"the user's {lost} went"


def check_return(story, step):
    now, commits = state(), shell("git log --all --format=%s").stdout.split()
    edits = [edit for edit in story.edits if edit.step > step]
    status, outcome = story.belay(f"undo --since s{story.seed}-{step}")
    conflicts = [os.path.relpath(change[key]) for change in outcome["conflicts"]
                 for key in ("path", "to") if key in change]
    staying = {os.path.relpath(change.get("to", change["path"])): os.path.relpath(change["path"])
               for change in outcome["conflicts"] if "inside it are undone" in change["reason"]}
    undone = state()

    assert edits or not conflicts, f"false alarm: {conflicts}"
    assert outcome["failed"] == len(outcome["conflicts"]), "something failed"
    assert status == bool(conflicts), f"status {status} with the conflicts {conflicts}"
    check_files(story.before[step].files, now.files, undone.files, conflicts, staying, edits)
    own_commits = {edit.text for edit in edits if not edit.path}
    if ".git" in conflicts:
        assert undone.repository == now.repository, "the repository has a conflict, but changed"
    elif not own_commits:
        assert undone.repository == story.before[step].repository, (
            f"the repository is\n{undone.repository}\nnot\n{story.before[step].repository}")
    lost = (own_commits & set(commits)) - set(shell("git log --all --format=%s").stdout.split())
    assert not lost, f"the user's commits {lost} went"

    if outcome["id"]:
        assert story.belay("redo")[0] == 0, "redo failed"
    redone = state()
    assert redone == now, f"redo gave\n{redone}\nnot\n{now}"


def check_wandering(story):
    """However the user has gone back and forth, all of it can still be taken back."""
    for _ in range(story.random.randint(1, 4)):
        mark = f"--since s{story.seed}-{story.random.randrange(len(story.before))}"
        path = story.random.choice(FILES + DIRECTORIES)
        words = story.random.choice(["undo", "redo", "redo", f"undo {mark}", f"undo {mark} {path}",
                                     f"undo {path}", f"undo {mark} --keep-new"])
        story.play(f"belay {words} --yes")
    check_start(story)


def check_start(story):
    status, outcome = story.belay(f"undo --since s{story.seed}-0")
    assert status == 0, f"false alarm: {[change['path'] for change in outcome['conflicts']]}"
    assert state() == story.before[0], f"it ended in\n{state()}\nnot\n{story.before[0]}"


def check_plan(plan, now, undone):
    """What the plan says comes back is there, and nothing changes that it does not name."""
    named = [os.path.relpath(change[key]) for change in plan for key in ("path", "to")
             if key in change]
    for change in plan:
        path = os.path.relpath(change["path"])
        assert change["change"] == "created" or path in undone, f"{path} has not come back"
    for path in {*now, *undone}:
        on_the_way = any(within(other, path) for other in named)
        assert (now.get(path) == undone.get(path) or on_the_way
                or any(within(path, other) for other in named)), f"{path} is not in the plan"


def check_paths(story):
    wanted, span = story.before[0].files, f"--since s{story.seed}-0"
    for _ in range(story.random.randint(1, 2)):
        now = state().files
        named = story.random.choice(sorted({*wanted, *now} - {"link"}))
        status, outcome = story.belay(f"undo {span} {named}")
        undone = state().files
        assert status == 0, f"false alarm: {[change['path'] for change in outcome['conflicts']]}"
        check_plan(outcome["plan"], now, undone)
        for path in wanted:
            assert not within(path, named) or undone.get(path) == wanted[path], (
                f"{path} is {undone.get(path)!r}, not {wanted[path]!r}")
    check_start(story)


def check_history(story):
    for step in story.random.sample(range(len(story.before)), 2):
        check_return(story, step)
    if not story.edits:
        check_wandering(story)


def main(first, last, kind="history"):
    teller, check = {"history": (Story, check_history), "paths": (MovingStory, check_paths)}[kind]
    assert os.getcwd() == f"{os.environ['SCRATCH']}/home/project"
    for role in "AUTHOR", "COMMITTER":
        os.environ.update({f"GIT_{role}_NAME": "me", f"GIT_{role}_EMAIL": "me@example.com"})
    failures = 0
    for seed in range(first, last + 1):
        os.makedirs(f"{os.environ['HOME']}/{seed}/project")
        os.chdir(f"{os.environ['HOME']}/{seed}/project")
        story = teller(seed)
        story.tell()
        try:
            check(story)
        except (AssertionError, json.JSONDecodeError) as failure:
            print(f"seed {seed}: {failure}", *story.lines, "", sep="\n", flush=True)
            failures += 1
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])
