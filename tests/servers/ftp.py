# SPDX-License-Identifier: MIT
"""Usage: ftp.py vsftpd|pure-ftpd|pyftpdlib|faulty FOLDER

Serves FOLDER/root on loopback, and prints the port.

vsftpd and pure-ftpd are started for each connection, as inetd would; vsftpd with FOLDER/vsftpd.conf.

faulty is pyftpdlib with rules. It logs each command to FOLDER/requests, and reads
FOLDER/fault-rules, where a line is TIMES, PATTERN, ACTION and its arguments, each ended by a NUL.
The first rule whose pattern is found in a command applies, TIMES times or "always":

    reply TEXT      answer with TEXT, and do nothing
    drop            hang up, and do nothing
    lose [FILE]     carry it out, but hang up without answering; and then write FILE anew
    stall           never answer
    send FILE       send FILE over the data connection, and report success
    flood           send a listing without end
    shorten         store all but the last byte, and report success
    slow            move the data at 64 KiB a second
    misdirect       answer PASV with the address of a socket of ours that says nothing
    occupy FILE     write FILE, as another client might, then carry it out
"""

import collections
import logging
import os
import re
import signal
import site
import socket
import sys


def serve_as_inetd(listener, command):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        connection, _ = listener.accept()
        with connection:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for descriptor in 0, 1, 2:
                    os.dup2(connection.fileno(), descriptor)
                os.execvp(command[0], command)


def pure_ftpd(home):
    """It insists on being root and on a system account, so it is shown both."""
    accounts = [f"NSS_WRAPPER_{name.upper()}={home}/{name}" for name in ("passwd", "group")]
    options = "--login unix --dontresolve --syslogfacility none --minuid 1 --displaydotfiles"
    more = os.environ.get("FTP_OPTIONS", "")
    return ["env", "LD_PRELOAD=libnss_wrapper.so", *accounts, "fakeroot", "pure-ftpd", *options.split(), *more.split()]


class Rules:
    def __init__(self, path):
        self.path = path
        self.uses = collections.Counter()

    def action_for(self, command):
        with open(self.path, encoding="utf-8") as file:
            rules = [line.split("\0")[:-1] for line in file]
        for number, (times, pattern, *action) in enumerate(rules):
            if re.search(pattern, command) and str(self.uses[number]) != times:
                self.uses[number] += 1
                return action
        return ["obey"]


class Flood:
    def more(self):
        return (b"type=file;size=1; " + b"n" * 1000 + b"\r\n") * 100


def write_anew(path):
    with open(path, "w", encoding="utf-8") as file:
        file.write("written by another client\n")


def with_faults(handlers, home):
    rules = Rules(f"{home}/fault-rules")

    class Slow(handlers.ThrottledDTPHandler):
        read_limit = write_limit = 65536

        def __init__(self, sock, channel):
            super().__init__(sock, channel)
            self.ac_in_buffer_size = self.ac_out_buffer_size = 8192

        def _throttle_bandwidth(self, length, limit):
            if self.cmd_channel.slow:
                super()._throttle_bandwidth(length, limit)

    class Faulty(handlers.FTPHandler):
        dtp_handler = Slow
        mute = shortens = slow = False

        def pre_process_command(self, line, cmd, arg):
            with open(f"{home}/requests", "a", encoding="utf-8") as log:
                print(line, file=log)
            self.obey = lambda: handlers.FTPHandler.pre_process_command(self, line, cmd, arg)
            action, *arguments = rules.action_for(line)
            getattr(self, f"do_{action}")(*arguments)

        def respond(self, resp, **options):
            if not self.mute:
                super().respond(resp, **options)

        def on_file_received(self, file):
            if self.shortens:
                os.truncate(file, os.path.getsize(file) - 1)
            self.shortens = False

        def do_obey(self):
            self.obey()

        def do_reply(self, text):
            self.respond(text)

        def do_drop(self):
            self.close()

        def do_lose(self, path=None):
            self.mute = True
            self.obey()
            if path:
                write_anew(path)
            self.close()

        def do_stall(self):
            self.mute = True

        def do_send(self, path):
            with open(path, "rb") as file:
                self.push_dtp_data(file.read(), cmd="LIST")

        def do_flood(self):
            self.push_dtp_data(Flood(), isproducer=True, cmd="LIST")

        def do_shorten(self):
            self.shortens = True
            self.obey()

        def do_slow(self):
            self.slow = True
            self.obey()

        def do_misdirect(self):
            self.masquerade_address = "127.0.0.2"
            self.obey()
            _, port = self._dtp_acceptor.socket.getsockname()
            self.decoy = socket.create_server((self.masquerade_address, port))

        def do_occupy(self, path):
            write_anew(path)
            self.obey()

    return Faulty


def serve_pyftpdlib(listener, home, kind):
    site.main()  # The tests start Python without its packages, which is quicker.
    from pyftpdlib import authorizers, handlers, servers

    logging.basicConfig(level=logging.WARNING)
    handler = with_faults(handlers, home) if kind == "faulty" else handlers.FTPHandler
    handler.auth_failed_timeout = 0.001
    handler.authorizer = authorizers.DummyAuthorizer()
    user, password = os.environ["TEST_ACCESS_KEY"], os.environ["TEST_SECRET_KEY"]
    handler.authorizer.add_user(user, password, f"{home}/root", perm="elradfmwMT")
    servers.FTPServer(listener, handler).serve_forever()


def main(kind, home):
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    if kind == "vsftpd":
        serve_as_inetd(listener, ["vsftpd", f"{home}/vsftpd.conf"])
    elif kind == "pure-ftpd":
        serve_as_inetd(listener, pure_ftpd(home))
    else:
        serve_pyftpdlib(listener, home, kind)


if __name__ == "__main__":
    main(*sys.argv[1:])
