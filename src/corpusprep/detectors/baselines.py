"""The baselines: fitted by scikit-learn, and kept as plain arrays, which any version can read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import softmax

Numbers = NDArray[np.float64]
Indices = NDArray[np.int64]

FOREST_ROWS = 256  # at a time, since each row's features are made dense


@dataclass(frozen=True)
class Linear:
    """An SVM has no probabilities; a softmax of its margins ranks alike but is not calibrated."""

    weights: Numbers  # (features, classes)
    bias: Numbers  # (classes)

    def probabilities(self, features: Any) -> NDArray[np.float32]:
        return np.asarray(softmax(features @ self.weights + self.bias, axis=1), np.float32)


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees in a row. A text's logits are `bias` plus those of its leaves."""

    roots: Indices  # (trees)
    children: Indices  # (nodes, 2): at most the threshold, and above it; a leaf is its own child
    feature: Indices  # (nodes)
    threshold: Numbers  # (nodes)
    logits: Numbers  # (nodes, classes)
    bias: Numbers  # (classes)

    def probabilities(self, features: Any) -> NDArray[np.float32]:
        used, column_of_node = np.unique(self.feature, return_inverse=True)
        logits = []
        for start in range(0, features.shape[0], FOREST_ROWS):
            part = features[start : start + FOREST_ROWS][:, used]
            leaves = self._leaves(part.toarray() if issparse(part) else part, column_of_node)
            logits.append(self.logits[leaves].sum(axis=1) + self.bias)
        return np.asarray(softmax(np.concatenate(logits), axis=1), np.float32)

    def _leaves(self, values: NDArray[np.float32], column_of_node: Indices) -> Indices:
        """Shapes: values (rows, columns) -> (rows, trees)."""
        nodes = np.tile(self.roots, (len(values), 1))
        while True:
            asked = np.take_along_axis(values, column_of_node[nodes], axis=1)
            following = self.children[nodes, (asked > self.threshold[nodes]).astype(int)]
            if np.array_equal(following, nodes):
                return nodes
            nodes = following


Baseline = Linear | Forest


def from_arrays(arrays: Mapping[str, Any]) -> Baseline:
    return Forest(**arrays) if "roots" in arrays else Linear(**arrays)


def _prior(classifier: Any) -> Linear:
    return Linear(np.zeros((1, len(classifier.class_prior_))), np.log(classifier.class_prior_))


def _linear(classifier: Any, signs: tuple[int, int]) -> Linear:
    weights, bias = classifier.coef_.T.astype(float), classifier.intercept_.astype(float)
    if len(bias) == 1:  # of two classes, scikit-learn scores the second alone
        weights, bias = weights * signs, bias * signs
    return Linear(np.ascontiguousarray(weights), bias)


def _tree(classifier: Any) -> Forest:
    tree = classifier.tree_
    with np.errstate(divide="ignore"):
        return _forest([tree], [np.log(tree.value[:, 0])], np.zeros(tree.value.shape[2]))


def _boosted(classifier: Any) -> Forest:
    prior = classifier.init_.class_prior_
    trees, logits = [], []
    for stage in classifier.estimators_:
        # A stage has a tree for each class, or of two classes for the second alone.
        for label, regressor in enumerate(stage, len(prior) - len(stage)):
            steps = classifier.learning_rate * regressor.tree_.value[:, 0]
            trees.append(regressor.tree_)
            logits.append(steps * np.eye(len(prior))[label])
    return _forest(trees, logits, np.log(prior))


def _forest(trees: list[Any], logits: list[Numbers], bias: Numbers) -> Forest:
    sizes = np.array([len(tree.feature) for tree in trees], np.int64)
    roots = np.cumsum(sizes) - sizes
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        itself = np.arange(len(pairs)).reshape(-1, 1)
        pairs = np.where(pairs < 0, itself, pairs)
        children.append(root + pairs)
    return Forest(
        roots=roots,
        children=np.concatenate(children),
        feature=np.concatenate([tree.feature for tree in trees]).clip(min=0),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        logits=np.concatenate(logits),
        bias=bias,
    )


# Each takes scikit-learn's classifier, or anything with the same fitted attributes.
AS_ARRAYS: dict[str, Callable[[Any], Baseline]] = {
    "prior": _prior,
    "margins": lambda classifier: _linear(classifier, (-1, 1)),
    "logits": lambda classifier: _linear(classifier, (0, 1)),
    "tree": _tree,
    "boosted": _boosted,
}
