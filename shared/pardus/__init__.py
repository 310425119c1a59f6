"""Count and identify individual animals in unlabeled camera-trap photos."""

from typing import TYPE_CHECKING, Any

from pardus.errors import PardusError

if TYPE_CHECKING:
    from pardus.api import Result, identify

__all__ = ["PardusError", "Result", "identify"]


def __getattr__(name: str) -> Any:
    """Import the job on first use, so that the client and `--help` need none of its libraries."""
    if name not in __all__:
        raise AttributeError(f"module 'pardus' has no attribute {name!r}")
    try:
        from pardus import api
    except ModuleNotFoundError as error:
        error.add_note(f"pardus.{name} needs Pardus installed with the extra [identify].")
        raise

    return getattr(api, name)
