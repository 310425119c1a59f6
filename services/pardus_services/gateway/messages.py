"""Catalogue rows as the API's resources."""

from collections.abc import Iterable
from datetime import datetime

from google.protobuf.timestamp_pb2 import Timestamp

from pardus.catalogue import tables
from pardus.v1 import resources_pb2 as pb
from pardus_services.runtime import wire


def timestamp(moment: datetime) -> Timestamp:
    stamp = Timestamp()
    stamp.FromDatetime(moment)
    return stamp


def project(row: tables.Project) -> pb.Project:
    return pb.Project(
        name=f"projects/{row.id}",
        species=row.species,
        method=row.method,
        segmenter=row.segmenter,
        seed=row.seed,
        create_time=timestamp(row.created),
    )


def photo_name(row: tables.Photo) -> str:
    return wire.name(row.project_id, "photos", row.sha256)


def flank_name(row: tables.Flank | None) -> str:
    return wire.name(row.project_id, "flanks", row.code) if row else ""


def individual_name(row: tables.Individual) -> str:
    return wire.name(row.project_id, "individuals", row.code)


def photo(row: tables.Photo) -> pb.Photo:
    standing = [sighting for sighting in row.sightings if sighting.status != "retired"]
    return pb.Photo(
        name=photo_name(row),
        paths=[file.path for file in row.files],
        status=row.status,
        reason=row.failure or row.reason,
        sightings=[wire.name(row.project_id, "sightings", sighting.id) for sighting in standing],
        width=row.width,
        height=row.height,
        taken=row.taken.isoformat() if row.taken else "",
        station=row.station,
        camera=row.camera,
        create_time=timestamp(row.received),
    )


def sighting(row: tables.Sighting) -> pb.Sighting:
    return pb.Sighting(
        name=wire.name(row.project_id, "sightings", row.id),
        photo=photo_name(row.photo),
        status=row.status,
        box=wire.box(row.box),
        side=wire.side(row.side),
        flank=flank_name(row.flank),
        individual=individual_name(row.flank.individual) if row.flank else "",
        confidence=row.confidence,
        quality=row.quality,
    )


def flank(row: tables.Flank) -> pb.Flank:
    return pb.Flank(
        name=flank_name(row),
        individual=individual_name(row.individual),
        side=wire.side(row.side),
        sighting_count=row.size,
        best_sighting=wire.name(row.project_id, "sightings", row.best_sighting_id),
    )


def individual(row: tables.Individual, flanks: Iterable[tables.Flank]) -> pb.Individual:
    return pb.Individual(
        name=individual_name(row),
        flanks=[flank_name(flank) for flank in flanks if flank.individual_id == row.id],
        display_name=row.name,
        sex=row.sex,
        age_class=row.age_class,
        notes=row.notes,
        etag=str(row.version),
    )


def change(row: tables.Change, flank: tables.Flank, other: tables.Flank | None) -> pb.Change:
    return pb.Change(
        resume_token=str(row.id),
        kind=f"KIND_{row.kind.upper()}",
        flank=flank_name(flank),
        other_flank=flank_name(other),
        sighting=wire.name(row.project_id, "sightings", row.sighting_id),
        create_time=timestamp(row.made),
    )
