# SPDX-License-Identifier: MIT
"""Usage: web_api.py SCENARIO [ARGUMENT...]. web.bats says what each one shows."""

import json
import os
import subprocess

from checks import expect, wait_for
from web_tools import (HOSTILE_NAMES, Server, configure, fill, guarded, log, main, read,
                       repeat_only_operation, write)

# The shim moves a tree with one rename; the system's rm takes it file by file.
REMOVERS = {"whole": "rm -rf", "piecewise": "/bin/rm -rf"}
CHANGES = ["undo", "restore", "delete", "empty", "approve", "deny", "cancel"]
READINGS = ["status", "usage", "timeline", "browse", "search", "preview", "diff", "plan", "remote"]


def name_of(item):
    path = bytes.fromhex(item["path_hex"]) if "path_hex" in item else item["path"].encode()
    return os.path.basename(path)


def find(server, *names):
    """The ref of what the newest operation holds at these names."""
    ref = log()[0]["id"]
    for name in names:
        items = server.get("browse", ref=ref)["items"]
        (ref,) = [item["ref"] for item in items if name_of(item) == os.fsencode(name)]
    return ref


def search(server, text, **arguments):
    found = []
    while True:
        reply = server.get("search", text=text, **arguments)
        found += [os.path.relpath(item["path"]) for item in reply["items"]]
        if not reply["next"]:
            return sorted(found)
        arguments["from"] = reply["next"]


def lose_a_file():
    write("a")
    guarded("rm a")
    return log()[0]["id"]


def token():
    lose_a_file()
    with Server() as server, Server() as other:
        almost = server.token[:-1] + ("0" if server.token[-1] != "0" else "1")
        for wrong in [None, "Bearer", f"Bearer {other.token}", f"Bearer {almost}",
                      f"Bearer {server.token[:-1]}", f"Bearer {server.token}0"]:
            for route in READINGS + CHANGES:
                method = "POST" if route in CHANGES else "GET"
                expect(server.request(method, f"/api/{route}", Authorization=wrong).status, 401)
        in_query = server.request("GET", f"/api/status?token={server.token}", Authorization=None)
        expect(in_query.status, 401)
        assert server.token.encode() not in server.request("GET", "/", Authorization=None).data
        expect(subprocess.run(["grep", "-rqF", server.token, os.environ["SCRATCH"]]).returncode, 1)


def strangers():
    body = json.dumps({"newest": lose_a_file()})
    with Server() as server:
        own = f"127.0.0.1:{server.port}"
        for host in ["", "127.0.0.1", f"evil.test:{server.port}", f"{own}0", f"{own}.evil.test"]:
            expect(server.request("GET", "/", Host=host).status, 403)
            expect(server.request("POST", "/api/empty", body, Host=host).status, 403)
        for origin in ["null", "http://evil.test", "http://127.0.0.1:1", f"https://{own}"]:
            expect(server.request("POST", "/api/empty", body, Origin=origin).status, 403)
        expect(len(log()), 1)
        for host in [own, f"localhost:{server.port}"]:
            reply = server.request("GET", "/api/status", Host=host, Origin=f"http://{host}")
            expect(reply.status, 200)


def methods():
    op = lose_a_file()
    with Server() as server:
        for route, name in zip(CHANGES, ["op", "ref", "ref", "newest", "digest", "digest", "id"]):
            for method in ["GET", "HEAD", "PUT", "DELETE", "OPTIONS"]:
                expect(server.request(method, f"/api/{route}?{name}={op}").status, 405)
        expect([each["undoable"] for each in log()], [True])


def address():
    with Server() as first:
        port = first.port
        rows = [line.split() for name in ["tcp", "tcp6"] if os.path.exists(f"/proc/net/{name}")
                for line in open(f"/proc/net/{name}")]
        listening = [row[1] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]
        expect(listening, [f"0100007F:{port:04X}"])
        second = subprocess.run(["script", "-qec", f"belay web --port {port}", "/dev/null"],
                                stdout=subprocess.PIPE)
        expect((second.returncode, b"is in use" in second.stdout), (1, True))
        first.get("status")
    with Server("--port", str(port)) as again:
        expect(again.port, port)


def page_files():
    with Server() as server:
        for path, kind in [("/", "text/html"), ("/main.js", "text/javascript")]:
            reply = server.request("GET", path, Authorization=None)
            policy = reply.getheader("Content-Security-Policy")
            expect((reply.status, reply.getheader("Content-Type").split(";")[0]), (200, kind))
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy
        expect(server.request("GET", "/../../etc/passwd").status, 404)


