"""What differs between a laptop and the gateway."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pardus.catalogue.tables import Photo
from pardus.pipeline.search import Candidate, Subject


@dataclass(frozen=True)
class Visitor:
    who: str  # the name that decisions are recorded under
    grants: frozenset[str]  # some of upload, read, review and admin
    project_id: str | None = None  # none for every project


class Host(Protocol):
    """Called from worker threads. Raising PardusError shows its message to the visitor."""

    def authenticate(self, secret: str) -> Visitor | None:
        """Say whose secret this is. Every request asks again."""

    def upload(self, project_id: str, path: str, data: bytes) -> None:
        """Take a photo in, and see that it is processed."""

    def submit(self, project_id: str, photos: Sequence[Photo]) -> None:
        """The project has changed: see that these photos, and it, get what they are owed."""

    def search(
        self, project_id: str, data: bytes
    ) -> tuple[str, list[tuple[Subject, list[Candidate]]]]:
        """Return what a photo shows, and each animal in it with its candidates."""
