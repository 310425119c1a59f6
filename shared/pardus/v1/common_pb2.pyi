from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Role(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROLE_UNSPECIFIED: _ClassVar[Role]
    ROLE_UPLOAD: _ClassVar[Role]
    ROLE_READ: _ClassVar[Role]
    ROLE_REVIEW: _ClassVar[Role]
    ROLE_ADMIN: _ClassVar[Role]

class Side(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SIDE_UNSPECIFIED: _ClassVar[Side]
    SIDE_LEFT: _ClassVar[Side]
    SIDE_RIGHT: _ClassVar[Side]

class Content(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CONTENT_UNSPECIFIED: _ClassVar[Content]
    CONTENT_EMPTY: _ClassVar[Content]
    CONTENT_ANIMAL: _ClassVar[Content]
    CONTENT_PERSON: _ClassVar[Content]
    CONTENT_VEHICLE: _ClassVar[Content]
ROLE_UNSPECIFIED: Role
ROLE_UPLOAD: Role
ROLE_READ: Role
ROLE_REVIEW: Role
ROLE_ADMIN: Role
SIDE_UNSPECIFIED: Side
SIDE_LEFT: Side
SIDE_RIGHT: Side
CONTENT_UNSPECIFIED: Content
CONTENT_EMPTY: Content
CONTENT_ANIMAL: Content
CONTENT_PERSON: Content
CONTENT_VEHICLE: Content
ROLES_FIELD_NUMBER: _ClassVar[int]
roles: _descriptor.FieldDescriptor

class Box(_message.Message):
    __slots__ = ("x", "y", "width", "height")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    width: float
    height: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., width: _Optional[float] = ..., height: _Optional[float] = ...) -> None: ...

class MatchedSpot(_message.Message):
    __slots__ = ("first_x", "first_y", "second_x", "second_y")
    FIRST_X_FIELD_NUMBER: _ClassVar[int]
    FIRST_Y_FIELD_NUMBER: _ClassVar[int]
    SECOND_X_FIELD_NUMBER: _ClassVar[int]
    SECOND_Y_FIELD_NUMBER: _ClassVar[int]
    first_x: float
    first_y: float
    second_x: float
    second_y: float
    def __init__(self, first_x: _Optional[float] = ..., first_y: _Optional[float] = ..., second_x: _Optional[float] = ..., second_y: _Optional[float] = ...) -> None: ...

class Cutout(_message.Message):
    __slots__ = ("chip", "mask")
    CHIP_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    chip: bytes
    mask: bytes
    def __init__(self, chip: _Optional[bytes] = ..., mask: _Optional[bytes] = ...) -> None: ...

class Animal(_message.Message):
    __slots__ = ("box", "side", "target", "cutout", "candidates")
    BOX_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    CUTOUT_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    box: Box
    side: Side
    target: bool
    cutout: Cutout
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    def __init__(self, box: _Optional[_Union[Box, _Mapping]] = ..., side: _Optional[_Union[Side, str]] = ..., target: _Optional[bool] = ..., cutout: _Optional[_Union[Cutout, _Mapping]] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("flank", "individual", "display_name", "sighting", "probability", "spots")
    FLANK_FIELD_NUMBER: _ClassVar[int]
    INDIVIDUAL_FIELD_NUMBER: _ClassVar[int]
    DISPLAY_NAME_FIELD_NUMBER: _ClassVar[int]
    SIGHTING_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    SPOTS_FIELD_NUMBER: _ClassVar[int]
    flank: str
    individual: str
    display_name: str
    sighting: str
    probability: float
    spots: _containers.RepeatedCompositeFieldContainer[MatchedSpot]
    def __init__(self, flank: _Optional[str] = ..., individual: _Optional[str] = ..., display_name: _Optional[str] = ..., sighting: _Optional[str] = ..., probability: _Optional[float] = ..., spots: _Optional[_Iterable[_Union[MatchedSpot, _Mapping]]] = ...) -> None: ...

class Scene(_message.Message):
    __slots__ = ("content", "animals")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    ANIMALS_FIELD_NUMBER: _ClassVar[int]
    content: Content
    animals: _containers.RepeatedCompositeFieldContainer[Animal]
    def __init__(self, content: _Optional[_Union[Content, str]] = ..., animals: _Optional[_Iterable[_Union[Animal, _Mapping]]] = ...) -> None: ...
