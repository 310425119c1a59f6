"""Shortlisting the sightings that are worth comparing with a new one."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from pardus.arrays import Ints
from pardus.features.describe import Features


@dataclass(frozen=True, eq=False)
class Segment:
    ids: Ints
    codes: NDArray[np.uint8]

    @classmethod
    def build(cls, ids: Sequence[int], features: Sequence[Features]) -> "Segment":
        codes = np.zeros((len(ids), 200, 128), np.uint8)
        for row, one in zip(codes, features, strict=True):
            row[: len(one.descriptors)] = one.descriptors[:200]
        return cls(np.array(ids, np.int64), codes)

    @classmethod
    def merge(cls, segments: Sequence["Segment"], drop: Collection[int] = ()) -> "Segment":
        segments = [*segments, cls.build([], [])]
        ids, first = np.unique(np.concatenate([s.ids for s in segments]), return_index=True)
        kept = ~np.isin(ids, list(drop))
        return cls(ids[kept], np.concatenate([s.codes for s in segments])[first[kept]])

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Segment":
        return cls(**safetensors.numpy.load(data))


class Index:
    def __init__(self) -> None:
        self._codes: dict[int, NDArray[np.uint8]] = {}
        self._removed: set[int] = set()
        self._lock = threading.Lock()

    def add(self, segment: Segment) -> None:
        with self._lock:
            self._codes.update(zip(segment.ids.tolist(), segment.codes, strict=True))

    def remove(self, ids: Collection[int]) -> None:
        with self._lock:
            self._removed.update(ids)

    def shortlist(self, features: Features, *, exclude: Collection[int] = ()) -> list[int]:
        with self._lock:
            ids = sorted(self._codes.keys() - self._removed - set(exclude))
        query = features.descriptors[:200].astype(np.float32)
        if not ids or not len(query):
            return []
        best = np.array([(self._codes[i].astype(np.float32) @ query.T).max(axis=0) for i in ids])
        votes = np.maximum(best - np.quantile(best, 0.8, axis=0), 0).sum(axis=1)
        return [ids[i] for i in np.argsort(-votes, kind="stable")[:20]]
