"""The table in an xlsx workbook."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineWorkbook

from corpusprep.corpora.archives import MAX_BYTES
from corpusprep.corpora.rows import RawBatch, as_text
from corpusprep.corpora.source import Source, alternatives
from corpusprep.corpora.tables.delimited import under_header
from corpusprep.corpora.tables.header import HEADER_WITHIN, find_header, holds_column
from corpusprep.support.errors import InputError

# The column and row of a cell with content. One that only has a format closes its own tag.
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,7})"[^<>]*+(?<!/)>')
# A sheet is refused if it spans more cells than this, and fewer than one in a hundred is filled.
MAX_SPARSE_CELLS = 2_000_000
REMEDY = "Delete the values to the right of the table, or give their column a name."


def read_xlsx(path: Path, file_name: str, source: Source) -> Iterator[RawBatch]:
    """Read the one sheet that has the text column, so that a sheet of notes does no harm."""
    _check_size(path, file_name)
    workbook = CalamineWorkbook.from_path(path)
    sheets = {}
    for name in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
        sheets[name] = [[as_text(cell) or "" for cell in row] for row in cells]

    column = source.first_text
    spellings = {column, *alternatives(column)} if column is not None else set()
    holding = []
    for name, rows in sheets.items():
        head = rows[:HEADER_WITHIN]
        found = (holds_column(head, i, spelt) for i in range(len(head)) for spelt in spellings)
        if any(map(any, rows)) if source.columns else any(found):
            holding.append(name)
    # A codebook lists the column's name too, but has far fewer rows than the data.
    holding = [name for name in holding if len(sheets[name]) > HEADER_WITHIN] or holding
    if len(holding) > 1:
        raise InputError(
            f"{file_name} has a column {column!r} on several sheets: {', '.join(holding)}. "
            "Save the sheet that you mean as a file of its own."
        )
    name = (holding or workbook.sheet_names)[0]
    start = -1
    if not (source.columns and holding):
        _, start = find_header([sheets[name][:HEADER_WITHIN]], file_name, column)
    margin = min(next(i for i, cell in enumerate(row) if cell) for row in sheets[name] if any(row))
    rows = [row[margin:] for row in sheets[name]]
    body = islice(enumerate(rows, 1), start + 1, None)
    return under_header(list(source.columns) or rows[start], body, f"{file_name}, row", REMEDY)


def _check_size(path: Path, file_name: str) -> None:
    with zipfile.ZipFile(path) as packed:
        if sum(member.file_size for member in packed.infolist()) > MAX_BYTES:
            raise InputError(f"{file_name} is too large to be read whole. Save it as CSV.")
        for name in packed.namelist():
            if Path(name).parent.name == "worksheets":
                _check_span(packed.read(name), f"{file_name}, {Path(name).stem}")


def _check_span(sheet: bytes, place: str) -> None:
    """calamine takes memory for every cell up to the last row and column, however empty."""
    last_rows: dict[bytes, bytes] = {}  # by column; a sheet lists its rows in order
    filled = 0
    for cell in FILLED_CELL.finditer(sheet):
        last_rows[cell[1]] = cell[2]
        filled += 1
    if not filled:
        return
    rightmost = max(last_rows, key=_column_number)
    lowest = max(last_rows, key=lambda column: int(last_rows[column]))
    if _column_number(rightmost) * int(last_rows[lowest]) > max(MAX_SPARSE_CELLS, 100 * filled):
        corners = {(column + last_rows[column]).decode() for column in (rightmost, lowest)}
        raise InputError(
            f"{place}: only {filled:,} cells are filled, but they reach as far as "
            f"{' and '.join(sorted(corners))}. Delete what lies outside the table, "
            "or copy the table to a new workbook."
        )


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
