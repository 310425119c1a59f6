"""Following animals through bursts, so that a blurred frame is known by the clear one beside it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pardus.arrays import Ints
from pardus.catalogue.database import rows_in, values_in
from pardus.catalogue.tables import File, Photo, Sighting
from pardus.geometry import Box
from pardus.photos.events import Frame, tracks
from pardus.survey.links import opposite

FOLLOWED = "it follows a clearer frame of the same burst"
SURE_OF_SIDE = 0.8
MUCH_POORER = 0.5  # of the clear frame's quality


def load_tracks(db: Session, sighting_ids: Collection[int]) -> list[list[int]]:
    """Return the tracks of two or more frames that these sightings are on."""
    events = set(values_in(db, select(Photo.event_id).join(Sighting), Sighting.id, sighting_ids))
    # Frames of one second are in the order of their place in the burst, or else of their names.
    path = select(func.min(File.path)).where(File.photo_id == Photo.id).scalar_subquery()
    order = Photo.taken, func.coalesce(Photo.burst_position, 0), path, Photo.sha256
    box = Sighting.x, Sighting.y, Sighting.width, Sighting.height
    query = select(Photo.event_id, Photo.camera, Sighting.id, *order, *box).join(Photo.sightings)
    query = query.where(Sighting.status != "retired")
    cameras: dict[object, dict[tuple[object, ...], Frame]] = defaultdict(dict)
    for row in rows_in(db, query, Photo.event_id, events - {None}):
        frame = cameras[row[:2]].setdefault(row[3:7], Frame(row.taken, {}))
        frame.boxes[row.id] = Box(*row[7:])
    return [
        track
        for frames in cameras.values()
        for track in tracks(frames[key] for key in sorted(frames))
        if len(track) > 1 and any(sighting in sighting_ids for sighting in track)
    ]


def followers(
    tracked: Iterable[list[int]], nodes: Sequence[Sighting], labels: Ints, cannot_link: Ints
) -> dict[int, int]:
    """Map poor frames to the clear frame whose group they join, as positions in `nodes`.

    A group follows when it lies wholly on one of the tracks, is poor beside another group there
    that shows the same side, and that group has no rival. Two clear frames that do not match are
    left as two animals, walking in file.
    """
    position = {sighting.id: index for index, sighting in enumerate(nodes)}
    groups = defaultdict(list)
    for index, label in enumerate(labels.tolist()):
        groups[label].append(index)
    barred = set(map(frozenset, labels[cannot_link].tolist()))
    found: dict[int, int] = {}
    for track in tracked:
        on_track = [position[sighting] for sighting in track if sighting in position]
        by_quality = sorted(
            on_track, key=lambda index: (nodes[index].founds_flank, nodes[index].quality)
        )
        best = {int(labels[index]): index for index in by_quality}
        leaders: dict[int, int] = {}
        for label, index in sorted(best.items(), key=lambda item: -by_quality.index(item[1])):
            own, members = nodes[index], groups[label]
            rivals = [i for i in leaders.values() if not opposite(_side(own), _side(nodes[i]))]
            if (
                len(rivals) == 1
                and _is_poor(own, nodes[rivals[0]])
                and set(members) <= set(on_track)
                and not any(nodes[member].given_name for member in members)
                and frozenset((label, int(labels[rivals[0]]))) not in barred
            ):
                found |= dict.fromkeys(members, rivals[0])
            elif any(nodes[member].founds_flank for member in members):
                leaders[label] = index
    return found


def _is_poor(own: Sighting, clear: Sighting) -> bool:
    edge_on = _side(own) == "unknown" != _side(clear)
    if own.overruled_usable:
        return False
    return not own.founds_flank or edge_on or own.quality < MUCH_POORER * clear.quality


def _side(sighting: Sighting) -> str:
    seen = sighting.seen_side if sighting.side_confidence >= SURE_OF_SIDE else "unknown"
    return sighting.overruled_side or seen
