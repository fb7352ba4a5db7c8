# SPDX-License-Identifier: MIT
"""Usage: web_page.py SCENARIO. web_page.bats says what each one shows."""

import os
import shutil
import subprocess

from web_browser import BACKSPACE, DELETE, DOWN, ENTER, ESCAPE, LEFT, TAB, Browser
from checks import expect, wait_for
from web_tools import HOSTILE_NAMES, Server, fill, guarded, log, main, read, write

MARKUP = "</pre><img src=x onerror=alert(1)><script>alert(1)</script>"
SHOWN_NAMES = [
    "<img src=x onerror=alert(1)>.txt",
    "<script>alert(1)<\\script>",
    "quote\"' &amp; %41 + #x ?y=z",
    "new\\nline\\x1b[31m",
    "photo\\u{202e}gpj.exe",
    "latin1 \\xe9\\xff",
    "-" + "n" * 254,
]


def hostile_names():
    for name in HOSTILE_NAMES:
        write(b"<b>/" + name, MARKUP)
    guarded("rm -rf '<b>'")
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.click(".change .name", "<b>")
        page.see(".diffs", MARKUP)
        expect(sorted(page.texts(".inner .name")), sorted(SHOWN_NAMES))
        page.click("a", "Browse")
        page.see(".command", "rm -rf")
        expect(sorted(page.texts(".entry .what")), sorted(SHOWN_NAMES))
        assert page.fits()
        for shown in [SHOWN_NAMES[0], SHOWN_NAMES[5]]:
            page.click(".entry", shown)
            page.see(".contents", MARKUP)
            page.click("button", "Restore file")
            page.see("dialog", shown)
            expect(page.value("document.querySelectorAll('body img, body script, b').length"), 1)
            page.click("dialog .primary")
            wait_for(lambda: len(page.texts(".entry")) > 0, "the folder")
        expect(sorted(os.listdir(b"<b>")), [HOSTILE_NAMES[0], HOSTILE_NAMES[5]])

        page.resize(360, 640)
        expect((page.texts("#list"), page.fits()), ([], True))
        page.click("button", "Timeline")
        page.see("#list", "Restored 1 file")
        expect((page.texts("#detail"), page.fits()), ([], True))
        assert page.value("document.querySelector('#search').clientWidth") > 300

        page.press("/onerror" + ENTER)
        page.see(".match", "restored")

        colours = set()
        for scheme in ["light", "dark"]:
            page.prefer(scheme)
            colours.add(page.value("getComputedStyle(document.body).backgroundColor"))
        expect(len(colours), 2)


def keyboard():
    write("src/lib/deep.c", "deep\n")
    write("src/main.c")
    write("notes", "old\n")
    guarded("rm -rf src")
    guarded("echo new >notes")
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.see(".lost_changed", "notes")
        page.see("#list", "Removed 2 files")
        page.press(DOWN * 3)
        page.see(".line.old", "old")
        expect(page.texts(".line.new"), ["new"])
        page.press("o")
        page.see(".tab[aria-pressed=true]", "Changes since")
        page.press("d")
        page.see(".tab[aria-pressed=true]", "Kept version")
        expect(page.texts(".line"), ["old"])

        page.press(ESCAPE)
        page.click(".operation", "Removed 2 files")
        page.see(".summary h2", "Removed 2 files")
        page.press("o")
        page.see(".entry", "lib")
        page.see(":focus", "lib")
        page.press(ENTER)
        page.see(".entry:focus", "deep.c")
        page.press(ENTER)
        page.see(".contents:focus", "deep")
        page.press(BACKSPACE)
        page.see(".entry:focus", "deep.c")
        page.press(LEFT)
        page.see(".entry:focus", "lib")

        page.press("/DEEP" + ENTER)
        page.see(".match:focus", "deep.c")
        page.see(".contents", "deep")
        page.press("c")
        page.see("dialog", "Save a copy")
        page.press(ENTER)
        page.see("#toast", "Saved a copy as ~/project/src/lib/deep.restored.c")
        expect(read("src/lib/deep.restored.c"), b"deep\n")

        page.press("u")
        page.see(".plan", "~/project/src")
        assert not os.path.exists("src/main.c")
        page.press(ENTER)
        page.see(".verdict", "has been undone")
        expect(read("src/main.c"), b"text\n")


