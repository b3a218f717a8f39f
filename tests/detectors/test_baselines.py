import numpy as np
import pytest
from scipy.sparse import csr_matrix

from corpusprep.detectors.baselines import AS_ARRAYS
from corpusprep.detectors.registry import MODELS
from corpusprep.support.code import load_function


@pytest.mark.parametrize("model", [name for name, entry in MODELS.items() if entry.classifier])
@pytest.mark.parametrize(("classes", "matrix"), [(2, csr_matrix), (3, np.asarray)])
def test_plain_arrays_predict_what_scikit_learn_does(model, classes, matrix):
    rng = np.random.default_rng(0)
    values = (rng.random((400, 12)) * (rng.random((400, 12)) < 0.5)).astype(np.float32)
    labels = (values[:, :classes] + rng.random((400, classes)) / 2).argmax(axis=1)
    features = matrix(values if MODELS[model].featurizers else values[:, :1] * 0)
    entry = MODELS[model]
    classifier = load_function(entry.classifier)(**entry.options).fit(features[:100], labels[:100])
    shares = AS_ARRAYS[entry.as_arrays](classifier).probabilities(features)
    np.testing.assert_array_equal(shares.argmax(axis=1), classifier.predict(features))
    if hasattr(classifier, "predict_proba"):
        np.testing.assert_allclose(shares, classifier.predict_proba(features), atol=1e-6)
