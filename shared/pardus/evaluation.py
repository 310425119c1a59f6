"""How well a grouping of photos agrees with their true identities."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn import metrics

from pardus.errors import PardusError
from pardus.exchange.tables import read_table

LABEL_COLUMNS = {
    "image": ["file", "filename", "file path", "path", "photo"],
    "identity": ["label", "flank", "flank id", "individual", "individual id", "id"],
}


@dataclass(frozen=True)
class Tally:
    groups: int
    photos: int


@dataclass(frozen=True)
class Evaluation:
    photos: int
    true_count: int
    found_count: int
    count_error: int  # found less true
    ami: float
    ari: float
    precision: float  # of the pairs put together, the share that belong together; 1 if none
    recall: float  # of the pairs that belong together, the share put together; 1 if none
    correct: Tally  # all the photos of one identity, and no other
    partial: Tally  # some of the photos of one identity, and no other
    incorrect: Tally  # mixed identities
    misplaced: int  # photos outside their group's commonest identity
    unlabelled: int = 0  # photos in the result that have no identity, and are not scored
    missing: int = 0  # labelled photos that are not in the result, and are not scored


def measure(truth: Iterable[Hashable], found: Iterable[Hashable]) -> Evaluation:
    """Compare two labellings of the same photos, in the same order."""
    identities, groups = _numbered(truth), _numbered(found)
    if not groups or len(groups) != len(identities):
        raise PardusError(f"cannot compare {len(groups)} results with {len(identities)} labels")
    table = metrics.cluster.contingency_matrix(groups, identities, sparse=True)
    sizes, commonest = np.bincount(groups), table.max(axis=1).toarray().ravel()
    pure = commonest == sizes
    whole = commonest == np.bincount(identities)[np.asarray(table.argmax(axis=1)).ravel()]
    (_, wrong), (missed, right) = metrics.pair_confusion_matrix(identities, groups).tolist()
    correct, partial, incorrect = (
        Tally(int(kind.sum()), int(sizes[kind].sum()))
        for kind in (pure & whole, pure & ~whole, ~pure)
    )
    # AMI is 0/0 where both sides hold only single photos.
    ami = metrics.adjusted_mutual_info_score(identities, groups) if wrong or missed else 1.0
    return Evaluation(
        photos=len(groups),
        true_count=table.shape[1],
        found_count=table.shape[0],
        count_error=table.shape[0] - table.shape[1],
        ami=float(ami),
        ari=float(metrics.adjusted_rand_score(identities, groups)),
        precision=right / (right + wrong) if wrong else 1.0,
        recall=right / (right + missed) if missed else 1.0,
        correct=correct,
        partial=partial,
        incorrect=incorrect,
        misplaced=int((sizes - commonest).sum()),
    )


def evaluate(results: Path | str, labels: Path | str) -> Evaluation:
    """Score a result folder, or its sightings.csv, against a table of `image` and `identity`.

    A photo is scored by its largest sighting; one with no flank is a group of one.
    """
    results, labels = Path(results), Path(labels)
    flanks = read_flanks(results / "sightings.csv" if results.is_dir() else results)
    truth, missing = read_identities(labels, flanks)
    if not truth:
        raise PardusError(f"{labels.name} gives no identity to any photo in {results}")
    scored = measure(truth.values(), (flanks[image] or (image,) for image in truth))
    return replace(scored, unlabelled=len(flanks) - len(truth), missing=missing)


def read_flanks(sightings: Path) -> dict[str, str]:
    """Return the flank of each photo's largest sighting, blank where it has none."""
    columns = ("image", "flank_id", "width", "height")
    rows = read_table(sightings, dict.fromkeys(columns, ()), required=columns)
    rows.sort(key=lambda row: -(row.number("width") or 0) * (row.number("height") or 0))
    return {row.need("image"): row.value("flank_id") for row in reversed(rows)}


def read_identities(labels: Path, images: Iterable[str]) -> tuple[dict[str, str], int]:
    """Return the identity of each of `images` that has one, and how many other photos have one."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for image in images:
        by_name[_parts(image)[0]].append(image)
    truth: dict[str, str] = {}
    spellings: dict[str, str] = {}
    named_as: dict[str, list[str]] = {}
    missing = set()
    for row in read_table(labels, LABEL_COLUMNS, required=LABEL_COLUMNS):
        if not (identity := " ".join(row.name("identity").split())):
            continue
        if (other := spellings.setdefault(identity.casefold(), identity)) != identity:
            raise row.error(f"identities {identity!r} and {other!r} differ only in case")
        name = row.need("image")
        matches = _photos_named(name, by_name)
        if len(matches) > 1:
            raise row.error(f"{name} could be {matches[0]} or {matches[1]}; give its folder too")
        if not matches:
            missing.add(name)
        elif named_as.setdefault(matches[0], _parts(name)) != _parts(name):
            raise row.error(f"an earlier line also names {matches[0]}, by another path")
        elif (earlier := truth.setdefault(matches[0], identity)) != identity:
            raise row.error(f"{name} is both {earlier!r} and {identity!r}")
    return dict(sorted(truth.items())), len(missing)


def _photos_named(name: str, by_name: Mapping[str, list[str]]) -> list[str]:
    """Find the exact path, or else those that differ in case, slashes or leading folders."""
    parts = _parts(name)
    namesakes = by_name.get(parts[0], [])
    return (
        [image for image in namesakes if image == name]
        or [image for image in namesakes if _parts(image) == parts]
        or [i for i in namesakes if all(map(str.__eq__, _parts(i), parts, strict=False))]
    )


def _parts(path: str) -> list[str]:
    """Return the file's name and then its folders, from the inside out."""
    return [part for part in path.casefold().replace("\\", "/").split("/")[::-1] if part != "."]


def _numbered(labels: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]
