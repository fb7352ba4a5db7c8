# SPDX-License-Identifier: MIT
"""Types lines into a real interactive shell, with belay's completion loaded as a user has it.

Usage: typist.py bash|zsh words|screen LINE...

A tab in LINE is the Tab key. For each LINE, `words` prints the arguments that belay would get,
joined by |, and `screen` prints what the terminal was sent, on one line.
"""
import os
import pty
import re
import sys

PROMPT = b"<ready>"
SHARE = os.environ["PREFIX"] + "/share"
DUMP = os.environ["BATS_FILE_TMPDIR"] + "/zcompdump"
COMMON = """PS1='<''ready>' PS2='<''ready>'; words() { local IFS='|'; printf '<%s:%s>\\n' got "${*:2}"; }"""
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f"XDG_DATA_DIRS={SHARE}:/usr/share; . /usr/share/bash-completion/bash_completion; "
        "bind 'set completion-query-items 0'; bind 'set page-completions off'",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=({SHARE}/zsh/site-functions $fpath); autoload compinit; compinit -uCd {DUMP}; "
        "bindkey -e; unsetopt auto_menu list_ambiguous; LISTMAX=1000",
    ),
}


def read_until(terminal, pattern):
    seen = b""
    while not re.search(pattern, seen, re.S):
        seen += os.read(terminal, 65536)
    return seen


def main(shell, wanted, *lines):
    command, setup = SHELLS[shell]
    child, terminal = pty.fork()
    if child == 0:
        os.execvpe(command[0], command, {**os.environ, "TERM": "xterm", "COLUMNS": "200", "LINES": "200"})
    os.write(terminal, f"{setup}; {COMMON}\n".encode())
    read_until(terminal, PROMPT)
    for line in lines:
        # Ctrl-A goes to the start of the line, so that it is printed and not run.
        os.write(terminal, os.fsencode(line) + b"\x01words \n")
        screen = read_until(terminal, rb"<got:.*>\r\n.*" + PROMPT)
        if wanted == "words":
            shown = re.search(rb"<got:(.*?)>\r\n", screen, re.S)[1]
        else:
            shown = re.sub(rb"(\s|\x1b\[[0-9;?]*[A-Za-z])+", b" ", screen)
        sys.stdout.buffer.write(shown + b"\n")
    os.close(terminal)
    os.waitpid(child, 0)


main(*sys.argv[1:])
