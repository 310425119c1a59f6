"""The part of a project's graph that a change can affect."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session, joinedload

from pardus.arrays import Floats, Ints
from pardus.catalogue.database import chunks, rows_in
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
        found = _column(db, select(Sighting.id), Sighting.flank_id, new)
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
    query = select(Sighting).options(joinedload(Sighting.photo))
    found = [s for chunk in chunks(ids) for s in db.scalars(query.where(Sighting.id.in_(chunk)))]
    return sorted(found, key=lambda sighting: (sighting.photo.sha256, sighting.box))


def is_ready(sighting: Sighting) -> bool:
    return sighting.status in ACTIVE and sighting.scored_with is not None


def load_graph(db: Session, nodes: list[Sighting]) -> Graph:
    position = {sighting.id: index for index, sighting in enumerate(nodes)}
    scored: list[tuple[int, int, float]] = []
    decided: list[tuple[int, int, str]] = []
    for chunk in chunks(position):
        pairs = select(Pair.first_id, Pair.second_id, Pair.probability)
        decisions = select(Decision.first_id, Decision.second_id, Decision.verdict)
        scored += db.execute(pairs.where(Pair.first_id.in_(chunk))).all()
        decided += db.execute(
            decisions.where(Decision.first_id.in_(chunk), Decision.standing)
        ).all()

    def edge(first: int, second: int) -> tuple[int, int]:
        return min(position[first], position[second]), max(position[first], position[second])

    edges = sorted((edge(a, b), p) for a, b, p in scored if b in position)
    said = [(edge(a, b), verdict) for a, b, verdict in decided if b in position]
    frames: dict[int, list[int]] = {}
    for index, sighting in enumerate(nodes):
        frames.setdefault(sighting.photo_id, []).append(index)
    together = [(a, b) for frame in frames.values() for a in frame for b in frame if a < b]
    likely = [ends for ends, probability in edges if probability >= LINK]
    together += rivals(nodes, likely + [ends for ends, verdict in said if verdict == "same"])
    return Graph(
        nodes,
        _pairs(ends for ends, _ in edges),
        np.array([probability for _, probability in edges]),
        must_link=_pairs(ends for ends, verdict in said if verdict == "same"),
        cannot_link=_pairs(
            together + [ends for ends, verdict in said if verdict in ("different", "linked")]
        ),
    )


def _pairs(pairs: Iterable[tuple[int, int]]) -> Ints:
    return np.array(sorted(pairs), dtype=np.int64).reshape(-1, 2)


def _across(
    db: Session, table: type[Pair | Decision], joins: ColumnElement[bool], ids: Collection[int]
) -> set[int]:
    a, b = table.first_id, table.second_id
    return _column(db, select(b).where(joins), a, ids) | _column(db, select(a).where(joins), b, ids)


def _column(
    db: Session, query: Select[int], column: InstrumentedAttribute[Any], values: Collection[Any]
) -> set[int]:
    return {value for (value,) in rows_in(db, query, column, values)}
