"""Reading a square matrix of scores, with or without names along its top and side."""

import re
from pathlib import Path

import numpy as np

from pardus.arrays import Floats
from pardus.errors import PardusError
from pardus.exchange.tables import MISSING, Line, parse_number, read_cells

_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def read_matrix(path: Path) -> Floats:
    """Return the scores in row order. The diagonal is not read, and a blank or NA is 0."""
    # A title or a note is a lone cell of text.
    lines = [(n, row) for n, row in read_cells(path) if len(row) > 1 or not _is_text(row[0])]
    if not lines:
        raise PardusError(f"{path.name} holds no scores")
    lines, order = _without_names(lines)
    size = len(lines)
    matrix = np.zeros((size, size))
    forms: dict[tuple[str, bool], tuple[int, str]] = {}  # the first number written each way
    for x, (line, cells) in enumerate(lines):
        if len(cells) != size and not len(cells) == x == size - 1:  # The last may be blank.
            raise PardusError(
                f"{path.name}, line {line}: the matrix must be square, "
                f"but it has {size} rows and this one has {len(cells)} cells"
            )
        for y, cell in zip(order, cells, strict=False):
            if y == x or cell == "0" or cell.casefold() in MISSING:
                continue
            if (score := parse_number(cell)) is None:
                raise PardusError(
                    f"{path.name}, line {line}: {cell!r} is not a number such as 1234.5"
                )
            matrix[x, y] = score
            if score:
                mark = "," if "," in cell else "." if "." in cell else ""
                forms.setdefault((mark, bool(_GROUPED.fullmatch(cell))), (line, cell))
    for (mark, grouped), (line, cell) in forms.items():
        # Beside 950, 1,800 is more likely to be 1800; beside 0,25 it is a decimal.
        if grouped and (mark, False) not in forms and len(forms) > 1:
            raise PardusError(
                f"{path.name}, line {line}: {cell!r} may be thousands or a decimal; "
                "write no thousands separator"
            )
    return matrix


def _without_names(lines: list[Line]) -> tuple[list[Line], list[int]]:
    """Drop the header and the column of names. Also return the row that each column stands for."""
    header = _header(lines)
    lines = lines[1:] if header else lines
    side = [cells[0] for _, cells in lines]
    if len(lines[0][1]) == len(lines) + 1 and (side == header or _are_names(side)):
        lines = [(line, cells[1:]) for line, cells in lines]
        if sorted(side) == sorted(header) and len(set(side)) == len(side):
            return lines, [side.index(name) for name in header]
    return lines, list(range(len(lines)))


def _header(lines: list[Line]) -> list[str]:
    """Return the columns' names, or nothing if the first line holds scores."""
    top, below = lines[0][1], [cells for _, cells in lines[1:]]
    if below and len(top) == len(below) and _are_names(top):
        return top
    if not below or len(top) != len(below) + 1:
        return []
    corner, names = top[0], top[1:]
    if all(map(_is_text, names)):
        return names
    # Numbers are names if they recur down the side, and the corner is unlike the diagonal.
    no_score = _is_text(corner) or (not corner and any(below[0][1:2]))
    return names if no_score and names == [cells[0] for cells in below] else []


def _are_names(cells: list[str]) -> bool:
    counts = [[str(i + start) for i in range(len(cells))] for start in (0, 1)]
    return all(map(_is_text, cells)) or cells in counts


def _is_text(cell: str) -> bool:
    return parse_number(cell) is None and cell.casefold() not in {*MISSING, "inf"}
