"""The annotation steps, in the order of their columns. The command and the rules both follow it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from corpusprep.emotion.labels import TAGS
from corpusprep.support.errors import InputError


@dataclass(frozen=True)
class Step:
    """A step writes the side table of its name.

    A "rows" step's function is an annotator: from a table of records to `id` and new columns.
    A "corpus" step sees all rows at once, and the "tagger" step may take a GPU.
    """

    name: str
    function: Any  # its name, or from Python a user's function itself
    columns: str = ""  # a pattern of the names of its columns; a user's annotator has none
    scope: Literal["rows", "corpus", "tagger"] = "rows"
    after: str | None = "normalize"  # the step whose columns it reads

    @property
    def is_ours(self) -> bool:
        return bool(self.columns)


STEPS = (
    Step("normalize", "corpusprep.annotation.normalize:normalize", "text_norm", after=None),
    Step("counts", "corpusprep.annotation.counts:count", "n_((unique_|stop)?words|letters)"),
    Step(
        "sentiment",
        "corpusprep.annotation.sentiment:score_sentiment",
        "text_language|polarity|subjectivity",
        after=None,
    ),
    Step(
        "curate",
        "corpusprep.curation.step:curate_corpus",
        "(own_)?split|junk_reason|duplicate_of|(duplicate|story)_cluster|cv_fold|history_.*",
        scope="corpus",
    ),
    Step(
        "emotions",
        "corpusprep.annotation.emotions:load_and_tag",
        f"emotion_({'|'.join(TAGS)}|confidence|embedding)|ekman|plutchik|dominant_emotion",
        scope="tagger",
        after="sentiment",
    ),
)


def list_steps(emotions: bool, annotators: Mapping[str, Any] | Sequence[Any]) -> list[Step]:
    """Ours, and then a user's own `annotators`."""
    if isinstance(annotators, str) or callable(annotators):
        annotators = [annotators]
    if not isinstance(annotators, Mapping):
        annotators = {f"annotator{n}": function for n, function in enumerate(annotators, 1)}
    for name in annotators:
        if name in (*(step.name for step in STEPS), "tagged"):
            raise InputError(f"annotators.{name}: that name is one of ours. Choose another.")
    ours = [step for step in STEPS if emotions or step.scope != "tagger"]
    return [*ours, *(Step(name, function) for name, function in annotators.items())]


def steps_giving(columns: Collection[str], steps: Sequence[Step] = STEPS) -> list[Step]:
    """Those of `steps` that give one of these columns."""
    return [step for step in steps if any(re.fullmatch(step.columns, name) for name in columns)]
