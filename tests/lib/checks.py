# SPDX-License-Identifier: MIT
"""The assertions that the scenarios written in Python share."""
import time

PATIENCE = 30


def expect(actual, expected):
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


def wait_for(probe, what):
    """Returns the first true value of the probe."""
    deadline = time.monotonic() + PATIENCE
    pause = 0.002
    while not (found := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for: {what}"
        time.sleep(pause)
        pause = min(2 * pause, 0.03)
    return found
