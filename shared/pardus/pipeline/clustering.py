"""The last stage: grouping the sightings that a change can affect, and naming the groups."""

from collections import defaultdict

import numpy as np
from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session, selectinload

from pardus.arrays import Floats, Ints
from pardus.catalogue.database import chunks
from pardus.catalogue.names import name_groups
from pardus.catalogue.projects import get_project
from pardus.catalogue.statuses import REASONS, summarise
from pardus.catalogue.tables import ACTIVE, Photo, Project, Sighting
from pardus.clustering.graph import cluster_graph, heed_sides, membership
from pardus.pipeline import doubts
from pardus.pipeline.bursts import FOLLOWED, followers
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


def owed_clustering(project_id: str) -> Select[int]:
    """Select the sightings whose flanks are out of date and can be worked out now."""
    settled = or_(Sighting.scored_with.is_not(None), Sighting.status.not_in(ACTIVE))
    return select(Sighting.id).filter_by(project_id=project_id, dirty=True).where(settled)


def cluster_project(workspace: Workspace, project_id: str) -> list[Photo]:
    """Bring a project's flanks up to date. Return the photos that this finished."""
    with workspace.writing(project_id) as db:
        return recluster(workspace, db, project_id)


def recluster(workspace: Workspace, db: Session, project_id: str) -> list[Photo]:
    """`cluster_project` inside the caller's transaction. Set `dirty` on what has changed."""
    project = get_project(db, project_id)
    seeds = set(db.scalars(owed_clustering(project_id)))
    if not seeds:
        return []
    sightings, clusters, vouched, followed = _regroup(workspace, db, project, seeds)
    groups = []
    set_aside = [s for s in sightings if not is_ready(s)]
    for cluster in clusters:
        if project.method == "paper" or any(s.founds_flank or s.id in vouched for s in cluster):
            groups.append(sorted(cluster, key=lambda sighting: sighting.id))
            _set_status(cluster, "identified")
        else:
            set_aside += cluster
            _set_status(cluster, "unidentifiable")
    was = {sighting: sighting.flank for sighting in sightings}
    for poor in followed:
        poor.reason = FOLLOWED
    touched = name_groups(db, project, sorted(groups, key=lambda group: group[0].id), set_aside)
    name_individuals(db, sightings)
    looked_at, links = relink(db, project, touched, sightings)

    stirred = {s for s in sightings if s.dirty or s.flank is not was[s]}
    changed = {flank for s in stirred for flank in (s.flank, was[s]) if flank}
    doubts.refresh(db, project_id, [s for s in sightings if s in stirred or s.flank in changed])
    doubts.refresh_links(db, project_id, looked_at, links)

    unfinished = {s.photo for s in sightings if s.photo.status == "pending"}
    photos = {s.photo_id: s.photo for s in sightings if s in stirred or s.photo in unfinished}
    for chunk in chunks(photos):
        framed = select(Photo).where(Photo.id.in_(chunk)).options(selectinload(Photo.sightings))
        db.scalars(framed).all()  # One query, where `summarise` would make one a photo.
    for sighting in sightings:
        sighting.dirty = False
        if sighting.flank is None:
            sighting.confidence = None
            if sighting.status == "identified":
                sighting.status = "pending"
    for photo in photos.values():
        summarise(photo)
    return [photo for photo in unfinished if photo.status != "pending"]


def _regroup(
    workspace: Workspace, db: Session, project: Project, seeds: set[int]
) -> tuple[list[Sighting], list[list[Sighting]], set[int], list[Sighting]]:
    """Group the seeds' flanks beside their neighbours, widening wherever a neighbour joins in.

    A flank that no group of the core merges with is left as it was. Returns the core, its
    clusters, the IDs that a person has vouched for, and the sightings that follow a clearer frame.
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
        follows = {} if paper else followers(db, graph.nodes, labels, graph.cannot_link)
        for poor, clear in follows.items():
            labels[poor], confidences[poor] = labels[clear], confidences[clear]
        inside = np.array([sighting.id in core for sighting in graph.nodes], dtype=bool)
        joining = np.flatnonzero(np.isin(labels, labels[inside]) & ~inside)
        if not len(joining):
            break
        core |= closure(db, [graph.nodes[node].id for node in joining])

    clusters = defaultdict(list)
    for node in np.flatnonzero(inside):
        clusters[labels[node]].append(graph.nodes[node])
        graph.nodes[node].confidence = round(float(confidences[node]), 3)
    vouched = {graph.nodes[node].id for node in graph.must_link.flat}
    vouched |= {sighting.id for sighting in graph.nodes if sighting.given_name}
    followed = [graph.nodes[poor] for poor in follows if inside[poor]]
    return [s for s in sightings if s.id in core], list(clusters.values()), vouched, followed


def _is_being_redone(sighting: Sighting) -> bool:
    named = sighting.status in ACTIVE and sighting.flank_id is not None
    return named and sighting.scored_with is None and sighting.photo.failure is None


def _set_status(sightings: list[Sighting], status: str) -> None:
    for sighting in sightings:
        sighting.status, sighting.reason = status, REASONS.get(status, "")


def chance_of_left(sighting: Sighting) -> float:
    sure = 1.0 if sighting.overruled_side else max(sighting.side_confidence, 0.5)
    return {"left": sure, "right": 1 - sure}.get(sighting.overruled_side or sighting.seen_side, 0.5)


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
