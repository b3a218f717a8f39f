"""LIAR: a TSV file for each split, without a header."""

import io
from collections.abc import Iterable

from corpusprep.corpora.archives import Member, RawRecords
from corpusprep.corpora.source import LIAR_COUNTS, SPLITS
from corpusprep.corpora.tables.delimited import unquote
from corpusprep.support.errors import InputError

PATTERN = r"(?P<split>train|valid|test)\.tsv"
EXAMPLE = "train.tsv"
FIRST_COLUMNS = ("id", "label", "text", "subjects", "speaker", "job", "state", "party")


def read(members: Iterable[Member]) -> RawRecords:
    names = (*FIRST_COLUMNS, *LIAR_COUNTS, "context")
    for member in sorted(members, key=lambda m: SPLITS.index(m.match["split"].lower())):
        # There is no quoting: a CSV reader would join rows at unbalanced quotes.
        for number, line in enumerate(io.StringIO(member.text(), newline=None), 1):
            if not line.strip():
                continue
            place, cells = f"{member.name}, line {number}", line.rstrip("\n").split("\t")
            # A spreadsheet adds quotes. LIAR's own never wrap an id, and never come in twos.
            cells = [unquote(c) if line[0] == '"' or '""' in c else c for c in cells]
            if len(cells) < len(names) or any(cells[len(names) :]) or not any(cells[1:3]):
                raise InputError(
                    f"{place}: not a row of LIAR, which has {len(names)} cells with tabs between "
                    "them. Mend or remove the line, or download the corpus again."
                )
            yield place, {**dict(zip(names, cells, strict=False)), "split": member.match["split"]}
