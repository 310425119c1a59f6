"""Dates, time zones and durations, as people type them in tables."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from pardus.exchange.tables import Row, parse_number, refuse_grouped

_CLOCK = re.compile(
    r"(?P<day>.+?)(?:[T ,]+(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d\d?)([/ -])(\d\d?)\2\d\d(?:\d\d)?\b")
# What strptime does not take: a weekday, the end of 3rd, the t of Sept.
_FRILLS = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b", re.IGNORECASE
)
_PLAIN_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_AMOUNT = re.compile(r"(\d+:\d\d(?::\d\d)?)|(\d+(?:[.,]\d+)?) ?([a-z]*)")
MAX_OFFSET = timedelta(days=36525)


class Dates:
    """Reads a table's dates. Whether 03/04/2024 is in March is settled by the table's others."""

    def __init__(self, rows: Iterable[Row], columns: Sequence[str]) -> None:
        found = [m for row in rows for column in columns if (m := _YEAR_LAST.match(row[column]))]
        self._day_first = any(int(m[1]) > 12 for m in found)
        self._month_first = any(int(m[3]) > 12 for m in found)

    def read(self, row: Row, column: str, *, clock: time = time()) -> datetime | None:
        """Read a date and time; `clock` serves where there is only a date."""
        if not (text := unicodedata.normalize("NFKC", row.value(column))):
            return None
        formats = [*_PLAIN_DAYS, "%d %m %Y", "%d %m %y"]
        if (parts := _YEAR_LAST.match(text)) and int(parts[1]) != int(parts[3]):
            if self._day_first == self._month_first:
                raise row.error(
                    f"{column} {text!r} may have the day or the month first; write YYYY-MM-DD"
                )
            formats = [("%d %m " if self._day_first else "%m %d ") + year for year in ("%Y", "%y")]
        if found := _CLOCK.fullmatch(_FRILLS.sub("", text)):
            digits = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", found["day"])
            for form in formats:
                with suppress(ValueError):
                    day = datetime.strptime(re.sub(r"[-/.:, ]+", " ", digits), form)
                    if 1900 <= day.year < 2200:
                        return datetime.combine(day, _clock(found) if found["hour"] else clock)
        hint = "; format the column as dates" if parse_number(text) else ""
        raise row.error(f"{column} {text!r} is not a date such as 2024-01-31 18:30{hint}")


def read_zone(row: Row, column: str) -> tzinfo | None:
    if not (text := row.value(column)):
        return None
    with suppress(ValueError):
        return _fixed_zone(text)
    wanted = text.casefold().replace(" ", "_")
    # Abbreviations such as IST and CST each stand for several zones.
    if "/" in text and (names := [z for z in available_timezones() if z.casefold() == wanted]):
        return ZoneInfo(names[0])
    raise row.error(f"{column} {text!r} is not a time zone such as Africa/Nairobi or UTC+3")


def read_duration(row: Row, column: str) -> timedelta:
    """Read `-1:30`, `2 h` or `365 d 1 h`. A bare number takes its unit from the column's title."""
    text = (
        unicodedata.normalize("NFKC", row.value(column)).casefold().replace("\N{MINUS SIGN}", "-")
    )
    if not text or parse_number(text) == 0:
        return timedelta()
    refuse_grouped(row, column)
    titled = [word for word in re.findall("[a-z]+", row.title(column).lower()) if word in _SECONDS]
    body = text[1:] if text[0] in "+-" else text
    body = re.sub(r"(?<=\d)[ '](?=\d{3}(?!\d))", "", body)  # as in 3 600 s
    amounts = _AMOUNT.findall(body)
    titled = titled if len(amounts) == 1 else []  # In `1 h 30`, the title's unit is not meant.
    with suppress(KeyError, IndexError, OverflowError):
        seconds = sum(
            sum(int(part) * 60 ** (2 - place) for place, part in enumerate(clock.split(":")))
            if clock
            else float(amount.replace(",", ".")) * _SECONDS[unit or titled[0]]
            for clock, amount, unit in amounts
        )
        if body and not _AMOUNT.sub("", body).strip(" ,") and timedelta(0, seconds) < MAX_OFFSET:
            return timedelta(seconds=round(-seconds if text[0] == "-" else seconds))
    raise row.error(f"{column} {row[column]!r} is not a duration such as -1:30, 2 h or 365 d")


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    zone = _fixed_zone(found["zone"]) if found["zone"] else None
    return time(hour, int(found["minute"]), int(found["second"] or 0), tzinfo=zone)


def _fixed_zone(text: str) -> timezone:
    text = text.upper().replace(" ", "").replace("\N{MINUS SIGN}", "-")
    found = re.fullmatch(r"(?:UTC|GMT|Z)?(?:([+-]?)(\d\d?)(?::?(\d\d))?(?::00)?)?", text)
    if not found or int(found[2] or 0) > 14:
        raise ValueError(text)
    offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)
