# SPDX-License-Identifier: MIT
"""Stands in front of an HTTP server on loopback, and spoils the requests that it is told to.

Usage: faulty.py PORT RULES LOG [CERTIFICATE_AND_KEY]

Prints its own port, and adds a line to LOG for each request: "METHOD TARGET [RANGE]". LOG.connections
gets "open" and "close" for each connection. RULES is read afresh each time. A line of it is words
that end in NUL: TIMES PATTERN ACTION [ARGUMENT...]. The first rule whose pattern is found in the
request's line, and that is not used up, decides:

    pass                          nothing goes wrong
    reply STATUS BODY [HEADER...] answer in the server's place
    drop                          hang up; the server sees nothing
    stall                         never answer; the server sees nothing
    lose                          the server acts, and its reply is lost
    cut                           hang up halfway through the reply
    freeze                        fall silent halfway through the reply
    garble-request, garble-reply  change one byte of the body
    edit PATTERN TEXT             substitute in the reply's body
    header NAME [VALUE]           set or remove a header of the reply
    hold FILE                     wait until FILE exists
    evict COUNT                   wait until so many connections are silent, and hang up on them
    require NAME [VALUE]          refuse with 403 unless the request has that header
    gunzip                        decompress, and state no length, unless the request accepts gzip
    flood                         answer with a body that never ends
"""
import collections
import gzip
import http.client
import http.server
import os
import re
import socket
import ssl
import sys
import threading
import time


def garbled(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()
    used = collections.Counter()
    silent = set()

    def handle(self):
        self.silent.add(self.connection)
        with open(f"{sys.argv[3]}.connections", "a", buffering=1) as log:
            log.write("open\n")
            try:
                super().handle()
            finally:
                self.silent.discard(self.connection)
                log.write("close\n")

    def evict(self, count):
        while len(self.silent) < count:
            time.sleep(0.01)
        for connection in self.silent.copy():
            connection.shutdown(socket.SHUT_RDWR)

    def log_message(self, *_):
        pass

    def choose(self):
        line = " ".join(filter(None, [self.command, self.path, self.headers["range"]]))
        with self.lock, open(sys.argv[2]) as rules, open(sys.argv[3], "a") as log:
            print(line, file=log)
            for number, rule in enumerate(rules.read().split("\0\n")[:-1]):
                times, pattern, *action = rule.split("\0")
                if self.used[number] < int(times) and re.search(pattern, line):
                    self.used[number] += 1
                    return action
        return ["pass"]

    def forward(self, body):
        # A client that takes this for its proxy sends a whole URL.
        target = re.sub(r"^http://[^/]*", "", self.path)
        server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
        server.putrequest(self.command, target, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            server.putheader(name, value)
        server.endheaders(body)
        reply = server.getresponse()
        headers = {name.lower(): value for name, value in reply.getheaders()}
        headers.pop("transfer-encoding", None)
        data = reply.read()
        server.close()
        return reply.status, headers, data

    def answer(self, status, headers, data, length):
        if self.command != "HEAD" or "content-length" not in headers:
            headers["content-length"] = length
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def lacks(self, name, value=None):
        return name not in self.headers or value not in (None, self.headers[name])

    def transcode(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers.items():
            if name not in ("content-encoding", "content-length"):
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(gzip.decompress(data))
            self.close_connection = True

    def serve(self):
        self.silent.discard(self.connection)
        length = int(self.headers["content-length"] or 0)
        body = self.rfile.read(length)
        action, *words = self.choose() if len(body) == length else ["drop"]
        if action == "require" and self.lacks(*words):
            action, words = "reply", ["403", "<Error><Code>AccessDenied</Code></Error>"]
        if action == "reply":
            data = words[1].encode()
            self.answer(int(words[0]), dict(w.split(": ", 1) for w in words[2:]), data, len(data))
        elif action == "flood":
            self.answer(200, {}, b"", 1 << 50)
            while True:
                self.wfile.write(b" " * 65536)
        elif action not in ("drop", "stall"):
            self.relay(action, words, body)
        if action in ("stall", "freeze"):
            self.rfile.read()
        if action in ("drop", "stall", "lose", "cut", "freeze"):
            self.close_connection = True

    def relay(self, action, words, body):
        while action == "hold" and not os.path.exists(words[0]):
            time.sleep(0.01)
        if action == "evict":
            self.evict(int(words[0]))
        status, headers, data = self.forward(garbled(body) if action == "garble-request" else body)
        if action == "garble-reply":
            data = garbled(data)
        elif action == "edit":
            data = re.sub(words[0].encode(), words[1].encode(), data)
        elif action == "header":
            headers.pop(words[0], None)
            headers.update({words[0]: value for value in words[1:]})
        if action == "gunzip" and "content-encoding" in headers and self.lacks("accept-encoding", "gzip"):
            self.transcode(status, headers, data)
        elif action != "lose":
            sent = len(data) // 2 if action in ("cut", "freeze") else len(data)
            self.answer(status, headers, data[:sent], len(data))

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *request):
        if not isinstance(sys.exc_info()[1], (ConnectionError, ssl.SSLError)):
            super().handle_error(*request)


if __name__ == "__main__":
    proxy = Server(("127.0.0.1", 0), Handler)
    if len(sys.argv) > 4:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[4])
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True, do_handshake_on_connect=False)
    print(proxy.server_port, flush=True)
    proxy.serve_forever()
