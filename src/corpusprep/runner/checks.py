"""A look at the corpora and the models before any job starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pyarrow.parquet as pq

from corpusprep.annotation.steps import steps_giving
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source, find_feature, fold_case
from corpusprep.corpora.store import read_tables
from corpusprep.curation.design import CorpusSummary, check_label_sets, scheme
from corpusprep.detectors.variant import Variant
from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.settings import TaggerSettings, emotion_outputs
from corpusprep.experiments.variants import Sweep
from corpusprep.support import hub
from corpusprep.support.errors import InputError, list_choices

PREVIEW_ROWS = 50_000


@dataclass(frozen=True)
class Preview:
    summary: CorpusSummary
    is_whole: bool  # false if the corpus goes on beyond the rows that were read
    has_domains: bool
    columns: list[str]


def preview(source: Source, records: Path | None, rows: int) -> Preview:
    """Read more than `rows` of a corpus, which finds a missing column; or of its `records`."""
    columns: dict[str, list[object]] = {name: [] for name in ("label", "split", "group", "domain")}
    for table in read_tables(records, list(columns)) if records else read_records(source):
        for name, values in columns.items():
            values += table[name].to_pylist()
        if len(columns["label"]) > rows:
            break
    names = pq.read_schema(records).names if records else table.column_names
    summary = CorpusSummary.of(columns["label"], columns["split"], columns["group"])
    return Preview(summary, len(columns["label"]) <= rows, any(columns["domain"]), names)


def check_positive(name: str, positive: str | None, seen: Preview) -> None:
    if positive and seen.is_whole and positive not in seen.summary.labels:
        raise InputError(
            f"corpora.{name}.positive: there is no label {positive!r}. "
            f"{list_choices(positive, sorted(seen.summary.labels))}"
        )


def check_variants(
    variants: Sequence[Variant], previews: Mapping[str, Preview], tagger: TaggerSettings | None
) -> None:
    emotions = set(PLUTCHIK if tagger else ())
    if tagger and tagger.model:
        emotions = set(emotion_outputs(tagger.model, tagger.labels))
    for model in {model for variant in variants for model in variant.pretrained}:
        if Path(model).is_dir():
            hub.model_file(model, "config.json")
    for variant in variants:
        design = variant.design
        if all(previews[name].is_whole for name in design.corpora):
            check_label_sets(design, {name: previews[name].summary for name in design.corpora})
            if variant.aux == "domain" and not any(previews[n].has_domains for n in design.sources):
                raise InputError(
                    f"{variant.name} needs domains. Name {variant.train}'s column with `domain`."
                )
        if variant.needs_emotions and not emotions:
            raise InputError(
                f"{variant.name} needs emotions, and `tagger` is false. Remove either."
            )
        if variant.aux == "plutchik" and not {"anticipation", "trust"} <= emotions:
            raise InputError(
                f"{variant.name} needs Plutchik's emotions, and this tagger lacks trust or "
                "anticipation. Use `aux: ekman`, or the tagger that ships with corpusprep."
            )


def check_features(variants: Sequence[Variant], previews: Mapping[str, Preview]) -> None:
    for variant in variants:
        for name, corpus in product(variant.feature_columns, variant.design.corpora):
            if not steps_giving([fold_case(name).removeprefix("source_")]):
                find_feature(name, previews[corpus].columns, corpus)


def count_fits(sweeps: Sequence[Sweep], previews: Mapping[str, Preview]) -> int:
    total = 0
    for sweep in sweeps:
        design = sweep.variant.design
        folds = max(scheme(design, previews[name].summary)[1] for name in design.tested)
        total += len(sweep.tuned) * len(sweep.seeds) * folds
    return total
