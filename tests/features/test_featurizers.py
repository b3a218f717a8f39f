import threading
from itertools import pairwise

import numpy as np
import pytest
import torch
from filelock import FileLock
from sklearn.feature_extraction.text import TfidfVectorizer
from synthetic import texts
from transformers import AutoModel, AutoTokenizer

from corpusprep.features import frozen
from corpusprep.features.backbone import Backbone, Subwords
from corpusprep.features.frozen import FrozenLayers
from corpusprep.features.inputs import BackboneSettings, Inputs
from corpusprep.features.terms import TermCounts
from corpusprep.support.errors import InputError


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
@pytest.mark.parametrize("trainable", ["none", 1, 2])
def test_frozen_states_and_top_layers_make_the_whole_backbone(
    tiny_model, kind, trainable, tmp_path
):
    name = tiny_model(kind)
    tokens = Subwords(name, 64)(texts(5, 9))
    settings = BackboneSettings(name, trainable=trainable)
    states = FrozenLayers(settings).states(tokens, "cpu", tmp_path)
    batch = Inputs(tokens, frozen=states).batch(np.arange(5), "cpu")
    backbone = Backbone(settings).eval()
    whole = AutoModel.from_pretrained(name)(torch.tensor([tokens[3]]))[0][0]
    torch.testing.assert_close(backbone(batch)[3, : len(whole)], whole, atol=0.01, rtol=0)
    trained = [n for n, p in backbone.named_parameters() if p.requires_grad]
    layers = {next(part for part in n.split(".") if part.isdigit()) for n in trained}
    assert len(layers) == (0 if trainable == "none" else trainable)


def test_pooled_states_are_the_mean_of_the_last_layer_read(tiny_model, tmp_path):
    tokens = Subwords(tiny_model(), 64)(texts(5, 9))
    settings = BackboneSettings(tiny_model(), layers=2, pooling="last")
    states = FrozenLayers(settings).states(tokens, "cpu", tmp_path)
    whole = AutoModel.from_pretrained(tiny_model()).requires_grad_(False)
    second = whole(torch.tensor([tokens[3]]), output_hidden_states=True).hidden_states[2]
    np.testing.assert_allclose(states[3], second.mean(dim=1), atol=0.01)


def test_damaged_frozen_states_are_computed_again(tiny_model, tmp_path):
    layers = FrozenLayers(BackboneSettings(tiny_model()))
    expected = np.array(layers.states([[5, 6]], "cpu", tmp_path))
    (path,) = tmp_path.glob("*.npy")
    path.write_bytes(path.read_bytes()[:-9])
    np.testing.assert_array_equal(layers.states([[5, 6]], "cpu", tmp_path), expected)


def test_jobs_share_out_frozen_states_and_compute_each_once(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(frozen, "PART_TEXTS", 1)
    layers = FrozenLayers(BackboneSettings(tiny_model()))
    layers.states([[5, 6]], "cpu", tmp_path)
    (first,) = tmp_path.glob("*.npy")
    first.unlink()
    other_job = FileLock(first.with_suffix(".lock"), thread_local=False)
    other_job.acquire()
    deadline = threading.Timer(30, other_job.release)
    deadline.start()

    def compute_while_the_other_job_ends(tokens, device):
        np.save(first, np.full((2, 32), 7, np.float16))
        other_job.release()
        return [np.zeros((len(row), 32), np.float16) for row in tokens]

    monkeypatch.setattr(layers, "_compute", compute_while_the_other_job_ends)
    states = layers.states([[5, 6], [8]], "cpu", tmp_path)
    deadline.cancel()
    assert [text.mean() for text in states] == [7, 0]


@pytest.mark.parametrize(
    ("given", "message"),
    [({"trainable": 3}, "cannot train its top 3"), ({"layers": 4}, "cannot be cut to 4 layers")],
)
def test_more_layers_than_there_are(tiny_model, given, message):
    with pytest.raises(InputError, match=message):
        Backbone(BackboneSettings(tiny_model(), **{"trainable": "all", **given}))


def test_cutting_long_texts_short_changes_no_token(tiny_model):
    long = [*texts(9, 30), " " * 200 + "baba dede", "baba" * 40, " ".join(["é" * 20] * 20)]
    tokenizer = AutoTokenizer.from_pretrained(tiny_model())
    assert (
        Subwords(tiny_model(), 16)(long)
        == tokenizer(long, truncation=True, max_length=16).input_ids
    )


def test_tfidf_is_scikit_learns_on_the_training_rows_alone():
    words = [[word[:2] for word in text.split()] for text in texts(60, 9)] + [[]]
    counts = TermCounts(words)
    terms, idf = counts.learn(np.arange(40))

    def analyzer(text):
        return ["", *text, *map(" ".join, pairwise(text))]

    theirs = TfidfVectorizer(analyzer=analyzer, min_df=2, sublinear_tf=True).fit(words[:40])
    assert sorted(terms) == sorted(theirs.vocabulary_)
    expected = theirs.transform(words).toarray()[:, [theirs.vocabulary_[term] for term in terms]]
    np.testing.assert_allclose(counts.tfidf(terms, idf).toarray(), expected, atol=1e-4)
    assert TermCounts([[]]).tfidf(terms, idf).nnz == 1


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@pytest.mark.parametrize(
    "options", [{"pooling": "each"}, {"pooling": "last", "layers": 2}, {"trainable": 1}]
)
def test_int8_states_are_near_the_exact_ones_and_ignore_their_batch(tiny_model, kind, options):
    tokens = Subwords(tiny_model(kind), 32)(texts(30, 6))
    exact, quantized = (
        FrozenLayers(BackboneSettings(tiny_model(kind), precision=precision, **options))
        for precision in ("float32", "int8")
    )
    together = quantized.states(tokens, "cpu")
    expected, found = np.concatenate(exact.states(tokens, "cpu")), np.concatenate(together)
    assert 0 < np.abs(found - expected).astype(float).mean() < 0.05 * expected.astype(float).std()
    for row, states in zip(tokens, together, strict=True):
        assert np.array_equal(quantized.states([row], "cpu")[0], states)
