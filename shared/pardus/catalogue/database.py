"""Opening SQLite or PostgreSQL, and bringing the schema up to date."""

from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, Select, create_engine, event, make_url, text
from sqlalchemy.orm import InstrumentedAttribute, Session

from pardus.errors import PardusError


def connect(url: str | URL) -> Engine:
    if make_url(url).get_backend_name() != "sqlite":
        return create_engine(url, pool_pre_ping=True, hide_parameters=True)
    engine = create_engine(
        url, connect_args={"timeout": 600, "isolation_level": None}, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")
        # SQLite's own knows only ASCII.
        connection.create_function("lower", 1, lambda text: text and text.lower())

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads before it writes must hold the write lock from its start.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


def migrate(engine: Engine) -> None:
    """Create or upgrade the schema, in one transaction. Several processes may call it at once."""
    config = Config()
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    with engine.execution_options(writing=True).begin() as connection:
        if engine.dialect.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('pardus.migrate'))"))
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise PardusError(f"this catalogue needs a newer Pardus ({error})") from error


def chunks[T](items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Split values into lists short enough for SQL's IN."""
    return map(list, batched(items, size, strict=False))


def rows_in(
    db: Session,
    query: Select[*tuple[Any, ...]],
    column: InstrumentedAttribute[Any],
    values: Iterable[Any],
) -> list[Any]:
    """Return a query's rows whose column has one of any number of values."""
    results = (db.execute(query.where(column.in_(chunk))) for chunk in chunks(values))
    return [row for result in results for row in result.all()]


def values_in[T](
    db: Session, query: Select[T], column: InstrumentedAttribute[Any], values: Iterable[Any]
) -> list[T]:
    """`rows_in` for a query of one column or one table."""
    return [value for (value,) in rows_in(db, query, column, values)]
