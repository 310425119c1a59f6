"""The one place that reads and writes tables: CSV, TSV and XLSX, as people really save them."""

import csv
import io
import math
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path
from types import SimpleNamespace

from pardus.errors import PardusError

MAX_TABLE_BYTES = 256 * 2**20
HEADER_WITHIN = 30  # rows that may stand above the header
MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", "-"})
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# 1,500.5, 1.500,5, 1 500 and 1,500,000, in which the grouping mark cannot be a decimal one.
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?=[ ']|.*[.,].*[.,])([., '])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?"
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)

type Source = bytes | Path
type Line = tuple[int, list[str]]  # the line number, from 1, and the cells


@dataclass(frozen=True)
class Row:
    """One row's text by column. A column that the table lacks reads as blank."""

    table: str
    line: int
    cells: dict[str, str]
    titles: dict[str, str]  # each column's title as it is written
    header: list[str]  # all titles, wanted or not

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def title(self, column: str) -> str:
        return self.titles.get(column, "")

    def error(self, problem: str) -> PardusError:
        return PardusError(f"{self.table}, line {self.line}: {problem}")

    def value(self, column: str) -> str:
        """Return the text, or nothing where it is a mark such as NA."""
        return "" if self[column].casefold() in MISSING else self[column]

    def name(self, column: str) -> str:
        """Return `value`, less the `.0` that R and pandas give to a name that is a number."""
        return whole(self.value(column))

    def need(self, column: str) -> str:
        if not self[column]:
            raise self.error(f"{column} is blank")
        return self[column]

    def number(self, column: str) -> float | None:
        if not self.value(column):
            return None
        text = unicodedata.normalize("NFKC", self[column])
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        if (number := parse_number(text)) is None:
            raise self.error(f"{column} {self[column]!r} is not a number such as -12.5")
        return number


def refuse_grouped(row: Row, column: str) -> None:
    """Refuse 1,500 and 1.500 in a column where both readings are likely."""
    if found := re.search(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![.,]?\d)", row[column]):
        raise row.error(
            f"{column} {found[0]!r} may be thousands or a decimal; write no thousands separator"
        )


def parse_number(text: str) -> float | None:
    """Read a finite number with a decimal point or comma, and no thousands separator."""
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else None


def clean(text: str) -> str:
    """Return text as a cell would hold it: unpadded, with accents composed."""
    return unicodedata.normalize("NFC", text.replace("\0", "").replace("\xa0", " ").strip())


def whole(name: str) -> str:
    return re.sub(r"^(\d+)[.,]0$", r"\1", name)


def plain(name: str) -> str:
    """Reduce a name to its letters and digits, to compare it without case or spacing."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def quoted(names: Iterable[str], most: int = 8) -> str:
    """Quote the first few names for a message."""
    names = sorted(set(names))
    shown = ", ".join(map(repr, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def read_table(
    source: Source,
    columns: Mapping[str, Sequence[str]],
    *,
    required: Collection[str],
    name: str = "the table",
) -> list[Row]:
    """Read the rows below the header, which is the early row that names most of `columns`.

    `columns` maps each wanted column to its other names, best first; the rest are ignored.
    `name` is what messages call a table that is given as bytes.
    """
    name = source.name if isinstance(source, Path) else name
    candidates = [
        (_find_columns(cells, columns), lines, index)
        for lines in _readings(source, name)
        for index, (_, cells) in enumerate(lines[:HEADER_WITHIN])
    ]
    found, lines, index = max(
        candidates, key=lambda c: (sum(column in c[0] for column in required), len(c[0]))
    )
    line, header = lines[index]
    if missing := [column for column in required if column not in found]:
        raise PardusError(
            f"{name} has no column named {' or '.join(map(repr, missing))}; "
            f"line {line} holds {', '.join(header)[:200]!r}"
        )
    for column, place in found.items():
        if [plain(title) for title in header].count(plain(header[place])) > 1:
            raise PardusError(f"{name}, line {line}: there are two {column} columns")
    titles = {column: header[place] for column, place in found.items()}
    rows = []
    for line, cells in lines[index + 1 :]:
        if cells == header:  # repeated where two files were joined
            continue
        values = {column: cells[place] for column, place in found.items() if place < len(cells)}
        row = Row(name, line, values, titles, header)
        if len(cells) > len(header):
            raise row.error(
                f"the row has {len(cells)} cells and the header {len(header)}; "
                "name every column, and quote text that holds the separator"
            )
        rows.append(row)
    return rows


def read_cells(source: Source, *, name: str = "the table") -> list[Line]:
    """Read every row that is not blank, without its trailing blank cells. No header is sought."""
    name = source.name if isinstance(source, Path) else name
    return max(_readings(source, name), key=lambda lines: sum(len(c) > 1 for _, c in lines))


def write_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Write UTF-8 CSV. Text that starts like a formula gains a `'`, which the readers take off.

    Give numbers as numbers, so that negative ones are left alone. `None` is a blank.
    """
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))  # Ending in CRLF, it quotes both.
    for row in (header, *rows):
        writer.writerow(f"'{v}" if isinstance(v, str) and _FORMULA.match(v) else v for v in row)
    return "".join(f"{line[:-2]}\n" for line in lines).encode()


