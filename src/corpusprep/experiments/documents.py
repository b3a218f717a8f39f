"""The documents of a variant's fits, from the annotated corpora, and their folds."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from corpusprep.annotation.join import joined
from corpusprep.annotation.work import WorkFolder
from corpusprep.curation.curate import curated
from corpusprep.curation.design import Design, check_label_sets
from corpusprep.curation.documents import as_documents, summarize
from corpusprep.curation.splits import Fold, make_folds
from corpusprep.detectors.variant import Variant
from corpusprep.support.errors import InputError


def read_corpus(work: WorkFolder, steps: list[str]) -> pd.DataFrame:
    """The annotated corpus, without the columns of the steps that the fit need not wait for."""
    return pa.concat_tables(joined(work, steps)).to_pandas()


def variant_documents(corpora: Mapping[str, pd.DataFrame], variant: Variant) -> pd.DataFrame:
    design = variant.design
    frames = {name: curated(corpora[name]) for name in design.corpora}
    return as_documents(frames, design.target, variant.training_columns)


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
                "target rows outside the test split. Add labelled rows, or check the `split` "
                'column (`split: ""` ignores it).'
            )
    return folds
