import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from pardus.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Project(_message.Message):
    __slots__ = ("name", "species", "method", "segmenter", "seed", "create_time")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SPECIES_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SEGMENTER_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    species: str
    method: str
    segmenter: str
    seed: int
    create_time: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., species: _Optional[str] = ..., method: _Optional[str] = ..., segmenter: _Optional[str] = ..., seed: _Optional[int] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Status(_message.Message):
    __slots__ = ("name", "photos", "duplicates", "flanks", "fewest_animals", "most_animals", "owed", "failures", "settled", "cameras")
    class PhotosEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class OwedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    PHOTOS_FIELD_NUMBER: _ClassVar[int]
    DUPLICATES_FIELD_NUMBER: _ClassVar[int]
    FLANKS_FIELD_NUMBER: _ClassVar[int]
    FEWEST_ANIMALS_FIELD_NUMBER: _ClassVar[int]
    MOST_ANIMALS_FIELD_NUMBER: _ClassVar[int]
    OWED_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    SETTLED_FIELD_NUMBER: _ClassVar[int]
    CAMERAS_FIELD_NUMBER: _ClassVar[int]
    name: str
    photos: _containers.ScalarMap[str, int]
    duplicates: int
    flanks: int
    fewest_animals: int
    most_animals: int
    owed: _containers.ScalarMap[str, int]
    failures: int
    settled: bool
    cameras: _containers.RepeatedCompositeFieldContainer[Camera]
    def __init__(self, name: _Optional[str] = ..., photos: _Optional[_Mapping[str, int]] = ..., duplicates: _Optional[int] = ..., flanks: _Optional[int] = ..., fewest_animals: _Optional[int] = ..., most_animals: _Optional[int] = ..., owed: _Optional[_Mapping[str, int]] = ..., failures: _Optional[int] = ..., settled: _Optional[bool] = ..., cameras: _Optional[_Iterable[_Union[Camera, _Mapping]]] = ...) -> None: ...

class Camera(_message.Message):
    __slots__ = ("label", "station", "camera", "last_photo_time")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    STATION_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    LAST_PHOTO_TIME_FIELD_NUMBER: _ClassVar[int]
    label: str
    station: str
    camera: str
    last_photo_time: _timestamp_pb2.Timestamp
    def __init__(self, label: _Optional[str] = ..., station: _Optional[str] = ..., camera: _Optional[str] = ..., last_photo_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Photo(_message.Message):
    __slots__ = ("name", "paths", "status", "reason", "sightings", "width", "height", "taken", "station", "camera", "create_time")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SIGHTINGS_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    TAKEN_FIELD_NUMBER: _ClassVar[int]
    STATION_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    status: str
    reason: str
    sightings: _containers.RepeatedScalarFieldContainer[str]
    width: int
    height: int
    taken: str
    station: str
    camera: str
    create_time: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., status: _Optional[str] = ..., reason: _Optional[str] = ..., sightings: _Optional[_Iterable[str]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., taken: _Optional[str] = ..., station: _Optional[str] = ..., camera: _Optional[str] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Sighting(_message.Message):
    __slots__ = ("name", "photo", "status", "box", "side", "flank", "individual", "confidence", "quality")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PHOTO_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    FLANK_FIELD_NUMBER: _ClassVar[int]
    INDIVIDUAL_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    QUALITY_FIELD_NUMBER: _ClassVar[int]
    name: str
    photo: str
    status: str
    box: _common_pb2.Box
    side: _common_pb2.Side
    flank: str
    individual: str
    confidence: float
    quality: float
    def __init__(self, name: _Optional[str] = ..., photo: _Optional[str] = ..., status: _Optional[str] = ..., box: _Optional[_Union[_common_pb2.Box, _Mapping]] = ..., side: _Optional[_Union[_common_pb2.Side, str]] = ..., flank: _Optional[str] = ..., individual: _Optional[str] = ..., confidence: _Optional[float] = ..., quality: _Optional[float] = ...) -> None: ...

class Flank(_message.Message):
    __slots__ = ("name", "individual", "side", "sighting_count", "best_sighting")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INDIVIDUAL_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    SIGHTING_COUNT_FIELD_NUMBER: _ClassVar[int]
    BEST_SIGHTING_FIELD_NUMBER: _ClassVar[int]
    name: str
    individual: str
    side: _common_pb2.Side
    sighting_count: int
    best_sighting: str
    def __init__(self, name: _Optional[str] = ..., individual: _Optional[str] = ..., side: _Optional[_Union[_common_pb2.Side, str]] = ..., sighting_count: _Optional[int] = ..., best_sighting: _Optional[str] = ...) -> None: ...

class Individual(_message.Message):
    __slots__ = ("name", "flanks", "display_name", "sex", "age_class", "notes", "etag")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FLANKS_FIELD_NUMBER: _ClassVar[int]
    DISPLAY_NAME_FIELD_NUMBER: _ClassVar[int]
    SEX_FIELD_NUMBER: _ClassVar[int]
    AGE_CLASS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    ETAG_FIELD_NUMBER: _ClassVar[int]
    name: str
    flanks: _containers.RepeatedScalarFieldContainer[str]
    display_name: str
    sex: str
    age_class: str
    notes: str
    etag: str
    def __init__(self, name: _Optional[str] = ..., flanks: _Optional[_Iterable[str]] = ..., display_name: _Optional[str] = ..., sex: _Optional[str] = ..., age_class: _Optional[str] = ..., notes: _Optional[str] = ..., etag: _Optional[str] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("resume_token", "kind", "flank", "other_flank", "sighting", "create_time")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[Change.Kind]
        KIND_NEW_FLANK: _ClassVar[Change.Kind]
        KIND_RESIGHTING: _ClassVar[Change.Kind]
        KIND_MERGE: _ClassVar[Change.Kind]
        KIND_SPLIT: _ClassVar[Change.Kind]
    KIND_UNSPECIFIED: Change.Kind
    KIND_NEW_FLANK: Change.Kind
    KIND_RESIGHTING: Change.Kind
    KIND_MERGE: Change.Kind
    KIND_SPLIT: Change.Kind
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    FLANK_FIELD_NUMBER: _ClassVar[int]
    OTHER_FLANK_FIELD_NUMBER: _ClassVar[int]
    SIGHTING_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    resume_token: str
    kind: Change.Kind
    flank: str
    other_flank: str
    sighting: str
    create_time: _timestamp_pb2.Timestamp
    def __init__(self, resume_token: _Optional[str] = ..., kind: _Optional[_Union[Change.Kind, str]] = ..., flank: _Optional[str] = ..., other_flank: _Optional[str] = ..., sighting: _Optional[str] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("name", "stage", "message")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    stage: str
    message: str
    def __init__(self, name: _Optional[str] = ..., stage: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...
