"""Writing a Wildbook bulk import: sheets of encounters, and one flat folder of photos."""

from collections.abc import Iterator

from pardus.errors import PardusError
from pardus.exchange.options import ExportOptions
from pardus.exchange.scr import safe_names
from pardus.exchange.tables import write_xlsx
from pardus.survey.records import Copier, File, Shot, Survey

SHEET_ROWS = 200  # the most that Wildbook advises


def write_wildbook(
    survey: Survey, options: ExportOptions, copy: Copier
) -> tuple[Iterator[File], list[str]]:
    """Return the files and notes. An encounter is one photo of the project's species."""
    if len(survey.scientific_name.split()) < 2:
        raise PardusError("Wildbook needs a genus and species, and this project's species is `any`")
    found = [s for s in survey.shots if any(seen.is_target for seen in s.observations)]
    shots = [shot for shot in found if shot.taken and shot.station]
    if not shots:
        raise PardusError(
            "Wildbook needs a date and a station, and no photo of the species has both"
        )
    notes = [f"Encounters: {len(shots)}."]
    if lost := len(found) - len(shots):
        notes.append(f"Left out {lost} photos with no time or no station.")

    def files() -> Iterator[File]:
        # The content's hash keeps two photos of one name apart.
        stems = [f"{shot.sha256[:8]} {shot.path.rpartition('.')[0][-80:]}" for shot in shots]
        names = safe_names(stems, joiner=" ")
        records = []
        for shot, stem in zip(shots, stems, strict=True):
            if data := copy(shot):
                yield f"photos/{names[stem]}.jpg", data
                records.append(_encounter(survey, shot, f"{names[stem]}.jpg", options))
        for start in range(0, len(records), SHEET_ROWS):
            sheet = records[start : start + SHEET_ROWS]
            header = [field for field in sheet[0] if any(record[field] != "" for record in sheet)]
            rows = (
                [record[field] if record[field] != "" else None for field in header]
                for record in sheet
            )
            yield f"encounters-{start // SHEET_ROWS + 1}.xlsx", write_xlsx(header, rows)

    return files(), notes


def _encounter(survey: Survey, shot: Shot, name: str, options: ExportOptions) -> dict[str, object]:
    targets = [seen for seen in shot.observations if seen.is_target]
    only = targets[0] if len(targets) == 1 else None  # Wildbook could not tell whose name it is.
    animal = only and only.animal
    rows = survey.deployments.rows_for(shot.station, None)
    places = (row.degrees(exact=options.exact_coordinates) for row in rows)
    latitude, longitude = next(filter(None, places), ("", ""))
    genus, epithet, *_ = survey.scientific_name.split()
    clock = (shot.taken.timetuple() if shot.taken else ())[:5]
    units = ("year", "month", "day", "hour", "minutes")
    return {
        "Encounter.mediaAsset0": name,
        "Encounter.mediaAsset0.keywords": only.side if only and only.side != "unknown" else "",
        "MarkedIndividual.individualID": (animal.name or animal.code) if animal else "",
        "Encounter.state": "approved" if only and only.confirmed else "unapproved",
        "Encounter.genus": genus,
        "Encounter.specificEpithet": epithet,
        **{f"Encounter.{unit}": value for unit, value in zip(units, clock, strict=True)},
        "Encounter.verbatimLocality": shot.station,
        "Encounter.decimalLatitude": latitude,
        "Encounter.decimalLongitude": longitude,
        "Encounter.sex": animal.sex if animal else "",
        "Encounter.lifeStage": animal.life_stage if animal else "",
        "Encounter.sightingID": f"{survey.project}-{shot.event}" if shot.event else "",
        "Encounter.researcherComments": f"Original file: {shot.path}",
    }
