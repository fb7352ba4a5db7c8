# SPDX-License-Identifier: MIT
"""S3 requests built by hand, well or badly, for $BELAY_S3_ENDPOINT and $BUCKET."""
import base64
import hashlib
import hmac
import http.client
import os
import re
import socket
import sys
import time
import zlib

PORT, KEY, SECRET = os.environ["BELAY_S3_ENDPOINT"].split(":")
BUCKET = os.environ["BUCKET"]
SIGNED = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"
UNSIGNED_TRAILER = "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
# One that is held in memory, and one that is not.
SMALL, LARGE = os.urandom(70001), os.urandom(300001)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def crc(data, polynomial, size):
    value = ones = (1 << 8 * size) - 1
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ (polynomial if value & 1 else 0)
    return (value ^ ones).to_bytes(size, "big")


CHECKSUMS = {
    "crc32": lambda data: zlib.crc32(data).to_bytes(4, "big"),
    "crc32c": lambda data: crc(data, 0x82F63B78, 4),
    "crc64nvme": lambda data: crc(data, 0x9A6C9329AC4BC9B5, 8),
    "sha1": lambda data: hashlib.sha1(data).digest(),
    "sha256": lambda data: hashlib.sha256(data).digest(),
}


class Request:
    def __init__(self, method, key, body=b"", headers=None, query="", age=0, access=KEY, secret=SECRET):
        self.method, self.body, self.secret = method, body, secret
        self.target = f"/{BUCKET}/{key}" + (f"?{query}" if query else "")
        self.date = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - age))
        self.scope = f"{self.date[:8]}/us-east-1/s3/aws4_request"
        self.headers = {"host": f"127.0.0.1:{PORT}", "x-amz-date": self.date,
                        "x-amz-content-sha256": sha256(body), **(headers or {})}
        names = sorted(self.headers)
        canonical = [method, f"/{BUCKET}/{key}", query, *(f"{name}:{self.headers[name]}" for name in names),
                     "", ";".join(names), self.headers["x-amz-content-sha256"]]
        self.sign("", sha256("\n".join(canonical).encode()))
        self.headers["authorization"] = (f"AWS4-HMAC-SHA256 Credential={access}/{self.scope},"
                                         f"SignedHeaders={';'.join(names)},Signature={self.signature}")

    def sign(self, kind, *lines):
        key = b"AWS4" + self.secret.encode()
        for part in *self.scope.split("/"), "\n".join([f"AWS4-HMAC-SHA256{kind}", self.date, self.scope, *lines]):
            key = hmac.digest(key, part.encode(), "sha256")
        self.signature = key.hex()
        return self.signature

    def start(self):
        connection = http.client.HTTPConnection("127.0.0.1", int(PORT))
        connection.request(self.method, self.target, self.body, self.headers)
        return connection

    def send(self):
        reply = self.start().getresponse()
        self.reply_headers = reply.headers
        return reply.status, reply.read()

    def expect(self, code=None):
        status, body = self.send()
        found = re.search(rb"<Code>(\w+)<", body) if status >= 300 else None
        assert (found and found[1].decode()) == code and (code or status < 300), (self.headers, status, body)
        return body


def in_chunks(key, data, mode, algorithm=None, checksum_of=None):
    name, signed = f"x-amz-checksum-{algorithm}", mode.startswith(SIGNED)
    request = Request("PUT", key, headers={
        "x-amz-content-sha256": mode, "x-amz-decoded-content-length": str(len(data)),
        "content-encoding": "aws-chunked", **({"x-amz-trailer": name} if algorithm else {})})
    for chunk in [data[at:at + 65536] for at in range(0, len(data), 65536)] + [b""]:
        request.body += f"{len(chunk):x}".encode()
        if signed:
            signature = request.sign("-PAYLOAD", request.signature, sha256(b""), sha256(chunk))
            request.body += f";chunk-signature={signature}".encode()
        request.body += b"\r\n" + (chunk + b"\r\n" if chunk else b"")
    if algorithm:
        trailer = f"{name}:{base64.b64encode(CHECKSUMS[algorithm](checksum_of or data)).decode()}"
        request.body += f"{trailer}\r\n".encode()
        if signed:
            signature = request.sign("-TRAILER", request.signature, sha256(f"{trailer}\n".encode()))
            request.body += f"x-amz-trailer-signature:{signature}\r\n".encode()
    request.body += b"\r\n"
    return request


