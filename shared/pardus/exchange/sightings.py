"""sightings.csv: what became of every photo."""

from collections.abc import Iterable
from dataclasses import fields

from pardus.catalogue.queries import Row
from pardus.exchange.tables import write_csv

COLUMNS = [field.name for field in fields(Row)]


def sightings_csv(rows: Iterable[Row]) -> bytes:
    return write_csv(COLUMNS, ([getattr(row, column) for column in COLUMNS] for row in rows))
