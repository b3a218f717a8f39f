"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""

import re

import pyarrow as pa
import pyarrow.compute as pc

# A text that has apostrophes there already gets one more, so that a reader can always take one off.
FORMULA = re.compile(r"'*+\s*+[-+=@]")
NUMBER = r"[-+−]?(?:[0-9]++(?:[.,][0-9]++)*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?%?"
# Alone, or with its interval, as in the report's tables: +2.6 (−0.4 to +5.1)
SIGNED_NUMBER = re.compile(rf"'*+ *+{NUMBER}(?: \({NUMBER} to {NUMBER}\))? *+")


def escape_formula(cell: str) -> str:
    return f"'{cell}" if _needs_apostrophe(cell) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`. An apostrophe that it would not have written stays."""
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell) else cell


def unescape_formulas(table: pa.Table) -> pa.Table:
    """Undo it in the header and the cells of a table of strings."""
    columns = []
    for column in table.columns:
        if pc.any(pc.starts_with(column, "'")).as_py():
            column = pa.array(map(unescape_formula, column.to_pylist()), pa.string())
        columns.append(column)
    return pa.table(columns, names=[unescape_formula(name) for name in table.column_names])


def _needs_apostrophe(cell: str) -> bool:
    return bool(FORMULA.match(cell)) and not SIGNED_NUMBER.fullmatch(cell)
