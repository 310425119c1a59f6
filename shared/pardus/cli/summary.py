"""A project's counts in words, the same from a folder as from a server."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pardus.catalogue.queries import Counts
    from pardus.v1.resources_pb2 import Status

NO_PHOTOS = "No JPEG, PNG, TIFF, WebP or BMP file is in {} or below it. Is that the right folder?"


def counted(counts: Counts | Status) -> list[str]:
    statuses = {**counts.photos, "duplicate": counts.duplicates}
    parts = [f"{n} {status.replace('_', ' ')}" for status, n in sorted(statuses.items()) if n]
    animals = sorted({counts.fewest_animals, counts.most_animals})
    return [
        f"Photos: {sum(statuses.values())}" + (f" ({', '.join(parts)})" if parts else ""),
        f"Flanks: {counts.flanks}",
        f"Animals: {' to '.join(map(str, animals))}",
    ]
