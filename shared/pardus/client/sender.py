"""Sending many files to a project, skipping those that it has, and waiting for their results."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pardus.client.connection import Code, ServerError
from pardus.client.gateway import Client
from pardus.errors import UnreadablePhoto
from pardus.photos.files import read_photo
from pardus.v1.gateway_pb2 import CheckPhotosResponse, File

AT_ONCE = 3  # uploads
WINDOW = 200  # files asked about in one call


class Sender:
    """`progress` is called with a step's name, how many files are done, and how many there are."""

    def __init__(
        self,
        client: Client,
        project: str,
        progress: Callable[[str, int, int], None] = lambda *_: None,
    ) -> None:
        self._client, self._project, self._progress = client, project, progress
        self.sent = self.known = 0
        self.refused: list[tuple[str, str]] = []  # each file's name, and why
        self.unread: list[Path] = []  # those of them that could not be read
        self.accepted: list[File] = []

    def send(
        self,
        files: Sequence[tuple[str, Path]],
        *,
        live: bool = False,
        detections: Mapping[str, list[Any]] | None = None,
    ) -> None:
        """Upload files under their names. One that cannot be sent is noted in `refused`."""
        boxes = detections or {}

        def upload(copies: list[tuple[str, Path]]) -> list[File]:
            """Copies go in order, so that the first by name is the original, as in `identify`."""
            accepted = []
            for name, path in copies:
                if (data := self._read(name, path)) is None:
                    continue
                try:
                    photo = self._client.upload(
                        self._project, name, data, live=live, detections=boxes.get(name)
                    )
                    accepted.append(File(sha256=photo.rpartition("/")[2], path=name))
                except ServerError as error:
                    if error.code != Code.INVALID_ARGUMENT:
                        raise
                    self.refused.append((name, str(error)))
            return accepted

        pool = ThreadPoolExecutor(AT_ONCE)
        try:
            for start in range(0, len(files), WINDOW):
                window = files[start : start + WINDOW]
                for accepted in pool.map(upload, self._needed(window, boxes)):
                    self.accepted += accepted
                    self.sent += len(accepted)
                    start += len(accepted)
                    self._progress("sending", start, len(files))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if files:
            self._progress("sending", len(files), len(files))

    def _read(self, name: str, path: Path) -> bytes | None:
        try:
            return read_photo(path)
        except UnreadablePhoto as error:
            self.refused.append((name, str(error)))
            self.unread.append(path)
            return None

    def _needed(
        self, files: Sequence[tuple[str, Path]], boxes: Mapping[str, list[Any]]
    ) -> list[list[tuple[str, Path]]]:
        """Return the files that the project lacks or that bring boxes, with copies together."""
        hashed = [
            (File(sha256=hashlib.sha256(data).hexdigest(), path=name), path)
            for name, path in files
            if (data := self._read(name, path)) is not None
        ]
        states = self._client.check(self._project, [file for file, _ in hashed])
        needed = defaultdict(list)
        for (file, path), state in zip(hashed, states, strict=True):
            if state == CheckPhotosResponse.STATE_MISSING or file.path in boxes:
                needed[file.sha256].append((file.path, path))
            else:
                self.accepted.append(file)
                self.known += 1
        return list(needed.values())

    def wait(self) -> list[str]:
        """Wait until every accepted file is finished. Return the names of those that failed."""
        pending, failed = list(self.accepted), []
        while pending:
            asked, later = pending[:WINDOW], pending[WINDOW:]
            states = list(zip(asked, self._client.check(self._project, asked), strict=True))
            waiting = [file for file, state in states if state == CheckPhotosResponse.STATE_PENDING]
            failed += [f.path for f, state in states if state == CheckPhotosResponse.STATE_FAILED]
            pending = waiting + later
            self._progress("identifying", len(self.accepted) - len(pending), len(self.accepted))
            if waiting:
                time.sleep(0.1 if len(waiting) < 10 else 0.5)
        return failed
