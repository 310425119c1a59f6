"""The report's table of stations, which shows how the folders and clocks were read."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime

from pardus.survey.records import Survey


@dataclass
class Station:
    cameras: set[str] = field(default_factory=set)
    nights: set[date] = field(default_factory=set)  # at work, by the deployments table
    times: list[datetime] = field(default_factory=list)
    photos: int = 0
    captures: set[tuple[str, int]] = field(default_factory=set)  # animals' codes and events

    @property
    def animals(self) -> int:
        return len({code for code, _ in self.captures})


def stations(survey: Survey) -> dict[str, Station]:
    """Return the table's stations, then any others. Photos with no station are under ""."""
    found: dict[str, Station] = defaultdict(Station)
    for row in survey.deployments.rows:
        found[row.name].nights |= row.nights()
    for shot in survey.shots:
        station = found[shot.station or ""]
        station.photos += 1
        if shot.camera:
            station.cameras.add(shot.camera)
        if shot.taken:
            station.times.append(shot.taken)
        for seen in shot.observations:
            if seen.animal:
                station.captures.add((seen.animal.code, shot.event or -shot.id))
    return dict(found) if any(found) else {}
