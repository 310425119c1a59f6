"""RPCs that read the result: sightings, flanks, individuals and their changes."""

from collections.abc import Iterator, Sequence
from itertools import count, takewhile

import grpc
from sqlalchemy import select
from sqlalchemy.orm import Session, aliased, joinedload

from pardus.catalogue.tables import Change, Flank, Individual, Sighting
from pardus.errors import NotFound
from pardus.v1 import common_pb2 as common
from pardus.v1 import gateway_pb2 as pb
from pardus.v1 import resources_pb2 as resources
from pardus_services.gateway import messages
from pardus_services.gateway.calls import (
    LARGEST_PAGE,
    Calls,
    Context,
    find_named,
    find_sighting,
    page,
    position,
    standing_sightings,
)
from pardus_services.runtime import guard

WATCH_PAUSE = 0.25  # seconds between looks at an unchanged project
LOOKS_A_CHECK = 10


class ResultCalls(Calls):
    def GetSighting(self, request: pb.GetSightingRequest, context: Context) -> resources.Sighting:
        with self.reading() as (db, _):
            return messages.sighting(find_sighting(db, request.name))

    def GetCutout(self, request: pb.GetCutoutRequest, context: Context) -> common.Cutout:
        with self.reading() as (db, _):
            sighting = find_sighting(db, request.name.removesuffix("/cutout"))
        if sighting.key is None:
            raise NotFound("the sighting has not been outlined yet")
        blobs = self.workspace.blobs
        return common.Cutout(chip=blobs.get(sighting.chip_key), mask=blobs.get(sighting.mask_key))

    def ListSightings(
        self, request: pb.ListSightingsRequest, context: Context
    ) -> pb.ListSightingsResponse:
        query = standing_sightings().options(
            joinedload(Sighting.photo), joinedload(Sighting.flank).joinedload(Flank.individual)
        )
        with self.reading() as (db, _):
            if request.flank:
                query = query.filter_by(flank_id=find_named(db, Flank, request.flank).id)
            rows, token = page(db, query, Sighting.id, request)
        sightings = map(messages.sighting, rows)
        return pb.ListSightingsResponse(sightings=sightings, next_page_token=token)

    def GetFlank(self, request: pb.GetFlankRequest, context: Context) -> resources.Flank:
        with self.reading() as (db, _):
            return messages.flank(find_named(db, Flank, request.name))

    def ListFlanks(self, request: pb.ListFlanksRequest, context: Context) -> pb.ListFlanksResponse:
        query = select(Flank).where(Flank.size > 0).options(joinedload(Flank.individual))
        with self.reading() as (db, project):
            rows, token = page(db, query.filter_by(project_id=project.id), Flank.number, request)
        return pb.ListFlanksResponse(flanks=map(messages.flank, rows), next_page_token=token)

    def GetIndividual(
        self, request: pb.GetIndividualRequest, context: Context
    ) -> resources.Individual:
        with self.reading() as (db, _):
            return individuals(db, [find_named(db, Individual, request.name)])[0]

    def ListIndividuals(
        self, request: pb.ListIndividualsRequest, context: Context
    ) -> pb.ListIndividualsResponse:
        with self.reading() as (db, project):
            query = select(Individual).filter_by(project_id=project.id, live=True)
            rows, token = page(db, query, Individual.number, request)
            found = individuals(db, rows)
        return pb.ListIndividualsResponse(individuals=found, next_page_token=token)

    def WatchChanges(
        self, request: pb.WatchChangesRequest, context: Context
    ) -> Iterator[resources.Change]:
        last, other = position(request.resume_token or "0"), aliased(Flank)
        with self.reading() as (_, project):
            project_id = project.id
        query = (
            select(Change, Flank, other)
            .join(Flank, Change.flank_id == Flank.id)
            .outerjoin(other, Change.other_flank_id == other.id)
            .where(Change.project_id == project_id)
            .order_by(Change.id)
            .limit(LARGEST_PAGE)
        )
        for look in takewhile(lambda _: context.is_active(), count()):
            with self.workspace.reading() as db:
                rows = db.execute(query.where(Change.id > last)).all()
            if rows or look % LOOKS_A_CHECK == 0:  # The token may have been revoked.
                guard.authenticate(self.workspace.engine, context)
            for change, flank, other_flank in rows:
                yield messages.change(change, flank, other_flank)
                last = change.id
            if self.backends.stopping.wait(0 if rows else WATCH_PAUSE):
                raise guard.Refusal(grpc.StatusCode.UNAVAILABLE, "the server is stopping; resume")


def individuals(db: Session, rows: Sequence[Individual]) -> list[resources.Individual]:
    query = select(Flank).where(Flank.individual_id.in_(row.id for row in rows), Flank.size > 0)
    flanks = db.scalars(query.order_by(Flank.number)).all()
    return [messages.individual(row, flanks) for row in rows]
