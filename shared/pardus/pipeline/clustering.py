"""The last stage: grouping the sightings that a change can affect, and naming the groups."""

import gc
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session, selectinload

from pardus.arrays import Floats, Ints
from pardus.catalogue.database import values_in
from pardus.catalogue.names import load_flanks, name_groups
from pardus.catalogue.projects import get_project
from pardus.catalogue.statuses import REASONS, summarise
from pardus.catalogue.tables import ACTIVE, Photo, Project, Sighting
from pardus.clustering.graph import cluster_graph, heed_sides, membership
from pardus.pipeline import doubts
from pardus.pipeline.bursts import FOLLOWED, followers, load_tracks
from pardus.pipeline.given import name_individuals
from pardus.pipeline.linking import relink
from pardus.pipeline.neighbourhood import (
    Graph,
    closure,
    is_ready,
    load_graph,
    load_sightings,
    neighbours,
)
from pardus.pipeline.workspace import Workspace


@dataclass(frozen=True)
class _Grouping:
    sightings: list[Sighting]  # all whose flanks were worked out again
    groups: list[list[Sighting]]  # the clusters that count as flanks, in order of ID
    confidences: dict[Sighting, float]
    followed: set[Sighting]  # placed by a clearer frame of their burst


def owed_clustering(project_id: str) -> Select[int]:
    """Select the sightings whose flanks are out of date and can be worked out now."""
    settled = or_(Sighting.scored_with.is_not(None), Sighting.status.not_in(ACTIVE))
    return select(Sighting.id).filter_by(project_id=project_id, dirty=True).where(settled)


def cluster_project(workspace: Workspace, project_id: str) -> list[Photo]:
    """Bring a project's flanks up to date. Return the photos that this finished."""
    gc.disable()  # The rows stay in use to the end, and searching them for cycles doubles the time.
    try:
        with workspace.writing(project_id) as db:
            return recluster(workspace, db, project_id)
    finally:
        gc.enable()


def recluster(workspace: Workspace, db: Session, project_id: str) -> list[Photo]:
    """`cluster_project` inside the caller's transaction. Set `dirty` on what has changed."""
    project = get_project(db, project_id)
    seeds = set(db.scalars(owed_clustering(project_id)))
    if not seeds:
        return []
    found = _regroup(workspace, db, project, seeds)
    sightings = found.sightings
    flanks = load_flanks(db, (sighting.flank_id for sighting in sightings))
    was = {s: flanks[s.flank_id] for s in sightings if s.flank_id}
    grouped = {sighting for group in found.groups for sighting in group}
    touched = name_groups(db, project, found.groups, [s for s in sightings if s not in grouped])
    stirred = {s for s in sightings if s.dirty or s.flank is not was.get(s)}
    for sighting in sightings:
        _record(sighting, found)
    name_individuals(db, sightings)
    looked_at, links = relink(db, project, touched, sightings)

    changed = {flank for s in stirred for flank in (s.flank, was.get(s)) if flank}
    doubts.refresh(db, project_id, [s for s in sightings if s in stirred or s.flank in changed])
    doubts.refresh_links(db, project_id, looked_at, links)

    unfinished = {s.photo for s in sightings if s.photo.status == "pending"}
    photo_ids = {photo.id for photo in unfinished} | {s.photo_id for s in stirred}
    framed = select(Photo).options(selectinload(Photo.sightings))
    for photo in values_in(db, framed, Photo.id, photo_ids):
        summarise(photo)
    return [photo for photo in unfinished if photo.status != "pending"]


def _regroup(workspace: Workspace, db: Session, project: Project, seeds: set[int]) -> _Grouping:
    """Group the seeds' flanks beside their neighbours, widening wherever a neighbour joins in.

    A flank that no group of the core merges with is left as it was.
    """
    paper = project.method == "paper"
    everyone = select(Sighting.id).filter_by(project_id=project.id)
    core = set(db.scalars(everyone)) if paper else closure(db, seeds | neighbours(db, seeds))
    while True:
        sightings = load_sightings(db, core | closure(db, neighbours(db, core) - core))
        # A flank with a member part-way through reprocessing waits, or its name would not survive.
        if redoing := closure(db, [s.id for s in sightings if _is_being_redone(s)]):
            waiting = core if paper else redoing | closure(db, neighbours(db, redoing))
            sightings = [sighting for sighting in sightings if sighting.id not in waiting]
        graph = load_graph(db, [sighting for sighting in sightings if is_ready(sighting)])
        labels, confidences = _group(workspace, project, graph)
        tracked = [] if paper else load_tracks(db, core)
        follows = followers(tracked, graph.nodes, labels, graph.cannot_link)
        for poor, clear in follows.items():
            labels[poor], confidences[poor] = labels[clear], confidences[clear]
        inside = np.array([sighting.id in core for sighting in graph.nodes], dtype=bool)
        joining = np.flatnonzero(np.isin(labels, labels[inside]) & ~inside)
        if not len(joining):
            break
        core |= closure(db, [graph.nodes[node].id for node in joining])

    vouched = {graph.nodes[node] for node in graph.must_link.flat}
    clusters = defaultdict(list)
    for node in sorted(np.flatnonzero(inside), key=lambda node: graph.nodes[node].id):
        clusters[labels[node]].append(graph.nodes[node])
    return _Grouping(
        [sighting for sighting in sightings if sighting.id in core],
        groups=[
            cluster
            for cluster in clusters.values()
            if paper or any(s.founds_flank or s.given_name or s in vouched for s in cluster)
        ],
        confidences=dict(zip(graph.nodes, confidences.tolist(), strict=True)),
        followed={graph.nodes[poor] for poor in follows},
    )


def _record(sighting: Sighting, found: _Grouping) -> None:
    """Set what follows from a sighting's having a flank or none."""
    sighting.dirty = False
    sighting.confidence = round(found.confidences[sighting], 3) if sighting.flank else None
    if is_ready(sighting):
        sighting.status = "identified" if sighting.flank else "unidentifiable"
        sighting.reason = (
            FOLLOWED if sighting in found.followed else REASONS.get(sighting.status, "")
        )
    elif sighting.status == "identified":
        sighting.status = "pending"


def _is_being_redone(sighting: Sighting) -> bool:
    named = sighting.status in ACTIVE and sighting.flank_id is not None
    return named and sighting.scored_with is None and sighting.photo.failure is None


def chance_of_left(sighting: Sighting) -> float:
    sure = 1.0 if sighting.overruled_side else max(sighting.side_confidence, 0.5)
    return {"left": sure, "right": 1 - sure}.get(sighting.own_side, 0.5)


def _group(workspace: Workspace, project: Project, graph: Graph) -> tuple[Ints, Floats]:
    if not graph.nodes:
        return np.zeros(0, dtype=np.int64), np.zeros(0)
    if project.method == "paper":
        from pardus.pipeline.paper import group_as_paper

        return group_as_paper(workspace, project, graph)
    lefts = np.array([chance_of_left(sighting) for sighting in graph.nodes])
    probabilities = heed_sides(graph.pairs, graph.probabilities, lefts)
    events = [s.photo.event_id or -s.photo_id for s in graph.nodes]
    labels = cluster_graph(
        len(graph.nodes),
        graph.pairs,
        probabilities,
        must_link=graph.must_link,
        cannot_link=graph.cannot_link,
        events=np.unique(events, return_inverse=True)[1],
    )
    return labels, membership(len(graph.nodes), graph.pairs, probabilities, labels)
