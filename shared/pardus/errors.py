"""Errors whose message is written for the user."""


class PardusError(Exception):
    """Something the user can put right. The message names the cause."""


class NotFound(PardusError):
    """The thing asked for is not in this project."""


class Conflict(PardusError):
    """The change contradicts an earlier one, or was made from a stale view."""


class UnreadablePhoto(PardusError):
    """The bytes are not a whole photo within the size limits."""
