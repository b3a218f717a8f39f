import numpy as np
import pandas as pd
from helpers import documents, posts, train
from safetensors.numpy import load_file

from corpusprep.features import word_vectors

ANIMALS = "dog cat horse cow pig sheep goat rabbit wolf bear lion tiger deer mouse rat monkey"
LANDS = "france germany spain italy russia china japan india brazil mexico egypt poland peru kenya"


def test_the_shipped_vectors_are_what_the_module_makes():
    made, shipped = word_vectors.from_minilm(), load_file(word_vectors.PATH)
    np.testing.assert_array_equal(made["words"], shipped["words"])
    np.testing.assert_allclose(made["vectors"], shipped["vectors"], atol=0.002)


def test_a_vocabulary_may_have_no_pretrained_word():
    known, vectors = word_vectors.look_up(["<pad>", "dog", "zzzqx"])
    assert (known, vectors.shape) == ([1], (1, word_vectors.WORD_SIZE))
    assert word_vectors.look_up(["новости"])[1].shape == (0, word_vectors.WORD_SIZE)


def two_kinds(part, count):
    rng = np.random.default_rng(0)
    kinds = {"fake": ANIMALS.split()[part], "real": LANDS.split()[part]}
    labels = np.resize(list(kinds), count)
    texts = [" ".join(rng.choice(kinds[label], 6)) for label in labels]
    return pd.DataFrame({"id": range(count), "text": texts, "label": labels})


def test_across_corpora_a_network_understands_words_that_training_lacked():
    docs = documents(two_kinds(slice(0, 9), 200), two_kinds(slice(9, None), 100))
    _, fold, predicted = train(docs, model="cnn", protocol="published")
    assert (predicted["predicted"] == docs["label"].iloc[fold.test].to_numpy()).mean() > 0.9


def test_adapting_brings_no_pretrained_word_that_its_control_lacks():
    docs = documents(posts(), two_kinds(slice(None), 100))
    plain, adapted = (
        train(docs, model="cnn", adapt=adapt, epochs=1)[0].featurizers["words"].vocabulary
        for adapt in (False, True)
    )
    assert "dog" in plain
    assert word_vectors.look_up(list({*adapted} - {*plain}))[0] == []
