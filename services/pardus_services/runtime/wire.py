"""Between the library's values and the API's, where more than one service needs it."""

from collections.abc import Iterator
from itertools import chain
from typing import Protocol

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from pardus.arrays import Floats
from pardus.errors import PardusError
from pardus.geometry import Box
from pardus.photos.files import MAX_BYTES, TOO_LARGE
from pardus.v1 import common_pb2

MAX_SPOTS = 100


class Piece(Protocol):
    @property
    def data(self) -> bytes: ...


def gather[P: Piece](pieces: Iterator[P]) -> tuple[P, bytes]:
    """Return a stream's first message and the whole file, refusing one beyond the limit early."""
    first = next(pieces)
    data = bytearray()
    for piece in chain([first], pieces):
        data += piece.data
        if len(data) > MAX_BYTES:
            raise PardusError(TOO_LARGE)
    return first, bytes(data)


def box(value: Box) -> common_pb2.Box:
    return common_pb2.Box(**value._asdict())


def read_box(value: common_pb2.Box) -> Box:
    return Box(value.x, value.y, value.width, value.height)


def word(enum: EnumTypeWrapper, number: int) -> str:
    """Return the library's word for a caller's value: "left" for SIDE_LEFT, "unknown" for none."""
    if number not in enum.values():
        raise PardusError(f"{number} is not a {enum.DESCRIPTOR.name}")
    return enum.Name(number).partition("_")[2].lower() if number else "unknown"


def side(word: str) -> str:
    return "SIDE_UNSPECIFIED" if word == "unknown" else f"SIDE_{word.upper()}"


def spots(points: Floats) -> list[common_pb2.MatchedSpot]:
    return [
        common_pb2.MatchedSpot(first_x=x1, first_y=y1, second_x=x2, second_y=y2)
        for x1, y1, x2, y2 in points[:MAX_SPOTS].tolist()
    ]


def name(project_id: str, collection: str, item: object) -> str:
    """Return a resource's name, or nothing where there is no item."""
    return f"projects/{project_id}/{collection}/{item}" if item else ""
