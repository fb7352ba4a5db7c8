# SPDX-License-Identifier: MIT
"""boto3, as a script of an agent would use it. The bucket is $BUCKET."""
import os
import pathlib
import sys

import boto3
from botocore.exceptions import ClientError

s3 = boto3.client("s3")
BUCKET = os.environ["BUCKET"]
PART = b"p" * (5 << 20)


def call(operation, key=None, **options):
    return getattr(s3, operation)(Bucket=BUCKET, **({"Key": key} if key else {}), **options)


def fails(code, *request, **options):
    try:
        call(*request, **options)
    except ClientError as error:
        assert error.response["Error"]["Code"] == code, error.response
        return error.response["Error"]["Message"]
    raise AssertionError(f"{request} should have failed")


def keys(prefix, operation="list_objects_v2", **options):
    pages = s3.get_paginator(operation).paginate(Bucket=BUCKET, Prefix=prefix, **options)
    return [item["Key"] for page in pages for item in page.get("Contents", [])]


def read(key, **options):
    return call("get_object", key, **options)["Body"].read()


def sync(directory, prefix):
    files = {prefix + str(path.relative_to(directory)): path
             for path in pathlib.Path(directory).rglob("*") if path.is_file() and path.suffix != ".tmp"}
    stale = [key for key in keys(prefix) if key not in files and not key.endswith(".tmp")]
    for key, path in files.items():
        s3.upload_file(str(path), BUCKET, key)
    assert "Errors" not in call("delete_objects", Delete={"Objects": [{"Key": key} for key in stale]})


def delete(key):
    call("delete_object", key)


def retag(key):
    call("put_object_tagging", key, Tagging={"TagSet": [{"Key": name, "Value": "new"} for name in "ab"]})


def check_listings():
    for key in "results/a b+c", "results/z/1":
        call("put_object", key, Body=b"x")
    assert [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]] == [BUCKET]
    assert call("head_bucket")["BucketRegion"] == "us-east-1"
    assert call("get_bucket_location")["LocationConstraint"] is None
    for operation in "list_objects", "list_objects_v2":
        assert keys("results/", operation, PaginationConfig={"PageSize": 1}) == ["results/a b+c", "results/z/1"]
        assert call(operation, Prefix="results/", Delimiter="/")["CommonPrefixes"] == [{"Prefix": "results/z/"}]
        assert "is allowed" in fails("AccessDenied", operation)
    assert call("list_objects_v2", Prefix="results/")["KeyCount"] == 2
    hidden = call("list_objects", Prefix="results/", Marker="results/b", MaxKeys=1)
    assert "Contents" not in hidden and "one" not in hidden["NextMarker"], hidden
    hidden = call("list_objects_v2", Prefix="results/", StartAfter="results/b", MaxKeys=1)
    token = hidden["NextContinuationToken"]
    assert token == "belay-after:results/private/%F4%8F%BF%BF", hidden
    rest = call("list_objects_v2", Prefix="results/", StartAfter="results/b", ContinuationToken=token)
    assert [item["Key"][:10] for item in rest["Contents"]] == ["results/z/"], rest


def check_reads():
    key = "results/read"
    etag = call("put_object", key, Body=b"0123456789", Metadata={"a": "b", "empty": ""}, ContentType="x/y")["ETag"]
    head = call("head_object", key)
    assert (head["ContentLength"], head["ContentType"], head["Metadata"]["a"]) == (10, "x/y", "b"), head
    assert read(key, Range="bytes=2-4", IfMatch=etag) == b"234"
    assert call("get_object", key, ResponseContentType="a/b")["ContentType"] == "a/b"
    fails("304", "get_object", key, IfNoneMatch=etag)
    fails("PreconditionFailed", "get_object", key, IfMatch='"other"')
    fails("InvalidRange", "get_object", key, Range="bytes=20-")
    fails("NoSuchKey", "get_object", "results/missing")
    fails("404", "head_object", "results/missing")
    assert "is denied" in fails("AccessDenied", "get_object", "results/private/one")


