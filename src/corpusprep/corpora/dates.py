"""Dates in the usual spellings, as UTC."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from corpusprep.support.errors import InputError

NUMERIC = re.compile(r"(?<![\d./:-])(\d\d?)(?:\. ?|[/-])(\d\d?)(?:\. ?|[/-])\d\d")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONES |= {"CET": 1, "CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
MAX_DATE_CHARACTERS = 200  # dateutil takes quadratic time


def infer_day_first(cells: Iterable[str | None]) -> bool | None:
    """Take the order of day and month from the first date that shows it, such as 25/03/2020."""
    for cell in cells:
        numbers = NUMERIC.search((cell or "").strip())
        if numbers and max(int(numbers[1]), int(numbers[2])) > 12:
            return int(numbers[1]) > 12
    return None


def parse_date(cell: str, place: str, day_first: Callable[[], bool | None]) -> datetime:
    """`day_first` may have to read the whole column, so it is called only when it matters."""
    if len(cell) > MAX_DATE_CHARACTERS:
        raise _not_a_date(f"{cell[:40]}...", place)
    day_is_first: bool | None = False
    if (numbers := NUMERIC.search(cell)) and int(numbers[1]) != int(numbers[2]):
        day_is_first = day_first()
        if day_is_first is None:
            raise InputError(
                f"{place}: the date {cell!r} could have its day or its month first. Say which "
                "with --day-first or --no-day-first, or `day_first: true` or `false` in the config."
            )
        month = numbers[2] if day_is_first else numbers[1]
        if int(month) > 12:
            raise InputError(
                f"{place}: the date {cell!r} has day and month in the other order than the rest "
                "of the file. Write all dates alike, such as 2020-03-25."
            )
    try:
        moment = _parse(cell, bool(day_is_first))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError) as error:
        raise _not_a_date(cell, place) from error


def _not_a_date(cell: str, place: str) -> InputError:
    return InputError(
        f"{place}: {cell!r} is not a date. Write it like 2020-03-25, or carry the column "
        'along unread with --date "", or `date: ""` in the config.'
    )


def _parse(cell: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}(\.\d+)?", cell):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86_400))
    if re.fullmatch(r"\d{9,10}(\.\d+)?", cell):
        return EPOCH + timedelta(seconds=float(cell))
    if re.fullmatch(r"\d{13}", cell):
        return EPOCH + timedelta(milliseconds=int(cell))
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        # dateutil reads GMT+2 as POSIX does, which is two hours behind.
        cell = re.sub(r"(?:GMT|UTC) ?(?=[+-])", "", cell)
        # A missing month or day would otherwise be today's.
        moment = parser.parse(cell, default=datetime(4, 1, 1), dayfirst=day_first, tzinfos=_zone)
        if moment.year == 4:
            raise ValueError("no year") from None
        return moment


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or not name:
        return offset
    if name not in ZONES:
        raise ValueError("an unknown time zone")
    return ZONES[name] * 3600
