# SPDX-License-Identifier: MIT
"""Says to `belay mcp` what no official client would. Usage: raw.py SCENARIO [OPTION...]"""
import json
import os
import random
import signal
import subprocess
import sys

# Some clients hand over pipes that do not block.
server = subprocess.Popen(["belay", "mcp", *sys.argv[2:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, preexec_fn=lambda: [os.set_blocking(fd, False) for fd in (0, 1)])
PREFIX = "io.modelcontextprotocol/"
META = {PREFIX + "protocolVersion": "2026-07-28", PREFIX + "clientCapabilities": {"elicitation": {}}}
YES = {"action": "accept", "content": {"approve": True}}


def say(line):
    server.stdin.write((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n")
    server.stdin.flush()


def hear():
    return json.loads(server.stdout.readline().decode())


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def ask(line):
    say(line)
    return hear()


def initialize(version, **capabilities):
    return ask(request("initialize", protocolVersion=version, capabilities=capabilities))["result"]


def refused(line, code, id=None):
    reply = ask(line)
    assert (reply.get("id"), reply.get("error", {}).get("code")) == (id, code), (str(line)[:200], reply)
    return reply["error"]


def bad_input():
    initialize("2025-11-25")
    ping = b'{"jsonrpc":"2.0","id":1,"method":"ping"%s}'
    for line in (b"{", b"nul", ping % b"" + b"x", ping % b"" + b"\0", b"\0", b"[" * 100000, ping % b"\x01"):
        refused(line, -32700)
    for value in (b'"\xff"', b'"\xed\xa0\x80"', b'"a\0"', b'"\t"', b'"\\uzzzz"', b"01", b"1.", b"-.5"):
        refused(ping % (b',"params":{"x":%s}' % value), -32700)
    # JavaScript writes these for an emoji that was cut in two, and waits for an answer by its id.
    for half in ("\ud83d", "\ude00", "\ud83d\ud83d\ude00", "\\\ud83dx"):
        refused(request("ping", x=half), -32602, 1)
    assert ask(ping % b',"params":null')["result"] == {}
    for line in (b"7", b"[]", b"{}", b"[%s]" % (ping % b""), *(request("ping", id) for id in (None, True, [], "a\0b"))):
        refused(line, -32600)
    refused({"id": 1, "method": "ping"}, -32600, 1)
    refused({"jsonrpc": "2.0", "id": 1, "METHOD": "ping"}, -32600, 1)
    refused(ping % b',"method":"tools/list"', -32600, 1)
    refused(ping % b',"params":[]', -32602, 1)
    refused(request("resources/list"), -32601, 1)
    refused(request("tools/list", cursor="x"), -32602, 1)
    for params in ({}, {"name": 1}, {"name": "job_list", "arguments": []}, {"name": "job_list\0x"},
                   {"name": "webfile_delete", "arguments": {"url": "fds://lab/\0a"}},
                   {"name": "trash_list", "arguments": {"path\0x": "a"}}):
        refused(request("tools/call", **params), -32602, 1)

    assert ask((ping % b"").ljust(8 << 20))["result"] == {}
    assert "8 MiB" in refused((ping % b"").ljust((8 << 20) + 1), -32600)["message"]
    assert ask(request("ping", **{str(key): 0 for key in range(100000)}))["result"] == {}
    assert "150,000" in refused(request("ping", values=[0] * 150000), -32600)["message"]
    assert ask(request("ping", text='\\",[{' * 150000))["result"] == {}
    for unanswered in (b"", b" \r", {"jsonrpc": "2.0", "method": "what"}, {"jsonrpc": "2.0", "id": 5, "result": {}},
                       {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 99}}):
        say(unanswered)
    for id in (0, -1, 2**53 + 1, 10**30, "", "1", "\\u0000 é", "\\ud83d \U0001f600", "x" * (1 << 20)):
        assert ask(request("ping", id))["id"] == id
    assert ask(b"\xef\xbb\xbf" + ping % b"" + b"\r")["result"] == {}


def mutations():
    """Python's parser is the judge of what is JSON."""
    chance = random.Random(1)
    good = b'{"jsonrpc":"2.0","id":12,"method":"ping","params":{"a":[-1.5e3,true,null,"\\u00e9\\"\xc3\xa9"]}}'
    for _ in range(1000):
        line = bytearray(good)
        at = chance.randrange(len(line))
        line[at : at + chance.randrange(2)] = [chance.choice(b'{}[]",:\\u0.e-1 \0\x01\xc3\xff')]
        try:
            json.loads(line.decode())
            is_json = True
        except ValueError:
            is_json = False
        say(bytes(line))
        say(request("ping", "end"))
        codes = [reply.get("error", {}).get("code") for reply in iter(hear, {"jsonrpc": "2.0", "id": "end", "result": {}})]
        assert (codes != [-32700]) == is_json, (line, codes)


def revisions():
    refused(request("tools/list"), -32602, 1)
    refused(request("tools/list", _meta={PREFIX + "protocolVersion": "2026-07-28"}), -32602, 1)
    data = refused(request("tools/list", _meta={**META, PREFIX + "protocolVersion": "2099-01-01"}), -32022, 1)["data"]
    found = ask(request("server/discover", _meta=META))["result"]
    assert "id" not in ask(b"{")
    assert "result" in ask(request("tools/call", name="job_list", _meta=META, requestState=None))
    assert data == {"requested": "2099-01-01", "supported": found["supportedVersions"]}
    assert found["resultType"] == "complete" and found["_meta"][PREFIX + "serverInfo"]["name"] == "belay"
    assert initialize("2099-01-01")["protocolVersion"] == initialize("2026-07-28")["protocolVersion"] == "2025-11-25"
    for version in ("2024-11-05", "2025-06-18", "2025-11-25", "2025-03-26"):
        assert initialize(version)["protocolVersion"] == version
        tool = ask(request("tools/list"))["result"]["tools"][0]
        result = ask(request("tools/call", name="job_list"))["result"]
        assert ("id" in ask(b"{")) == (version < "2025-11-25")
        assert ("annotations" in tool) == (version >= "2025-03-26")
        assert ("outputSchema" in tool) == ("structuredContent" in result) == (version >= "2025-06-18")
        assert "resultType" not in result and json.loads(result["content"][0]["text"]) == {"jobs": []}
    replies = ask([request("tools/call", 1, name="job_list"), {"jsonrpc": "2.0", "method": "x"}, request("ping", 2), 3])
    assert {reply["id"]: "result" in reply for reply in replies} == {1: True, 2: True, None: False}
    # More than run at once, and all are answered though the input ends.
    for id in range(40):
        say(request("tools/call", id, name="job_list"))
    server.stdin.close()
    assert sorted(hear()["id"] for _ in range(40)) == list(range(40))


def answers():
    def mkdir(name, **more):
        return request("tools/call", name="webfile_mkdir", arguments={"url": "fds://lab/" + name}, **more)

    def retry(name, state, answer=YES):
        return mkdir(name, _meta=META, requestState=state, inputResponses={"approval": answer})

    def state(line):
        return ask(line)["result"]["requestState"]

    # A yes counts only with a token of ours, for the request that it was given for, and once.
    token = state(mkdir("a", _meta=META, inputResponses={"approval": YES}))
    refused(retry("a", "0" * 32), -32602, 1)
    refused(retry("a", ""), -32602, 1)
    other = state(retry("b", token))
    refused(retry("a", token), -32602, 1)
    assert ask(retry("b", other, {"action": "accept", "content": {}}))["result"]["content"][0]["text"].startswith("PENDING")
    assert not ask(retry("c", state(mkdir("c", _meta=META))))["result"]["isError"]

    # A prompt is taken back once the user has answered at a terminal.
    initialize("2025-06-18", elicitation={})
    prompt = ask(mkdir("d"))
    subprocess.run(["belay", "approve", prompt["params"]["message"].split()[-1].rstrip(")")], check=True)
    assert hear()["params"] == {"requestId": prompt["id"]}
    assert not hear()["result"]["isError"]


def crowd():
    initialize("2025-11-25")
    for id in range(33):
        say(request("tools/call", id, name="webfile_mkdir", arguments={"url": f"fds://lab/{id}"}))
    assert ask(request("tools/call", "last", name="job_list"))["id"] == "last"
    for id in range(33):
        say({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})


def terminated():
    """Codex waits for the group to be empty before it reaps the server."""
    os.setpgrp()
    leader = subprocess.Popen(["belay", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              preexec_fn=os.setpgrp)
    os.write(leader.stdin.fileno(), json.dumps(request("ping")).encode() + b"\n")
    leader.stdout.readline()
    os.killpg(leader.pid, signal.SIGTERM)
    assert os.waitid(os.P_PID, leader.pid, os.WEXITED | os.WNOWAIT).si_status == signal.SIGTERM
    assert os.getpgid(leader.pid) != leader.pid


def late_policy():
    """The policy that the server started with had no remotes, and so no credentials."""
    initialize("2025-11-25")
    os.rename("later.ini", sys.argv[3])
    for path in ("own/credentials.yaml", "own/.env", "store/anything"):
        result = ask(request("tools/call", name="webfile_upload", arguments={"local_path": path, "url": "fds://lab/leak"}))
        assert result["result"]["content"][0]["text"].startswith("DENIED"), result


globals()[sys.argv[1]]()
server.stdin.close()
assert server.stdout.read() == b"" and server.wait() == 0
complaints = server.stderr.read()
assert not complaints, complaints
