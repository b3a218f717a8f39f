"""Rows of cells under a header, as in a CSV file or a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from corpusprep.corpora.rows import MAX_CELL_CHARACTERS, Batch, Row, batched
from corpusprep.corpora.source import fold
from corpusprep.errors import InputError, list_choices

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"
HEADER_WITHIN, HEADER_CHARACTERS = 50, 1_000_000
ANY_COLUMN = "\0"  # for a look at a file whose text column is not yet known
COLUMN_NAME = re.compile(r"(?=.{1,40}$)[^\W\d][^ ,;|\t]*( [^ ,;|\t]+){0,2}")
QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')

Numbered = tuple[int, list[str]]

csv.field_size_limit(MAX_CELL_CHARACTERS)


def read_delimited(lines: Callable[[], Iterable[str]], name: str, column: str) -> Iterator[Batch]:
    """Read the table whose header holds `column`, whatever its separator and its title lines."""
    head = [line[:HEADER_CHARACTERS] for line in islice(lines(), HEADER_WITHIN)]
    candidates = [
        (
            number,
            next(csv.reader([line], delimiter=separator, skipinitialspace=True), []),
            separator,
        )
        for number, line in enumerate(head, 1)
        for separator in SEPARATORS
    ]
    start, header, separator = candidates[find_header([c[1] for c in candidates], name, column)]
    if len(header) == 1:
        separator = NO_SEPARATOR

    def body() -> Iterator[str]:
        return islice(lines(), start, None)

    if separator == "\t" and all(
        line.count("\t") == len(header) - 1 for line in body() if line.strip()
    ):
        rows = _row_per_line(body(), start)
    else:
        spaced = head[start - 1].count(f"{separator} ") == len(header) - 1 > 0
        rows = _quoted_rows(body(), start, name, separator, spaced)
    return under_header(header, rows, f"{name}, line")


def find_header(rows: Sequence[Sequence[str]], name: str, column: str) -> int:
    """Return the index of the first of the fullest rows that hold `column`."""
    filled = [[fold(cell) for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        raise InputError(f"{name} is empty. It needs a header row and at least one row of text.")
    holding = [index for index, cells in enumerate(filled) if fold(column) in cells]
    if holding:
        return max(holding, key=lambda index: len(filled[index]))
    # Names are short words, so this passes over titles and over texts cut at their commas.
    named = [len(cells) * all(map(COLUMN_NAME.fullmatch, cells)) for cells in filled]
    likeliest = (
        named.index(max(named)) if any(named) else next(i for i, c in enumerate(filled) if c)
    )
    if column == ANY_COLUMN:
        return likeliest
    raise missing_column(name, "text", column, [cell[:40] for cell in filled[likeliest]])


def missing_column(name: str, role: str, column: str, columns: Sequence[str]) -> InputError:
    return InputError(
        f"{name} has no column {column!r}. {list_choices(column, columns)} "
        f"Name the right one with --{role}, or `{role}` in the config."
    )


def under_header(header: list[str], rows: Iterable[Numbered], place: str) -> Iterator[Batch]:
    """Pass over empty rows and repeats of the header, and refuse a row of the wrong width."""
    width = len(header)
    named = max(index for index, cell in enumerate(header, 1) if cell.strip())
    first = next(index for index, cell in enumerate(header) if cell.strip())
    # An unnamed first column is a pandas index or a margin; unnamed last ones are leftovers.
    names = [cell.strip() or f"column_{index}" for index, cell in enumerate(header[:named], 1)]

    def checked() -> Iterator[Row]:
        for number, cells in rows:
            blank_text = width == 1 and cells == [""]
            if (width > 1 and cells == header) or not (blank_text or any(map(str.strip, cells))):
                continue
            if len(cells) < named or any(map(str.strip, cells[named:])):
                raise InputError(
                    f"{place} {number}: {len(cells)} cells under {named - first} column names. "
                    "Put quotes around a text that holds a separator or a line break, "
                    "and give every row and the header the same columns."
                )
            yield f"{place} {number}", cells[:named]

    return batched(names, checked())


def _row_per_line(lines: Iterable[str], start: int) -> Iterator[Numbered]:
    """Many TSV files have no quoting, and there a stray quote must not join rows."""
    for number, line in enumerate(lines, start + 1):
        cells = line.rstrip("\r\n").split("\t")
        yield number, [_unquote(cell) for cell in cells] if '"' in line else cells


def _unquote(cell: str) -> str:
    quoted = QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _quoted_rows(
    lines: Iterable[str], start: int, name: str, separator: str, spaced: bool
) -> Iterator[Numbered]:
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
    number = start + 1
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: a quote is not closed, or a cell is too long ({error}). "
            'Close the quote, and write a quote inside a quoted cell twice ("").'
        ) from error
