"""What a simple model finds out about a corpus: how much its stories help, and doubtful labels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.curation.dealing import deal
from corpusprep.support.threads import one_blas_thread

MAX_ROWS, MAX_CHARACTERS, FOLDS = 20_000, 2_000, 5
LEAST_ROWS = 40
SURE = 0.8  # the probability of another label that makes a row's own doubtful
LEAST_SKILL = 0.1  # in mean recall above chance; a weaker model's doubts mean nothing


def ask_model(docs: pd.DataFrame) -> dict[str, Any]:
    """`docs` are labelled documents without junk. The model is logistic regression on TF-IDF."""
    docs = docs.sample(min(len(docs), MAX_ROWS), random_state=0).sort_index()
    labels, names = pd.factorize(docs["label"], sort=True)
    if (
        len(docs) < LEAST_ROWS
        or len(names) < 2
        or not docs["text_norm"].str.contains(r"\w\w").any()
    ):
        return {"stories": None, "label_errors": []}

    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score

    terms = TfidfVectorizer(sublinear_tf=True).fit_transform(docs["text_norm"].str[:MAX_CHARACTERS])
    everything = np.ones(len(docs), bool)
    known = _out_of_fold(terms, labels, deal(docs, everything, "cluster", FOLDS))
    new = known
    if docs["unit"].nunique() < docs["cluster"].nunique():
        new = _out_of_fold(terms, labels, deal(docs, everything, "unit", FOLDS))
    scores = [float(f1_score(labels, p.argmax(axis=1), average="macro")) for p in (known, new)]

    guesses, sureness = known.argmax(axis=1), known.max(axis=1)
    skill = (np.bincount(labels, guesses == labels) / np.bincount(labels)).mean() - 1 / len(names)
    doubtful = np.flatnonzero((guesses != labels) & (sureness >= SURE) & (skill >= LEAST_SKILL))
    errors = docs[["id", "label"]].assign(predicted=names[guesses], probability=sureness.round(3))
    return {
        "stories": {"count": docs["unit"].nunique(), "known": scores[0], "new": scores[1]},
        "label_errors": errors.iloc[doubtful]
        .sort_values("probability", ascending=False)
        .to_dict("records"),
    }


def _out_of_fold(terms: Any, labels: NDArray[np.intp], folds: NDArray[np.float64]) -> NDArray:
    from sklearn.linear_model import LogisticRegression

    shares = np.zeros((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        test, taught = folds == fold, np.unique(labels[folds != fold])
        cells = np.ix_(np.flatnonzero(test), taught)
        if len(taught) > 1:
            model = LogisticRegression(alpha=0.1, tol=1e-3, max_iter=300)
            with one_blas_thread():
                model.fit(terms[~test], labels[~test])
            shares[cells] = model.predict_proba(terms[test])
        else:
            shares[cells] = 1
    return shares
