"""The typed client of the services. It needs neither torch nor numpy."""

from pardus.client.connection import ServerError
from pardus.client.gateway import Client
from pardus.client.stages import StageClient

__all__ = ["Client", "ServerError", "StageClient"]
