"""The part of a project's graph that a change can affect."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session, joinedload

from pardus.arrays import Floats, Ints
from pardus.catalogue.database import chunks, rows_in, values_in
from pardus.catalogue.tables import ACTIVE, Decision, Pair, Sighting
from pardus.clustering.graph import LINK
from pardus.pipeline.bursts import load_tracks
from pardus.pipeline.given import rivals


@dataclass(frozen=True)
class Graph:
    """Sightings, and what joins or parts them as pairs of positions in `nodes`."""

    nodes: list[Sighting]
    pairs: Ints
    probabilities: Floats
    must_link: Ints
    cannot_link: Ints


def closure(db: Session, seeds: Iterable[int]) -> set[int]:
    """Return all that the seeds reach through flanks, bursts and "same" decisions.

    Likely pairs are followed only from sightings with no flank. In a large survey they would
    chain most flanks together.
    """
    reached: set[int] = set()
    flanks: set[int | None] = {None}
    frontier = set(seeds)
    same = Decision.standing & (Decision.verdict == "same")
    while frontier:
        reached |= frontier
        placed = rows_in(db, select(Sighting.id, Sighting.flank_id), Sighting.id, frontier)
        new = {flank for _, flank in placed} - flanks
        flanks |= new
        found = set(values_in(db, select(Sighting.id), Sighting.flank_id, new))
        found |= _across(db, Decision, same, frontier)
        found |= neighbours(db, [sighting for sighting, flank in placed if flank is None])
        found.update(*load_tracks(db, frontier))
        frontier = found - reached
    return reached


def neighbours(db: Session, ids: Collection[int]) -> set[int]:
    """Return the sightings that share a likely pair with one of these."""
    return _across(db, Pair, Pair.probability >= LINK, ids)


def load_sightings(db: Session, ids: Collection[int]) -> list[Sighting]:
    """Load sightings in an order that their content alone decides, whatever order they came in."""
    found = values_in(db, select(Sighting).options(joinedload(Sighting.photo)), Sighting.id, ids)
    return sorted(found, key=lambda sighting: (sighting.photo.sha256, sighting.box))


def is_ready(sighting: Sighting) -> bool:
    return sighting.status in ACTIVE and sighting.scored_with is not None


def load_graph(db: Session, nodes: list[Sighting]) -> Graph:
    position = {sighting.id: index for index, sighting in enumerate(nodes)}
    pairs, probabilities = _among(db, Pair, select(Pair.probability), position)
    said, verdicts = _among(
        db, Decision, select(Decision.verdict).filter_by(standing=True), position
    )
    same, parted = (said[np.isin(verdicts, kinds)] for kinds in ("same", ("different", "linked")))
    frames: dict[int, list[int]] = {}
    for index, sighting in enumerate(nodes):
        frames.setdefault(sighting.photo_id, []).append(index)
    together = [(a, b) for frame in frames.values() for a in frame for b in frame if a < b]
    together += rivals(nodes, np.vstack([pairs[probabilities >= LINK], same]))
    apart = np.vstack([np.array(together, np.int64).reshape(-1, 2), parted])
    return Graph(nodes, pairs, probabilities, must_link=same, cannot_link=apart)


def _among(
    db: Session, table: type[Pair | Decision], value: Select[Any], position: dict[int, int]
) -> tuple[Ints, NDArray[Any]]:
    """Return the rows with both ends in `position`: their sorted positions (m, 2), and values."""
    query = value.add_columns(table.first_id, table.second_id)
    values = []
    ends: list[int] = []
    for chunk in chunks(position):
        for found, first, second in rows_in(db, query, table.first_id, chunk):
            if second in position:
                values.append(found)
                ends += position[first], position[second]
    pairs = np.sort(np.array(ends, np.int64).reshape(-1, 2), axis=1)
    order = np.lexsort(pairs.T[::-1])
    return pairs[order], np.array(values)[order]


def _across(
    db: Session, table: type[Pair | Decision], joins: ColumnElement[bool], ids: Collection[int]
) -> set[int]:
    a, b = table.first_id, table.second_id
    ways = (a, b), (b, a)
    return {end for near, far in ways for end in values_in(db, select(far).where(joins), near, ids)}
