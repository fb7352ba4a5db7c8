# SPDX-License-Identifier: MIT
"""The caller's side of a launch: jobs, terminals, and waiting for what they do."""
import fcntl
import os
import re
import select
import shlex
import signal
import struct
import subprocess
import sys
import termios

from checks import PATIENCE, expect, wait_for

PUPPET = [sys.executable, "-IS", os.path.join(os.path.dirname(__file__), "launch_puppet.py")]
# Pending signals are taken lowest first, so this one arrives after all that were sent before it.
LAST = signal.SIGRTMAX

# The words that go before every command: none, or `belay run --`.
wrapper = []


def stat(pid):
    """The fields of /proc/PID/stat from the state on, or None."""
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None


def state(pid):
    return (stat(pid) or "Z")[0]


def parent(pid):
    return int(stat(pid)[1])


def await_state(pid, states):
    wait_for(lambda: state(pid) in states, f"process {pid} is in state {states}")


def await_death(pid):
    await_state(pid, "ZX")


class Stream:
    def __init__(self, fd):
        self.fd, self.unread = fd, ""

    def more(self):
        assert select.select([self.fd], [], [], PATIENCE)[0], f"silence after {self.unread!r}"
        chunk = os.read(self.fd, 4096).decode()
        self.unread += chunk
        return chunk

    def expect(self, pattern):
        while not (match := re.search(pattern, self.unread)):
            assert self.more(), f"no {pattern!r} in {self.unread!r}"
        self.unread = self.unread[match.end():]
        return match

    def line(self):
        return self.expect("(.*)\n")[1]

    def rest(self):
        while self.more():
            pass
        return self.unread


class Job:
    """A command on pipes. As a shell's job does, it leads a process group unless told otherwise."""

    def __init__(self, *command, setup=os.setpgrp, **options):
        self.process = subprocess.Popen([*wrapper, *command], stdin=subprocess.PIPE, bufsize=0,
                                        stdout=subprocess.PIPE, preexec_fn=setup, **options)
        self.pid = self.process.pid
        self.output = Stream(self.process.stdout.fileno())

    def send(self, line):
        self.process.stdin.write(f"{line}\n".encode())

    def next_change(self):
        def changed():
            pid, status = os.waitpid(self.pid, os.WUNTRACED | os.WNOHANG)
            return pid and [status]

        [status] = wait_for(changed, "the job stops or ends")
        if os.WIFSTOPPED(status):
            return "stopped", os.WSTOPSIG(status)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        if os.WIFSIGNALED(status):
            return "killed", os.WTERMSIG(status)
        return "exited", os.WEXITSTATUS(status)


class Puppet(Job):
    def __init__(self, *caught, **options):
        super().__init__(*PUPPET, *(str(int(number)) for number in (*caught, LAST)), **options)
        self.command = int(self.output.line())

    def do(self, expression):
        self.send(expression)
        return self.output.line()

    def signals(self):
        """Those that have arrived since the last call, or are on their way."""
        os.kill(self.pid, LAST)
        return list(iter(lambda: int(self.output.line()), LAST))

    def finish(self):
        self.send("os._exit(7)")
        expect(self.next_change(), ("exited", 7))


def open_terminal():
    """Returns the master, and a setup that makes a process the session's leader."""
    master, slave = os.openpty()
    modes = termios.tcgetattr(slave)
    modes[3] = modes[3] & ~termios.ECHO | termios.NOFLSH
    termios.tcsetattr(slave, termios.TCSANOW, modes)

    def lead_session():
        os.setsid()
        fcntl.ioctl(slave, termios.TIOCSCTTY, 0)

    return master, slave, lead_session


def resize(master, rows, columns):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


class Shell(Stream):
    """An interactive bash on a terminal, with someone typing at it."""

    COMMAND = ["bash", "--norc", "--noediting", "+H", "-bi"]

    def __init__(self):
        master, slave, lead_session = open_terminal()
        super().__init__(master)
        self.process = subprocess.Popen(self.COMMAND, stdin=slave, stdout=slave, stderr=slave,
                                        preexec_fn=lead_session)
        self.check("$$", self.process.pid)

    def press(self, keys):
        os.write(self.fd, keys.encode())

    def type(self, line):
        self.press(f"{line}\n")

    def start(self, line):
        self.type(f"{shlex.join(wrapper)} {line}")

    def ask(self, words):
        """How whichever shell is reading expands the words."""
        self.type(f"printf '<%s>\\n' \"={words}\"")
        return self.expect("<=(.*)>\r\n")[1]

    def check(self, words, expected):
        expect(self.ask(words), str(expected))
