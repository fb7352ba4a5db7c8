# SPDX-License-Identifier: MIT
"""Usage: web_page.py SCENARIO. web_page.bats says what each one shows."""

import os
import shutil

from web_browser import BACKSPACE, DELETE, DOWN, ENTER, ESCAPE, HOME, LEFT, RIGHT, TAB, Browser
from checks import expect, wait_for
from web_tools import (HOSTILE_NAMES, Server, fill, guarded, log, main, read, repeat_only_operation,
                       write)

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


def fits(page):
    return page.value("[document.documentElement, ...document.querySelectorAll('.pane, .scroller')]"
                      ".every(e => e.scrollWidth <= e.clientWidth)")


def hostile_names():
    for name in HOSTILE_NAMES:
        write(b"<b>/" + name, MARKUP)
    guarded("rm -rf '<b>'")
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.see(".command", "rm -rf")
        expect(sorted(page.texts(".entry .what")), sorted(SHOWN_NAMES))
        assert fits(page)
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
        expect((page.texts("#list"), fits(page)), ([], True))
        page.click("button", "Timeline")
        page.see("#list", "Restored 1 file")
        expect((page.texts("#detail"), fits(page)), ([], True))

        colours = set()
        for scheme in ["light", "dark"]:
            page.prefer(scheme)
            colours.add(page.value("getComputedStyle(document.body).backgroundColor"))
        expect(len(colours), 2)


def keyboard():
    write("src/lib/deep.c", "deep\n")
    write("src/main.c")
    write("notes", "old\n")
    guarded("rm -rf src; sh -c 'echo new >notes'")
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.see(".line.old", "old")
        expect(page.texts(".line.new"), ["new"])
        page.press("d")
        page.see(".tab[aria-pressed=true]", "Kept version")
        expect(page.texts(".line"), ["old"])

        page.press(DOWN + DOWN)
        page.see(".summary h2", "Removed 2 files")
        page.press(RIGHT)
        page.see(":focus", "lib")
        page.press(ENTER)
        page.see(".entry:focus", "deep.c")
        page.press(ENTER)
        page.see(".contents:focus", "deep")
        page.press(BACKSPACE)
        page.see(".entry:focus", "deep.c")
        page.press(LEFT)
        page.see(".entry:focus", "lib")
        page.press(LEFT)
        page.see(".operation:focus", "Removed 2 files")

        page.press("/DEEP" + ENTER)
        page.see(".match:focus", "deep.c")
        page.see(".contents", "deep")
        page.press("c")
        page.see("dialog", "Save a copy")
        page.press(ENTER)
        page.see("#toast", "Restored 1 file")
        expect(read("src/lib/deep.restored.c"), b"deep\n")
        page.press(ESCAPE)
        page.see(".operation:focus", "Removed 2 files")

        page.press("u")
        page.see(".plan", "~/project/src")
        assert not os.path.exists("src/main.c")
        page.press(ENTER)
        page.see(".verdict", "has been undone")
        expect(read("src/main.c"), b"text\n")


def live_pages():
    write("first")
    guarded("rm first")
    ids = repeat_only_operation(1000)
    fill("many", 1001)
    where = "[document.activeElement.hash, document.activeElement.getBoundingClientRect().top]"
    with Server() as server, Browser() as page:
        page.open(server.link)
        page.see(".command", "rm first")
        page.press(DOWN * 21)
        before = page.value(where)
        expect(before[0], "#" + ids[20])
        guarded("rm -rf many")
        page.see("#list", "Removed 1,001 files")
        after = page.value(where)
        assert after[0] == before[0] and abs(after[1] - before[1]) < 1, (before, after)

        for key, first in [("]", ids[99]), ("}", ids[900]), ("[", ids[800]), ("{", log()[0]["id"])]:
            page.press(key)
            wait_for(lambda: page.value("document.querySelector('.row').hash") == "#" + first, key)
            expect(len(page.texts(".operation")), 100)

        page.press("t")
        page.value("document.querySelector('dialog input').value = '2001-01-01T00:00'")
        page.click("dialog .primary")
        page.see(f".row[href='#{ids[-1]}']", "Removed")
        page.press("{")
        page.see("#list", "Removed 1,001 files")

        page.press(HOME + DOWN + ENTER)
        page.see("#detail .pager", "1–200 of 1,001")
        page.press("}")
        page.see(".entry:focus", "1000")

        # More than a page of news must not take the row away either.
        page.press(ESCAPE)
        fill("flood", 110)
        guarded("for f in flood/*; do /bin/rm $f; done")
        page.see("#list .pager [aria-disabled=false]", "Newer")
        page.see(".operation:focus", "Removed 1,001 files")


def destroying(page):
    for name in "abc":
        write(name)
    guarded("rm a; rm b; rm c")
    page.click(".operation", "rm c")
    page.see(".command", "rm c")
    page.see(".verdict", "stays in the trash until")
    page.press(DELETE)
    page.see("dialog", "cannot be undone")
    page.press(ENTER)
    expect((page.texts("dialog"), len(log())), ([], 3))
    page.press(DELETE + TAB + ENTER)
    page.see(".command", "rm b")
    expect(len(log()), 2)

    page.click("button", "Undo run")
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
    page.see("#list", "The trash is empty")
    expect(log(), [])


def troubles():
    with Server() as server, Browser() as page:
        page.open(f"http://127.0.0.1:{server.port}/")
        page.see("#trouble", "needs its link")
        page.open(server.link)
        page.see("#list", "The trash is empty")
        assert server.token not in page.value("location.href")
        page.call("/refresh")
        page.see("#usage", "0 B of 5.0 GiB")
        expect(page.texts("#views, #remote"), [])
        destroying(page)

        write("a")
        guarded("rm a")
        page.see(".contents", "text")
        write("a.restored")
        page.press("c" + ENTER)
        page.see("dialog .problem", "exists")
        page.press(ESCAPE)

        shutil.rmtree(os.environ["XDG_DATA_HOME"] + "/belay/trash/blobs")
        page.call("/refresh")
        page.see(".verdict", "out of reach")

        server.stop()
        page.see("#trouble", "The server has stopped")
        page.see("#list", "Removed 1 file")


if __name__ == "__main__":
    main(globals())
