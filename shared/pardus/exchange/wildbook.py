"""Writing a Wildbook bulk import: sheets of encounters, and one flat folder of photos."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pardus.errors import PardusError
from pardus.exchange.options import ExportOptions
from pardus.exchange.scr import safe_names
from pardus.exchange.tables import write_xlsx
from pardus.survey.records import Copier, File, Observation, Shot, Survey

SHEET_ROWS = 200  # the most that Wildbook advises
ROW_PHOTOS = 20


def write_wildbook(
    survey: Survey, options: ExportOptions, copy: Copier
) -> tuple[Iterator[File], list[str]]:
    """Return the files and notes. An encounter is one animal's photos of one event."""
    if len(survey.scientific_name.split()) < 2:
        raise PardusError("Wildbook needs a genus and species, and this project's species is `any`")
    found = [s for s in survey.shots if any(seen.is_target for seen in s.observations)]
    shots = [shot for shot in found if shot.taken and shot.station]
    if not shots:
        raise PardusError(
            "Wildbook needs a date and a station, and no photo of the species has both"
        )
    encounters = _encounters(shots)
    notes = [f"Encounters: {len(encounters)}. Photos: {len(shots)}."]
    if lost := len(found) - len(shots):
        notes.append(f"Photos left out as having no time or no station: {lost}.")
    notes.append("Add your Encounter.submitterID, and your Wildbook's Encounter.locationID.")

    def files() -> Iterator[File]:
        # The content's hash keeps two photos of one name apart.
        stems = {s.id: f"{s.sha256[:8]} {s.path.rpartition('.')[0][-80:]}" for s in shots}
        safe = safe_names(stems.values(), joiner=" ")
        names = {shot_id: f"{safe[stem]}.jpg" for shot_id, stem in stems.items()}
        records = []
        for encounter in encounters:
            copied = []
            for shot in encounter:
                if data := copy(shot):
                    yield f"photos/{names[shot.id]}", data
                    copied.append(shot)
            if copied:
                records.append(_media(copied, names) | _facts(survey, copied, options))
        for start in range(0, len(records), SHEET_ROWS):
            sheet = [
                {field: value for field, value in record.items() if value != ""}
                for record in records[start : start + SHEET_ROWS]
            ]
            header = list(dict.fromkeys(field for record in sheet for field in record))
            rows = (map(record.get, header) for record in sheet)
            yield f"encounters-{start // SHEET_ROWS + 1}.xlsx", write_xlsx(header, rows)

    return files(), notes


def _only(shot: Shot) -> Observation | None:
    """Return a photo's one animal. Of several, Wildbook could not tell whose name is given."""
    targets = [seen for seen in shot.observations if seen.is_target]
    return targets[0] if len(targets) == 1 else None


def _encounters(shots: Sequence[Shot]) -> list[list[Shot]]:
    groups: dict[object, list[Shot]] = defaultdict(list)
    for shot in sorted(shots, key=lambda shot: (shot.station, shot.taken)):
        only = _only(shot)
        groups[(shot.event, only.animal) if only and only.animal else shot.id].append(shot)
    return [
        group[start : start + ROW_PHOTOS]
        for group in groups.values()
        for start in range(0, len(group), ROW_PHOTOS)
    ]


def _media(shots: Sequence[Shot], names: dict[int, str]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for number, shot in enumerate(shots):
        fields[f"Encounter.mediaAsset{number}"] = names[shot.id]
        if (only := _only(shot)) and only.side != "unknown":
            fields[f"Encounter.mediaAsset{number}.keywords"] = only.side
    return fields


def _facts(survey: Survey, shots: Sequence[Shot], options: ExportOptions) -> dict[str, object]:
    """Wildbook joins whatever has one ID, whoever sent it, so codes carry the project's tag."""
    first, only = shots[0], _only(shots[0])
    animal = only and only.animal
    confirmed = all(seen and seen.confirmed for seen in map(_only, shots))
    rows = survey.deployments.rows_for(first.station, None)
    places = (row.degrees(exact=options.exact_coordinates) for row in rows)
    latitude, longitude = next(filter(None, places), ("", ""))
    genus, epithet, *_ = survey.scientific_name.split()
    clock = (first.taken.timetuple() if first.taken else ())[:5]
    units = ("year", "month", "day", "hour", "minutes")
    name = (animal.name or f"{animal.code}-{survey.tag}") if animal else ""
    return {
        "MarkedIndividual.individualID": name,
        "Encounter.state": "approved" if confirmed else "unapproved",
        "Encounter.genus": genus,
        "Encounter.specificEpithet": epithet,
        **{f"Encounter.{unit}": value for unit, value in zip(units, clock, strict=True)},
        "Encounter.verbatimLocality": first.station,
        "Encounter.decimalLatitude": latitude,
        "Encounter.decimalLongitude": longitude,
        "Encounter.sex": animal.sex if animal else "",
        "Encounter.lifeStage": animal.life_stage if animal else "",
        "Encounter.sightingID": f"E{first.event}-{survey.tag}",
        "Encounter.researcherComments": "Original files: " + ", ".join(s.path for s in shots),
    }
