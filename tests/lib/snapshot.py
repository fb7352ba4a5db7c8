# SPDX-License-Identifier: MIT
"""Usage: snapshot.py [--no-times] [--folder-times] DIR...

Prints a line for each entry below each DIR, by relative path, leaving out belay's stores.
A folder's mtime moves whenever an entry comes or goes, so it is shown only on request.
"""

import hashlib
import os
import stat
import sys


def shown(name):
    return repr(os.fsencode(name))[1:]


def content(name):
    digest = hashlib.sha256()
    with open(name, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return [f"sha256={digest.hexdigest()[:16]}"]


def attributes(name):
    return [
        f"{shown(key)}={shown(os.getxattr(name, key, follow_symlinks=False))}"
        for key in sorted(os.listxattr(name, follow_symlinks=False))
    ]


def if_readable(read, name):
    try:
        return read(name)
    except PermissionError:
        return ["unreadable"]


def describe(name, info, times, folder_times):
    fields = [stat.filemode(info.st_mode)]
    if stat.S_ISREG(info.st_mode):
        fields += [f"size={info.st_size}", *if_readable(content, name)]
    elif stat.S_ISLNK(info.st_mode):
        fields.append(f"-> {shown(os.readlink(name))}")
    if folder_times if stat.S_ISDIR(info.st_mode) else times:
        fields.append(f"mtime={info.st_mtime_ns}")
    return " ".join(fields + if_readable(attributes, name))


def home_store():
    try:
        return os.stat(os.environ["XDG_DATA_HOME"] + "/belay")
    except (KeyError, OSError):
        return None


def entries(top, times=True, folder_times=False):
    """Maps each path below top, as bytes, to its description."""
    found = {}
    store = home_store()
    start = os.open(".", os.O_PATH)
    # Walking by chdir needs neither long paths nor a descriptor for each level.
    os.chdir(top)
    levels = [(b"", sorted(os.listdir(b"."), reverse=True))]
    while levels:
        folder, names = levels[-1]
        if not names:
            levels.pop()
            os.chdir(".." if levels else start)
            continue
        name = names.pop()
        info = os.lstat(name)
        if name.startswith(b".belay-trash-") or (store and os.path.samestat(info, store)):
            continue
        found[folder + name] = describe(name, info, times, folder_times)
        if stat.S_ISDIR(info.st_mode) and os.access(name, os.R_OK | os.X_OK):
            os.chdir(name)
            levels.append((folder + name + b"/", sorted(os.listdir(b"."), reverse=True)))
    os.close(start)
    return found


def main(arguments):
    tops = [word for word in arguments if word not in ("--no-times", "--folder-times")]
    if not tops:
        sys.exit(__doc__)
    for number, top in enumerate(tops, 1):
        if len(tops) > 1:
            print(f"tree {number}:")
        found = entries(top, "--no-times" not in arguments, "--folder-times" in arguments)
        for path, description in found.items():
            print(shown(path), description)


if __name__ == "__main__":
    main(sys.argv[1:])
