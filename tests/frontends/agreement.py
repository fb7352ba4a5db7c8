# SPDX-License-Identifier: MIT
"""Each scenario runs once through each front end, in a project of its own, to the same answer."""

import json
import os
import pathlib
import re
import subprocess
import sys

from checks import expect
from web_tools import Server, configure, guarded, log, read, write


def belay(*words):
    done = subprocess.run(["belay", *words], capture_output=True, text=True)
    code = re.search(r"belay: ([A-Z_]+): ", done.stderr)
    expect(done.returncode == 0, code is None)
    return code and code[1], done


# A front end's undo and restore give the error's code, or None, and the number of files restored.
class CommandLine:
    def run(self, *words):
        code, done = belay(*words, "--json")
        outcome = json.loads(done.stdout or '{"restored": 0, "failed": 1}')
        expect(outcome["failed"] > 0, code is not None)
        return code, outcome["restored"]

    def undo(self, op):
        return self.run("undo", "--yes", op)

    def restore(self, entry):
        return self.run("trash", "restore", entry)


class Mcp:
    def restore(self, entry):
        code, done = belay("call", "trash_restore", f"id={entry}")
        if not code:
            return None, json.loads(done.stdout)["restored"]
        count = re.search(r"(\d+) files? brought back", done.stderr)
        return code, int(count[1]) if count else 0

    undo = restore


class Page:
    def post(self, route, **arguments):
        with Server() as server:
            reply = json.loads(server.request("POST", f"/api/{route}", json.dumps(arguments)).data)
        if "error" in reply:
            return reply["error"]["code"], 0
        return reply["problems"][0]["code"] if reply["failed"] else None, reply["restored"]

    def undo(self, op):
        return self.post("undo", op=op)

    def restore(self, entry):
        return self.post("restore", ref=entry)


def removed(front):
    write("a"), write("d/b")
    guarded("rm -r a d")
    expect(front.undo(log()[0]["id"]), (None, 2))
    expect(read("d/b"), b"text\n")


def older_version(front):
    write("a", "first")
    guarded("echo second >a")
    first = log()[0]["id"] + ".1"
    guarded("echo third >a")
    expect(front.restore(first), (None, 1))
    expect(read("a"), b"first")
    expect(front.restore(first), ("NOT_FOUND", 0))


def not_kept(front):
    configure("max_copy = 1K")
    write("large", "x" * 100000), write("small")
    guarded("echo y 1<>large; echo y >small")
    expect(front.undo(log()[0]["id"]), ("NOT_KEPT", 1))
    expect(read("small"), b"text\n")


def conflict(front):
    write("edited"), write("gone")
    guarded("echo agent >edited; echo agent >gone")
    write("edited", "mine, and later")
    expect(front.undo(log()[0]["id"]), ("CONFLICT", 1))
    expect((read("edited"), read("gone")), (b"mine, and later", b"text\n"))


def unknown_id(front):
    expect(front.undo("hq3k1z0abc"), ("NOT_FOUND", 0))


def newer_format(front):
    write("a")
    guarded("rm a")
    op = log()[0]["id"]
    marker = pathlib.Path(os.environ["XDG_DATA_HOME"], "belay/trash/format")
    before = marker.read_text()
    marker.chmod(0o600)
    marker.write_text(re.sub(r"\d+", "99", before))
    expect(front.undo(op), ("NEWER_FORMAT", 0))
    marker.write_text(before)


for kind in CommandLine, Mcp, Page:
    print(kind.__name__)
    os.chdir(os.environ["OTHER"])
    os.mkdir(kind.__name__)
    os.chdir(kind.__name__)
    globals()[sys.argv[1]](kind())
