"""A user's own scikit-learn estimator of raw texts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from corpusprep.detectors.estimators import Estimator, Probabilities, TrainingData, seeded
from corpusprep.features.inputs import Inputs
from corpusprep.support.batching import Rows
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError, first_line


class PipelineEstimator(Estimator):
    calibrates_itself = True  # its probabilities are the user's own

    def fit(self, data: TrainingData, seed: int, checkpoint: Path | None) -> None:
        from sklearn.base import clone

        self.classes, given = pd.Index(data.classes), self.variant.pipeline
        with self._explained():
            pipeline = given if hasattr(given, "fit") else load_function(given)()
            self.pipeline: Any = seeded(clone(pipeline), seed)
            labels = np.array(data.classes)[data.train_labels]
            self.pipeline.fit(_texts(data.inputs, data.train), labels)

    def predict(self, inputs: Inputs, rows: Rows) -> Probabilities:
        """Without probabilities of its own: a softmax of its margins, or else 1 for its answer."""
        with self._explained():
            if hasattr(self.pipeline, "predict_proba"):
                shares = self.pipeline.predict_proba(_texts(inputs, rows))
            elif hasattr(self.pipeline, "decision_function"):
                margins = self.pipeline.decision_function(_texts(inputs, rows))
                margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
                shares = softmax(margins, axis=1)
            else:
                return np.eye(len(self.classes), dtype=np.float32)[self._answers(inputs, rows)]
            order = pd.Index(self.pipeline.classes_).get_indexer(self.classes)
            return np.asarray(shares, np.float32)[:, order]

    def choose(self, inputs: Inputs, rows: Rows, shares: Probabilities) -> NDArray[np.intp]:
        """It may have a threshold of its own."""
        return self._answers(inputs, rows)

    def save(self, folder: Path) -> None:
        raise InputError(
            f"{self.variant.model} is your own estimator, which only a pickle could hold, and "
            "corpusprep writes none. Save `detector.estimator.pipeline` by your own means."
        )

    def _answers(self, inputs: Inputs, rows: Rows) -> NDArray[np.intp]:
        with self._explained():
            answers = self.classes.get_indexer(self.pipeline.predict(_texts(inputs, rows)))
            if len(answers) != len(rows) or (answers < 0).any():
                raise ValueError("`predict` must give one of the training labels for each text")
            return answers

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # a user's code may raise anything
            raise InputError(
                f"The model {self.variant.model} failed: {first_line(error)}\n"
                "It must be a scikit-learn classifier that takes a list of texts, such as "
                "make_pipeline(TfidfVectorizer(), MultinomialNB()), or a function that returns one."
            ) from error


def _texts(inputs: Inputs, rows: Rows) -> list[str]:
    return [inputs.texts[row] for row in rows.tolist()]
