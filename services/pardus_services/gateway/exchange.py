"""RPCs that carry the field's tables and formats in and out."""

from collections.abc import Iterator

from pardus.exchange.labels import unpack
from pardus.exchange.options import ExportOptions
from pardus.pipeline import exports
from pardus.pipeline.imports import apply_labels
from pardus.pipeline.placing import set_deployments
from pardus.v1 import common_pb2 as common
from pardus.v1 import gateway_pb2 as pb
from pardus_services.gateway.calls import Calls, Context
from pardus_services.runtime import guard, wire

PIECE = 2**20


class ExchangeCalls(Calls):
    def SetDeployments(
        self, request_iterator: Iterator[pb.SetDeploymentsRequest], context: Context
    ) -> pb.Notes:
        request, data = wire.gather(request_iterator)
        name = request.filename or "the deployments table"
        with self.changing() as project_id:
            return pb.Notes(lines=set_deployments(self.workspace, project_id, data, name=name))

    def ImportLabels(
        self, request_iterator: Iterator[pb.ImportLabelsRequest], context: Context
    ) -> pb.Notes:
        labels, table = unpack(wire.gather(request_iterator)[1])
        if table:  # The report plots stations, so one of the caller's own would locate the rest.
            guard.need("admin", "an import that brings deployments")
        with self.changing() as project_id:
            return pb.Notes(lines=apply_labels(self.workspace, project_id, labels, table))

    def Export(self, request: pb.ExportRequest, context: Context) -> Iterator[pb.ExportResponse]:
        options = ExportOptions(
            side=wire.word(common.Side, request.side) if request.side else "auto",
            occasion_days=request.occasion_days or 1,
            sessions=tuple(request.sessions),
            cubs=not request.exclude_cubs,
            exact_coordinates=request.exact_coordinates,
            photos=request.include_photos,
        )
        if exports.reveals_positions(request.format, options):
            guard.need("admin", "an export with exact positions")
        export = exports.export(self.workspace, guard.project(), request.format, options)
        yield pb.ExportResponse(filename=export.filename, notes=export.notes)
        for chunk in export.chunks():
            for start in range(0, len(chunk), PIECE):
                yield pb.ExportResponse(data=chunk[start : start + PIECE])