def bad_arguments():
    op = lose_a_file()
    with Server() as server:
        for body in ["", "[]", "{", "{}", '{"ref":1}', f'{{"ref":"{op}\\u0000.2"}}',
                     f'{{"ref":"{op}"}}\0', f'{{"ref":"{op}"}} x', f'{{"REF":"{op}"}}',
                     f'{{"ref":"{op}","ref":"{op}.2"}}', f'{{"ref":"{op}-"}}', "[" * 100000]:
            expect(server.request("POST", "/api/delete", body).status, 400)
        expect(server.request("POST", f"/api/delete?ref={op}", "{}").status, 400)
        expect(server.request("POST", "/api/delete", **{"Content-Length": 1 << 30}).status, 413)
        try:
            chunks = iter([json.dumps({"ref": op}).encode()] + [b" " * 65536] * 9)
            expect(server.request("POST", "/api/delete", chunks).status, "no reply")
        except ConnectionError:
            pass
        server.post("empty", 400)
        for query in ["limit=0", "limit=1001", "limit=-1", "limit", "before=x", "all=yes",
                      "limit=1%00", "before=0&after=0"]:
            expect(server.request("GET", f"/api/timeline?{query}").status, 400)
        server.get("browse", 404, ref=f"{op}.2")
        server.get("preview", 404, ref=op)
        expect([each["undoable"] for each in log()], [True])


def tree(way):
    for name in HOSTILE_NAMES:
        write(b"src/lib/" + name, name.hex())
    write("src/a10")
    write("src/a9")
    guarded(f"{REMOVERS[way]} src")
    with Server() as server:
        top = server.get("browse", ref=find(server, "src"))
        expect([name_of(item) for item in top["items"]], [b"lib", b"a9", b"a10"])
        expect(top["item"]["files"], len(HOSTILE_NAMES) + 2)
        expect("-" in top["items"][0]["ref"], way == "whole")
        for name in HOSTILE_NAMES:
            ref = find(server, "src", "lib", name)
            expect([name_of(up) for up in server.get("browse", ref=ref)["trail"]], [b"src", b"lib"])
            expect(server.get("preview", ref=ref)["text"], name.hex())
            expect(server.post("restore", ref=ref)["restored"], 1)
            expect(read(b"src/lib/" + name), name.hex().encode())
            server.post("restore", 404, ref=ref)
            # The next `find` looks into the newest operation.
            server.post("delete", ref=log()[0]["id"])
        expect(os.listdir("src"), ["lib"])


def links():
    write("outside/secret", "secret")
    write("src/file")
    os.symlink(os.path.abspath("outside"), "src/folder-link")
    os.symlink(os.path.abspath("outside/secret"), "src/file-link")
    os.mkfifo("src/pipe")
    guarded("rm -rf src")
    with Server() as server:
        top, link = find(server, "src"), find(server, "src", "file-link")
        expect(server.get("preview", ref=link),
               {"today": "nothing", "target": os.path.abspath("outside/secret")})
        server.get("diff", 400, ref=link)
        expect(server.get("preview", ref=find(server, "src", "pipe")), {"today": "nothing"})
        expect(server.get("browse", ref=find(server, "src", "folder-link"))["items"], [])
        expect(search(server, "secret"), [])
        for inside in [b"/folder-link/secret", b"/..", b"/./file", b"//file", b"file", b"/file\0"]:
            for route in ["preview", "browse", "diff"]:
                server.get(route, 404, ref=f"{top}-{inside.hex()}")
            server.post("restore", 404, ref=f"{top}-{inside.hex()}")


