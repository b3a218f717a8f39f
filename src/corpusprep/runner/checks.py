"""A look at the corpora and the models before any job starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import read_tables
from corpusprep.curation.summary import (
    LabelsBySplit,
    Outline,
    check_label_sets,
    labels_by_split,
    scheme,
)
from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.settings import TaggerSettings, emotion_outputs
from corpusprep.experiments.variants import Sweep, Variant
from corpusprep.support import hub
from corpusprep.support.errors import InputError, list_choices

GLANCE_ROWS = 50_000


@dataclass(frozen=True)
class Glance:
    outline: Outline
    labels: set[str] | None  # None if the corpus goes on beyond the glance
    by_split: LabelsBySplit
    has_domains: bool


def glance(source: Source, records: Path | None) -> Glance:
    """Read a corpus's first rows, which finds a missing column; or its saved `records`."""
    columns: dict[str, list[str | None]] = {
        name: [] for name in ("label", "split", "group", "domain")
    }
    whole = True
    for table in read_tables(records, list(columns)) if records else read_records(source):
        for name, values in columns.items():
            values += table[name].to_pylist()
        if len(columns["label"]) > GLANCE_ROWS:
            whole = False
            break
    labels = set(filter(None, columns["label"])) if whole else None
    outline = Outline.of(columns["label"], columns["split"], columns["group"])
    by_split = labels_by_split(columns["label"], columns["split"])
    return Glance(outline, labels, by_split, any(columns["domain"]) or not whole)


def check_positive(name: str, positive: str | None, seen: Glance) -> None:
    if positive and seen.labels is not None and positive not in seen.labels:
        raise InputError(
            f"corpora.{name}.positive: there is no label {positive!r}. "
            f"{list_choices(positive, sorted(seen.labels))}"
        )


def check_variants(
    variants: Sequence[Variant], glances: Mapping[str, Glance], tagger: TaggerSettings | None
) -> None:
    emotions = set(PLUTCHIK if tagger else ())
    if tagger and tagger.model:
        emotions = set(emotion_outputs(tagger.model, tagger.labels))
    for model in {model for variant in variants for model in variant.pretrained}:
        if Path(model).is_dir():
            hub.model_file(model, "config.json")
    for variant in variants:
        _check_corpora(variant, glances[variant.train], glances[variant.test])
        if "emotions" in variant.sides and not emotions:
            raise InputError(
                f"{variant.name} needs emotions, and `tagger` is false. Remove either."
            )
        if variant.aux == "plutchik" and not {"anticipation", "trust"} <= emotions:
            raise InputError(
                f"{variant.name} needs Plutchik's emotions, and this tagger lacks trust or "
                "anticipation. Use `aux: ekman`, or the tagger that ships with corpusprep."
            )


def count_fits(sweeps: Sequence[Sweep], glances: Mapping[str, Glance]) -> int:
    return sum(
        len(s.tuned) * len(s.seeds) * scheme(s.variant, glances[s.variant.test].outline)[1]
        for s in sweeps
    )


def _check_corpora(variant: Variant, trained: Glance, tested: Glance) -> None:
    for name, labels, least in (
        (variant.train, trained.labels, 2),
        (variant.test, tested.labels, 1),
    ):
        if labels is not None and len(labels) < least:
            raise InputError(
                f"{variant.name} needs two labels, and {name} has {sorted(labels) or 'none'}. "
                "Name its label column with `label` in the config."
            )
    if trained.labels and tested.labels:
        check_label_sets(variant, trained.by_split, tested.by_split)
    if variant.aux == "domain" and not trained.has_domains:
        raise InputError(
            f"{variant.name} needs domains. Name {variant.train}'s column with `domain`."
        )
