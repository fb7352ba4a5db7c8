# SPDX-License-Identifier: MIT
"""A command that says which signals it gets, and evaluates each line of its input.

Usage: launch_puppet.py SIGNAL_NUMBER...    other signals keep their default effect
"""
import os
import signal
import sys
import threading


def say(text):
    os.write(1, f"{text}\n".encode())


def report_signals():
    while True:
        say(signal.sigwaitinfo(caught).si_signo)


caught = [int(word) for word in sys.argv[1:]]
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_BLOCK, caught)
threading.Thread(target=report_signals, daemon=True).start()
say(os.getpid())
for line in sys.stdin:
    say(eval(line))
