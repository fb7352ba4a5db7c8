# SPDX-License-Identifier: MIT
"""Chromium, driven through the few calls of WebDriver that the tests need."""

import base64
import http.client
import json
import re
import shutil
import subprocess

from checks import expect, wait_for

BACKSPACE, TAB, ENTER, ESCAPE = "\ue003", "\ue004", "\ue007", "\ue00c"
HOME, LEFT, RIGHT, DOWN, DELETE = "\ue011", "\ue012", "\ue014", "\ue015", "\ue017"

# Nothing but the test's own server is to be reached.
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class DriverError(Exception):
    pass


class Browser:
    def __init__(self):
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        started = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, started))[1])
        self.session = "/session"
        try:
            self.start(FLAGS)
        except DriverError:
            # Its sandbox does not work as root, or without user namespaces.
            self.start(FLAGS + ["--no-sandbox"])
        self.resize(1200, 700)

    def start(self, flags):
        wanted = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                  "goog:loggingPrefs": {"browser": "ALL"}}
        self.session += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        """A script's error, or a breach of the content policy, fails any test."""
        try:
            if failure:
                print("The page said:", self.value("document.body.innerText")[-2000:])
            messages = self.call("/se/log", type="browser")
            expect([each for each in messages if each["source"] != "network"], [])
        finally:
            self.call("", method="DELETE")
            self.driver.terminate()
            self.driver.wait()

    def call(self, path, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, self.session + path, json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        if response.status != 200:
            raise DriverError(value["message"])
        return value

    def emulate(self, command, **parameters):
        self.call("/goog/cdp/execute", cmd=f"Emulation.{command}", params=parameters)

    def resize(self, width, height, scale=1):
        self.emulate("setDeviceMetricsOverride", width=width, height=height,
                     deviceScaleFactor=scale, mobile=False)

    def prefer(self, scheme):
        self.emulate("setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, link):
        self.call("/url", url=link)

    def value(self, expression, *arguments):
        return self.call("/execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.value("[...document.querySelectorAll(arguments[0])]"
                          ".filter(e => e.checkVisibility()).map(e => e.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def see(self, selector, part):
        wait_for(lambda: part in self.text(selector), f"{part!r} in {selector}")

    def click(self, selector, part=""):
        element = wait_for(lambda: self.value(
            "[...document.querySelectorAll(arguments[0])]"
            ".find(e => e.checkVisibility() && !e.closest('.pane[aria-busy=true]') && e.textContent.includes(arguments[1]))",
            selector, part), f"{part!r} in {selector}")
        self.call(f"/element/{next(iter(element.values()))}/click")

    def choose(self, menu, value):
        self.value("(e => { e.value = arguments[1]; e.dispatchEvent(new Event('change', { bubbles: true })); })"
                   "(document.querySelector(`select[name=${arguments[0]}]`))", menu, value)

    def fits(self):
        return self.value("[document.documentElement, ...document.querySelectorAll('.pane, .scroller')]"
                          ".every(e => e.scrollWidth <= e.clientWidth)")

    def press(self, keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ["keyDown", "keyUp"]]
        self.call("/actions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def screenshot(self):
        return base64.b64decode(self.call("/screenshot", method="GET"))
