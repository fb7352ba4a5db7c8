# SPDX-License-Identifier: MIT
"""What the tests of `belay web` share: a server on a terminal of its own, and accidents."""

import fcntl
import http.client
import json
import os
import pathlib
import re
import subprocess
import sys
import termios
import urllib.parse

from checks import expect

HOSTILE_NAMES = [
    b"<img src=x onerror=alert(1)>.txt",
    b"<script>alert(1)<\\script>",
    b"quote\"' &amp; %41 + #x ?y=z",
    b"new\nline\x1b[31m",
    "photo\u202egpj.exe".encode(),
    b"latin1 \xe9\xff",
    b"-" + b"n" * 254,
]


def write(path, data=b"text\n"):
    path = os.fsencode(path)
    os.makedirs(os.path.dirname(path) or b".", exist_ok=True)
    with open(path, "wb") as file:
        file.write(data if isinstance(data, bytes) else data.encode())


def read(path):
    with open(path, "rb") as file:
        return file.read()


def guarded(script):
    subprocess.run(["belay", "run", "--", "sh", "-ec", script], check=True)


def log():
    return json.loads(subprocess.check_output(["belay", "log", "--all", "--json"]))


def configure(text):
    path = os.environ["XDG_CONFIG_HOME"] + "/belay/belay.ini"
    write(path, "[trash]\n" + text + "\n")


def base36(number):
    return (base36(number // 36) if number >= 36 else "") + (
        "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36]
    )


def fill(folder, count):
    """Makes the empty files folder/0 and on."""
    os.makedirs(folder)
    for i in range(count):
        os.mknod(f"{folder}/{i}")


def repeat_only_operation(count):
    """Gives the trash `count` operations, by linking its one journal under earlier ids."""
    journals = pathlib.Path(os.environ["XDG_DATA_HOME"], "belay/trash/journal")
    (source,) = journals.glob("*/*")
    ids = [int(source.name, 36) - i for i in range(count)]
    for shard in {op // 36**6 for op in ids}:
        (journals / base36(shard)).mkdir(exist_ok=True)
    names = [base36(op) for op in ids]
    for i, name in enumerate(names[1:], 1):
        path = f"{journals}/{name[:-6]}/{name}"
        if i % 50000 == 0:
            write(path, read(source))
            source = path
        else:
            os.link(source, path)
    return names


class Server:
    def __init__(self, *options):
        self.terminal, other_end = os.openpty()
        self.process = subprocess.Popen(
            ["belay", "web", *options],
            stdin=other_end,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(other_end)
        shown = ""
        while not (link := re.search(r"http://127\.0\.0\.1:(\d+)/#token=(\w+)(?=\s)", shown)):
            shown += os.read(self.terminal, 4096).decode()
        self.link, self.port, self.token = link[0], int(link[1]), link[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Types Ctrl-C. The server must end well, having written nothing but to its terminal."""
        if self.process.returncode is None:
            os.write(self.terminal, b"\x03")
            output = self.process.communicate()[0]
            expect((self.process.returncode, output), (0, b""))

    def request(self, method, path, body=None, **headers):
        """Returns the response, with its body as .data. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    def call(self, method, route, status, arguments):
        if method == "GET":
            response = self.request(method, f"/api/{route}?{urllib.parse.urlencode(arguments)}")
        else:
            response = self.request(method, f"/api/{route}", json.dumps(arguments))
        assert response.status == status, f"{route}: {response.status} {response.data}"
        return json.loads(response.data.decode())

    def get(self, route, status=200, **arguments):
        return self.call("GET", route, status, arguments)

    def post(self, route, status=200, **arguments):
        return self.call("POST", route, status, arguments)


def main(scenarios):
    scenarios[sys.argv[1]](*sys.argv[2:])
