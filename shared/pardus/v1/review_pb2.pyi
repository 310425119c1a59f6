import datetime

from google.protobuf import field_mask_pb2 as _field_mask_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from pardus.v1 import common_pb2 as _common_pb2
from pardus.v1 import resources_pb2 as _resources_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Action(_message.Message):
    __slots__ = ("name", "kind", "summary", "who", "create_time", "undone_by", "flank")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    WHO_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    UNDONE_BY_FIELD_NUMBER: _ClassVar[int]
    FLANK_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    summary: str
    who: str
    create_time: _timestamp_pb2.Timestamp
    undone_by: str
    flank: str
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ..., summary: _Optional[str] = ..., who: _Optional[str] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., undone_by: _Optional[str] = ..., flank: _Optional[str] = ...) -> None: ...

class Question(_message.Message):
    __slots__ = ("kind", "first", "second", "probability", "reason")
    KIND_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    kind: str
    first: str
    second: str
    probability: float
    reason: str
    def __init__(self, kind: _Optional[str] = ..., first: _Optional[str] = ..., second: _Optional[str] = ..., probability: _Optional[float] = ..., reason: _Optional[str] = ...) -> None: ...

class ListQuestionsRequest(_message.Message):
    __slots__ = ("parent", "limit")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    parent: str
    limit: int
    def __init__(self, parent: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListQuestionsResponse(_message.Message):
    __slots__ = ("questions", "total_size")
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    questions: _containers.RepeatedCompositeFieldContainer[Question]
    total_size: int
    def __init__(self, questions: _Optional[_Iterable[_Union[Question, _Mapping]]] = ..., total_size: _Optional[int] = ...) -> None: ...

class DecideRequest(_message.Message):
    __slots__ = ("parent", "first", "second", "verdict", "replace")
    class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        VERDICT_UNSPECIFIED: _ClassVar[DecideRequest.Verdict]
        VERDICT_SAME: _ClassVar[DecideRequest.Verdict]
        VERDICT_DIFFERENT: _ClassVar[DecideRequest.Verdict]
        VERDICT_UNSURE: _ClassVar[DecideRequest.Verdict]
        VERDICT_LINKED: _ClassVar[DecideRequest.Verdict]
        VERDICT_UNLINKED: _ClassVar[DecideRequest.Verdict]
    VERDICT_UNSPECIFIED: DecideRequest.Verdict
    VERDICT_SAME: DecideRequest.Verdict
    VERDICT_DIFFERENT: DecideRequest.Verdict
    VERDICT_UNSURE: DecideRequest.Verdict
    VERDICT_LINKED: DecideRequest.Verdict
    VERDICT_UNLINKED: DecideRequest.Verdict
    PARENT_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    parent: str
    first: str
    second: str
    verdict: DecideRequest.Verdict
    replace: str
    def __init__(self, parent: _Optional[str] = ..., first: _Optional[str] = ..., second: _Optional[str] = ..., verdict: _Optional[_Union[DecideRequest.Verdict, str]] = ..., replace: _Optional[str] = ...) -> None: ...

class MergeRequest(_message.Message):
    __slots__ = ("parent", "first", "second", "replace")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    parent: str
    first: str
    second: str
    replace: str
    def __init__(self, parent: _Optional[str] = ..., first: _Optional[str] = ..., second: _Optional[str] = ..., replace: _Optional[str] = ...) -> None: ...

class SplitRequest(_message.Message):
    __slots__ = ("parent", "sightings", "replace")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    SIGHTINGS_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    parent: str
    sightings: _containers.RepeatedScalarFieldContainer[str]
    replace: str
    def __init__(self, parent: _Optional[str] = ..., sightings: _Optional[_Iterable[str]] = ..., replace: _Optional[str] = ...) -> None: ...

class MoveSightingRequest(_message.Message):
    __slots__ = ("name", "flank", "replace")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FLANK_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    flank: str
    replace: str
    def __init__(self, name: _Optional[str] = ..., flank: _Optional[str] = ..., replace: _Optional[str] = ...) -> None: ...

class SetSideRequest(_message.Message):
    __slots__ = ("name", "side", "replace")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    side: _common_pb2.Side
    replace: str
    def __init__(self, name: _Optional[str] = ..., side: _Optional[_Union[_common_pb2.Side, str]] = ..., replace: _Optional[str] = ...) -> None: ...

class OverrulePhotoRequest(_message.Message):
    __slots__ = ("name", "content", "replace")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    content: _common_pb2.Content
    replace: str
    def __init__(self, name: _Optional[str] = ..., content: _Optional[_Union[_common_pb2.Content, str]] = ..., replace: _Optional[str] = ...) -> None: ...

class OverruleSightingRequest(_message.Message):
    __slots__ = ("name", "verdict", "replace")
    class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        VERDICT_UNSPECIFIED: _ClassVar[OverruleSightingRequest.Verdict]
        VERDICT_TARGET: _ClassVar[OverruleSightingRequest.Verdict]
        VERDICT_OTHER_SPECIES: _ClassVar[OverruleSightingRequest.Verdict]
        VERDICT_USABLE: _ClassVar[OverruleSightingRequest.Verdict]
        VERDICT_UNUSABLE: _ClassVar[OverruleSightingRequest.Verdict]
    VERDICT_UNSPECIFIED: OverruleSightingRequest.Verdict
    VERDICT_TARGET: OverruleSightingRequest.Verdict
    VERDICT_OTHER_SPECIES: OverruleSightingRequest.Verdict
    VERDICT_USABLE: OverruleSightingRequest.Verdict
    VERDICT_UNUSABLE: OverruleSightingRequest.Verdict
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    verdict: OverruleSightingRequest.Verdict
    replace: str
    def __init__(self, name: _Optional[str] = ..., verdict: _Optional[_Union[OverruleSightingRequest.Verdict, str]] = ..., replace: _Optional[str] = ...) -> None: ...

class DrawBoxRequest(_message.Message):
    __slots__ = ("name", "box", "replace")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    box: _common_pb2.Box
    replace: str
    def __init__(self, name: _Optional[str] = ..., box: _Optional[_Union[_common_pb2.Box, _Mapping]] = ..., replace: _Optional[str] = ...) -> None: ...

class UpdateIndividualRequest(_message.Message):
    __slots__ = ("individual", "update_mask")
    INDIVIDUAL_FIELD_NUMBER: _ClassVar[int]
    UPDATE_MASK_FIELD_NUMBER: _ClassVar[int]
    individual: _resources_pb2.Individual
    update_mask: _field_mask_pb2.FieldMask
    def __init__(self, individual: _Optional[_Union[_resources_pb2.Individual, _Mapping]] = ..., update_mask: _Optional[_Union[_field_mask_pb2.FieldMask, _Mapping]] = ...) -> None: ...

class ListActionsRequest(_message.Message):
    __slots__ = ("parent", "page_size", "page_token")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    parent: str
    page_size: int
    page_token: str
    def __init__(self, parent: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListActionsResponse(_message.Message):
    __slots__ = ("actions", "next_page_token")
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[Action]
    next_page_token: str
    def __init__(self, actions: _Optional[_Iterable[_Union[Action, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class UndoActionRequest(_message.Message):
    __slots__ = ("name", "replace")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    replace: str
    def __init__(self, name: _Optional[str] = ..., replace: _Optional[str] = ...) -> None: ...
