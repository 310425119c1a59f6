from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Job(_message.Message):
    __slots__ = ("stage", "project", "live", "photo", "sha256", "revision", "query")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    LIVE_FIELD_NUMBER: _ClassVar[int]
    PHOTO_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    stage: str
    project: str
    live: bool
    photo: int
    sha256: str
    revision: int
    query: Query
    def __init__(self, stage: _Optional[str] = ..., project: _Optional[str] = ..., live: _Optional[bool] = ..., photo: _Optional[int] = ..., sha256: _Optional[str] = ..., revision: _Optional[int] = ..., query: _Optional[_Union[Query, _Mapping]] = ...) -> None: ...

class Query(_message.Message):
    __slots__ = ("id", "limit")
    ID_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    id: str
    limit: int
    def __init__(self, id: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("refusal", "failure")
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    refusal: str
    failure: str
    def __init__(self, refusal: _Optional[str] = ..., failure: _Optional[str] = ...) -> None: ...
