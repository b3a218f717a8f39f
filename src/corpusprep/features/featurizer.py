"""What all featurizers share: they learn from a fold's training rows, and turn rows to numbers."""

from dataclasses import dataclass, field, fields
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from corpusprep.curation.splits import Fold
from corpusprep.features.inputs import Inputs
from corpusprep.features.texts import Texts


def learnt(kind: type = list) -> Any:
    """A field that `fit` fills, and that is saved as JSON. The other fields are settings."""
    return field(default_factory=kind, init=False, compare=False, repr=False)


@dataclass
class Featurizer:
    def fit(self, texts: Texts, fold: Fold) -> None:
        """It may read `fold.train`, and the text of `fold.unlabelled`."""

    def transform(self, texts: Texts) -> Inputs:
        raise NotImplementedError

    def fit_transform(self, texts: Texts, fold: Fold) -> Inputs:
        self.fit(texts, fold)
        return self.transform(texts)

    def save(self) -> dict[str, Any]:
        return {key.name: getattr(self, key.name) for key in fields(self) if not key.init}

    def load(self, saved: dict[str, Any]) -> None:
        types = get_type_hints(type(self))
        for name in self.save():
            setattr(self, name, TypeAdapter(types[name]).validate_python(saved[name]))


@dataclass
class WholeTexts(Featurizer):
    reading: str

    def transform(self, texts: Texts) -> Inputs:
        return Inputs(texts=texts.read(self.reading))


def moments(rows: NDArray[Any]) -> tuple[list[float], list[float]]:
    """Each column's mean and standard deviation; 1 for that of a constant."""
    mean, deviation = rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float)
    return mean.tolist(), np.where(deviation > 1e-6, deviation, 1.0).tolist()
