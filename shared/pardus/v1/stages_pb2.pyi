from pardus.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SegmentRequest(_message.Message):
    __slots__ = ("parent", "data", "segmenter", "species")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    SEGMENTER_FIELD_NUMBER: _ClassVar[int]
    SPECIES_FIELD_NUMBER: _ClassVar[int]
    parent: str
    data: bytes
    segmenter: str
    species: str
    def __init__(self, parent: _Optional[str] = ..., data: _Optional[bytes] = ..., segmenter: _Optional[str] = ..., species: _Optional[str] = ...) -> None: ...

class FindSpotsRequest(_message.Message):
    __slots__ = ("parent", "data", "segmenter", "polarity", "experiment", "inference")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    SEGMENTER_FIELD_NUMBER: _ClassVar[int]
    POLARITY_FIELD_NUMBER: _ClassVar[int]
    EXPERIMENT_FIELD_NUMBER: _ClassVar[int]
    INFERENCE_FIELD_NUMBER: _ClassVar[int]
    parent: str
    data: bytes
    segmenter: str
    polarity: str
    experiment: int
    inference: str
    def __init__(self, parent: _Optional[str] = ..., data: _Optional[bytes] = ..., segmenter: _Optional[str] = ..., polarity: _Optional[str] = ..., experiment: _Optional[int] = ..., inference: _Optional[str] = ...) -> None: ...

class Spots(_message.Message):
    __slots__ = ("mask", "spots", "whole_picture")
    MASK_FIELD_NUMBER: _ClassVar[int]
    SPOTS_FIELD_NUMBER: _ClassVar[int]
    WHOLE_PICTURE_FIELD_NUMBER: _ClassVar[int]
    mask: bytes
    spots: _containers.RepeatedCompositeFieldContainer[Spot]
    whole_picture: bool
    def __init__(self, mask: _Optional[bytes] = ..., spots: _Optional[_Iterable[_Union[Spot, _Mapping]]] = ..., whole_picture: _Optional[bool] = ...) -> None: ...

class Spot(_message.Message):
    __slots__ = ("x", "y", "area")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    area: int
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., area: _Optional[int] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ("parent", "cutout")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CUTOUT_FIELD_NUMBER: _ClassVar[int]
    parent: str
    cutout: _common_pb2.Cutout
    def __init__(self, parent: _Optional[str] = ..., cutout: _Optional[_Union[_common_pb2.Cutout, _Mapping]] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ("fingerprint", "data", "quality", "usable")
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    QUALITY_FIELD_NUMBER: _ClassVar[int]
    USABLE_FIELD_NUMBER: _ClassVar[int]
    fingerprint: str
    data: bytes
    quality: float
    usable: bool
    def __init__(self, fingerprint: _Optional[str] = ..., data: _Optional[bytes] = ..., quality: _Optional[float] = ..., usable: _Optional[bool] = ...) -> None: ...

class CompareRequest(_message.Message):
    __slots__ = ("parent", "first", "second")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    parent: str
    first: Description
    second: Description
    def __init__(self, parent: _Optional[str] = ..., first: _Optional[_Union[Description, _Mapping]] = ..., second: _Optional[_Union[Description, _Mapping]] = ...) -> None: ...

class CompareResponse(_message.Message):
    __slots__ = ("probability", "score", "spots")
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SPOTS_FIELD_NUMBER: _ClassVar[int]
    probability: float
    score: float
    spots: _containers.RepeatedCompositeFieldContainer[_common_pb2.MatchedSpot]
    def __init__(self, probability: _Optional[float] = ..., score: _Optional[float] = ..., spots: _Optional[_Iterable[_Union[_common_pb2.MatchedSpot, _Mapping]]] = ...) -> None: ...

class ScoredPair(_message.Message):
    __slots__ = ("first", "second", "value")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    first: int
    second: int
    value: float
    def __init__(self, first: _Optional[int] = ..., second: _Optional[int] = ..., value: _Optional[float] = ...) -> None: ...

class ClusterRequest(_message.Message):
    __slots__ = ("parent", "size", "pairs", "method", "seed")
    class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        METHOD_UNSPECIFIED: _ClassVar[ClusterRequest.Method]
        METHOD_GRAPH: _ClassVar[ClusterRequest.Method]
        METHOD_SCORES: _ClassVar[ClusterRequest.Method]
        METHOD_PAPER: _ClassVar[ClusterRequest.Method]
    METHOD_UNSPECIFIED: ClusterRequest.Method
    METHOD_GRAPH: ClusterRequest.Method
    METHOD_SCORES: ClusterRequest.Method
    METHOD_PAPER: ClusterRequest.Method
    PARENT_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    parent: str
    size: int
    pairs: _containers.RepeatedCompositeFieldContainer[ScoredPair]
    method: ClusterRequest.Method
    seed: int
    def __init__(self, parent: _Optional[str] = ..., size: _Optional[int] = ..., pairs: _Optional[_Iterable[_Union[ScoredPair, _Mapping]]] = ..., method: _Optional[_Union[ClusterRequest.Method, str]] = ..., seed: _Optional[int] = ...) -> None: ...

class ClusterResponse(_message.Message):
    __slots__ = ("labels",)
    LABELS_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, labels: _Optional[_Iterable[int]] = ...) -> None: ...
