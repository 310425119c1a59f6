"""What the gateway's groups of RPCs share: finding what a request names, and paging."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import grpc
from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from pardus.catalogue.names import resolve
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import Flank, Individual, Photo, Project, Sighting
from pardus.errors import NotFound, PardusError
from pardus_services.gateway.reconciler import Reconciler
from pardus_services.runtime import guard
from pardus_services.runtime.backends import Backends

type Context = grpc.ServicerContext
PAGE, LARGEST_PAGE = 100, 1000
SHA256, NUMBER = "[0-9a-f]{64}", "[0-9]{1,18}"  # 18 digits fit in an ID


class Calls:
    """Each method here is confined to the project that the caller's token was checked for."""

    def __init__(self, backends: Backends, reconciler: Reconciler) -> None:
        self.backends, self.workspace, self.reconciler = backends, backends.workspace, reconciler

    @contextmanager
    def reading(self) -> Iterator[tuple[Session, Project]]:
        with self.workspace.reading() as db:
            yield db, get_project(db, guard.project())

    @contextmanager
    def writing(self) -> Iterator[tuple[Session, Project]]:
        """Change the project, then queue whatever that has made owed."""
        with self.changing() as project_id, self.workspace.writing(project_id) as db:
            yield db, get_project(db, project_id)

    @contextmanager
    def changing(self) -> Iterator[str]:
        """Like `writing`, around a function that opens its own transaction."""
        with self.reading() as (_, project):
            project_id = project.id
        yield project_id
        self.reconciler.changed(project_id)


def item(name: str, collection: str, pattern: str = "[^/]+") -> str:
    """Return the last part of a resource's name, which must be in the caller's project."""
    prefix = f"projects/{guard.project()}/{collection}/"
    if not (name.startswith(prefix) and re.fullmatch(pattern, name.removeprefix(prefix))):
        raise PardusError(f"{name!r} does not name one of {prefix}")
    return name.removeprefix(prefix)


def find_photo(db: Session, name: str) -> Photo:
    query = select(Photo).filter_by(project_id=guard.project(), present=True)
    if (photo := db.scalar(query.filter_by(sha256=item(name, "photos", SHA256)))) is None:
        raise NotFound(f"there is no photo {name}")
    return photo


def find_sighting(db: Session, name: str) -> Sighting:
    query = standing_sightings().filter_by(id=int(item(name, "sightings", NUMBER)))
    if (sighting := db.scalar(query)) is None:
        raise NotFound(f"there is no sighting {name}")
    return sighting


def standing_sightings() -> Select[Sighting]:
    return (
        select(Sighting).filter_by(project_id=guard.project()).where(Sighting.status != "retired")
    )


def find_named[Named: (Flank, Individual)](db: Session, kind: type[Named], name: str) -> Named:
    code = item(name, "flanks" if kind is Flank else "individuals")
    return resolve(db, kind, guard.project(), code)


class Paged(Protocol):
    @property
    def page_size(self) -> int: ...
    @property
    def page_token(self) -> str: ...


def page[Row](
    db: Session,
    query: Select[Row],
    key: InstrumentedAttribute[int] | InstrumentedAttribute[str],
    request: Paged,
) -> tuple[list[Row], str]:
    """Return the rows after the token's, and the next token. New rows shift nothing."""
    size = bounded(request.page_size)
    if token := request.page_token:
        query = query.where(key > (position(token) if key.type.python_type is int else token))
    rows = list(db.scalars(query.order_by(key).limit(size + 1)))
    return rows[:size], str(getattr(rows[size - 1], key.key)) if len(rows) > size else ""


def bounded(wanted: int, usual: int = PAGE, most: int = LARGEST_PAGE) -> int:
    if wanted < 0:
        raise PardusError("a limit or page size cannot be negative")
    return min(wanted or usual, most)


def position(token: str) -> int:
    if not re.fullmatch(NUMBER, token):
        raise PardusError(f"{token!r} is not a token that this server gave")
    return int(token)
