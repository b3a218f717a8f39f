"""Finding a table's header among its first rows, below any titles and notes."""

import re
from collections import Counter
from collections.abc import Sequence

from corpusprep.corpora.formulas import escape_formula
from corpusprep.corpora.source import alternatives, fold_case
from corpusprep.support.errors import InputError, list_choices

HEADER_WITHIN = 50
# Has a letter, is short, and is no sentence.
COLUMN_NAME = re.compile(r"(?=.*[^\W\d]).{1,80}(?<![.!])", re.DOTALL)

Grid = Sequence[Sequence[str]]


def find_header(readings: Sequence[Grid], name: str, column: str | None) -> tuple[int, int]:
    """Given the first rows under each possible separator, return which, and the header's row.

    The header must hold `column`. With None, it is the row that looks most like a header.
    """
    places = [
        (r, i) for r, rows in enumerate(readings) for i, row in enumerate(rows) if _names(row)
    ]
    if not places:
        raise InputError(f"{name} is empty. It needs a header row and at least one row of text.")

    def width(place: tuple[int, int]) -> tuple[int, bool]:
        row = readings[place[0]][place[1]]
        return len(row), len(_names(row)) > 1  # a spreadsheet pads its title to the full width

    widths = [Counter(len(row) for row in rows if _names(row)) for rows in readings]

    def support(place: tuple[int, int]) -> int:
        """If it looks like a header of several columns: how many rows have as many cells."""
        row, counts = readings[place[0]][place[1]], widths[place[0]]
        alike = counts[len(row)]
        plausible = _like_header(row) and len(_names(row)) > max(1, len(row) / 2 - 1)
        return alike if plausible and alike >= counts.total() / 2 else 0

    def likelihood(place: tuple[int, int]) -> tuple[int, bool]:
        """R writes a header that is one name short."""
        row, counts = readings[place[0]][place[1]], widths[place[0]]
        is_short = len(row) > 1 and 0 < counts[len(row) + 1] == counts.total() - 1
        return support(place), is_short and _like_header(row)

    def holders(names: Sequence[str]) -> list[tuple[int, int]]:
        return [(r, i) for r, i in places if any(holds_column(readings[r], i, n) for n in names)]

    if column is None:
        return max(places, key=likelihood)
    holding = holders([column]) or holders(alternatives(column))
    # Below a header that fits all rows, a text such as "photo | text | video" is just a text.
    if fitting := [i for r, i in holding if _fits_rows_below(readings[r], i)]:
        holding = [(r, i) for r, i in holding if i <= min(fitting)]
    if holding:
        return max(holding, key=width)
    reading, index = max(places, key=likelihood)
    names = [cell[:40] for cell in _names(readings[reading][index])]
    raise InputError(
        f"{missing_column(name, 'text', column, names)} "
        "If the file has no header, name its columns with --columns id,text (`columns`)."
    )


def holds_column(rows: Grid, index: int, column: str) -> bool:
    """Is this row a header with `column`, and not a row of data that has that word as a value?"""
    row = [fold_case(cell) for cell in rows[index]]
    # Our own CSV files have '@text for @text.
    spellings = (fold_case(column), fold_case(escape_formula(column)))
    place = next((place for place, cell in enumerate(row) if cell in spellings), None)
    if place is None:
        return False
    size = len(_names(row))
    others = [other for other in rows if len(other) == len(row) and other != rows[index]]
    like_data = not _like_header(row) or any(
        fold_case(other[place]) == row[place] for other in others
    )
    above = [other for other in rows[:index] if len(other) == len(row) and _like_header(other)]
    return not (like_data and any(len(_names(other)) >= max(2, size - 1) for other in above))


def missing_column(name: str, role: str, column: str, columns: Sequence[str]) -> InputError:
    return InputError(
        f"{name} has no column {column!r}. {list_choices(column, columns)} "
        f"Name the right one with --{role}, or `{role}` in the config."
    )


def _fits_rows_below(rows: Grid, index: int) -> bool:
    """The last row may have been cut short."""
    header, below = rows[index], [row for row in rows[index + 1 :] if _names(row)]
    alike = all(len(row) == len(header) for row in below[:-1])
    return len(_names(header)) > 1 and alike and all(len(row) <= len(header) for row in below)


def _names(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _like_header(row: Sequence[str]) -> bool:
    return all(map(COLUMN_NAME.fullmatch, _names(row)))
