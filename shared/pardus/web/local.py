"""Serving one result folder on loopback, and doing its work in the background."""

import logging
import secrets
import threading
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import func, select
from starlette.middleware.trustedhost import TrustedHostMiddleware

from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import Photo
from pardus.pipeline import intake, search, upkeep
from pardus.pipeline.local import Runner
from pardus.pipeline.workspace import LOCAL_PROJECT
from pardus.results import write_outputs
from pardus.review.history import history
from pardus.web.app import create_app
from pardus.web.guard import log_in
from pardus.web.host import Visitor

LOOPBACK = "127.0.0.1"
# sightings.csv and report.html are rewritten after a pause in the changes. Writing them slows the
# pages, so the pause is longer for a larger result.
QUIET, QUIET_A_PHOTO = 3.0, 0.01  # seconds


class _Closing(Exception):
    """Ends a run between two photos. What is left stays owed."""


class Laptop:
    """The host for one person and one folder. Use it as a context manager."""

    def __init__(self, folder: Path, runner: Runner, who: str) -> None:
        self.folder, self.runner, self.workspace = folder, runner, runner.workspace
        self.visitor = Visitor(who, frozenset(("upload", "read", "review", "admin")), LOCAL_PROJECT)
        self.code, self._secret = secrets.token_urlsafe(24), secrets.token_urlsafe(32)
        self._unspent = threading.Lock()
        self._wake = threading.Event()
        self._closing = self._outdated = False
        self._worker = threading.Thread(target=self._work)

    def __enter__(self) -> Laptop:
        upkeep.renew(self.workspace)
        with self.workspace.reading() as db:
            last = history(db, LOCAL_PROJECT, limit=1)
            made = last[0].made.replace(tzinfo=UTC).timestamp() if last else 0
        table = self.folder / "sightings.csv"  # A killed review may have left it behind.
        self._outdated = not table.exists() or table.stat().st_mtime < made
        self._wake.set()
        self._worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._wake.set()
        self._worker.join()
        self._write()

    def app(self) -> FastAPI:
        app = create_app(self.workspace, self, by_link=True)
        app.add_api_route("/login/{code}", self._enter)
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
        return app

    def authenticate(self, secret: str) -> Visitor | None:
        return self.visitor if _equal(secret, self._secret) else None

    def upload(self, project_id: str, path: str, data: bytes) -> None:
        self.submit(project_id, [intake.upload(self.workspace, project_id, path, data)])

    def submit(self, project_id: str, photos: Sequence[Photo]) -> None:
        self._outdated = True
        self._wake.set()

    def search(
        self, project_id: str, data: bytes
    ) -> tuple[str, list[tuple[search.Subject, list[search.Candidate]]]]:
        with self.workspace.reading() as db:
            project = get_project(db, project_id)
        content, found = search.find_subjects(self.runner.observer(project), data, project.species)
        return content, [(s, search.rank(self.runner.matcher, project_id, s.cutout)) for s in found]

    def _enter(self, request: Request, code: str) -> Response:
        """Trade the link, once, for a cookie. The browser that did so may follow it again."""
        response = RedirectResponse(f"/p/{LOCAL_PROJECT}/", 303)
        if _equal(code, self.code) and self._unspent.acquire(blocking=False):
            return log_in(request, response, self._secret)
        return response

    def _work(self) -> None:
        pause = None
        while not self._closing:
            woken = self._wake.wait(pause)
            self._wake.clear()
            pause = None
            try:
                if not woken:
                    self._write()
                elif not self._closing:
                    self.runner.run(LOCAL_PROJECT, self._progress)
                    pause = self._pause() if self._outdated else None
            except _Closing:
                pass
            except Exception as error:
                logging.getLogger(__name__).error("pardus: %s", error)
                with self.workspace.writing(LOCAL_PROJECT) as db:
                    get_project(db, LOCAL_PROJECT).failure = str(error)[:500]

    def _progress(self, stage: str, done: int, total: int) -> None:
        self._outdated = self._outdated or stage != "clustering"
        if self._closing:
            raise _Closing

    def _pause(self) -> float:
        with self.workspace.reading() as db:
            return QUIET + QUIET_A_PHOTO * (db.scalar(select(func.max(Photo.id))) or 0)

    def _write(self) -> None:
        if self._outdated:
            self._outdated = False
            try:
                write_outputs(self.runner, self.folder)
            except OSError:  # A spreadsheet may hold the file open.
                self._outdated = True
                raise


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