def chunked():
    cases = [(data, SIGNED) for data in (b"", SMALL, LARGE)]
    cases += [(LARGE, mode, "crc32") for mode in (SIGNED + "-TRAILER", UNSIGNED_TRAILER)]
    cases += [(SMALL[:1001], UNSIGNED_TRAILER, algorithm) for algorithm in CHECKSUMS]
    for number, (data, *how) in enumerate(cases):
        in_chunks(f"results/{number}", data, *how).expect()
        fetch = Request("GET", f"results/{number}")
        assert fetch.expect() == data and not fetch.reply_headers["content-encoding"], how


def flipped(request, at):
    body = bytearray(request.body)
    body[at] = ord("0") if body[at] != ord("0") else ord("1")
    request.body = bytes(body)
    return request


def damaged():
    for key in "results/new", "results/old":
        for data in SMALL, LARGE:
            flipped(Request("PUT", key, data), -1).expect("XAmzContentSHA256Mismatch")
            for at in 200, -200, -10:
                flipped(in_chunks(key, data, SIGNED), at).expect("SignatureDoesNotMatch")
            flipped(in_chunks(key, data, SIGNED + "-TRAILER", "crc32"), -10).expect("SignatureDoesNotMatch")
            in_chunks(key, data, UNSIGNED_TRAILER, "crc32", checksum_of=b"other").expect("BadDigest")
            short = in_chunks(key, data, SIGNED)
            short.body = short.body[:-1000]
            short.expect("IncompleteBody")
        # The client stops one byte short, and waits to be hung up on.
        cut = Request("PUT", key, LARGE[:-1], {"content-length": str(len(LARGE)),
                                               "x-amz-content-sha256": "UNSIGNED-PAYLOAD"})
        connection = cut.start()
        connection.sock.shutdown(socket.SHUT_WR)
        connection.sock.recv(1)


def signatures():
    key = "results/new"
    Request("PUT", key, access="AKIAOTHER").expect("InvalidAccessKeyId")
    Request("PUT", key, secret="other").expect("SignatureDoesNotMatch")
    Request("PUT", key, age=3600).expect("RequestTimeTooSkewed")
    for change, code in [
        (lambda request: request.headers.pop("authorization"), "AccessDenied"),
        (lambda request: request.headers.update({"x-amz-meta-extra": "unsigned"}), "AccessDenied"),
        (lambda request: request.headers.update({"x-amz-meta-a": "changed"}), "SignatureDoesNotMatch"),
        (lambda request: setattr(request, "target", request.target + "2"), "SignatureDoesNotMatch"),
        (lambda request: setattr(request, "target", request.target + "?tagging"), "SignatureDoesNotMatch"),
        (lambda request: setattr(request, "method", "DELETE"), "SignatureDoesNotMatch"),
    ]:
        request = Request("PUT", key, b"data", {"x-amz-meta-a": "b"})
        change(request)
        request.expect(code)


def limits():
    Request("PUT", "a", headers={"x-amz-meta-a": "x" * 17000}).expect("RequestHeaderSectionTooLarge")
    Request("PUT", "a" * 1025).expect("InvalidRequest")
    Request("POST", "", b" " * (5 << 20), query="delete=").expect("EntityTooLarge")
    many = b"<Delete>" + b"<Object><Key>results/big</Key></Object>" * 1001 + b"</Delete>"
    Request("POST", "", many, query="delete=").expect("MalformedXML")
    # The refusal comes before any of the body.
    Request("PUT", "a", headers={"content-length": str(1 << 40)}).expect("EntityTooLarge")
    Request("GET", "results/big", headers={"range": "bytes=0-9"}).expect("EntityTooLarge")
    upload = re.search(rb"<UploadId>(.*?)<", Request("POST", "a", query="uploads=").expect())[1].decode()
    for number, code in (1, None), (1, None), (2, "EntityTooLarge"):
        Request("PUT", "a", b"x" * 3000, query=f"partNumber={number}&uploadId={upload}").expect(code)


def paths():
    for key in ("results/../elsewhere/precious", "results/%2E%2E/elsewhere/precious",
                "results%2Fprivate%2Fkey", "results/./private/key", "/elsewhere/precious"):
        Request("GET", key).expect("AccessDenied")
        Request("DELETE", key).expect("AccessDenied")
        Request("PUT", "results/copy", headers={"x-amz-copy-source": f"{BUCKET}/{key}"}).expect("AccessDenied")
    Request("DELETE", "results/a%00b").expect("InvalidRequest")
    Request("GET", "", query="prefix=results%2F&prefix=elsewhere%2F").expect("InvalidRequest")


def get(key):
    print(Request("GET", key).send())


def put(key):
    Request("PUT", key, LARGE).expect()


def delete(key):
    print(Request("DELETE", key).send())


globals()[sys.argv[1]](*sys.argv[2:])
