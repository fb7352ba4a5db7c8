# SPDX-License-Identifier: MIT
"""Usage: web_history.py SCENARIO. web_history.bats says what each one shows."""

import os
import subprocess

from web_browser import ENTER, ESCAPE, Browser
from checks import expect, wait_for
from web_tools import Server, guarded, log, main, read, write


def session(*turns):
    """One run. Each turn is a prompt, and then the commands of its steps."""
    lines = []
    for prompt, *commands in turns:
        lines.append(f"echo '{prompt}' | belay mark --hook turn")
        for command in commands:
            lines += [f"echo '{command}' | belay mark --hook step", command, "belay mark --hook end </dev/null"]
    guarded("\n".join(lines))


def search(page, text):
    page.press("/" + text + ENTER)
    wait_for(lambda: page.value("document.activeElement.id") != "search", "the results")


def long_session():
    write("data/results.csv", "1,2\n" * 9000)
    write("data/raw/samples", "precious\n")
    write("__pycache__/a.pyc")
    session(["tidy up the outputs", "rm -rf data/", "rm -r __pycache__"])
    subprocess.run(["fill", os.environ["XDG_DATA_HOME"] + "/belay/trash", os.getcwd(), "10000", "1",
                    "0", "1", log()[0]["run"]], check=True)
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.see(".lost_removed .change", "~/project/data")
        assert "~/project/data" in page.texts(".lost_removed .change")[0]
        page.see("#list", "10,000 steps like this")
        expect(len(page.texts(".operation")), 2)
        page.see(".turn", "tidy up the outputs")

        page.click(".fold")
        wait_for(lambda: len(page.texts(".folded .operation")) == 100, "a page of the repeats")
        page.choose("order", "size")
        wait_for(lambda: "rm -rf data/" in page.texts(".operation")[0], "the largest first")
        page.choose("order", "time")
        page.choose("class", "routine")
        wait_for(lambda: ["rm -r __pycache__" in text for text in page.texts(".operation")] == [True], "routine alone")
        page.choose("class", "work")
        for text in ["rm -rf", "TIDY UP", "project/data"]:
            search(page, "no such thing")
            page.see("#list", "Nothing matches")
            search(page, text)
            page.see(".operation", "rm -rf data/")
            expect(len(page.texts(".operation")), 1)

        page.click(".latest, .run")
        page.click(".lost_removed .primary", "Bring back")
        page.see("#toast", "Restored 2 files")
        expect(read("data/raw/samples"), b"precious\n")


def review():
    for name in "abc":
        write(name, f"{name} was\n")
    subprocess.run("git init -q && git add a", shell=True, check=True)
    write("../other/d")
    session(["first <b>task</b>", "cp c a"], ["second task", "cp c b", "touch made", "rm c"])
    subprocess.run(["belay", "run", "--", "rm", "d"], cwd="../other", check=True)
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.see("select", "~/project")
        page.choose("project", os.fsencode(os.getcwd()).hex())
        wait_for(lambda: len(page.texts(".operation")) == 4, "one project's steps")
        page.click(".turn", "first <b>task</b>")
        page.see(".summary h2", "first <b>task</b>")
        # git has its earlier version, so it is not lost.
        page.click(".changed .name", "~/project/a")
        page.see(".line.old", "a was")
        expect(page.texts(".line.new"), ["c was"])

        page.click(".operation", "touch made")
        page.see(".summary h2", "Created 1 file")
        page.click("button", "Go back to before this step")
        page.see(".replaced", "~/project/made")
        page.click("dialog .primary")
        page.see("#toast", "Restored 1 file")
        expect((sorted(os.listdir()), read("b"), os.listdir("../other")),
               ([".git", "a", "b", "c"], b"c was\n", []))

        page.click("a.run")
        page.see(".summary h2", "A run")
        page.click(".change[data-key$='2f62'] .head > :last-child")
        page.see(".replaced", "~/project/b")
        page.click("dialog .primary")
        wait_for(lambda: read("b") == b"b was\n", "b")
        expect(read("a"), b"c was\n")


def versions():
    write("notes", "one\n")
    write("large", "x\n" * 3000000)
    for text in ["two", "one", "four"]:
        guarded(f"echo {text} >notes")
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.click("a", "History")
        page.see(".line.new", "four")
        expect(page.texts(".version .name"), ["Today", "version 3", "version 2", "version 1same as version 3"])
        expect(page.texts(".sample"), ["one", "two", "one"])
        page.click("[aria-label='Compare to version 2']")
        page.see(".line.new", "two")
        expect(page.texts(".line.old"), ["one"])
        page.click(".version:nth-child(3) button", "Restore")
        page.click("dialog .primary")
        page.see("#toast", "Restored 1 file")
        expect(read("notes"), b"two\n")

        guarded("echo small >large")
        page.click(".operation", "large")
        page.see(".diffs", "too large to compare")
        page.click("a", "Open in the trash")
        page.see(".legend", "too large to compare")
        page.see(".contents .line", "x")


def conflicts():
    write("work", "uncommitted\n")
    write("gone")
    guarded("echo second >work; rm gone")
    guarded("echo third >work")
    later = log()[0]["step"]
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.click(".operation", "rm gone")
        page.see(".verdict", "changed again later")
        page.press("u")
        page.see("dialog .problems", "~/project/work")
        page.click("dialog .primary", "Undo the rest")
        page.see("dialog", "Partly done")
        expect((read("work"), read("gone")), (b"third\n", b"text\n"))
        page.press(ESCAPE)
        page.see(".operation", "partly undone")

        page.click(".verdict button", "Undo")
        page.click("dialog button", "Force…")
        page.see("dialog .replaced", "~/project/work")
        page.click("dialog .primary", "Force the undo")
        expect((page.value("document.querySelector('dialog form').ariaBusy"), read("work")), (None, b"third\n"))
        page.click("dialog input")
        page.click("dialog .primary")
        page.see(".verdict", "has been undone")
        expect(read("work"), b"uncommitted\n")
        # The later step, undone after the earlier, must not take the work away again.
        server.post("undo", op=later)
        expect(read("work"), b"uncommitted\n")

        # Force holds only for the conflicts that were shown.
        guarded("echo 1 >work; echo 1 >gone")
        step = log()[0]["step"]
        write("work", "later\n")
        word = server.get("plan", op=step)["force"]
        write("gone", "later\n")
        server.post("undo", 409, op=step, force=word)
        expect((read("work"), read("gone")), (b"later\n", b"later\n"))


def reversal():
    write("data/a")
    guarded("rm -rf data")
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.click("button", "Bring back")
        page.see(".operation", "undone")
        page.see(".verdict", "has been undone")
        page.click("#toast button", "Reverse")
        page.click("dialog .primary")
        page.see(".lost_removed", "~/project/data")
        wait_for(lambda: "undone" not in page.texts(".operation")[-1], "the accident to stand again")
        expect(os.listdir(), [])
        page.click("a", "Browse")
        page.see(".entry", "a")
        assert "put back" not in page.text("#detail")
        page.press("u")
        page.click("dialog .primary")
        page.see(".verdict", "has been undone")
        expect(read("data/a"), b"text\n")

        expect(page.texts("#views button"), [])
        write(os.environ["XDG_CONFIG_HOME"] + "/belay/belay.ini", "[ftp lab]\nhost = 127.0.0.1\nuser = nobody\n")
        page.call("/refresh")
        page.see("#views", "Remote")


if __name__ == "__main__":
    main(globals())