def contents():
    files = {"text": b"one\ntwo\n", "latin": b"caf\xe9\n", "binary": b"a\0b", "long": b"line\n" * 10**6}
    for name, data in files.items():
        write(name, data)
    guarded("for f in latin binary long; do : >$f; done; printf 'one\\n2\\n' >text")
    with Server() as server:
        refs = {name: find(server, name) for name in files}
        expect(server.get("preview", ref=refs["text"]),
               {"today": "file", "text": "one\ntwo\n", "truncated": False})
        assert server.get("diff", ref=refs["text"])["diff"].endswith("@@\n one\n-two\n+2\n")
        expect(server.get("preview", ref=refs["latin"])["text"], "caf\\xe9\n")
        expect(server.get("preview", ref=refs["binary"]), {"today": "file", "binary": True})
        long = server.get("preview", ref=refs["long"])
        expect((long["truncated"], long["text"]), (True, "line\n" * (256 * 1024 // 5)))
        server.get("diff", 413, ref=refs["long"])


def searching(way):
    paths = ["src/Ärger.py", "src/checks/checks_a.py", "src/checks/b.pyc", "src/[id].tsx", "src/i.tsx"]
    for path in paths + ["node_modules/left.js"]:
        write(path)
    guarded(f"{REMOVERS[way]} src node_modules")
    with Server() as server:
        expect(search(server, "äRGER"), ["src/Ärger.py"])
        expect(search(server, "checks"), ["src/checks", "src/checks/checks_a.py"])
        expect(search(server, "checks/b"), ["src/checks/b.pyc"])
        expect(search(server, "~/project/src/"), ["src"])
        expect(search(server, "[id]"), ["src/[id].tsx"])
        expect(search(server, "*.py", limit=1), ["src/checks/checks_a.py", "src/Ärger.py"])
        expect(search(server, "left"), [])
        expect(search(server, "left", all="true"), ["node_modules/left.js"])
        server.post("undo", run=log()[0]["run"])
        write("src/checks/later.py")
        expect(search(server, "checks/*.py"), ["src/checks/checks_a.py"])


def undoing():
    for name in "abc":
        write(name, name)
    guarded("rm a; sh -c 'echo new >b'; rm c")
    _, middle, oldest = log()
    with Server() as server:
        plan = server.get("plan", run=oldest["run"])
        expect([(name_of(step), step["occupied"]) for step in plan["steps"]],
               [(b"c", False), (b"b", True), (b"a", False)])
        expect(os.listdir(), ["b"])
        done = server.post("undo", run=oldest["run"], newest=middle["id"])
        expect((done["restored"], done["failed"]), (2, 0))
        expect({name: read(name) for name in os.listdir()}, {"a": b"a", "b": b"b"})
        expect(server.post("undo", op=oldest["id"])["id"], None)
        server.post("undo", op=done["id"])
        expect({name: read(name) for name in os.listdir()}, {"b": b"new\n"})


def failing():
    configure("max_copy = 1K")
    os.chdir(os.environ["OTHER"])
    write("large", "x" * 100000)
    write("moved")
    guarded("echo y 1<>large; mv moved away")
    os.remove("away")
    with Server() as server:
        run = log()[0]["run"]
        expect([each["code"] for each in server.get("plan", run=run)["problems"]],
               ["CONFLICT", "NOT_KEPT"])
        done = server.post("undo", run=run)
        expect((done["failed"], [(name_of(each), each["code"]) for each in done["problems"]]),
               (2, [(b"moved", "CONFLICT"), (b"large", "NOT_KEPT")]))


def copying():
    ref = lose_a_file() + ".1"
    with Server() as server:
        server.post("restore", ref=ref, to="~/copy")
        expect(read("../copy"), b"text\n")
        write("../copy", "mine")
        server.post("restore", 409, ref=ref, to="~/copy")
        server.post("restore", 400, ref=ref, to="relative")
        expect((read("../copy"), os.listdir()), (b"mine", []))
        expect(server.get("preview", ref=ref)["text"], "text\n")


def deleting():
    write("src/a")
    write("b")
    guarded("rm -rf src b")
    with Server() as server:
        server.post("delete", 400, ref=find(server, "src", "a"))
        expect(server.post("delete", ref=find(server, "b"))["deleted"], 1)
        server.get("preview", 404, ref=find(server, "b"))
        server.get("preview", ref=find(server, "src", "a"))
        newest = server.get("usage")["newest"]
        later = lose_a_file()
        expect(server.post("empty", newest=newest)["deleted"], 1)
        expect([each["id"] for each in log()], [later])


def desktop():
    configure("mode = system")
    write("src/a")
    write("src/b")
    guarded("rm -rf src")
    files = os.environ["XDG_DATA_HOME"] + "/Trash/files"
    expect(len(os.listdir(files)), 1)
    with Server() as server:
        op = log()[0]["id"]
        expect(search(server, "src/b"), ["src/b"])
        expect(server.get("preview", ref=find(server, "src", "a"))["text"], "text\n")
        server.post("restore", ref=find(server, "src", "a"))
        server.post("delete", ref=op)
        expect((os.listdir("src"), os.listdir(files)), (["a"], []))


def watching():
    configure("max_size = 1M")
    with Server() as server:
        usage = server.get("usage")
        expect((usage["size"], usage["cap"], usage["state"]), (0, 1 << 20, "within"))
        write("a", "x" * (2 << 20))
        write("b")
        for change in [lambda: guarded("rm a"), lambda: guarded("rm b"),
                       lambda: subprocess.run(["belay", "trash", "delete", log()[0]["id"] + ".1"])]:
            before = server.get("status")["revision"]
            expect(server.get("status")["revision"], before)
            change()
            wait_for(lambda: server.get("status")["revision"] > before, "a new revision")
        expect(server.get("usage")["state"], "grace")


def many_operations():
    os.environ["XDG_DATA_HOME"] = os.environ["OTHER"]
    lose_a_file()
    ids = repeat_only_operation(100000)
    with Server() as server:
        for bounds, start, newer, older in [({}, 0, False, True),
                                            ({"before": ids[49999]}, 50000, True, True),
                                            ({"after": ids[50000]}, 49900, True, True),
                                            ({"after": ids[100]}, 0, False, True),
                                            ({"after": 0}, 99900, True, False)]:
            page = server.get("timeline", **bounds)
            expect([each["id"] for each in page["operations"]], ids[start:start + 100])
            expect((page["newer"], page["older"], page["total"]), (newer, older, 100000))


def huge_operation(way):
    os.environ["XDG_DATA_HOME"] = os.environ["OTHER"] + "/data"
    os.chdir(os.environ["OTHER"])
    fill("src", 100000)
    guarded(f"{REMOVERS[way]} src")
    with Server() as server:
        page = server.get("browse", ref=find(server, "src"), offset=99950)
        expect(page["total"], 100000)
        expect([int(name_of(item)) for item in page["items"]], list(range(99950, 100000)))
        expect(search(server, "src/54321"), ["src/54321"])


if __name__ == "__main__":
    main(globals())
