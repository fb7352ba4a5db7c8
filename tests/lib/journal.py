# SPDX-License-Identifier: MIT
"""Reads the journals as belay-trash(5) specifies them, and prints one view of them.

    journal.py steps       a line per step, with the names that it changed in the working directory
    journal.py FIELD...    those fields of each operation's header, a line for each
    journal.py of NAME     what was written about a name: kinds of entry, each with its outcome
    journal.py blobs NAME  the paths of its blobs, oldest first
    journal.py hashes NAME the hashes with which its entries were settled
"""
import glob
import os
import sys
from urllib.parse import unquote

HEADER = "version run pid depth cwd command step turn boot project step_command".split()
ENTRIES = "remove overwrite move exchange create append alter lost".split()
STORE = os.environ["XDG_DATA_HOME"] + "/belay/trash"


def load(path):
    operation = {"id": os.path.basename(path), "entries": {}, "label": "", "time": ""}
    for line in open(path, errors="replace").read().split("\n"):
        kind, *fields = map(unquote, line.split("\t"))
        entry = operation["entries"].get(fields[0]) if fields else None
        if kind == "operation":
            operation.update(zip(HEADER, fields))
        elif kind == "mark":
            operation["label"] = fields[1]
        elif kind in ENTRIES:
            name = os.path.relpath(fields[16 if kind == "move" else 15])
            operation["time"] = fields[1]
            operation["entries"][fields[0]] = dict(
                id=fields[0], kind=kind, name=name, outcome="pending", op=operation)
        elif kind == "settled" and entry and entry["outcome"] != "unchanged":
            entry.update(outcome="size=" + fields[5], hash=fields[8])
        elif kind in ("unchanged", "cancel") and entry:
            entry["outcome"] = kind
    return operation


def main(view, *rest):
    operations = [load(path) for path in sorted(glob.glob(STORE + "/journal/*/*"))]
    entries = sorted((entry for op in operations for entry in op["entries"].values()
                      if entry["outcome"] != "cancel" and not entry["name"].startswith("..")),
                     key=lambda entry: int(entry["id"], 36))
    if view == "steps":
        for step in sorted({entry["op"]["step"] for entry in entries}):
            print(*sorted({entry["name"] for entry in entries if entry["op"]["step"] == step}))
    elif view not in ("of", "blobs", "hashes"):
        for operation in operations:
            print(*(operation.get(field, "") for field in (view, *rest)), sep="|")
    for entry in entries:
        if (entry["name"],) != rest:
            continue
        if view == "of":
            print(entry["kind"], entry["outcome"])
        elif view == "hashes":
            print(entry.get("hash"))
        elif view == "blobs" and entry["kind"] == "overwrite":
            print(f"{STORE}/blobs/{entry['op']['id']}/{entry['id']}")


main(*sys.argv[1:])