def remove_unlike(names):
    """Each in a run of its own, so that none is folded."""
    for name in names:
        write(name)
        guarded(f"rm {name}")


def live_pages():
    subprocess.run(["fill", os.environ["XDG_DATA_HOME"] + "/belay/trash", "/past", "10000", "1", "1"],
                   check=True)
    remove_unlike("abcdefghijkl")
    fill("many", 1001)
    where = "[document.activeElement.hash, document.activeElement.getBoundingClientRect().top]"
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.see("#list", "100 steps like this")
        page.press(DOWN * 21)
        before = page.value(where)
        expect(before[0], "#step=" + log()[9]["step"])
        guarded("/bin/rm -r many")
        page.see("#list", "Removed 1,001 files")
        after = page.value(where)
        assert after[0] == before[0] and abs(after[1] - before[1]) < 1, (before, after)

        page.choose("order", "size")
        wait_for(lambda: not page.texts(".fold"), "the largest, one by one")
        page.choose("order", "time")
        page.see("#list", "Removed 1,001 files")
        page.click("button", "Older")
        wait_for(lambda: len(page.texts(".operation")) == 13, "the second page")
        page.click("button", "Go to time")
        page.value("document.querySelector('dialog input').value = '2001-01-01T00:00'")
        page.click("dialog .primary")
        page.see("#list", "No step matches")
        page.press("{")
        page.click(".operation", "Removed 1,001 files")
        page.click("a", "Browse")
        page.see("#detail .pager", "1–200 of 1,001")
        page.press("}")
        page.see(".entry", "1000")


def destroying(page):
    for name in "abc":
        write(name)
    guarded("rm a; rm b")
    guarded("rm c")
    page.click(".operation", "rm c")
    page.click("a", "Open in the trash")
    page.see(".verdict", "stays in the trash until")
    page.press(DELETE)
    page.see("dialog", "cannot be undone")
    page.press(ENTER)
    expect((page.texts("dialog"), len(log())), ([], 3))
    page.press(DELETE + TAB + ENTER)
    page.see(".lost_removed", "~/project/b")
    expect(len(log()), 2)

    page.click("button", "Undo the run")
    page.see(".plan", "~/project/a")
    page.click("dialog .primary")
    page.see("#toast", "Restored 2 files")
    expect(sorted(os.listdir()), ["a", "b"])

    page.click("button", "Empty trash")
    page.see("dialog", "cannot be undone")
    page.value("document.querySelector('dialog .primary').dispatchEvent("
               "new MouseEvent('click', { detail: 2, cancelable: true }))")
    expect((page.value("document.querySelector('dialog form').ariaBusy"), len(log())), (None, 3))
    page.click("dialog .primary")
    page.see("#list", "No work has been changed")
    expect(log(), [])


def troubles():
    with Server() as server, Browser() as page:
        page.open(f"http://127.0.0.1:{server.port}/")
        page.see("#trouble", "needs its link")
        page.open(server.link)
        page.see("#list", "No work has been changed")
        assert server.token not in page.value("location.href")
        page.call("/refresh")
        page.see("#usage", "0 B of 5.0 GiB")
        expect(page.texts("#views, #remote"), [])
        destroying(page)

        write("a")
        guarded("rm a")
        page.click(".operation", "rm a")
        page.click("a", "Open in the trash")
        page.see(".contents", "text")
        write("a.restored")
        os.mkdir("closed", 0o555)
        page.press("c" + ENTER)
        page.see("dialog .problem", "exists")
        for target, place, news in [("closed/b", "dialog .problem", f"Cannot write to {os.getcwd()}/closed/b"),
                                    ("new/", "#toast", "Saved a copy as ~/project/new/a")]:
            page.value("document.querySelector('dialog input').value = arguments[0]", "~/project/" + target)
            page.click("dialog .primary")
            page.see(place, news)
        expect(read("new/a"), b"text\n")

        shutil.rmtree(os.environ["XDG_DATA_HOME"] + "/belay/trash/blobs")
        page.call("/refresh")
        page.see(".verdict", "out of reach")

        server.stop()
        page.see("#trouble", "The server has stopped")
        page.see("#list", "Removed 1 file")


if __name__ == "__main__":
    main(globals())
