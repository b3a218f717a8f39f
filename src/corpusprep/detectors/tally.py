"""What `predict` has to say of its input: its scores, and how many texts are unfamiliar."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.detectors.detector import Detector

EXAMPLES = 3


class Tally:
    def __init__(self, detector: Detector) -> None:
        self.detector, self.rows = detector, 0
        self.outcomes: Counter[tuple[str, str]] = Counter()  # by label and prediction
        self.unlike: Counter[str] = Counter()  # by reason
        self.examples: list[str] = []

    def add(self, docs: pd.DataFrame, predicted: NDArray[Any], blank: NDArray[np.bool_]) -> None:
        self.rows += len(docs)
        scored = docs["label"].notna().to_numpy() & ~blank
        self.outcomes.update(zip(docs["label"][scored], predicted[scored], strict=True))
        if self.detector.familiarity:
            for reason, rows in self.detector.familiarity.unlike(docs).items():
                self.unlike[reason] += int((rows & ~blank).sum())
                self.examples = [*self.examples, *docs["id"][rows & ~blank]][:EXAMPLES]

    def lines(self) -> Iterator[str]:
        classes = self.detector.classes
        known = Counter({pair: n for pair, n in self.outcomes.items() if pair[0] in classes})
        if known:
            yield _scores(known)
        if strange := sorted({label for label, _ in self.outcomes} - set(classes)):
            yield (
                f"Not scored: {self.outcomes.total() - known.total():,} rows with labels such as "
                f"{strange[0]!r}. The detector's are {', '.join(classes)}."
            )
        if count := self.unlike.total():
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in self.unlike.items() if n)
            yield (
                f"Unlike the training texts: {count:,} of {self.rows:,} ({reasons}), such as the "
                f"ids {', '.join(self.examples)}. One in a hundred is usual; trust these less."
            )


def _scores(outcomes: Counter[tuple[str, str]]) -> str:
    from sklearn.metrics import accuracy_score, f1_score

    (labels, predicted), counts = zip(*outcomes, strict=True), list(outcomes.values())
    accuracy = accuracy_score(labels, predicted, sample_weight=counts)
    macro_f1 = f1_score(labels, predicted, average="macro", sample_weight=counts)
    majority = pd.Series(counts).groupby(np.array(labels)).sum().max() / outcomes.total()
    return (
        f"On {outcomes.total():,} labelled rows: accuracy {accuracy:.3f}, macro-F1 {macro_f1:.3f} "
        f"(majority class {majority:.3f}). Rows that it was trained on flatter these."
    )
