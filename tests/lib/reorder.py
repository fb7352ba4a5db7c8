# SPDX-License-Identifier: MIT
"""Dates the entries of the newest operation just before those of the one before it.

That is what the journals hold when a process is held up between its entries and its calls. The
entries must have no blobs, which are named by their ids.
"""
import glob
import os
import string

DIGITS = string.digits + string.ascii_lowercase
ENTRIES = b"remove overwrite move exchange create append alter".split()


def base36(number):
    return (base36(number // 36) if number >= 36 else "") + DIGITS[number % 36]


def read(path):
    with open(path, "rb") as file:
        return [line.split(b"\t") for line in file.read().split(b"\n")]


def entry_ids(records):
    return [record[1] for record in records if record[0] in ENTRIES]


def seal(record):
    line, checksum = b"\t".join(record[:-1]) + b"\t", 0xCBF29CE484222325
    for byte in line:
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return line + b"%x" % checksum


def main():
    *_, earlier, newest = sorted(glob.glob(os.environ["XDG_DATA_HOME"] + "/belay/trash/journal/*/*"))
    records = read(newest)
    ids = entry_ids(records)
    start = int(entry_ids(read(earlier))[0], 36) - len(ids)
    dated = {old: base36(start + i).encode() for i, old in enumerate(ids)}
    with open(newest, "wb") as file:
        file.write(b"\n".join(
            seal([record[0], dated[record[1]], *record[2:]])
            if len(record) > 2 and record[1] in dated else b"\t".join(record)
            for record in records))


main()
