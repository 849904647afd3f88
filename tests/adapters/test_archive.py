import pytest
from msgspec.structs import replace

from einvoice.domain.failure import FailureError


def test_the_same_bytes_again_make_no_second_version(box):
    assert box.stack.archive.put("events", "json", b"{}") == box.stack.archive.put("events", "json", b"{}")


def test_a_read_gets_the_recorded_version_whatever_was_put_over_it(box):
    file = box.stack.archive.put("events", "json", b"{}")
    box.stack.client("s3").put_object(Bucket="archivebucket", Key=file.key, Body=b"forged")
    assert box.stack.archive.get(file) == b"{}"
    with pytest.raises(FailureError, match="does not match its hash"):
        box.stack.archive.put("events", "json", b"{}")


def test_bytes_that_do_not_match_their_hash_are_refused(box):
    file = box.stack.archive.put("events", "json", b"{}")
    with pytest.raises(FailureError, match="does not match its hash"):
        box.stack.archive.get(replace(file, sha256="0" * 64))
