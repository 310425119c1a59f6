"""When and where each photo was taken."""

from sqlalchemy.orm import Session

from pardus.catalogue.tables import Photo
from pardus.photos.metadata import read_path


def place_photo(db: Session, photo: Photo) -> None:
    """Set a photo's station, camera and time, when it arrives or its first file changes."""
    origin = read_path(photo.files[0].path)
    photo.station, photo.camera = origin.station, origin.camera
    photo.taken = photo.clock or origin.taken
