"""The documents of a variant's fits, from the annotated corpora, and their folds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.annotation.join import joined, provenance
from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.source import LIAR_COUNTS, SPLITS, fold_case
from corpusprep.curation.design import Design, check_label_sets, scheme
from corpusprep.curation.documents import as_documents, summarize
from corpusprep.curation.given import curated
from corpusprep.curation.splits import Fold, make_folds
from corpusprep.detectors.variant import Variant
from corpusprep.features.columns import feature_cells
from corpusprep.features.texts import Texts
from corpusprep.support.batching import Rows
from corpusprep.support.errors import InputError


def read_corpus(work: WorkFolder, steps: list[str]) -> pd.DataFrame:
    """The annotated corpus, without the columns of the steps that the fit need not wait for."""
    return curated(pa.concat_tables(joined(work, steps)).to_pandas(), provenance(work, steps))


def variant_documents(
    corpora: Mapping[str, pd.DataFrame], variants: Sequence[Variant]
) -> pd.DataFrame:
    """The variants share their corpora."""
    design = variants[0].design
    columns = [name for variant in variants for name in variant.training_columns]
    features = sorted({name for variant in variants for name in variant.feature_columns})
    frames = {}
    for name in design.corpora:
        corpus = corpora[name]
        for variant in variants:
            _check_columns(corpus, name, variant)
        cells = feature_cells(corpus, features, name)
        frames[name], columns = corpus.join(cells), [*columns, *cells]
    return as_documents(frames, design.target, columns)


def _hardly_tagged(corpus: pd.DataFrame) -> bool:
    return bool(corpus["ekman"][corpus["junk_reason"].isna()].isna().mean() > 0.9)


def _check_columns(corpus: pd.DataFrame, name: str, variant: Variant) -> None:
    for column in variant.training_columns:
        if column not in corpus and column not in LIAR_COUNTS:
            raise InputError(
                f"{variant.name} needs the column `{column}`, which {name} lacks. "
                "Annotate it again, with emotions, and keep all the columns."
            )
    if variant.needs_emotions and "ekman" in corpus and _hardly_tagged(corpus):
        raise InputError(
            f"{variant.name} needs emotions, and hardly any text of {name} has them. "
            "Our tagger reads English alone: name one for their language with `tagger`."
        )
    if variant.aux == "plutchik" and corpus["plutchik"].isna().all():
        raise InputError(
            f"{name} has no Plutchik labels, since its tagger lacks some of the eight."
        )
    histories = {f"history_{label}" for label in corpus["label"].dropna().unique()}
    for column in variant.features:
        is_history = fold_case(column) in histories and corpus["speaker"].notna().any()
        if (
            column not in variant.feature_columns
            and name in variant.design.sources
            and not is_history
        ):
            raise InputError(
                f"`features` takes {column!r} for a speaker's history, which needs a `speaker` "
                f"and a label of that name in {name}. If it is a column of yours, rename it."
            )


def checked_folds(docs: pd.DataFrame, design: Design, seed: int) -> list[Fold]:
    check_label_sets(design, {str(name): summarize(rows) for name, rows in docs.groupby("corpus")})
    folds = make_folds(docs, design, seed)
    for fold in folds:
        labels = docs["label"].iloc[fold.train].nunique()
        cannot_adapt = design.adapt and design.target and not len(fold.unlabelled)
        if labels < 2 or not len(fold.valid) or not len(fold.test) or cannot_adapt:
            raise InputError(
                f"A fold of {design.train} has {len(fold.train)} training rows with {labels} "
                f"labels, {len(fold.valid)} validation rows and {len(fold.test)} test rows (left "
                f"out: {fold.left_out}). It needs two labels, rows of each kind and, to adapt, "
                "target rows outside the test split. Add labelled rows, or check `split` and "
                '`group`: "" ignores either, and `folds: 5` makes new folds.'
            )
    return folds


def used_rows(docs: pd.DataFrame) -> Rows:
    """No fit reads a source's unlabelled rows, which may be most of a corpus."""
    return np.flatnonzero(docs["label"].notna() | docs["target"])


def used_texts(docs: pd.DataFrame, device: str, frozen: Path | None) -> Texts:
    return Texts(docs.iloc[used_rows(docs)].reset_index(drop=True), device, frozen)


def renumbered(fold: Fold, rows: Rows) -> Fold:
    """The fold, for the documents that have only these rows."""
    parts = {part: np.searchsorted(rows, getattr(fold, part)) for part in (*SPLITS, "unlabelled")}
    return Fold(fold.number, left_out=fold.left_out, **parts)


def describe_split(docs: pd.DataFrame, design: Design) -> str:
    """How the test rows were chosen, in a sentence for a reader."""
    if design.target:
        return f"It saw no label of {design.target}."
    if design.folds == "date":
        return "The test rows are the latest."
    sentences = [_describe_corpus(docs[docs["corpus"] == name], design) for name in design.tested]
    if len(set(sentences)) == 1:
        return sentences[0]
    return " ".join(f"{name}: {text}" for name, text in zip(design.tested, sentences, strict=True))


def _describe_corpus(docs: pd.DataFrame, design: Design) -> str:
    summary = summarize(docs)
    kind = scheme(design, summary)[0]
    if kind == "given":
        return "The test split is the corpus's own."
    if kind == "random":
        return "The test rows are drawn at random."
    if kind == "groups":
        return f"Each of its {summary.groups} groups is held out in turn."
    if docs["unit"].nunique() == docs["cluster"].nunique():
        return "Duplicates are held out together."
    return f"Whole {'groups' if summary.groups > 1 else 'stories'} are held out."


def fold_table(docs: pd.DataFrame, design: Design, folds: Sequence[Fold]) -> pa.Table:
    """A row for each document in each fold that uses it, so that any model can run on them."""
    parts = [(fold.number, part, getattr(fold, part)) for fold in folds for part in SPLITS]
    numbers, names, rows = zip(*parts, strict=True)
    sizes, used = list(map(len, rows)), docs[["corpus", "id"]].iloc[np.concatenate(rows)]
    settings = asdict(design) | {
        "folds": pa.scalar(design.folds and str(design.folds), pa.string())
    }
    return pa.table(
        {name: pa.repeat(value, len(used)) for name, value in settings.items()}
        | {"fold": np.repeat(numbers, sizes)}
        | {name: pa.array(used[name], pa.string()) for name in used}
        | {"part": pa.array(names).take(np.repeat(np.arange(len(names)), sizes))}
    )
