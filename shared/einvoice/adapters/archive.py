"""The write-once bucket."""

from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Literal

from botocore.exceptions import ClientError

from einvoice.domain.entry import Stored
from einvoice.domain.failure import FailureError, Kind

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

RetentionMode = Literal["GOVERNANCE", "COMPLIANCE"]
CONTENT_TYPES = {"json": "application/json", "xml": "application/xml", "pdf": "application/pdf"}


class Archive:
    def __init__(self, client: "S3Client", bucket: str, mode: RetentionMode) -> None:
        self._client = client
        self._bucket = bucket
        self._mode = mode

    def put(self, folder: str, extension: str, content: bytes) -> Stored:
        """The key holds the hash. So two runs never compete for a key, and a repeated put finds its own bytes."""
        digest = sha256(content)
        key = f"{folder}/{digest.hexdigest()}.{extension}"
        try:
            version = self._create(key, CONTENT_TYPES[extension], content, digest.digest())
        except ClientError as error:
            if error.response["Error"]["Code"] != "PreconditionFailed":
                raise
            found = self._client.get_object(Bucket=self._bucket, Key=key)
            _verified(key, found["Body"].read(), digest.hexdigest())
            version = found["VersionId"]
        return Stored(key=key, version=version, sha256=digest.hexdigest(), size=len(content))

    def get(self, file: Stored) -> bytes:
        found = self._client.get_object(Bucket=self._bucket, Key=file.key, VersionId=file.version)
        return _verified(file.key, found["Body"].read(), file.sha256)

    def retain(self, file: Stored, until: datetime) -> None:
        self._client.put_object_retention(
            Bucket=self._bucket,
            Key=file.key,
            VersionId=file.version,
            Retention={"Mode": self._mode, "RetainUntilDate": until},
        )

    def link(self, file: Stored, file_name: str, seconds: int) -> str:
        """A signed download, for a file that is too large for a function's response. `file_name` is ASCII."""
        request = {"Bucket": self._bucket, "Key": file.key, "VersionId": file.version}
        disposition = {"ResponseContentDisposition": f'attachment; filename="{file_name}"'}
        return self._client.generate_presigned_url("get_object", request | disposition, ExpiresIn=seconds)

    def _create(self, key: str, content_type: str, content: bytes, digest: bytes, tries: int = 3) -> str:
        try:
            return self._client.put_object(
                Bucket=self._bucket,
                Key=key,
                Body=content,
                ContentType=content_type,
                ChecksumSHA256=b64encode(digest).decode(),
                IfNoneMatch="*",
            )["VersionId"]
        except ClientError as error:
            # S3 answers 409 to a put that races with another, and asks for a retry. botocore makes none.
            if error.response["Error"]["Code"] != "ConditionalRequestConflict" or tries == 1:
                raise
        return self._create(key, content_type, content, digest, tries - 1)


def _verified(key: str, content: bytes, expected: str) -> bytes:
    if sha256(content).hexdigest() != expected:
        raise FailureError(Kind.PERMANENT, f"The archived file {key} does not match its hash.")
    return content
