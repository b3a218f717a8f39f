"""What a variant takes from a corpus. The plan, before any job, and the fits both ask here."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpusprep.experiments.variants import Variant
from corpusprep.support.errors import InputError

LabelsBySplit = dict[str, set[str]]

SMALL_CORPUS = 2_000  # rows; below this, one test split would be too noisy
FEW_GROUPS = 20  # up to this many, such as PHEME's events, each is left out in turn
CV_FOLDS = 5
UNGROUPED_SHARE = 0.1  # a few rows without a group just stay in training


@dataclass(frozen=True)
class Outline:
    rows: int  # labelled ones
    has_splits: bool
    groups: int  # 0 unless nearly every labelled row has one

    @classmethod
    def of(
        cls, labels: Sequence[object], splits: Sequence[object], groups: Sequence[object]
    ) -> "Outline":
        rows = [g for label, g in zip(labels, groups, strict=True) if isinstance(label, str)]
        named = [group for group in rows if isinstance(group, str)]
        return cls(
            rows=len(rows),
            has_splits=any(isinstance(split, str) for split in splits),
            groups=len(set(named)) if len(named) >= (1 - UNGROUPED_SHARE) * len(rows) else 0,
        )

    @property
    def few_groups(self) -> bool:
        return 2 <= self.groups <= FEW_GROUPS


def scheme(variant: Variant, tested: Outline) -> tuple[str, int]:
    """Return how the test rows are chosen (see experiments.folds), and the folds."""
    if variant.folds == "groups":
        return "groups", tested.groups
    if variant.folds:
        return "shares", int(variant.folds)
    if tested.has_splits:
        return "given", 1
    if variant.protocol == "published":
        return "random", 1
    if variant.test != variant.train:
        # A fit that does not adapt sees none of the target, so one fit can score both halves.
        return ("shares", 2) if variant.adapt else ("whole", 1)
    if tested.few_groups:
        return "groups", tested.groups
    return ("shares", CV_FOLDS) if tested.rows < SMALL_CORPUS else ("share", 1)


def check_label_sets(variant: Variant, trained: LabelsBySplit, tested: LabelsBySplit) -> None:
    """A label that training lacks is always missed, and most often is another's other spelling."""
    own_splits = bool(trained.get("train")) and not variant.folds
    known = trained["train"] if own_splits else _all_labels(trained)
    holder = f"the train split of {variant.train}" if own_splits else variant.train
    others = {}
    if own_splits:
        scored = ("valid", "test") if variant.test == variant.train else ("valid",)
        others = {f"its {split} split": trained.get(split, set()) for split in scored}
    if variant.test != variant.train:
        others[variant.test] = _all_labels(tested)
    for name, labels in others.items():
        if not labels <= known:
            raise InputError(
                f"{variant.name}: {holder} has the labels {sorted(known)} and {name} has "
                f"{sorted(labels)}. Map them onto one set with `labels` in the config, where null "
                "leaves a label's rows out."
            )


def labels_by_split(labels: Sequence[object], splits: Sequence[object]) -> LabelsBySplit:
    """Rows without a split come under ""."""
    found: LabelsBySplit = {}
    for label, split in zip(labels, splits, strict=True):
        if isinstance(label, str):
            found.setdefault(split if isinstance(split, str) else "", set()).add(label)
    return found


def _all_labels(labels: LabelsBySplit) -> set[str]:
    return {label for found in labels.values() for label in found}
