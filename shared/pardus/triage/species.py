"""What Pardus knows of each species. Standard library only; the data is in species.toml."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pardus.errors import PardusError

PROFILES = Path(__file__).with_suffix(".toml")


@dataclass(frozen=True)
class Species:
    name: str
    scientific_name: str
    max_km_per_day: float
    classes: tuple[int, ...]  # of ImageNet-21k; with none, every animal is a target


SPECIES = {
    name: Species(name, it["scientific_name"], it["max_km_per_day"], tuple(it["classes"].values()))
    for name, it in tomllib.loads(PROFILES.read_text(encoding="utf-8")).items()
}


def profile(name: str) -> Species:
    """Look a species up, in any case and with spaces, hyphens or underscores."""
    species = SPECIES.get(re.sub(r"[\s_-]+", " ", name).strip().casefold())
    if species is None:
        raise PardusError(f"unknown species {name!r}; choose from {', '.join(SPECIES)}")
    return species
