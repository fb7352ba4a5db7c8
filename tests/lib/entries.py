# SPDX-License-Identifier: MIT
"""Prints the journals' entries as the keep path wrote them, in order, less the cancelled ones.

A line is "KIND TYPE PATH [DETAIL] [unkept]", with paths relative to the current directory.
"""
import glob
import os
import stat
import urllib.parse

KINDS = "create remove overwrite append move exchange alter lost".split()
TYPES = {stat.S_IFREG: "file", stat.S_IFDIR: "directory",
         stat.S_IFLNK: "link", stat.S_IFIFO: "fifo"}
REPLACED, UNKEPT = 0x8, 0x80
ALTERED = {0: "mode", REPLACED: "attributes", 0x200: "owner", 0x400: "times"}


def describe(fields):
    kind, flags = fields[0], int(fields[3], 16)
    if kind == "alter":
        kind = ALTERED[flags & sum(ALTERED)]
    words = [kind, TYPES.get(stat.S_IFMT(int(fields[4], 8)), "other")]
    words += [urllib.parse.unquote(path).removeprefix(os.getcwd() + "/")
              for path in fields[16:18] if path]
    return " ".join(words + ["unkept"] * bool(flags & UNKEPT))


entries = []
for journal in glob.glob(os.environ["XDG_DATA_HOME"] + "/belay/trash/journal/*/*"):
    with open(journal, errors="replace") as file:
        records = [line.split("\t") for line in file]
    cancelled = {fields[1] for fields in records if fields[0] == "cancel"}
    entries += [fields for fields in records if fields[0] in KINDS and fields[1] not in cancelled]
for fields in sorted(entries, key=lambda fields: int(fields[1], 36)):
    print(describe(fields))
