# SPDX-License-Identifier: MIT
"""Usage: project.py FILES

Fills the working directory for commands.bats. `samples` gets that many files, and all else is in
proportion.
"""
import json
import random
import sys
from pathlib import Path


def write(path: str, data: str | bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data.encode() if isinstance(data, str) else data)


def main(files: int) -> None:
    random.seed(1)
    Path("samples").mkdir()
    for i in range(files):
        with open(f"samples/{i}.csv", "w") as sample:
            print(i, file=sample)
    for i in range(files // 20):
        write(f"src/{i % 50}/{i}.c", "".join(f"int v{i}_{line};\n" for line in range(100)))
    for i in range(files // 5):
        write(f"../packages/{i // 10}/lib/{i}.js", f"module.exports = {i};\n" * 20)
    for i in range(files // 100):
        write(f"deep{'/level' * 100}/{i}", f"{i}\n")
    write("table.csv", "".join(f"{i},{i * i},row\n" for i in range(files * 10)))
    write("model.bin", random.randbytes(files * 100))
    write(".gitignore", "samples\nnode_modules\ndeep\ntable.csv\nmodel.bin\n")
    write("notes", "first\n")
    write("../event.json", json.dumps({
        "hook_event_name": "PreToolUse", "tool_name": "Write",
        "tool_input": {"file_path": "notes", "content": "a line\n" * files * 10}}))
    write("../request.json", json.dumps({
        "jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"values": [0] * files}}) + "\n")


main(int(sys.argv[1]))
