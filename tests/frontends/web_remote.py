# SPDX-License-Identifier: MIT
"""Usage: web_remote.py SCENARIO. web_remote.bats sets each one up, and says what it shows."""

import json
import os
import subprocess
import time

from web_browser import DOWN, ENTER, ESCAPE, RIGHT, TAB, Browser
from checks import expect, wait_for
from web_tools import Server, guarded, log, main, read, write

PENDING, REFUSED = 75, 77
HOSTILE = "fds://lab/<img src=x>"


def fds(*words):
    return subprocess.run(["belay", "run", "--", "fds", *words], capture_output=True).returncode


def pending():
    return json.loads(subprocess.check_output(["belay", "pending", "--json"]))


def entries():
    policy = os.environ["XDG_CONFIG_HOME"] + "/belay/belay.ini"
    rules = read(policy)
    # A URL is also a relative path.
    write("fds:/lab/single", "a local file")
    expect(fds("mkdir", "fds://lab/logs/deep"), 0)
    guarded("fds rm --recursive fds://lab/logs; rm hello; fds rm fds://lab/single")
    run = log()[0]["run"]
    with Server() as server:
        (single,) = server.get("search", text="fds://lab/sing")["items"]
        expect(single["remote"], True)
        expect(server.get("preview", ref=single["ref"]),
               {"today": "unknown", "text": "hello\n", "truncated": False})
        server.get("diff", 400, ref=single["ref"])
        expect([step["occupied"] for step in server.get("plan", op=single["op"])["steps"]], [False])
        server.post("restore", ref=single["ref"], to="~/copy")
        expect(read("../copy"), b"hello\n")
        (folder,) = [item["ref"] for item in server.get("search", text="deep")["items"]
                     if item["type"] == "folder"]
        expect([item["path"] for item in server.get("browse", ref=folder)["items"]],
               ["fds://lab/logs/deep/b"])
        server.post("restore", ref=folder, to="~/deep")
        expect((os.listdir("../deep"), read("../deep/b")), (["b"], b"hello\n"))
        expect(server.post("restore", ref=folder)["restored"], 1)

        write(policy, rules + b"read_only = yes\n")
        expect(server.post("restore", ref=single["ref"])["remote_error"]["code"], "DENIED")
        write(policy, rules)
        expect(server.post("restore", ref=single["ref"])["restored"], 1)
        server.post("restore", 404, ref=single["ref"])
        expect(read("fds:/lab/single"), b"a local file")

        done = server.post("undo", run=run, newest=single["op"])
        expect((done["restored"], done["failed"], read("hello")), (2, 0, b"hello\n"))
        expect({done["id"], done["remote_id"]}, {each["id"] for each in log()[:2]})

        expect(fds("mkdir", "fds://lab/new"), PENDING)
        (request,) = server.get("remote")["requests"]
        for wrong in [request["id"], request["id"].ljust(len(request["digest"]), "0")]:
            server.post("approve", 404, digest=wrong)
        server.post("deny", digest=request["digest"])
        server.post("approve", 404, digest=request["digest"])
        expect(fds("mkdir", "fds://lab/new"), REFUSED)
        server.post("cancel", 409, id=server.get("remote")["jobs"][0]["id"])
        server.post("cancel", 404, id="../nothing")


def forcing():
    guarded("fds cp hello fds://lab/a; fds cp hello fds://lab/b")
    run = log()[0]["run"]
    write("later", "later")
    with Server() as server:
        expect(fds("cp", "--overwrite", "later", "fds://lab/a"), 0)
        shown = server.get("plan", run=run, ask_gate="true")
        expect([conflict["path"] for conflict in shown["conflicts"]], ["fds://lab/a"])
        expect(fds("cp", "--overwrite", "later", "fds://lab/b"), 0)
        server.post("undo", 409, run=run, force=shown["force"])
        expect(fds("stat", "fds://lab/b"), 0)
        done = server.post("undo", run=run, force=server.get("plan", run=run, ask_gate="true")["force"])
        expect(done["failed"], 0)


def places(page):
    return page.value("[...document.querySelectorAll('#approvals footer')]"
                      ".map(e => e.getBoundingClientRect().top)")


def await_ready(page, count):
    wait_for(lambda: len(page.texts("#approvals .primary[aria-disabled=false]")) == count,
             f"{count} requests to answer")


def approvals(page):
    page.see("#views", "2 waiting")
    expect((page.value("document.title"), page.texts("#approvals")), ("(2) belay", []))
    page.press("a")
    await_ready(page, 2)
    page.press("y")
    page.press(DOWN)
    before = places(page)

    # The one in focus goes and another comes, which is clicked in the instant that it shows.
    page.value("""new MutationObserver((_, observer) => {
        const button = document.querySelector('#approvals .ticket:nth-child(3) .primary');
        if (button) { observer.disconnect(); button.click(); }
    }).observe(document.querySelector('#approvals'), { childList: true, subtree: true })""")
    subprocess.run(["belay", "deny", pending()[0]["id"]], check=True)
    expect(fds("rm", "fds://lab/big"), PENDING)
    page.see("#approvals .verdict.bad", "cannot be undone")
    expect((page.texts("dialog"), page.value("document.querySelectorAll('#remote img').length")), ([], 0))
    await_ready(page, 2)
    page.see(".ticket:focus", "answered elsewhere")
    page.press("y")
    expect((places(page)[:2], len(pending())), (before, 2))

    page.press(DOWN + "y")
    page.see(".ticket:focus", "the command must be sent again")
    page.press(DOWN + "y")
    page.see("dialog", "cannot be undone")
    page.press(ENTER)
    expect(len(pending()), 1)
    page.press("y" + TAB + ENTER)
    page.see(".ticket:focus", "Approved")
    expect((places(page)[:2], pending()), (before, []))


