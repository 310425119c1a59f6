"""Telling what `pardus import` has been given. Standard library only."""

from pathlib import Path

from pardus.errors import PardusError
from pardus.exchange.catalogues import read_catalogue, read_folders
from pardus.exchange.labels import Import
from pardus.exchange.packages import read_package


def read_source(source: Path, photos: Path | None = None) -> Import:
    if (source / "datapackage.json").is_file():
        return read_package(source / "datapackage.json", photos)
    if source.is_dir():
        return read_folders(source)
    if source.suffix.lower() == ".zip":
        raise PardusError(f"unpack {source} and import its folder; its photos are read in place")
    return (read_package if source.suffix.lower() == ".json" else read_catalogue)(source, photos)