def write_xlsx(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Write a workbook of one sheet, in which text is never a formula."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook()
    for down, row in enumerate((header, *rows), 1):
        for across, value in enumerate(row, 1):
            if isinstance(value, str):
                book.active.cell(down, across, ILLEGAL_CHARACTERS_RE.sub("", value)).data_type = "s"
            else:
                book.active.cell(down, across, value)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _find_columns(cells: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Place each column by its best name. A note in brackets, such as a unit, is passed over."""
    titles = [plain(re.sub(r"(?<=.)[(\[].*", "", cell)) for cell in cells]
    found = {}
    for column, aliases in columns.items():
        if names := [title for title in map(plain, (column, *aliases)) if title in titles]:
            found[column] = titles.index(names[0])
    return found


def _readings(source: Source, name: str) -> list[list[Line]]:
    """Return each way to read the file: a workbook's sheets, or the text by each separator."""
    if (source.stat().st_size if isinstance(source, Path) else len(source)) > MAX_TABLE_BYTES:
        raise PardusError(f"{name} is larger than {MAX_TABLE_BYTES // 2**20} MiB")
    data = source.read_bytes() if isinstance(source, Path) else source
    raw = _sheets(data, name) if data.startswith(b"PK\3\4") else _splits(data, name)
    readings = [[(n, kept) for n, cells in lines if (kept := _tidy(cells))] for lines in raw]
    if not any(readings):
        raise PardusError(f"{name} is empty")
    return readings


def _tidy(cells: list[str]) -> list[str]:
    cells = [clean(c[1:] if c[:1] == "'" and _FORMULA.match(c) else c) for c in cells]
    while cells and not cells[-1]:
        cells.pop()
    return [] if len(cells) == 1 and cells[0].startswith(("```", "sep=")) else cells


def _splits(data: bytes, name: str) -> list[list[Line]]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise PardusError(f"{name} is not UTF-8 text: save it as CSV UTF-8, or as XLSX") from None
    splits, problem = [], ""
    for separator in [s for s in "\t;," if s in text] or [","]:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            splits.append([(reader.line_num, cells) for cells in reader])
        except csv.Error as error:
            problem = f"{name}, line {reader.line_num}: a quote is misplaced or open ({error})"
    # Under a wrong separator, a file with a broken quote may still read as one column.
    if problem and not any(len(cells) > 1 for lines in splits for _, cells in lines):
        raise PardusError(problem)
    return splits


def _sheets(data: bytes, name: str) -> list[list[Line]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_TABLE_BYTES // 2**20} MiB")
            sheets = []
            for sheet in openpyxl.load_workbook(io.BytesIO(data), True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some writers state a wrong size.
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                sheets.append([(line, [_cell_text(value) for value in row]) for line, row in rows])
            return sheets
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own.
        raise PardusError(f"{name} cannot be read as an XLSX workbook: {error}") from error


def _cell_text(value: object) -> str:
    match value:
        case None:
            return ""
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case float() if value.is_integer():
            return str(int(value))
        case timedelta():
            return f"{value.total_seconds():.0f} s"
    return str(value)
