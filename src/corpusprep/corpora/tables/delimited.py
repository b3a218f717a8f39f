"""Rows of cells under a header, as in a CSV file or a spreadsheet."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from corpusprep.corpora.decoding import BYTE_ORDER_MARK
from corpusprep.corpora.rows import MAX_CELL_CHARACTERS, Lines, PlacedRow, RawBatch, batched
from corpusprep.corpora.tables.header import HEADER_WITHIN, find_header
from corpusprep.support.errors import InputError, say_once

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"
QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')
BACKSLASHED_CELL = re.compile(r'"((?:\\"(?!$)|[^"])*+)"')  # as R's write.table has it
QUOTE_REMEDY = 'Close the quote, and write a quote inside a quoted cell twice ("").'
WIDTH_REMEDY = (
    "Put quotes around a text that holds a separator or a line break, "
    "and give every row and the header the same columns."
)

NumberedRow = tuple[int, list[str]]

csv.field_size_limit(MAX_CELL_CHARACTERS)


def read_delimited(lines: Lines, name: str, column: str | None) -> Iterator[RawBatch]:
    """Read the table whose header holds `column`, whatever its separator and its title lines."""
    head = _head(lines())
    readings = _readings(head)
    reading, index = find_header([[row for _, row in rows] for rows in readings], name, column)
    start, header = readings[reading][index]
    separator = SEPARATORS[reading] if len(header) > 1 else NO_SEPARATOR
    below = [row for _, row in readings[reading][index + 1 :] if any(map(str.strip, row))]
    if _has_row_names(header, below, head[start - 1 :], separator):
        say_once(f"{name}: each row has a cell more than the header, so its first is R's row name.")
        header = ["", *header]
    return _read_rows(lines, name, header, start, separator, head[start - 1])


def read_headerless(
    lines: Lines, name: str, columns: Sequence[str], lone_separator: str = NO_SEPARATOR
) -> Iterator[RawBatch]:
    """The separator is the one that gives most rows a cell for each of `columns`."""
    head = _head(lines())
    readings = dict(zip(SEPARATORS, _readings(head), strict=True))

    def fit(mark: str) -> tuple[int, int, bool]:
        widths = [len(row) for _, row in readings[mark]]
        return widths.count(len(columns)), sum(width > 1 for width in widths), mark == "\t"

    separator = max(SEPARATORS, key=fit) if len(columns) > 1 else lone_separator
    return _read_rows(lines, name, list(columns), 0, separator, "".join(head[:1]))


def _readings(head: list[str]) -> list[list[NumberedRow]]:
    """The rows under each separator, with the line that each ends on."""
    readers = [csv.reader(head, delimiter=mark, skipinitialspace=True) for mark in SEPARATORS]
    return [[(reader.line_num, row) for row in reader] for reader in readers]


def _has_row_names(
    header: list[str], rows: list[list[str]], lines: list[str], separator: str
) -> bool:
    """R starts each row with a name that the header lacks: quoted, or else 1, 2, 3 in a TSV."""
    top, *below = [line.strip("\r\n") for line in lines if line.strip(f" \r\n{separator}")] or [""]
    width = len(header) - (not header[-1])  # a spreadsheet pads the header
    names = [row[0] for row in rows]
    # The last row may have been cut short, and backslashes can make a row seem wider.
    is_wider = below and rows and all(len(row) > width for row in rows[:-1] or rows)
    if not is_wider or all(line.endswith(separator) for line in below):
        return False
    has_more, has_ids = any(any(row[width:]) for row in rows), header[0].lower() in ("", "id")
    if not has_more and (has_ids or width < len(header)):
        return False  # only empty cells at the end
    if top.rstrip(separator) == separator.join(f'"{cell}"' for cell in header[:width]):
        return below[0].startswith(f'"{names[0]}"{separator}') and len(set(names)) == len(names)
    is_counted = len(names) > 1 and names == [str(n) for n in range(1, len(names) + 1)]
    return separator == "\t" and is_counted and has_more and not has_ids


def _read_rows(
    lines: Lines, name: str, header: list[str], start: int, separator: str, model: str
) -> Iterator[RawBatch]:
    """Read on after line `start`. The line `model` shows the file's spacing and line ending."""

    def body() -> Iterator[str]:
        return islice(lines(), start, None)

    def checked(rows: Iterable[NumberedRow]) -> Iterator[RawBatch]:
        return under_header(header, rows, f"{name}, line", WIDTH_REMEDY)

    gaps = len(header) - 1
    if separator == "\t" and all(line.count("\t") >= gaps for line in body() if line.strip()):
        yield from checked(_row_per_line(body(), start))
        return
    spaced = gaps > 0 and model.count(f"{separator} ") == gaps
    row_end = "\r\n" if model.endswith("\r\n") else "\n"
    try:
        yield from checked(_quoted_rows(body(), start, name, separator, spaced, row_end))
    except InputError:
        if separator == "\t" and _has_short_row(body(), gaps):
            deque(checked(_row_per_line(body(), start)), maxlen=0)  # names that row instead
        raise