def panels():
    expect(fds("rm", "fds://lab/spared"), PENDING)
    # Requests are ordered by the second in which they came.
    wait_for(lambda: time.time() >= pending()[0]["time"] + 1, "the next second")
    expect(fds("rm", HOSTILE), PENDING)
    with Server() as server, Browser() as page:
        page.resize(1200, 900)
        page.open(server.link)
        approvals(page)

        expect(fds("cp", "--background", "fds://lab/big", "big"), 0)
        page.see("#jobs", "of 1.0 MiB")
        page.press(RIGHT + "x")
        page.see("dialog", "fds://lab/big")
        page.press(TAB + ENTER)
        page.see("#jobs .ticket:focus", "killed")
        expect(os.listdir(), ["hello"])

        expect([fds("rm", url) for url in ["fds://lab/spared", "fds://lab/big", HOSTILE]], [REFUSED, 0, 0])
        page.press(ESCAPE)
        page.click(".operation", "<img src=x>")
        page.click("a", "Open in the trash")
        page.see(".legend", "on the remote")
        page.press("u")
        page.see("dialog", "1 item on a remote")
        page.press(ENTER)
        page.see(".verdict", "has been undone")


def silence():
    expect(fds("rm", "fds://lab/a"), 0)
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.click("button", "Undo the run")
        page.see("dialog", "1 item on a remote")
        write(os.environ["FAULT_RULES"], b"99\0.\0stall\0\n")
        for button, title in [("Stop", "The remote part was stopped"), ("Cancel", "")]:
            asked = len(read(os.environ["REQUESTS"]))
            page.click("dialog .primary" if title else ".verdict button")
            wait_for(lambda: len(read(os.environ["REQUESTS"])) > asked, "the request")
            page.click("dialog button", button)
            wait_for(lambda: page.text("dialog h2") == title, "the page to be free")
            page.press(ESCAPE)
        expect([step["undone_by"] for step in log()], [None])


def grant(top):
    """Any kind of storage, with dir/0 to dir/29, dir/sub/a and dir/sub/b on it."""
    script = f"belay call webfile_delete url={top}/dir/sub/a; belay call webfile_delete url={top}/dir/sub/b"
    with Server() as server, Browser() as page:
        page.open(server.link)
        agent = subprocess.Popen(["belay", "run", "--", "sh", "-ec", script + "; read -r _"], stdin=subprocess.PIPE)
        page.click("#views button", "1 waiting")
        page.see(".asker", "~/project")
        page.see(".sender", "is waiting")
        page.click(".grant[aria-disabled=false]")
        page.see("dialog", "dir/sub")
        page.click("dialog .primary")
        page.see("#approvals", "Approved for the run")
        page.see("#jobs", "dir/sub/b")
        page.click(".granted button", "Revoke")
        page.click("dialog .primary")
        wait_for(lambda: not page.texts(".granted"), "the grant to go")
        agent.communicate(b"\n")
        expect(agent.returncode, 0)

        agent = subprocess.Popen(["belay", "run", "--", "belay", "call", "webfile_delete", f"url={top}/dir",
                                  "recursive=true"])
        wait_for(lambda: all(f"dir/{i}" in page.text(".details") for i in range(30)), "every file")
        page.click(".deny[aria-disabled=false]")
        expect(agent.wait(), REFUSED)

        page.click("#views button", "Trash")
        page.click("button", "Undo the run")
        page.see("dialog", "2 items on a remote")
        page.click("dialog .primary")
        page.see("#toast", "Restored 2 files")


def ssh():
    command = "command=sh -c 'echo \"<b>one</b>\"; exec sleep 99'"
    start = ["belay", "call", "ssh_exec", "host=lab", "background=true", command]
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.click("#views button", "Remote")
        expect(subprocess.run(start).returncode, PENDING)
        page.see(".sender", "stopped waiting")
        expect(page.texts(".grant"), [])
        page.click("#approvals .primary[aria-disabled=false]")
        page.click("dialog .primary")
        page.see(".sender", "must be sent again")
        subprocess.run(start, check=True)
        page.click("#jobs button", "Log")
        page.see(".log", "<b>one</b>")
        page.click("#jobs button", "Stop")
        page.click("dialog .primary")
        page.see("#jobs", "killed")
        page.click("#views button", "Trash")
        page.see(".final", "Cannot be undone")


if __name__ == "__main__":
    main(globals())
