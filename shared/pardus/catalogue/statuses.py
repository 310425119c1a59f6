"""The one place that derives a photo's status, and what it is owed, from what is known of it."""

from pardus.catalogue.tables import ACTIVE, DONE, FEATURES, KEPT, SCORING, SEGMENTATION, Photo

REASONS = {
    "empty": "no animal was found",
    "person": "a person is in the frame",
    "vehicle": "a vehicle is in the frame",
    "other_species": "the animal is not of the project's species",
    "unidentifiable": "too little of the coat is clear enough to match",
}
# A photo takes the first of these that one of its sightings has.
PRECEDENCE = (*ACTIVE, "other_species")


def settle(photo: Photo) -> None:
    """Call after any change to a photo or its sightings, inside the same transaction.

    It drops work in progress on the photo, so the stage in `photo.stage` has to be run.
    """
    is_gone = not photo.present or photo.pixels != KEPT
    for sighting in photo.sightings:
        target = sighting.overruled_target
        if is_gone or not (sighting.found and photo.shows == "animal"):
            status = "retired"
        elif not (sighting.is_target if target is None else target):
            status = "other_species"
        else:
            status = sighting.status if sighting.status in ACTIVE else "pending"
        if status != sighting.status:
            sighting.status, sighting.reason = status, REASONS.get(status, "")
            sighting.described_with = sighting.scored_with = sighting.confidence = None
            sighting.dirty = True
    photo.stage = _owed(photo)
    photo.revision += 1
    summarise(photo)


def summarise(photo: Photo) -> None:
    """Set a photo's status from its sightings', leaving what it is owed alone."""
    statuses = {sighting.status for sighting in photo.sightings}
    if not photo.present:
        photo.status = "absent"
    elif photo.failure is not None:
        photo.status = "failed"
    elif photo.stage != DONE and "identified" not in statuses and photo.shows != "person":
        photo.status = "pending"
    elif photo.shows == "animal":
        photo.status = next((status for status in PRECEDENCE if status in statuses), "empty")
    else:
        photo.status = photo.shows or "pending"
    if photo.content != "unreadable":
        photo.reason = REASONS.get(photo.status, "")


def lacks_animal(photo: Photo) -> bool:
    """Whether a person says that there is an animal, and there is no box for it."""
    return photo.overruled_content == "animal" and not any(s.found for s in photo.sightings)


def _owed(photo: Photo) -> str:
    if not photo.present or photo.pixels != KEPT or photo.content == "unreadable":
        return DONE
    active = [sighting for sighting in photo.sightings if sighting.status in ACTIVE]
    if photo.segmented_with is None or lacks_animal(photo) or any(s.key is None for s in active):
        return SEGMENTATION
    if any(sighting.described_with is None for sighting in active):
        return FEATURES
    return SCORING if any(sighting.scored_with is None for sighting in active) else DONE
