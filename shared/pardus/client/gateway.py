"""The gateway's API. `project` is a project's ID, and `name` is a resource's `name`."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import grpc

from pardus.client.connection import TRANSIENT, Code, ServerError
from pardus.client.review import Reviewing
from pardus.errors import PardusError
from pardus.exchange.options import ExportOptions
from pardus.triage.species import profile
from pardus.v1 import common_pb2 as common
from pardus.v1 import gateway_pb2 as pb
from pardus.v1 import resources_pb2 as resources
from pardus.v1.gateway_pb2_grpc import GatewayServiceStub


class Client(Reviewing):
    """Lists are read page by page as they are used. A failed call raises ServerError."""

    @cached_property
    def api(self) -> GatewayServiceStub:
        return GatewayServiceStub(self.channel)

    def create_project(
        self, project: str, *, species: str = "", method: str = "", segmenter: str = ""
    ) -> resources.Project:
        settings = resources.Project(species=species, method=method, segmenter=segmenter)
        request = pb.CreateProjectRequest(project_id=project, project=settings)
        return self.call(self.api.CreateProject, request)

    def ensure_project(self, project: str, species: str | None = None) -> resources.Project:
        """Return the project, making it if needed. One of another species is an error."""
        wanted = profile(species).name if species else ""
        try:
            found = self.project(project)
        except ServerError as missing:
            if missing.code != Code.NOT_FOUND:
                raise
            try:
                found = self.create_project(project, species=wanted)
            except ServerError as error:
                if error.code == Code.PERMISSION_DENIED:
                    raise ServerError(error.code, f"{missing}, and to make it {error}") from None
                if error.code != Code.ALREADY_EXISTS:
                    raise
                found = self.project(project)
        if wanted not in ("", found.species):
            raise PardusError(f"the project {project!r} is for {found.species}, not {wanted}")
        return found

    def project(self, project: str) -> resources.Project:
        return self.call(self.api.GetProject, pb.GetProjectRequest(name=f"projects/{project}"))

    def projects(self) -> Iterator[resources.Project]:
        for page in self.pages(self.api.ListProjects, pb.ListProjectsRequest()):
            yield from page.projects

    def update_project(self, settings: resources.Project) -> resources.Project:
        return self.call(self.api.UpdateProject, pb.UpdateProjectRequest(project=settings))

    def reprocess(self, project: str) -> int:
        request = pb.ReprocessProjectRequest(name=f"projects/{project}")
        return self.call(self.api.ReprocessProject, request).photo_count

    def status(self, project: str) -> resources.Status:
        return self.call(self.api.GetStatus, pb.GetStatusRequest(name=f"projects/{project}/status"))

    def upload(
        self,
        project: str,
        path: str,
        data: bytes,
        *,
        live: bool = False,
        detections: Iterable[Sequence[Any]] | None = None,
        station: str = "",
        camera: str = "",
        taken: str = "",
    ) -> str:
        """Send a photo and return its name. A detection is (content, (x, y, w, h), score)."""
        first = pb.UploadPhotoRequest(
            parent=f"projects/{project}",
            sha256=hashlib.sha256(data).hexdigest(),
            path=path,
            live=live,
            detections=None if detections is None else _detections(detections),
            station=station,
            camera=camera,
            taken=taken,
        )
        return self.send(self.api.UploadPhoto, first, data).photo

    def check(self, project: str, files: Iterable[pb.File]) -> list[pb.CheckPhotosResponse.State]:
        request = pb.CheckPhotosRequest(parent=f"projects/{project}", files=files)
        return list(self.call(self.api.CheckPhotos, request).states)

    def photo(self, name: str) -> resources.Photo:
        return self.call(self.api.GetPhoto, pb.GetPhotoRequest(name=name))

    def photos(self, project: str, *, status: str = "") -> Iterator[resources.Photo]:
        request = pb.ListPhotosRequest(parent=f"projects/{project}", status=status)
        for page in self.pages(self.api.ListPhotos, request):
            yield from page.photos

    def delete_photo(self, name: str) -> None:
        self.call(self.api.DeletePhoto, pb.DeletePhotoRequest(name=name))

    def identify(self, project: str, data: bytes, *, limit: int = 5) -> common.Scene:
        """Who is this? Rank known flanks for each animal in a photo, enrolling nothing."""
        first = pb.IdentifyPhotoRequest(parent=f"projects/{project}", limit=limit)
        return self.send(self.api.IdentifyPhoto, first, data)

    def sighting(self, name: str) -> resources.Sighting:
        return self.call(self.api.GetSighting, pb.GetSightingRequest(name=name))

    def cutout(self, sighting: str) -> common.Cutout:
        return self.call(self.api.GetCutout, pb.GetCutoutRequest(name=f"{sighting}/cutout"))

    def sightings(self, project: str, *, flank: str = "") -> Iterator[resources.Sighting]:
        request = pb.ListSightingsRequest(parent=f"projects/{project}", flank=flank)
        for page in self.pages(self.api.ListSightings, request):
            yield from page.sightings

    def flank(self, name: str) -> resources.Flank:
        return self.call(self.api.GetFlank, pb.GetFlankRequest(name=name))

    def flanks(self, project: str) -> Iterator[resources.Flank]:
        request = pb.ListFlanksRequest(parent=f"projects/{project}")
        for page in self.pages(self.api.ListFlanks, request):
            yield from page.flanks

    def individual(self, name: str) -> resources.Individual:
        return self.call(self.api.GetIndividual, pb.GetIndividualRequest(name=name))

    def individuals(self, project: str) -> Iterator[resources.Individual]:
        request = pb.ListIndividualsRequest(parent=f"projects/{project}")
        for page in self.pages(self.api.ListIndividuals, request):
            yield from page.individuals

    def changes(self, project: str, resume_token: str = "") -> Iterator[resources.Change]:
        """Yield every change after the token's, for ever, resuming where a link drops."""
        request = pb.WatchChangesRequest(parent=f"projects/{project}", resume_token=resume_token)
        while True:
            self.project(project)  # This waits out an outage, or raises.
            stream = self.api.WatchChanges(request, metadata=self.metadata)
            try:
                for change in stream:
                    yield change
                    request.resume_token = change.resume_token
            except grpc.RpcError as failure:
                if failure.code() not in TRANSIENT:
                    raise self.translate(failure) from None
                time.sleep(0.5)
            finally:
                stream.cancel()

    def failures(self, project: str) -> Iterator[resources.Failure]:
        request = pb.ListFailuresRequest(parent=f"projects/{project}")
        for page in self.pages(self.api.ListFailures, request):
            yield from page.failures

    def retry(self, name: str) -> int:
        """Queue a failed photo again, or, given a project's name, all its failed jobs."""
        return self.call(self.api.RetryFailures, pb.RetryFailuresRequest(name=name)).job_count

    def set_deployments(self, project: str, data: bytes, name: str = "") -> list[str]:
        first = pb.SetDeploymentsRequest(parent=f"projects/{project}", filename=name)
        return list(self.send(self.api.SetDeployments, first, data).lines)

    def apply_labels(self, project: str, data: bytes) -> list[str]:
        first = pb.ImportLabelsRequest(parent=f"projects/{project}")
        return list(self.send(self.api.ImportLabels, first, data).lines)

    def export(
        self,
        project: str,
        format: str,
        options: ExportOptions | None = None,
        on_note: Callable[[str], None] = lambda _: None,
    ) -> Iterator[bytes]:
        """Yield an export's bytes. `on_note` is first told each thing that was left out."""
        options = options or ExportOptions()
        request = pb.ExportRequest(
            parent=f"projects/{project}",
            format=format,
            side=None if options.side == "auto" else f"SIDE_{options.side.upper()}",
            occasion_days=options.occasion_days,
            sessions=options.sessions,
            exclude_cubs=not options.cubs,
            exact_coordinates=options.exact_coordinates,
            include_photos=options.photos,
        )
        try:
            for piece in self.api.Export(request, metadata=self.metadata):
                for note in piece.notes:
                    on_note(note)
                yield piece.data
        except grpc.RpcError as failure:
            raise self.translate(failure) from None


def _detections(found: Iterable[Sequence[Any]]) -> pb.Detections:
    return pb.Detections(
        items=[
            pb.Detection(
                content=f"CONTENT_{content.upper()}",
                box=common.Box(x=x, y=y, width=width, height=height),
                score=score,
            )
            for content, (x, y, width, height), score in found
        ]
    )
