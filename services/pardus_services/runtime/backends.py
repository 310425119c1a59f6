"""PostgreSQL, S3 and NATS: reaching them, preparing them, and knowing when they are away."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy.exc
from alembic.script import ScriptDirectory
from sqlalchemy import Engine, event, text

from pardus.catalogue import migrations
from pardus.catalogue.database import connect, migrate
from pardus.errors import PardusError
from pardus.pipeline.workspace import Workspace
from pardus.storage.s3 import S3Store
from pardus_services.runtime import metrics, tokens
from pardus_services.runtime.queue import Queue
from pardus_services.runtime.settings import DatabaseSettings, Settings, StoreSettings

# Errors that say nothing about the request or job at hand.
OUTAGES = (
    ConnectionError,
    sqlalchemy.exc.OperationalError,
    sqlalchemy.exc.InterfaceError,
    sqlalchemy.exc.TimeoutError,
)
AWAY = "a server behind this service is away; try again shortly"
SESSION = {
    # Without these, a worker whose machine vanishes keeps its project locked for two hours.
    "tcp_keepalives_idle": 30,
    "tcp_keepalives_interval": 10,
    "tcp_keepalives_count": 3,
    "tcp_user_timeout": 60_000,
    # Nearly all photos are done, so a plan made for any stage would scan them all.
    "plan_cache_mode": "force_custom_plan",
}


@contextmanager
def open_database(settings: DatabaseSettings) -> Iterator[Engine]:
    """For an operator's command, whose errors are one line."""
    engine = connect(settings.database)
    try:
        if fault := schema_fault(engine):
            raise PardusError(fault)
        yield engine
    except sqlalchemy.exc.DBAPIError as error:
        raise PardusError(f"the database failed: {first_line(error)}") from None


def open_store(settings: StoreSettings) -> S3Store:
    return S3Store(
        str(settings.s3_url),
        settings.s3_bucket,
        access_key=settings.s3_access_key.get_secret_value(),
        secret_key=settings.s3_secret_key.get_secret_value(),
        region=settings.s3_region,
        ca_file=settings.s3_ca_file,
    )


@cache
def _revisions() -> list[str]:
    """List the schema's revisions, this release's first."""
    scripts = ScriptDirectory(Path(migrations.__file__).parent)
    return [script.revision for script in scripts.walk_revisions()]


def schema_fault(engine: Engine) -> str | None:
    with engine.connect() as connection:
        try:
            revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
        except sqlalchemy.exc.ProgrammingError:
            revision = None
    if revision == _revisions()[0]:
        return None
    if revision is None or revision in _revisions():
        return "the database's schema is missing or older than this release; run `pardus setup`"
    return "the database belongs to a newer release of Pardus; upgrade this one"


class Backends:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.workspace = Workspace(connect(settings.database), self.store)
        event.listen(self.workspace.engine, "connect", _configure)
        self.queue = Queue(settings)
        self.stopping = threading.Event()

    def close(self) -> None:
        self.queue.close()
        self.workspace.engine.dispose()

    def faults(self) -> dict[str, str]:
        """Check each dependency, and say what is wrong with those that fail."""
        checks: dict[str, Callable[[], None]] = {
            "database": self._check_database,
            "store": self.store.check,
            "queue": self.queue.check,
        }
        faults = {}
        for name, check in checks.items():
            try:
                check()
            except Exception as error:
                faults[name] = first_line(error)
            metrics.dependency_up.labels(name).set(name not in faults)
        return faults

    def _check_database(self) -> None:
        if fault := schema_fault(self.workspace.engine):
            raise ConnectionError(fault)

    def wait_until_healthy(self) -> bool:
        """Wait out an outage. Return False if the service was told to stop first."""
        while not self.stopping.wait(0.5):
            if not self.faults():
                return True
        return False

    def set_up(self, patience: float) -> None:
        """Make or upgrade the schema, bucket and queue, waiting for servers that are starting."""
        deadline = time.monotonic() + patience
        steps: dict[str, Callable[[], None]] = {
            "database": self._create_database,
            "store": self.store.create,
            "queue": self.queue.create,
        }
        for name, step in steps.items():
            while True:
                try:
                    step()
                    break
                except OUTAGES as error:
                    if time.monotonic() > deadline or self.stopping.wait(0.2):
                        raise PardusError(
                            f"cannot set up the {name}: {first_line(error)}"
                        ) from None

    def _create_database(self) -> None:
        migrate(self.workspace.engine)
        if secret := self.settings.admin_token:
            tokens.adopt(self.workspace.engine, secret.get_secret_value())


def _configure(connection: Any, _: Any) -> None:
    connection.execute("; ".join(f"SET {name} = {value}" for name, value in SESSION.items()))
    connection.commit()


def first_line(error: BaseException) -> str:
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
