"""Which splits an experiment asks for. The plan, before any job, and the fits both ask here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from corpusprep.support.errors import InputError

SMALL_CORPUS = 2_000  # rows; below this, one test split would be too noisy
FEW_GROUPS = 20  # up to this many, such as PHEME's events, each is left out in turn
CV_FOLDS = 5
UNGROUPED_SHARE = 0.1  # a few rows without a group just stay in training


@dataclass(frozen=True)
class Design:
    """All the settings that decide the rows of a fold. The default is that of `cv_fold`."""

    train: str = "corpus"
    test: str = "corpus"
    protocol: str = "strict"
    folds: int | str | None = None
    adapt: bool = False

    @property
    def sources(self) -> list[str]:
        return self.train.split("+")

    @property
    def tested(self) -> list[str]:
        return self.test.split("+")

    @property
    def target(self) -> str | None:
        """The corpus that is tested on and not trained on."""
        return None if self.tested[0] in self.sources else self.test

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys([*self.sources, *self.tested]))


@dataclass(frozen=True)
class CorpusSummary:
    rows: int  # labelled ones
    own_splits: bool
    groups: int  # 0 unless nearly every labelled row has one
    pure_groups: int  # those of one label, in a corpus of several
    labels_by_split: dict[str, set[str]]  # rows without a split of their own come under ""

    @classmethod
    def of(
        cls, labels: Sequence[object], own_splits: Sequence[object], groups: Sequence[object]
    ) -> "CorpusSummary":
        """Whatever is not a string is missing."""
        by_split: dict[str, set[str]] = {}
        for label, split in set(zip(labels, own_splits, strict=True)):
            if isinstance(label, str):
                by_split.setdefault(split if isinstance(split, str) else "", set()).add(label)
        rows = [pair for pair in zip(groups, labels, strict=True) if isinstance(pair[1], str)]
        named = [(group, label) for group, label in rows if isinstance(group, str)]
        pairs = set(named)
        label_counts, several = Counter(g for g, _ in pairs), len({label for _, label in pairs}) > 1
        return cls(
            rows=len(rows),
            own_splits=any(isinstance(split, str) for split in own_splits),
            groups=len(label_counts) if len(named) >= (1 - UNGROUPED_SHARE) * len(rows) else 0,
            pure_groups=sum(count == 1 for count in label_counts.values()) if several else 0,
            labels_by_split=by_split,
        )

    @property
    def labels(self) -> set[str]:
        return {label for labels in self.labels_by_split.values() for label in labels}

    @property
    def few_groups(self) -> bool:
        """Each can be a fold, unless most have one label, and must be dealt to get all."""
        return 2 <= self.groups <= FEW_GROUPS and 2 * self.pure_groups <= self.groups


def scheme(design: Design, tested: CorpusSummary) -> tuple[str, int]:
    """Return how curation.splits chooses a corpus's test rows, and the number of folds."""
    if design.folds == "date":
        return "given", 1
    if design.folds == "groups":
        return "groups", tested.groups
    if design.folds:
        return "shares", int(design.folds)
    if tested.own_splits:
        return "given", 1
    if design.protocol == "published":
        return "random", 1
    if design.target:
        # A fit that does not adapt sees none of the target, so one fit can score both halves.
        return ("shares", 2) if design.adapt else ("whole", 1)
    if tested.few_groups:
        return "groups", tested.groups
    return ("shares", CV_FOLDS) if tested.rows < SMALL_CORPUS else ("share", 1)


def check_label_sets(design: Design, summaries: Mapping[str, CorpusSummary]) -> None:
    """A label that training lacks is always missed, and most often is another's other spelling."""
    for name, summary in summaries.items():
        if len(summary.labels) < (2 if name == design.train else 1):
            raise InputError(
                f"Training needs two labels, and {name} has {sorted(summary.labels) or 'none'}. "
                "Name its label column with `label`."
            )
    trained, scored = {}, {}
    for name in design.sources:
        summary = summaries[name]
        if "train" in summary.labels_by_split and not design.folds:
            trained[f"the train split of {name}"] = summary.labels_by_split["train"]
            for split in ("valid", "test") if name in design.tested else ("valid",):
                scored[f"the {split} split of {name}"] = summary.labels_by_split.get(split, set())
        else:
            trained[name] = summary.labels
    if design.target:
        scored[design.target] = summaries[design.target].labels
    holder, known = max(trained.items(), key=lambda item: len(item[1]))
    scored |= trained
    for name, labels in scored.items():
        if not labels <= known:
            raise InputError(
                f"In {holder} the labels are {sorted(known)}, and in {name} {sorted(labels)}. "
                "Map them onto one set with `labels`, where null leaves a label's rows out."
            )
