"""Left-right links on Guo et al.'s African leopard table, given its true flanks and sides."""

from collections import defaultdict
from pathlib import Path

from benchmarks.common import DATA
from pardus.exchange.tables import read_table
from pardus.photos.events import split_events
from pardus.photos.metadata import read_path
from pardus.survey.links import Seen, find_links


def measure(table: Path) -> dict[str, int]:
    rows = read_table(table, {"image": [], "identity": []}, required=["image", "identity"])
    origins = [read_path(row["image"]) for row in rows]
    flanks = sorted({row["identity"] for row in rows})
    numbers = {flank: number for number, flank in enumerate(flanks)}
    animals, sides = zip(*(flank.lower().rsplit("_", 1) for flank in flanks), strict=True)
    stations = defaultdict(list)
    for photo, origin in enumerate(origins):
        stations[origin.station].append((origin.taken, photo))
    seen = [
        Seen(photo, flank, sides[flank], event[0], origins[photo].camera, origins[photo].taken)
        for photos in stations.values()
        for event in split_events(photos)
        for photo in event
        for flank in [numbers[rows[photo]["identity"]]]
    ]
    links = find_links(seen)
    automatic = [link for link in links if link.automatic]
    taken = {flank for link in automatic for flank in (link.left_flank_id, link.right_flank_id)}
    proposed = [link for link in links if not {link.left_flank_id, link.right_flank_id} & taken]

    def right(found):
        return sum(animals[link.left_flank_id] == animals[link.right_flank_id] for link in found)

    return {
        "two-sided animals": len(animals) - len(set(animals)),
        "automatic": len(automatic),
        "automatic and right": right(automatic),
        "proposed": len(proposed),
        "proposed and right": right(proposed),
    }


if __name__ == "__main__":
    for name, count in measure(DATA / "paper/african-leopard-labels.csv").items():
        print(f"{name}: {count}")