def check_writes():
    key = "results/write"
    fails("NoSuchKey", "put_object", key, Body=b"", IfMatch='"other"')
    etag = call("put_object", key, Body=b"first", IfNoneMatch="*", ChecksumAlgorithm="SHA256")["ETag"]
    assert "ChecksumSHA256" in call("head_object", key, ChecksumMode="ENABLED")
    fails("PreconditionFailed", "put_object", key, Body=b"second", IfNoneMatch="*")
    fails("PreconditionFailed", "put_object", key, Body=b"second", IfMatch='"other"')
    fails("BadDigest", "put_object", key, Body=b"second", ContentMD5="1B2M2Y8AsgTpgAmY7PhCfg==")
    call("put_object", key, Body=PART, IfMatch=etag)
    call("copy_object", "results/copy é+", CopySource={"Bucket": BUCKET, "Key": key})
    call("copy_object", key, CopySource={"Bucket": BUCKET, "Key": "results/copy é+"},
         MetadataDirective="REPLACE", ContentType="new/type")
    assert read(key) == PART and call("head_object", key)["ContentType"] == "new/type"
    fails("AccessDenied", "copy_object", key, CopySource={"Bucket": BUCKET, "Key": "results/private/one"})
    fails("AccessDenied", "copy_object", key, CopySource={"Bucket": "another", "Key": key})
    call("put_object", "results/marker/")
    assert keys("results/marker") == ["results/marker/"]
    call("delete_object", "results/marker/")
    assert keys("results/marker") == []


def check_tags():
    key, tags = "results/tagged", [{"Key": "k", "Value": "v"}]
    call("put_object", key, Body=b"x", Tagging="old=tag")
    call("put_object_tagging", key, Tagging={"TagSet": tags})
    assert call("get_object_tagging", key)["TagSet"] == tags
    call("delete_object_tagging", key)
    assert call("get_object_tagging", key)["TagSet"] == []


def check_multipart():
    key = "results/parts"
    upload = {"UploadId": call("create_multipart_upload", key)["UploadId"]}
    first = call("upload_part_copy", key, PartNumber=1, CopySource=f"{BUCKET}/results/write", **upload)
    second = call("upload_part", key, PartNumber=2, Body=b"end", **upload)
    assert len(call("list_parts", key, **upload)["Parts"]) == 2
    assert [item["Key"] for item in call("list_multipart_uploads", Prefix=key)["Uploads"]] == [key]
    parts = [{"PartNumber": 1, "ETag": first["CopyPartResult"]["ETag"]}, {"PartNumber": 2, "ETag": second["ETag"]}]
    call("complete_multipart_upload", key, MultipartUpload={"Parts": parts}, **upload)
    assert read(key) == PART + b"end"
    call("abort_multipart_upload", key, UploadId=call("create_multipart_upload", key)["UploadId"])
    assert "did not begin" in fails("AccessDenied", "abort_multipart_upload", key, UploadId="another")


def check_deletes():
    names = "results/read", "results/missing", "results/private/one", "results/z"
    objects = [{"Key": key} for key in names] + [{"Key": "results/write", "VersionId": "1"}]
    reply = call("delete_objects", Delete={"Objects": objects})
    assert [item["Key"] for item in reply["Deleted"]] == ["results/read", "results/missing", "results/z"], reply
    assert [item["Key"] for item in reply["Errors"]] == ["results/private/one", "results/write"], reply
    call("delete_object", "results/missing")
    assert keys("results/read") == [] and keys("results/z") == ["results/z/1"]


def check_the_rest():
    for operation, key, options in [
        ("delete_bucket", None, {}),
        ("create_bucket", None, {}),
        ("put_bucket_policy", None, {"Policy": "{}"}),
        ("put_bucket_versioning", None, {"VersioningConfiguration": {"Status": "Suspended"}}),
        ("delete_bucket_lifecycle", None, {}),
        ("list_object_versions", None, {}),
        ("delete_object", "results/write", {"VersionId": "null"}),
        ("put_object_acl", "results/write", {"ACL": "public-read"}),
        ("put_object", "results/write", {"ACL": "public-read"}),
        ("put_object", "results/write", {"ObjectLockLegalHoldStatus": "ON"}),
    ]:
        assert "ask the user" in fails("AccessDenied", operation, key, **options).lower()
    assert read("results/write") == PART


def operations():
    for check in check_listings, check_reads, check_writes, check_tags, check_multipart, check_deletes, check_the_rest:
        check()


globals()[sys.argv[1]](*sys.argv[2:])
