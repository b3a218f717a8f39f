import numpy as np
import pytest
from scipy.sparse import csr_matrix

from corpusprep.detectors.baselines import as_arrays, fit_classifier
from corpusprep.detectors.settings import BASELINES, Settings


@pytest.mark.parametrize("model", BASELINES)
@pytest.mark.parametrize(("classes", "matrix"), [(2, csr_matrix), (3, np.asarray)])
def test_plain_arrays_predict_what_scikit_learn_does(model, classes, matrix):
    rng = np.random.default_rng(0)
    values = (rng.random((400, 12)) * (rng.random((400, 12)) < 0.5)).astype(np.float32)
    labels = (values[:, :classes] + rng.random((400, classes)) / 2).argmax(axis=1)
    features = matrix(values[:, :1] * 0 if model == "majority" else values)
    classifier = fit_classifier(Settings(model=model), features[:100], labels[:100], seed=0)
    shares = as_arrays(model, classifier).probabilities(features)
    np.testing.assert_array_equal(shares.argmax(axis=1), classifier.predict(features))
    if model != "svm":
        np.testing.assert_allclose(shares, classifier.predict_proba(features), atol=1e-6)
