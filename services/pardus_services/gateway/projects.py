"""RPCs on a project as a whole: settings, status and failures."""

import grpc
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from pardus.catalogue import queries
from pardus.catalogue.projects import configure, create_project
from pardus.catalogue.tables import Photo, Project
from pardus.pipeline import jobs, upkeep
from pardus.pipeline.clustering import owed_clustering
from pardus.v1 import gateway_pb2 as pb
from pardus.v1 import resources_pb2 as resources
from pardus_services.gateway import messages
from pardus_services.gateway.calls import Calls, Context, find_photo, page
from pardus_services.gateway.gauges import camera_label, live_cameras
from pardus_services.runtime import guard
from pardus_services.runtime.owed import CLUSTERING, tally


class ProjectCalls(Calls):
    def CreateProject(
        self, request: pb.CreateProjectRequest, context: Context
    ) -> resources.Project:
        name = request.project_id
        exists = guard.Refusal(grpc.StatusCode.ALREADY_EXISTS, f"there is a project {name!r}")
        try:
            with self.workspace.writing(name) as db:
                if db.get(Project, name) is not None:
                    raise exists
                return _configured(db, create_project(db, name), request.project)
        except IntegrityError:
            raise exists from None

    def GetProject(self, request: pb.GetProjectRequest, context: Context) -> resources.Project:
        with self.reading() as (_, project):
            return messages.project(project)

    def ListProjects(
        self, request: pb.ListProjectsRequest, context: Context
    ) -> pb.ListProjectsResponse:
        only = guard.current_call.get().token.project_id
        query = select(Project) if only is None else select(Project).filter_by(id=only)
        with self.workspace.reading() as db:
            rows, token = page(db, query, Project.id, request)
        return pb.ListProjectsResponse(projects=map(messages.project, rows), next_page_token=token)

    def UpdateProject(
        self, request: pb.UpdateProjectRequest, context: Context
    ) -> resources.Project:
        with self.writing() as (db, project):
            return _configured(db, project, request.project)

    def ReprocessProject(
        self, request: pb.ReprocessProjectRequest, context: Context
    ) -> pb.ReprocessProjectResponse:
        with self.writing() as (db, project):
            return pb.ReprocessProjectResponse(photo_count=len(upkeep.reprocess(db, project.id)))

    def GetStatus(self, request: pb.GetStatusRequest, context: Context) -> resources.Status:
        with self.reading() as (db, project):
            # Work only moves forward, so counting in this order never misses what is owed.
            owed, failed = tally(db, Photo.project_id == project.id)
            if project.failure is None:
                ungrouped = select(func.count()).select_from(owed_clustering(project.id).subquery())
                owed[CLUSTERING] = db.scalars(ungrouped).one()
            counts = queries.counts(db, project.id)
            heard = live_cameras().where(Photo.project_id == project.id)
            cameras = [
                resources.Camera(
                    label=camera_label(project, station, camera),
                    station=station,
                    camera=camera,
                    last_photo_time=messages.timestamp(received),
                )
                for _, station, camera, received in db.execute(heard.order_by("station", "camera"))
            ]
        return resources.Status(
            name=f"projects/{project.id}/status",
            photos=counts.photos,
            duplicates=counts.duplicates,
            flanks=counts.flanks,
            fewest_animals=counts.fewest_animals,
            most_animals=counts.most_animals,
            owed={stage: count for stage, count in owed.items() if count},
            failures=sum(failed.values()) + (project.failure is not None),
            settled=not any(owed.values()),
            cameras=cameras,
        )

    def ListFailures(
        self, request: pb.ListFailuresRequest, context: Context
    ) -> pb.ListFailuresResponse:
        with self.reading() as (db, project):
            query = select(Photo).filter_by(project_id=project.id, status="failed")
            photos, token = page(db, query, Photo.id, request)
        reply = pb.ListFailuresResponse(next_page_token=token)
        if project.failure is not None and not request.page_token:
            reply.failures.add(name=request.parent, stage=CLUSTERING, message=project.failure)
        for photo in photos:
            name = messages.photo_name(photo)
            reply.failures.add(name=name, stage=photo.stage, message=photo.failure)
        return reply

    def RetryFailures(
        self, request: pb.RetryFailuresRequest, context: Context
    ) -> pb.RetryFailuresResponse:
        with self.writing() as (db, project):
            if request.name != f"projects/{project.id}":
                count = len(jobs.retry(db, project.id, find_photo(db, request.name).id))
            else:
                count = (project.failure is not None) + len(jobs.retry(db, project.id))
                project.failure = None
        return pb.RetryFailuresResponse(job_count=count)


def _configured(db: Session, project: Project, settings: resources.Project) -> resources.Project:
    given = {field.name: value for field, value in settings.ListFields()}
    configure(db, project, **{k: given.get(k) for k in ("species", "method", "segmenter", "seed")})
    return messages.project(project)
