"""What a blob store provides."""

from collections.abc import Iterator
from typing import Protocol


class MissingBlob(KeyError):
    """Nothing is stored under the key."""


class BlobStore(Protocol):
    """Bytes under slash-separated keys. No key is a prefix folder of another."""

    def put(self, key: str, data: bytes) -> None:
        """Store durably. A reader sees the whole blob or none of it."""

    def get(self, key: str) -> bytes:
        """Return the blob, or raise MissingBlob."""

    def delete(self, key: str) -> None:
        """Remove the blob if it is there."""

    def keys(self, prefix: str) -> Iterator[str]:
        """Yield the keys below `prefix`, which is empty or ends with a slash."""
