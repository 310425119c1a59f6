"""The catalogue's backlog, failures and live cameras, as metrics."""

from datetime import UTC, datetime

from sqlalchemy import Select, func, select

from pardus.catalogue.tables import Photo, Project
from pardus.pipeline.jobs import digest
from pardus.pipeline.workspace import Workspace
from pardus_services.runtime import metrics, owed
from pardus_services.runtime.owed import CLUSTERING, PHOTO_STAGES


class Gauges:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._newest_seen = workspace, 0

    def measure(self) -> None:
        with self._workspace.reading() as db:
            projects = {project.id: project for project in db.scalars(select(Project))}
            waiting, failed = owed.tally(db)
            waiting[CLUSTERING] = sum(len(owed.clustering_jobs(db, name)) for name in projects)
            failed[CLUSTERING] = sum(p.failure is not None for p in projects.values())
            for stage in (*PHOTO_STAGES, CLUSTERING):
                metrics.owed.labels(stage).set(waiting.get(stage, 0))
                metrics.dead.labels(stage).set(failed.get(stage, 0))
            newest = db.scalar(select(func.max(Photo.id))) or 0
            heard = db.execute(live_cameras().where(Photo.id > self._newest_seen))
            for project_id, station, camera, received in heard:
                label = camera_label(db.get_one(Project, project_id), station, camera)
                seconds = received.replace(tzinfo=UTC).timestamp()
                metrics.camera_heard.labels(project_id, label).set(seconds)
            self._newest_seen = newest


def live_cameras() -> Select[str, str | None, str | None, datetime]:
    """Select each camera that feeds a project, with the time of its last photo."""
    camera = Photo.project_id, Photo.station, Photo.camera
    return select(*camera, func.max(Photo.received)).where(Photo.live).group_by(*camera)


def camera_label(project: Project, station: str | None, camera: str | None) -> str:
    """Name a camera without its place. The project's moment of creation is the salt."""
    return digest(project.created, station, camera)[:8]
