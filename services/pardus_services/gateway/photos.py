"""RPCs on photos: taking them in, following them, deleting them, and asking who one shows."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from pardus.catalogue.tables import DONE, File, Photo, Sighting
from pardus.errors import PardusError
from pardus.pipeline import intake, jobs, segments, upkeep
from pardus.v1 import common_pb2 as common
from pardus.v1 import gateway_pb2 as pb
from pardus.v1 import resources_pb2 as resources
from pardus_services.gateway import messages
from pardus_services.gateway.calls import (
    LARGEST_PAGE,
    SHA256,
    Calls,
    Context,
    bounded,
    find_photo,
    item,
    page,
)
from pardus_services.runtime import guard, metrics, owed, queries, wire
from pardus_services.runtime.logs import log

CANDIDATES, MOST_CANDIDATES = 5, 20


class PhotoCalls(Calls):
    def UploadPhoto(
        self, request_iterator: Iterator[pb.UploadPhotoRequest], context: Context
    ) -> pb.UploadPhotoResponse:
        first = next(request_iterator)
        self.check_room(guard.project(), live=first.live)
        _, data = wire.gather(chain([first], request_iterator))
        if hashlib.sha256(data).hexdigest() != first.sha256.lower():
            raise PardusError("`sha256` is missing, or is not that of the bytes that arrived")
        photo = self.accept(
            guard.project(),
            first.path,
            data,
            live=first.live,
            detections=_detections(first.detections) if first.HasField("detections") else None,
            stated={"station": first.station, "camera": first.camera, "taken": first.taken},
        )
        return pb.UploadPhotoResponse(photo=messages.photo_name(photo))

    def check_room(self, project_id: str, *, live: bool) -> None:
        """Refuse an upload while the project's backlog in that lane is full."""
        limit = self.backends.settings.max_backlog
        lane = owed.is_live() if live else ~owed.is_live()
        backlog = owed.unfinished().where(Photo.project_id == project_id, lane).limit(limit)
        with self.workspace.reading() as db:
            if db.scalars(select(func.count()).select_from(backlog.subquery())).one() >= limit:
                message = f"{limit} photos are waiting already; try again shortly"
                raise guard.Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, message)

    def accept(self, project_id: str, path: str, data: bytes, *, live: bool, **known: Any) -> Photo:
        photo = intake.upload(self.workspace, project_id, path, data, live=live, **known)
        with self.workspace.reading() as db:
            first_jobs = owed.photo_jobs(db, Photo.id == photo.id)
        log.info("photo accepted", project=project_id, photo=photo.sha256)
        self.reconciler.publish(first_jobs)
        metrics.uploads.labels("live" if live else "bulk").inc()
        return photo

    def CheckPhotos(
        self, request: pb.CheckPhotosRequest, context: Context
    ) -> pb.CheckPhotosResponse:
        if len(request.files) > LARGEST_PAGE:
            raise PardusError(f"ask about at most {LARGEST_PAGE} files at a time")
        reply = pb.CheckPhotosResponse
        asked = [(file.sha256.lower(), file.path) for file in request.files]
        ungrouped = Photo.sightings.any(Sighting.dirty)
        query = select(Photo.sha256, File.path, Photo.stage, Photo.failure, ungrouped).join(File)
        query = query.where(Photo.present, Photo.sha256.in_(sha256 for sha256, _ in asked))
        states = {}
        with self.reading() as (db, project):
            for sha256, path, stage, failure, is_ungrouped in db.execute(
                query.where(Photo.project_id == project.id)
            ):
                if failure or (is_ungrouped and project.failure):
                    states[sha256, path] = reply.STATE_FAILED
                elif stage != DONE or is_ungrouped:
                    states[sha256, path] = reply.STATE_PENDING
                else:
                    states[sha256, path] = reply.STATE_DONE
        return reply(states=[states.get(file, reply.STATE_MISSING) for file in asked])

    def GetPhoto(self, request: pb.GetPhotoRequest, context: Context) -> resources.Photo:
        with self.reading() as (db, _):
            return messages.photo(find_photo(db, request.name))

    def ListPhotos(self, request: pb.ListPhotosRequest, context: Context) -> pb.ListPhotosResponse:
        query = select(Photo).options(selectinload(Photo.files), selectinload(Photo.sightings))
        if request.status:
            query = query.filter_by(status=request.status)
        with self.reading() as (db, project):
            query = query.filter_by(project_id=project.id, present=True)
            rows, token = page(db, query, Photo.id, request)
        return pb.ListPhotosResponse(photos=map(messages.photo, rows), next_page_token=token)

    def DeletePhoto(self, request: pb.DeletePhotoRequest, context: Context) -> Empty:
        sha256 = item(request.name, "photos", SHA256)
        with self.changing() as project_id:
            with self.workspace.writing(project_id) as db:
                # A deletion that an outage cut short left blobs and no row; a repeat finishes it.
                jobs.sweep(self.workspace, db, Photo(project_id=project_id, sha256=sha256))
            segments.purge(self.workspace, project_id)
            with self.workspace.reading() as db:
                photo_id = find_photo(db, request.name).id
            upkeep.delete_photo(self.workspace, project_id, photo_id)
        log.info("photo deleted", project=project_id, photo=sha256)
        return Empty()

    def IdentifyPhoto(
        self, request_iterator: Iterator[pb.IdentifyPhotoRequest], context: Context
    ) -> common.Scene:
        request, data = wire.gather(request_iterator)
        limit = bounded(request.limit, CANDIDATES, MOST_CANDIDATES)
        return queries.ask(self.backends, guard.project(), data, limit, context.is_active)


def _detections(detections: pb.Detections) -> list[Any]:
    return [
        [wire.word(common.Content, found.content), list(wire.read_box(found.box)), found.score]
        for found in detections.items
    ]
