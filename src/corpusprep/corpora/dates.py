"""Dates in the usual spellings, as UTC."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta

from dateutil import parser

from corpusprep.support.errors import InputError, say_once

NUMERIC = re.compile(r"(?<![\d./:-])(\d\d?)(?:\. ?|[/-])(\d\d?)(?:\. ?|[/-])\d\d")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONES |= {"CET": 1, "CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
ZONES |= {"SAST": 2}
MAX_DATE_CHARACTERS = 200  # dateutil takes quadratic time
ENOUGH_TO_JUDGE = 1_000  # cells, after which a column that mostly does not read is given up
REMEDY = (
    'Write it like 2020-03-25, or carry the column along unread with --date "", '
    'or `date: ""` in the config.'
)


class UnreadableDateError(InputError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}. {REMEDY}")
        self.problem = problem


class UnknownZoneError(ValueError):
    pass


class DateReader:
    """Reads a column in batches. Where most of it reads, the rest is null, and is counted."""

    def __init__(self, day_first: Callable[[], bool | None]) -> None:
        self.day_first, self.filled, self.unreadable = day_first, 0, 0
        self.first_problem = ""

    def read(self, cells: Sequence[str | None], places: Sequence[str]) -> list[datetime | None]:
        dates: list[datetime | None] = []
        for cell, place in zip(cells, places, strict=True):
            try:
                dates.append(parse_date(cell, place, self.day_first) if cell else None)
            except UnreadableDateError as error:
                dates.append(None)
                self.unreadable += 1
                self.first_problem = self.first_problem or error.problem
        self.filled += sum(map(bool, cells))
        if self.filled >= ENOUGH_TO_JUDGE:
            self._check_most_read()
        return dates

    def finish(self) -> None:
        self._check_most_read()
        if self.unreadable:
            say_once(
                f"{self.unreadable:,} of {self.filled:,} dates cannot be read, and are left "
                f"empty. The first is {self.first_problem}."
            )

    def _check_most_read(self) -> None:
        if self.unreadable and 2 * self.unreadable >= self.filled:
            raise UnreadableDateError(
                f"{self.first_problem} ({self.unreadable:,} of {self.filled:,} cannot be read)"
            )


def infer_day_first(cells: Iterable[str | None]) -> bool | None:
    """Take the order of day and month from the first date that shows it, such as 25/03/2020."""
    for cell in cells:
        numbers = NUMERIC.search((cell or "").strip())
        first, second = (int(numbers[1]), int(numbers[2])) if numbers else (0, 0)
        if 0 < min(first, second) <= 12 < max(first, second) <= 31:
            return first > 12
    return None


def parse_date(cell: str, place: str, day_first: Callable[[], bool | None]) -> datetime:
    """`day_first` may have to read the whole column, so it is called only when it matters."""
    if len(cell) > MAX_DATE_CHARACTERS:
        raise UnreadableDateError(f"{place}: {cell[:40] + '...'!r} is not a date")
    day_is_first: bool | None = False
    if (numbers := NUMERIC.search(cell)) and int(numbers[1]) != int(numbers[2]):
        day_is_first = day_first()
        if day_is_first is None:
            _in_utc(cell, place, False)  # what is no date in either order is not ambiguous
            raise InputError(
                f"{place}: the date {cell!r} could have its day or its month first. Say which "
                "with --day-first or --no-day-first, or `day_first: true` or `false` in the config."
            )
        month = numbers[2] if day_is_first else numbers[1]
        if int(month) > 12:
            _in_utc(cell, place, not day_is_first)
            raise InputError(
                f"{place}: the date {cell!r} has day and month in the other order than the rest "
                "of the file. Write all dates alike, such as 2020-03-25."
            )
    return _in_utc(cell, place, bool(day_is_first))


def _in_utc(cell: str, place: str, day_first: bool) -> datetime:
    try:
        moment = _parse(cell, day_first)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except UnknownZoneError as error:
        raise UnreadableDateError(
            f"{place}: {cell!r} is not a date that can be placed, since the time zone {error} is "
            "unknown or has several meanings; an offset such as +02:00 would do"
        ) from error
    except (ValueError, ArithmeticError) as error:
        raise UnreadableDateError(f"{place}: {cell!r} is not a date") from error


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
        raise UnknownZoneError(name)
    return ZONES[name] * 3600