def _has_short_row(lines: Iterable[str], gaps: int) -> bool:
    """Is the first line with too few tabs a row of its own, rather than part of a quoted cell?"""
    for before, line in pairwise(chain([""], filter(str.strip, lines))):
        if line.count("\t") < gaps:
            return before.count('"') % 2 == 0 and line.count('"') % 2 == 0
    return False


def _head(lines: Iterable[str]) -> list[str]:
    """The lines that may hold the header, cut so that together they fit in one cell."""
    head, room = [], MAX_CELL_CHARACTERS
    for line in islice(lines, HEADER_WITHIN):
        head.append(line[: room // 2].removeprefix(BYTE_ORDER_MARK))
        room -= len(head[-1])
    return head


def under_header(
    header: list[str], rows: Iterable[NumberedRow], place: str, remedy: str
) -> Iterator[RawBatch]:
    """Pass over empty rows and repeats of the header, and refuse a row of the wrong width."""
    width = len(header)
    named = max(index for index, cell in enumerate(header, 1) if cell.strip())
    first = next(index for index, cell in enumerate(header) if cell.strip())
    # An unnamed first column is a pandas index or a margin; unnamed last ones are leftovers.
    names = [cell.strip() or f"column_{index}" for index, cell in enumerate(header[:named], 1)]

    def checked() -> Iterator[PlacedRow]:
        for number, cells in rows:
            blank_text = width == 1 and cells == [""]
            if (width > 1 and cells == header) or not (blank_text or any(map(str.strip, cells))):
                continue
            if len(cells) != named and (len(cells) < named or any(map(str.strip, cells[named:]))):
                raise InputError(
                    f"{place} {number}: {len(cells)} cells under {named - first} column names. "
                    + remedy
                )
            yield f"{place} {number}", cells[:named]

    return batched(names, checked())


def _row_per_line(lines: Iterable[str], start: int) -> Iterator[NumberedRow]:
    """Many TSV files have no quoting, and there a stray quote must not join rows."""
    for number, line in enumerate(lines, start + 1):
        cells = line.removeprefix(BYTE_ORDER_MARK).rstrip("\r\n").split("\t")
        if cells != [""]:
            yield number, [_unescape(cell) for cell in cells] if '"' in line else cells


def _unescape(cell: str) -> str:
    if '\\"' in cell and not QUOTED_CELL.fullmatch(cell):
        escaped = BACKSLASHED_CELL.fullmatch(cell)
        return escaped[1].replace('\\"', '"') if escaped else cell
    return unquote(cell)


def unquote(cell: str) -> str:
    quoted = QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _quoted_rows(
    lines: Iterable[str], start: int, name: str, separator: str, spaced: bool, row_end: str
) -> Iterator[NumberedRow]:
    number, endings = start + 1, set[str]()  # `number` is the line that the next row starts on
    # Where files were joined, a row starts with the mark. Inside a cell it is part of the text.
    unmarked = (
        line.removeprefix(BYTE_ORDER_MARK) if current == number else line
        for current, line in enumerate(lines, start + 1)
    )
    reader = csv.reader(unmarked, delimiter=separator, strict=True, skipinitialspace=spaced)
    try:
        for cells in reader:
            last = start + reader.line_num
            if last > number and _swallows_rows(cells, separator, row_end, endings):
                raise InputError(
                    f"{name}, lines {number} to {last}: a quote opens on the first and closes on "
                    f"the last, but these look like separate rows. {QUOTE_REMEDY}"
                )
            if cells and len(endings) < 100 and cells[-1].isalpha():
                endings.add(cells[-1])
            yield number, cells
            number = last + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: a quote is not closed, or a cell is too long ({error}). "
            + QUOTE_REMEDY
        ) from error


def _swallows_rows(cells: list[str], separator: str, row_end: str, endings: set[str]) -> bool:
    """Two stray quotes make valid CSV. But then a cell's first line ends as a row does, with a
    word from the last column, or its second begins as the next row does, with the next number.
    """
    index = next((i for i, cell in enumerate(cells) if row_end in cell), None)
    if index is None or cells[index].count(separator) < len(cells) - 1:
        return False  # no room for the end of one row and the start of the next
    first, _, rest = cells[index].partition(row_end)
    _, *after = first.rstrip("\r").split(separator)
    ending = after[-1] if len(after) >= len(cells) - 1 - index > 0 else ""
    if ending.isalpha() and (ending in endings or ending == cells[-1]):
        return True
    numbered = index > 0 and re.fullmatch("[0-9]{1,30}", cells[0])
    return bool(numbered) and rest.startswith(f"{int(cells[0]) + 1}{separator}")
