"""Boxes, as fractions of the upright frame so that they hold at any resolution."""

from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle measured from the top left, each value between 0 and 1."""

    x: float
    y: float
    width: float
    height: float

    @property
    def area(self) -> float:
        return self.width * self.height

    def pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Return x, y, width and height in a frame of this size: inside it, and never empty."""
        left = min(max(round(self.x * width), 0), width - 1)
        top = min(max(round(self.y * height), 0), height - 1)
        right = min(max(round((self.x + self.width) * width), left + 1), width)
        bottom = min(max(round((self.y + self.height) * height), top + 1), height)
        return left, top, right - left, bottom - top

    def slices(self, width: int, height: int) -> tuple[slice, slice]:
        """Return the rows and columns that the box covers in a frame of this size."""
        x, y, w, h = self.pixels(width, height)
        return slice(y, y + h), slice(x, x + w)

    def overlap(self, other: Box) -> float:
        """Return the intersection over union."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(across, 0.0) * max(down, 0.0)
        return shared / (self.area + other.area - shared) if shared else 0.0
