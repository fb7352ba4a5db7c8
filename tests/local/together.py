# SPDX-License-Identifier: MIT
"""A seeded agent destroys files while undo and gc run beside it. Usage: together.py SEED

Whatever the order turns out to be, no first version may be lost, and the trash may give back only
bytes that a file really had.
"""
import hashlib
import json
import os
import random
import subprocess
import sys
import threading
from pathlib import Path

NAMES = [f"small{n}" for n in range(4)] + [f"large{n}" for n in range(2)]
STEPS = 25


def content(rng, name):
    return rng.randbytes(400_000 if name.startswith("large") else rng.randrange(1, 5000))


def digest(data):
    return hashlib.sha256(data).hexdigest()


def write(path, flags, data, offset=0):
    fd = os.open(path, os.O_RDWR | os.O_CREAT | flags, 0o644)
    os.pwrite(fd, data, offset)
    print(digest(os.pread(fd, 1 << 20, 0)), flush=True)
    os.close(fd)


def act(rng):
    name = rng.choice(NAMES)
    action = rng.choice(["poke", "poke", "rewrite", "replace", "remove", "build"])
    data = content(rng, name)
    if action == "poke":
        write(name, 0, data[:50], rng.randrange(len(data)))
    elif action == "rewrite":
        write(name, os.O_TRUNC, data)
    elif action == "replace":
        write("next", os.O_TRUNC, Path(name).read_bytes() + data[:50])
        os.rename("next", name)
    elif action == "remove":
        os.unlink(name)
    else:
        write("../cache.pyc", os.O_TRUNC, data)


def agent(seed):
    rng = random.Random(seed)
    for _ in range(STEPS):
        subprocess.run(["belay", "mark"], check=True, stdout=subprocess.DEVNULL)
        for _ in range(rng.randint(1, 3)):
            try:
                act(rng)
            except FileNotFoundError:
                pass


def belay(*words, check=True):
    done = subprocess.run(["belay", *words], capture_output=True, text=True)
    if done.returncode not in ((0,) if check else (0, 1)) or "damaged" in done.stderr:
        sys.exit(f"belay {' '.join(words)}: {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def on_disk():
    return {name: digest(Path(name).read_bytes()) for name in os.listdir()}


def in_trash():
    found = set()
    for item in json.loads(belay("trash", "list", "--json")):
        belay("trash", "restore", item["id"], "--to", "../out")
        found.add(digest(Path("../out").read_bytes()))
        os.unlink("../out")
    return found


def repeat(process, failures, *words, check):
    try:
        while process.poll() is None:
            belay(*words, check=check)
    except SystemExit as failure:
        failures.append(failure)


def main(seed):
    rng = random.Random(-seed)
    for name in NAMES:
        Path(name).write_bytes(content(rng, name))
    start, failures = on_disk(), []
    process = subprocess.Popen(["belay", "run", "--", sys.executable, "-IS", __file__, "agent", str(seed)],
                               stdout=subprocess.PIPE, text=True)
    threads = [
        threading.Thread(target=repeat, args=(process, failures, "trash", "gc"), kwargs={"check": True}),
        threading.Thread(target=repeat, args=(process, failures, "undo", "--yes"), kwargs={"check": False}),
    ]
    for thread in threads:
        thread.start()
    written = set(process.communicate()[0].split())
    for thread in threads:
        thread.join()
    assert process.returncode == 0 and not failures, failures
    run = next(op["run"] for op in json.loads(belay("log", "--all", "--json")) if not op["undo"])
    belay("undo", "--run", run, "--force", "--yes", ".", check=False)
    found = in_trash() | set(on_disk().values())
    assert found <= written | set(start.values()) | {digest(b"")}, "bytes that no file had"
    lost = [name for name in NAMES if start[name] not in found]
    assert not lost, f"lost since the start: {lost}"


if __name__ == "__main__":
    if sys.argv[1] == "agent":
        agent(int(sys.argv[2]))
    else:
        main(int(sys.argv[1]))
