"""`pardus export`, `pardus import` and `pardus deployments`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass
