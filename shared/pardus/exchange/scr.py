"""Capture histories as the R packages secr and oSCR read them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import timedelta

from pardus.errors import PardusError
from pardus.exchange.tables import quoted, write_csv
from pardus.survey.histories import History, Session
from pardus.survey.records import File

Positions = dict[str, tuple[float, float]]


def write_secr(history: History, positions: Positions) -> Iterator[File]:
    """Yield captures.txt, a traps file for each session, and the script that reads them."""
    detectors, sessions = _names(history, positions)
    sexed = any(animal.sex for s in history.sessions for animal, *_ in s.captures)
    lines = ["# Session ID Occasion Detector" + " Sex" * sexed]
    for session in history.sessions:
        rows = _captures(session, detectors) or [("NONE", session.occasions, "0", "NA")]
        lines += [" ".join(map(str, (sessions[session.name], *row[: 3 + sexed]))) for row in rows]
    yield "captures.txt", _text(lines)
    files = _trap_files(history, sessions, "txt")
    for session in history.sessions:
        traps = [
            f"{detectors[station]} {positions[station][0]:.1f} {positions[station][1]:.1f} "
            + "".join("01"[used] for used in usage)
            for station, usage in session.usage.items()
        ]
        yield files[session.name], _text(["# Detector X Y Usage", *traps])
    covariates = ', covnames = "Sex"' * sexed
    script = (
        f'history <- secr::read.capthist("captures.txt", {_vector(files.values())}, '
        f'detector = "proximity"{covariates})'
    )
    yield "read.R", _text([script])
    yield from _keys(history, detectors, sessions)


def write_oscr(history: History, positions: Positions) -> Iterator[File]:
    """Return encounters.csv, a traps file for each session, and the script that reads them."""
    if empty := [session.name for session in history.sessions if not session.captures]:
        raise PardusError(
            f"oSCR cannot read a session with no capture ({quoted(empty)}); "
            "choose others with --session, or export secr"
        )
    return _oscr_files(history, positions)


def _oscr_files(history: History, positions: Positions) -> Iterator[File]:
    detectors, sessions = _names(history, positions)
    encounters = [
        (number, *row, "unknown" if sex == "NA" else sex)
        for number, session in enumerate(history.sessions, 1)
        for *row, sex in _captures(session, detectors)
    ]
    sexed = any(row[-1] != "unknown" for row in encounters)
    header = ("session", "individual", "occasion", "trap", "sex")[: 4 + sexed]
    yield "encounters.csv", write_csv(header, (row[: 4 + sexed] for row in encounters))
    files = _trap_files(history, sessions, "csv")
    for session in history.sessions:
        traps = (
            (detectors[station], *(round(v, 1) for v in positions[station]), *map(int, usage))
            for station, usage in session.usage.items()
        )
        occasions = (f"occasion{number}" for number in range(1, session.occasions + 1))
        yield files[session.name], write_csv(("trap", "X", "Y", *occasions), traps)
    script = [
        f"traps <- lapply({_vector(files.values())}, read.csv)",
        'history <- oSCR::data2oscr(read.csv("encounters.csv"), sess.col = 1, id.col = 2,',
        "  occ.col = 3, trap.col = 4, tdf = traps,",
        *['  sex.col = 5, sex.nacode = "unknown",'] * sexed,
        "  K = sapply(traps, ncol) - 3, ntraps = sapply(traps, nrow))",
    ]
    yield "read.R", _text(script)
    yield from _keys(history, detectors, sessions)


def safe_names(names: Iterable[str], *, joiner: str = "-") -> dict[str, str]:
    """Map names to distinct ones of ASCII letters, digits and `joiner`, even ignoring case."""
    safe: dict[str, str] = {}
    used = {"na", "nan", "inf", "t", "f", "true", "false"}  # R would not read these as names
    for name in names:
        ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = joiner.join(re.findall("[A-Za-z0-9]+", ascii_name))[:100] or "x"
        safe[name], copy = stem, 1
        while safe[name].lower() in used:
            copy += 1
            safe[name] = f"{stem}{joiner}{copy}"
        used.add(safe[name].lower())
    return safe


def _names(history: History, positions: Positions) -> tuple[dict[str, str], dict[str, str]]:
    """Name detectors and sessions. R reads 07 as 7, and secr takes trap files in name order."""
    detectors = safe_names(sorted(positions))
    if any(re.fullmatch(r"0\w+|\d+[eE]-?\d+", name) for name in detectors.values()):
        detectors = {station: f"S{name}" for station, name in detectors.items()}
    names = safe_names(session.name for session in history.sessions)
    order = list(names.values())
    if len(order) > 1 and not (
        order == sorted(order) and all(re.fullmatch(r"\d{4}", n) for n in order)
    ):
        width = len(str(len(order)))
        names = {name: f"{i:0{width}d}-{names[name]}" for i, name in enumerate(names, 1)}
    return detectors, names


def _captures(session: Session, detectors: dict[str, str]) -> list[tuple[str, int, str, str]]:
    return sorted(  # The sex is spelt out, as R reads a column of F as FALSE.
        (animal.code, occasion, detectors[station], animal.sex or "NA")
        for animal, occasion, station in session.captures
    )


def _trap_files(history: History, sessions: dict[str, str], suffix: str) -> dict[str, str]:
    several = len(history.sessions) > 1
    return {name: f"traps{f'-{safe}' * several}.{suffix}" for name, safe in sessions.items()}


def _keys(history: History, detectors: dict[str, str], sessions: dict[str, str]) -> Iterator[File]:
    """Yield the tables that lead back from the history's names and numbers to the user's."""
    yield (
        "key-detectors.csv",
        write_csv(("detector", "station"), (p[::-1] for p in detectors.items())),
    )
    occasions = (
        (sessions[s.name], n + 1, f"{s.first_night + timedelta(n * history.occasion_days)} 12:00")
        for s in history.sessions
        for n in range(s.occasions)
    )
    yield "key-occasions.csv", write_csv(("session", "occasion", "start"), occasions)
    animals = {animal for session in history.sessions for animal, *_ in session.captures}
    rows = sorted((a.code, a.name, " and ".join(a.sides), a.sex, a.life_stage) for a in animals)
    yield "key-animals.csv", write_csv(("individual", "name", "sides", "sex", "life_stage"), rows)
    lost = (
        (shot.path, shot.station, shot.taken, animal and animal.code, why)
        for why, sightings in sorted(history.left_out.items())
        for shot, animal in sightings
    )
    yield "left-out.csv", write_csv(("image", "station", "taken", "individual", "reason"), lost)


def _vector(names: Iterable[str]) -> str:
    return "c(" + ", ".join(f'"{name}"' for name in names) + ")"


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
