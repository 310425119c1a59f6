"""Blobs as objects in an S3 bucket, through plain calls that every S3 server has."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import certifi
import urllib3
from minio import Minio
from minio.error import MinioException, S3Error

from pardus.storage.base import MissingBlob

ONE_PART = 2**30  # A killed multipart upload would leave parts that nothing lists.
# `connect` also bounds the sending of a body. A MinIO that is starting may never answer a request.
TIMEOUT = urllib3.Timeout(connect=30, read=15)


class StoreUnavailable(ConnectionError):
    """The server cannot be reached or refuses us. Nothing is known about the blob."""


class S3Store:
    """`url` is http(s)://host[:port]. Safe to share between threads."""

    def __init__(
        self,
        url: str,
        bucket: str,
        *,
        access_key: str,
        secret_key: str,
        region: str = "us-east-1",
        ca_file: Path | None = None,
    ) -> None:
        address = urlsplit(url)
        self.bucket = bucket
        self._client = Minio(
            endpoint=address.netloc,
            access_key=access_key,
            secret_key=secret_key,
            secure=address.scheme == "https",
            region=region,
            http_client=urllib3.PoolManager(
                maxsize=32,
                timeout=TIMEOUT,
                retries=urllib3.Retry(2, backoff_factor=0.2, status_forcelist=[500, 502, 503, 504]),
                ca_certs=str(ca_file or certifi.where()),
            ),
        )

    def create(self) -> None:
        """Make the bucket unless it exists."""
        with _translated():
            try:
                if not self._client.bucket_exists(bucket_name=self.bucket):
                    self._client.make_bucket(bucket_name=self.bucket)
            except S3Error as error:
                if error.code not in ("BucketAlreadyOwnedByYou", "BucketAlreadyExists"):
                    raise

    def check(self) -> None:
        """Raise StoreUnavailable unless the bucket can be reached."""
        with _translated():
            if not self._client.bucket_exists(bucket_name=self.bucket):
                raise StoreUnavailable(f"there is no bucket {self.bucket}; run `pardus setup`")

    def put(self, key: str, data: bytes) -> None:
        with _translated():
            self._client.put_object(
                bucket_name=self.bucket,
                object_name=key,
                data=io.BytesIO(data),
                length=len(data),
                part_size=ONE_PART,
            )

    def get(self, key: str) -> bytes:
        with _translated():
            try:
                response = self._client.get_object(bucket_name=self.bucket, object_name=key)
            except S3Error as error:
                if error.code == "NoSuchKey":
                    raise MissingBlob(key) from None
                raise
            try:
                return response.read()
            finally:
                response.close()
                response.release_conn()

    def delete(self, key: str) -> None:
        with _translated():
            self._client.remove_object(bucket_name=self.bucket, object_name=key)

    def keys(self, prefix: str) -> Iterator[str]:
        with _translated():
            found = self._client.list_objects(
                bucket_name=self.bucket, prefix=prefix, recursive=True
            )
            yield from (item.object_name for item in found if item.object_name and not item.is_dir)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (MinioException, urllib3.exceptions.HTTPError) as error:
        raise StoreUnavailable(f"the object store failed: {error}") from error
