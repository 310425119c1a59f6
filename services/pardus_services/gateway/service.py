"""The gateway's parts, joined."""

import grpc

from pardus.v1 import gateway_pb2_grpc, review_pb2_grpc
from pardus_services.gateway import chores, web
from pardus_services.gateway.exchange import ExchangeCalls
from pardus_services.gateway.photos import PhotoCalls
from pardus_services.gateway.projects import ProjectCalls
from pardus_services.gateway.reconciler import Reconciler
from pardus_services.gateway.results import ResultCalls
from pardus_services.gateway.review import ReviewCalls
from pardus_services.runtime.backends import Backends


class Service(
    ProjectCalls, PhotoCalls, ResultCalls, ExchangeCalls, gateway_pb2_grpc.GatewayServiceServicer
):
    def __init__(self, backends: Backends) -> None:
        super().__init__(backends, Reconciler(backends))
        self._page = web.Page(backends, web.GatewayHost(self))

    def register(self, server: grpc.Server) -> list[str]:
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server(self, server)
        reviews = ReviewCalls(self.backends, self.reconciler)
        review_pb2_grpc.add_ReviewServiceServicer_to_server(reviews, server)
        return ["pardus.v1.GatewayService", "pardus.v1.ReviewService"]

    def run(self) -> None:
        with self._page.served():
            chores.run(self.backends, self.reconciler)
