"""The gateway's parts, joined."""

import grpc

from pardus.v1 import gateway_pb2_grpc
from pardus_services.gateway.exchange import ExchangeCalls
from pardus_services.gateway.photos import PhotoCalls
from pardus_services.gateway.projects import ProjectCalls
from pardus_services.gateway.reconciler import Reconciler
from pardus_services.gateway.results import ResultCalls
from pardus_services.runtime.backends import Backends


class Service(
    ProjectCalls, PhotoCalls, ResultCalls, ExchangeCalls, gateway_pb2_grpc.GatewayServiceServicer
):
    def __init__(self, backends: Backends) -> None:
        super().__init__(backends, Reconciler(backends))

    def register(self, server: grpc.Server) -> list[str]:
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server(self, server)
        return ["pardus.v1.GatewayService"]

    def run(self) -> None:
        self.reconciler.run()
