"""A second task that truly helps must be found, or a null result would mean nothing."""

import numpy as np
import pandas as pd
import pytest
from helpers import documents, train
from synthetic import NETWORKS, WORDS

from corpusprep.curation.splits import Fold

ROWS, LABELLED = 900, 40


@pytest.fixture(scope="module")
def docs():
    """Each text has one of 40 telling words, and only a few of them come with a label.

    The emotion, which the target's texts have too, says which words belong together.
    """
    rng = np.random.default_rng(0)
    telling = rng.integers(40, size=ROWS)
    telling[:LABELLED] = np.resize(range(8), LABELLED)
    texts = [" ".join([WORDS[word], *rng.choice(WORDS[50:56], 3)]) for word in telling]
    frame = pd.DataFrame({"text": texts, "label": np.array(["fake", "real"])[telling % 2]})
    source, target = frame[:LABELLED], frame[LABELLED:]
    return documents(source, target).assign(ekman=np.array(["fear", "joy"])[telling % 2])


@pytest.mark.parametrize("model", NETWORKS)
def test_every_family_gains_from_an_emotion_that_tells(docs, tiny_model, model):
    train_rows, unlabelled, test = np.split(np.arange(ROWS), [LABELLED, 700])
    fold = Fold(0, train_rows, unlabelled[:100], test, unlabelled[100:], {})
    settings = {"model": model, "backbone": tiny_model(), "trainable": "none", "adapt": True}
    settings |= {"adversary_weight": 0.0, "epochs": 100, "batch_size": 20, "aux_weight": 0.7}
    scores = []
    for aux in ("shuffled", "ekman"):
        predicted = train(docs, fold, aux=aux, **settings)[2]["predicted"]
        scores.append((predicted == docs["label"].to_numpy()[test]).mean())
    assert scores[1] > scores[0] + 0.1
