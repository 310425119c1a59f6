"""What `pardus doctor` says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAULT"]
    subject: str
    text: str


def verdict(subject: str, fault: str | None, otherwise: str) -> Finding:
    return Finding("FAULT", subject, fault) if fault else Finding("ok", subject, otherwise)
