# SPDX-License-Identifier: MIT
"""Reaches a test server without belay.

Usage: client.py s3|fds PORT ACCESS_KEY SECRET BUCKET COMMAND [ARGUMENT...]
"""
import base64
import hashlib
import hmac
import http.client
import json
import os
import sys
import time
import urllib.parse
import xml.etree.ElementTree

PREFIXED = ("meta-", "server-side-", "storage-class", "tagging")


def quote(text, safe=""):
    return urllib.parse.quote(os.fsencode(text), safe=safe)


def encode_query(query):
    return "&".join(f"{name}={quote(value)}" for name, value in sorted(query.items()))


class Client:
    def __init__(self, port, access_key, secret, bucket):
        self.host = f"127.0.0.1:{port}"
        self.connection = http.client.HTTPConnection(self.host)
        self.access_key, self.secret, self.bucket = access_key, secret, bucket

    def send(self, method, key="", query=None, body=b"", headers=None):
        path = "/" + self.bucket + ("/" + key if key else "") if self.bucket else "/"
        query, headers = query or {}, dict(headers or {})
        self.sign(method, path, query, headers, body)
        target = quote(path, "/") + ("?" + encode_query(query) if query else "")
        self.connection.request(method, target, body, headers)
        reply = self.connection.getresponse()
        data = reply.read()
        if reply.status >= 300:
            sys.exit(f"{method} {target}: {reply.status} {data.decode(errors='replace')}")
        return reply, data

    def create(self):
        self.send("PUT")

    def put(self, key, file, *lines):
        headers = dict(line.split(": ", 1) for line in lines)
        headers = {
            self.PREFIX + name if name.startswith(PREFIXED) else name: os.fsencode(value).decode("latin-1")
            for name, value in headers.items()
        }
        with open(file, "rb") as stream:
            self.send("PUT", key, body=stream.read(), headers=headers)

    def get(self, key):
        sys.stdout.buffer.write(self.send("GET", key)[1])

    def headers(self, key):
        for name, value in sorted((n.lower(), v) for n, v in self.describe(key).getheaders()):
            sys.stdout.buffer.write(f"{name.removeprefix(self.PREFIX)}: {value}\n".encode("latin-1"))


class S3(Client):
    PREFIX = "x-amz-"
    service = "s3"

    def sign(self, method, path, query, headers, body):
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{now[:8]}/us-east-1/{self.service}/aws4_request"
        digest = hashlib.sha256(body).hexdigest()
        headers.update({"host": self.host, "x-amz-date": now, "x-amz-content-sha256": digest})
        names = sorted(headers)
        lines = [f"{name}:{' '.join(filter(None, headers[name].split(' ')))}" for name in names]
        request = [method, quote(path, "/"), encode_query(query), *lines, "", ";".join(names), digest]
        hashed = hashlib.sha256("\n".join(request).encode("latin-1")).hexdigest()
        key = b"AWS4" + self.secret.encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashed}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={self.access_key}/{scope}, "
            f"SignedHeaders={';'.join(names)}, Signature={key.hex()}"
        )

    def document(self, *request, **options):
        return xml.etree.ElementTree.fromstring(self.send(*request, **options)[1])

    def describe(self, key):
        return self.send("HEAD", key)[0]

    def listing(self):
        query = {"list-type": "2", "encoding-type": "url"}
        while True:
            page = self.document("GET", query=query)
            for key in page.iterfind("{*}Contents/{*}Key"):
                yield urllib.parse.unquote_plus(key.text)
            if page.findtext("{*}IsTruncated") != "true":
                return
            query["continuation-token"] = page.findtext("{*}NextContinuationToken")

    def keys(self):
        for key in self.listing():
            print(key)

    def contents(self):
        for key in self.listing():
            print(key, hashlib.md5(self.send("GET", key)[1]).hexdigest())

    def uploads(self):
        for key in self.document("GET", query={"uploads": ""}).iterfind("{*}Upload/{*}Key"):
            print(key.text)

    def tags(self, key):
        tags = self.document("GET", key, {"tagging": ""}).iterfind("{*}TagSet/{*}Tag")
        print(*sorted(f"{tag.findtext('{*}Key')}={tag.findtext('{*}Value')}" for tag in tags))

    def versioning(self, status):
        body = f"<VersioningConfiguration><Status>{status}</Status></VersioningConfiguration>"
        self.send("PUT", query={"versioning": ""}, body=body.encode())

    def delete(self, key):
        self.send("DELETE", key)

    def session(self):
        self.service, self.bucket = "sts", ""
        form = {"content-type": "application/x-www-form-urlencoded"}
        reply = self.document("POST", body=b"Action=AssumeRole&Version=2011-06-15", headers=form)
        names = "AccessKeyId", "SecretAccessKey", "SessionToken"
        print(*(reply.findtext(".//{*}" + name) for name in names))


class Fds(Client):
    PREFIX = "x-xiaomi-"

    def sign(self, method, path, query, headers, body):
        headers["date"] = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime())
        lines = [method, "", headers.get("content-type", ""), headers["date"]]
        lines += [f"{name}:{headers[name]}" for name in sorted(headers) if name.startswith(self.PREFIX)]
        resource = path + "".join("?" + name for name in query if name in ("metadata", "uploads"))
        message = "\n".join([*lines, ""]).encode("latin-1") + os.fsencode(resource)
        signature = base64.b64encode(hmac.digest(self.secret.encode(), message, "sha1"))
        headers["authorization"] = f"Galaxy-V2 {self.access_key}:{signature.decode()}"

    def describe(self, key):
        return self.send("GET", key, {"metadata": ""})[0]

    def keys(self):
        query = {"prefix": "", "delimiter": ""}
        while True:
            page = json.loads(self.send("GET", query=query)[1])
            for entry in page["objects"]:
                print(entry["name"])
            if not page["truncated"]:
                return
            query["marker"] = page["nextMarker"]

    def uploads(self):
        for key in json.loads(self.send("GET", query={"uploads": ""})[1]):
            print(key)


if __name__ == "__main__":
    client = {"s3": S3, "fds": Fds}[sys.argv[1]](*sys.argv[2:6])
    getattr(client, sys.argv[6])(*sys.argv[7:])
