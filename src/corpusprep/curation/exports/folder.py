"""`corpusprep export`: a folder that is ready to train on or to share."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpusprep.annotation.normalize import normalize
from corpusprep.annotation.steps import steps_giving
from corpusprep.corpora.frames import as_arrow
from corpusprep.corpora.rows import BATCH_ROWS, as_text, strings
from corpusprep.corpora.source import ROLES, SPLITS, fold_case
from corpusprep.corpora.store import read_tables, with_progress
from corpusprep.corpora.write import EXTENSIONS, write_csv, write_output
from corpusprep.curation import given
from corpusprep.curation.audit import audit_corpus
from corpusprep.curation.documents import CURATED
from corpusprep.curation.exports.card import Contents, write_card
from corpusprep.curation.exports.masking import Pseudonyms, mask_texts
from corpusprep.curation.exports.selection import REASONS, Reader, select_rows
from corpusprep.support.errors import InputError, list_choices
from corpusprep.support.files import atomic, check_replaceable, protect_inputs, remove_partials

FORMATS = [extension.removeprefix(".") for extension in EXTENSIONS]
OUR_FILES = {"README.md", "removed.csv", *(f"{s}.{to}" for s in SPLITS for to in FORMATS)}
# The files themselves tell the split, and every other row of a cluster is gone.
LEFT_OUT = ("split", "own_split", "junk_reason", "duplicate_of", "duplicate_cluster", "cv_fold")


def export_corpus(
    corpus: given.Annotated,
    output: Path,
    to: str = "parquet",
    keep: Sequence[str] = (),
    mask: bool = True,
    audit: dict[str, Any] | None = None,
) -> Contents:
    given.check_annotated(corpus)
    if to not in FORMATS:
        raise InputError(f"Cannot export to {to!r}. {list_choices(to, FORMATS)}")
    output = output.resolve()
    protect_inputs([output], [corpus] if isinstance(corpus, Path) else [])
    check_replaceable(output, "removed.csv", OUR_FILES)
    remove_partials(output)

    provenance = given.written_provenance(corpus)
    opened = _open(corpus, provenance)
    read, own_splits, columns = opened.read, opened.own_splits, _exported_columns(opened, keep)
    stories = provenance.get("settings", {}).get("stories", True) and not own_splits
    selected, has_stories = select_rows(read, set(CURATED) <= set(opened.ours), own_splits, stories)

    name = corpus.stem if isinstance(corpus, Path) else output.name
    contents = Contents(name, to, mask, own_splits, has_stories, provenance)
    empty = [role for role in ROLES if role in columns and _is_empty(read, role)]
    shaper = _Shaper([name for name in columns if name not in empty], to, mask)
    with atomic(output) as folder, ThreadPoolExecutor(1) as pool:
        audited = pool.submit(lambda: audit or audit_corpus(corpus, {}))
        for place, split in enumerate(SPLITS):
            parts = _filtered(read(shaper.columns), selected["split"].to_numpy() == place)
            tables = _counted(map(shaper.shape, parts), contents, split)
            write_output(with_progress(tables, f"Writing {split}"), folder / f"{split}.{to}", {})
        write_csv(_removed(read, selected), folder / "removed.csv", "utf-8-sig")
        counts = np.bincount(selected["reason"] + 1, minlength=len(REASONS) + 1)[1:].tolist()
        contents.removed = {why: n for why, n in zip(REASONS, counts, strict=True) if n}
        card = write_card(contents, audited.result())
        (folder / "README.md").write_text(card, "utf-8")
    return contents


def write_export(corpus: Path, audit: Path, output: Path) -> None:
    """For the workflow, which has the audit already."""
    export_corpus(corpus, output, audit=json.loads(audit.read_text("utf-8")))


@dataclass(frozen=True)
class _OpenCorpus:
    read: Reader
    ours: list[str]  # the roles and the annotations
    carried: list[str]  # they came with the input, and may hold anything about anyone
    own_splits: bool


def _open(corpus: given.Annotated, provenance: dict) -> _OpenCorpus:
    """A file as we wrote it streams, unless it is in format 1 and has labels."""
    if isinstance(corpus, Path) and provenance:
        read, names = partial(read_tables, corpus), pq.read_schema(corpus).names
        if provenance["format_version"] > 1 or _is_empty(read, "label"):
            last = names.index("duplicate_of") + 1
            return _OpenCorpus(read, names[:last], names[last:], provenance["own_splits"])
    original = given.as_frame(corpus)
    frame = given.curated(original, provenance, stories_without_labels=True)
    # A user's annotators' columns are known only by their place, before `duplicate_of`.
    names = list(original.columns)
    before = names[: names.index("duplicate_of")] if "duplicate_of" in names else []
    ours = [name for name in frame if name in (*ROLES, "text", *before) or steps_giving([name])]

    def read_frame(columns: Sequence[str]) -> Iterator[pa.Table]:
        for start in range(0, len(frame), BATCH_ROWS):
            rows = frame.iloc[start : start + BATCH_ROWS]
            yield pa.table({name: _column(rows[name]) for name in columns})

    carried = list(frame.columns.drop(ours))
    return _OpenCorpus(read_frame, ours, carried, bool(frame["own_split"].all()))


def _column(values: pd.Series) -> pa.Array:
    is_vectors = values.name == "emotion_embedding"
    return pa.array(values, pa.list_(pa.float32())) if is_vectors else as_arrow(values)


def _exported_columns(corpus: _OpenCorpus, keep: Sequence[str]) -> list[str]:
    """Speaker history stays out too: it holds the labels of rows that are no longer in training."""
    names = [*corpus.ours, *corpus.carried]
    by_spelling = {fold_case(name): name for name in names}
    for name in keep:
        if fold_case(name) not in by_spelling:
            raise InputError(f"There is no column {name!r} to keep. {list_choices(name, names)}")
    ours = [
        name for name in corpus.ours if name not in LEFT_OUT and not name.startswith("history_")
    ]
    return list(dict.fromkeys([*ours, *(by_spelling[fold_case(name)] for name in keep)]))


def _is_empty(read: Reader, name: str) -> bool:
    return all(part[name].null_count == len(part) for part in read([name]))


def _filtered(parts: Iterator[pa.Table], wanted: np.ndarray) -> Iterator[pa.Table]:
    start = 0
    for part in parts:
        yield part.filter(wanted[start : start + len(part)])
        start += len(part)


def _counted(tables: Iterator[pa.Table], contents: Contents, split: str) -> Iterator[pa.Table]:
    """Empty parts are dropped, but a split without rows still gets its file, with the columns."""
    counts = contents.labels[split] = Counter()
    for table in tables:
        contents.schema = table.schema
        contents.has_padded_ids |= bool(
            pc.any(pc.match_substring_regex(table["id"], r"^0\d+$")).as_py()
        )
        if len(table):
            counts.update(
                table["label"].to_pylist() if "label" in table.column_names else {None: len(table)}
            )
            yield table
    if not counts:
        yield contents.schema.empty_table()


def _removed(read: Reader, selected: pd.DataFrame) -> Iterator[pa.Table]:
    ids = pa.concat_tables(read(["id"]))["id"].cast(pa.large_string()).combine_chunks()
    rows = np.flatnonzero(selected["reason"] >= 0)
    for some in np.array_split(rows, len(rows) // BATCH_ROWS + 1):
        kept, reasons = (selected[name].to_numpy()[some] for name in ("kept", "reason"))
        yield pa.table(
            {
                "id": ids.take(some),
                "reason": pa.array(REASONS).take(reasons),
                "kept_id": ids.take(pa.array(kept, mask=kept < 0)),
            }
        )


class _Shaper:
    """Makes the corpus's rows into the export's."""

    def __init__(self, columns: list[str], to: str, mask: bool) -> None:
        self.columns, self.to, self.mask = columns, to, mask
        self.speakers, self.groups = Pseudonyms("speaker"), Pseudonyms("group")

    def shape(self, rows: pa.Table) -> pa.Table:
        columns = {name: self._plain(name, rows[name]) for name in self.columns}
        if self.mask:
            for name, values in columns.items():
                is_ours = name in ("id", "label", "speaker", "group") or steps_giving([name])
                if values.type == pa.string() and not is_ours:
                    columns[name] = mask_texts(values)
            texts = pa.table({"id": rows["id"], "text": columns["text"]})
            columns["text_norm"] = normalize(texts)["text_norm"]
            # A group is often an account, a thread or a site.
            for name, pseudonyms in (("speaker", self.speakers), ("group", self.groups)):
                if name in columns:
                    columns[name] = pseudonyms.replace(columns[name], any_case=name == "speaker")
        return pa.table(columns)

    def _plain(self, name: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
        """Only numbers and our dates stay typed, so that no text hides from the masks in a list."""
        kind = values.type
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()
        if is_number or name == "date" or (name == "emotion_embedding" and self.to != "csv"):
            return values
        if kind in (pa.string(), pa.large_string()):
            return pc.cast(values, pa.string())
        return pa.chunked_array([strings(list(map(as_text, values.to_pylist())))])
