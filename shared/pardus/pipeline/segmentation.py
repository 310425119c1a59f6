"""The first stage: what each photo shows, and a chip and mask for each animal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy.orm import Session

from pardus.catalogue.tables import ACTIVE, SEGMENTATION, Photo, Project, Sighting
from pardus.errors import UnreadablePhoto
from pardus.geometry import Box
from pardus.photos.decoding import Picture, decode
from pardus.pipeline import jobs
from pardus.pipeline.cutouts import Cutout, cut_all
from pardus.pipeline.given import attach_names, claims
from pardus.pipeline.workspace import Workspace
from pardus.triage.observer import FRAME_SIZE, Observer
from pardus.triage.verdicts import Animal, Detection, Scene

SAME_ANIMAL = 0.3  # the overlap at which a new box takes an old sighting's place


@dataclass
class _Job:
    photo: Photo
    data: bytes
    picture: Picture
    scene: Scene | None = None  # none where the stored verdict is current
    fingerprint: str = ""


def fingerprint(observer: Observer, species: str) -> str:
    return jobs.digest(observer.fingerprint, species)


def segment_photo(
    workspace: Workspace, photo_id: int, observers: Callable[[Project], Observer]
) -> str:
    """Segment a photo, and return the stage that it is owed next.

    `observers` gives the loaded model for a project's settings.
    """
    photo = jobs.load(workspace, photo_id)
    if photo is None or jobs.owed(photo) != SEGMENTATION:
        return jobs.owed(photo)
    data = workspace.original(photo)
    try:
        job = _Job(photo, data, decode(data, at_least=FRAME_SIZE))
    except UnreadablePhoto as error:
        return jobs.commit(workspace, photo, partial(_unreadable, str(error)))
    observer, species = observers(photo.project), photo.project.species
    job.fingerprint = fingerprint(observer, species)
    if photo.segmented_with != job.fingerprint:
        job.scene = observer.observe(job.picture.pixels, species, _detections(photo))
    return _finish(workspace, job, observer)


def _unreadable(reason: str, db: Session, photo: Photo) -> None:
    photo.content, photo.overruled_content, photo.reason = "unreadable", None, reason


def _detections(photo: Photo) -> list[Detection] | None:
    if photo.detections is None:
        return None
    return [Detection(content, Box(*box), score) for content, box, score in photo.detections]


def _finish(workspace: Workspace, job: _Job, observer: Observer) -> str:
    """Store the cutouts, then record them."""
    claimed, species = job.photo, job.photo.project.species
    drawn = [s for s in claimed.sightings if s.drawn and s.found]
    standing = [s for s in claimed.sightings if s.found and not s.drawn]
    animals: list[tuple[int | None, Animal]] = [
        (s.id, observer.outline(job.picture.pixels, s.box, species))
        for s in drawn
        if job.scene or s.key is None
    ]
    if job.scene:
        seen = [
            animal
            for animal in job.scene.animals
            if all(animal.region.box.overlap(s.box) < SAME_ANIMAL for s in drawn)
        ]
        standing = []
        animals += _reattach(seen, [s for s in claimed.sightings if not (s.drawn and s.found)])
    is_named = bool(claims(claimed) and job.scene and job.scene.content != "person")
    if (claimed.overruled_content == "animal" or is_named) and not (animals or drawn or standing):
        whole = observer.outline(job.picture.pixels, Box(0, 0, 1, 1), species)
        animals += _reattach([whole], claimed.sightings)

    cutouts = cut_all(job.data, job.picture, [animal.region for _, animal in animals])
    keys = [_store(workspace, claimed, cutout) for cutout in cutouts]

    def apply(db: Session, photo: Photo) -> None:
        photo.width, photo.height = job.picture.width, job.picture.height
        if job.scene:
            photo.content, photo.segmented_with = job.scene.content, job.fingerprint
            for sighting in photo.sightings:
                sighting.found = sighting.found and sighting.drawn
        by_id: dict[int | None, Sighting] = {s.id: s for s in photo.sightings}
        for (sighting_id, animal), key in zip(animals, keys, strict=True):
            sighting = by_id.get(sighting_id) or Sighting(project_id=photo.project_id, photo=photo)
            db.add(sighting)
            _record(sighting, animal, key)
        db.flush()
        attach_names(db, photo)

    return jobs.commit(workspace, claimed, apply)


def _reattach(
    animals: Sequence[Animal], sightings: Sequence[Sighting]
) -> list[tuple[int | None, Animal]]:
    """Pair animals with earlier sightings by overlap, so that IDs and decisions outlive a model."""
    overlaps = [
        (animal.region.box.overlap(sighting.box), sighting.id, index)
        for index, animal in enumerate(animals)
        for sighting in sightings
    ]
    kept: dict[int, int] = {}
    for overlap, sighting_id, index in sorted(overlaps, reverse=True):
        if overlap >= SAME_ANIMAL and index not in kept and sighting_id not in kept.values():
            kept[index] = sighting_id
    return [(kept.get(index), animal) for index, animal in enumerate(animals)]


def _store(workspace: Workspace, photo: Photo, cutout: Cutout) -> str:
    place = Sighting(key=f"{photo.key}{jobs.digest(cutout.chip, cutout.mask)}/")
    workspace.blobs.put(place.chip_key, cutout.chip)
    workspace.blobs.put(place.mask_key, cutout.mask)
    return str(place.key)


def _record(sighting: Sighting, animal: Animal, key: str) -> None:
    sighting.drawn = bool(sighting.drawn and sighting.found)
    sighting.found = True
    sighting.x, sighting.y, sighting.width, sighting.height = map(float, animal.region.box)
    sighting.is_target = sighting.drawn or bool(animal.is_target)
    sighting.seen_side, sighting.side_confidence = animal.side, float(animal.side_confidence)
    sighting.dirty = sighting.status in ACTIVE or bool(sighting.dirty)
    if sighting.key != key:
        sighting.key, sighting.described_with, sighting.scored_with = key, None, None
