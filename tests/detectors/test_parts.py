import threading
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from filelock import FileLock
from sklearn.feature_extraction.text import TfidfVectorizer
from synthetic import texts
from transformers import AutoModel, AutoTokenizer

from corpusprep.detectors.backbone import Backbone, Subwords
from corpusprep.detectors.capsules import route, squash
from corpusprep.detectors.encoders import Mlp
from corpusprep.detectors.losses import margin_loss, reversal_strength, reverse_gradient
from corpusprep.detectors.network import Network, Shape
from corpusprep.detectors.settings import BRANCHES, WITH_BACKBONE, Settings
from corpusprep.features import frozen
from corpusprep.features.frozen import FrozenLayers
from corpusprep.features.inputs import Inputs
from corpusprep.features.terms import TermCounts
from corpusprep.support.errors import InputError


def test_routing_agrees_with_a_worked_example():
    # Two children agree on the first parent, and cancel out on the second.
    votes = torch.tensor([[[1.0, 0.0], [0.0, 1.0]], [[1.0, 0.0], [0.0, -1.0]]])
    # Round 1: each gives half, so s = (1, 0), which squashes to 1/2. Agreement is then (1/2, 0).
    assert route(votes, 1).tolist() == [[pytest.approx(0.5), 0], [0, 0]]
    # Round 2: each gives softmax(1/2, 0) = .6225, so s = 1.2449, which squashes to .6078.
    assert route(votes, 2).tolist() == [[pytest.approx(0.6078, abs=1e-4), 0], [0, 0]]
    padded = torch.cat([votes, torch.zeros(3, 2, 2)])
    torch.testing.assert_close(route(padded, 3), route(votes, 3))


def test_zero_vectors_stay_finite():
    votes = torch.zeros(4, 2, 8, requires_grad=True)
    (route(votes, 3).sum() + squash(votes).sum()).backward()
    assert votes.grad.isfinite().all()


def test_margin_loss_is_free_beyond_the_margins():
    shares = torch.tensor([[0.95, 0.05], [0.6, 0.4]])
    costs = margin_loss(shares.log(), torch.tensor([0, 0]))
    assert costs.tolist() == pytest.approx([0, 0.3**2 + 0.5 * 0.3**2])


def test_reversal_flips_the_encoders_gradient_and_not_the_heads():
    detector = Network(Settings(adapt=True), Shape(classes=2, words=9)).eval()
    batch = Inputs([[3, 4], [5]]).batch(np.arange(2), "cpu")
    weights = [detector.embedder.table.weight, detector.heads["corpus"][1].weight]

    def gradients(between):
        return torch.autograd.grad(
            detector.heads["corpus"](between(detector(batch))).sum(), weights
        )

    plain, flipped = gradients(lambda v: v), gradients(lambda v: reverse_gradient(v, 0.5))
    assert plain[0].abs().sum() > 0
    torch.testing.assert_close(flipped[0], -0.5 * plain[0])
    torch.testing.assert_close(flipped[1], plain[1])
    assert [reversal_strength(p) for p in (0, 1, 2)] == pytest.approx([0, 1, 1], abs=1e-3)


@pytest.mark.parametrize(
    ("model", "kind"),
    [(model, "bert") for model in BRANCHES]
    + [("dcnn_capsnet", kind) for kind in ("roberta", "gpt2", "funnel")],
)
def test_padding_and_neighbours_change_no_prediction(tiny_model, model, kind):
    backbone = tiny_model(kind) if model in WITH_BACKBONE else None
    tokens = Subwords(tiny_model(kind), 512)(["", "baba", *texts(8, 9), *texts(1, 900)])
    features = np.random.default_rng(0).normal(size=(len(tokens), 3)).astype(np.float32)
    settings = Settings(model=model, backbone=backbone, trainable="all", routing=3)
    detector = Network(settings, Shape(classes=3, words=4_000, features=3))
    inputs, rows = Inputs(tokens, features), np.arange(len(tokens))
    together = detector.probabilities(inputs, rows)
    alone = np.concatenate([detector.probabilities(inputs, rows[[row]]) for row in rows])
    assert together.std(axis=0).min() > 1e-5
    np.testing.assert_allclose(alone, together, atol=1e-6)


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
@pytest.mark.parametrize("trainable", ["none", 1, 2])
def test_frozen_states_and_top_layers_make_the_whole_backbone(
    tiny_model, kind, trainable, tmp_path
):
    name = tiny_model(kind)
    tokens = Subwords(name, 64)(texts(5, 9))
    settings = Settings(model="dcnn_capsnet", backbone=name, trainable=trainable)
    states = FrozenLayers(settings, "cpu").states(tokens, tmp_path)
    batch = Inputs(tokens, frozen=states).batch(np.arange(5), "cpu")
    backbone = Backbone(settings).eval()
    whole = AutoModel.from_pretrained(name)(torch.tensor([tokens[3]]))[0][0]
    torch.testing.assert_close(backbone(batch)[3, : len(whole)], whole, atol=0.01, rtol=0)
    trained = [n for n, p in backbone.named_parameters() if p.requires_grad]
    layers = {next(part for part in n.split(".") if part.isdigit()) for n in trained}
    assert len(layers) == (0 if trainable == "none" else trainable)


def test_dropout_hides_the_text_in_training_and_spares_the_features(tiny_model):
    settings = Settings(model="mlp_transformer", backbone=tiny_model(), trainable="none")
    detector = Network(replace(settings, dropout=0.6), Shape(classes=2, features=3))
    rng = np.random.default_rng(0)
    states = rng.normal(size=(200, 1, detector.embedder.dim)).astype(np.float16)
    inputs = Inputs([[0]] * 200, rng.normal(size=(200, 3)).astype(np.float32), list(states))
    batch = inputs.batch(np.arange(200), "cpu")
    training, testing = detector.train()(batch), detector.eval()(batch)
    assert (training[:, Mlp.size :] == 0).float().mean() == pytest.approx(0.6, abs=0.05)
    torch.testing.assert_close(training[:, : Mlp.size], testing[:, : Mlp.size])
    # Both signs of a standardized state carry information, so no ReLU may follow.
    assert testing[:, Mlp.size :].mean().item() == pytest.approx(0, abs=1e-3)


def test_pooled_states_are_the_mean_of_the_last_layer_read(tiny_model, tmp_path):
    tokens = Subwords(tiny_model(), 64)(texts(5, 9))
    settings = Settings(model="transformer", backbone=tiny_model(), layers=2, trainable="none")
    states = FrozenLayers(settings, "cpu").states(tokens, tmp_path)
    whole = AutoModel.from_pretrained(tiny_model()).requires_grad_(False)
    second = whole(torch.tensor([tokens[3]]), output_hidden_states=True).hidden_states[2]
    np.testing.assert_allclose(states[3], second.mean(dim=1), atol=0.01)


def test_damaged_frozen_states_are_computed_again(tiny_model, tmp_path):
    layers = FrozenLayers(Settings(backbone=tiny_model(), trainable="none"), "cpu")
    expected = np.array(layers.states([[5, 6]], tmp_path))
    (path,) = tmp_path.glob("*.npy")
    path.write_bytes(path.read_bytes()[:-9])
    np.testing.assert_array_equal(layers.states([[5, 6]], tmp_path), expected)


def test_jobs_share_out_frozen_states_and_compute_each_once(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(frozen, "PART_TEXTS", 1)
    layers = FrozenLayers(Settings(backbone=tiny_model(), trainable="none"), "cpu")
    layers.states([[5, 6]], tmp_path)
    (first,) = tmp_path.glob("*.npy")
    first.unlink()
    other_job = FileLock(first.with_suffix(".lock"), thread_local=False)
    other_job.acquire()
    deadline = threading.Timer(30, other_job.release)
    deadline.start()

    def compute_while_the_other_job_ends(tokens):
        np.save(first, np.full((2, 32), 7, np.float16))
        other_job.release()
        return [np.zeros((len(row), 32), np.float16) for row in tokens]

    monkeypatch.setattr(layers, "_compute", compute_while_the_other_job_ends)
    states = layers.states([[5, 6], [8]], tmp_path)
    deadline.cancel()
    assert [text.mean() for text in states] == [7, 0]


@pytest.mark.parametrize(
    ("given", "message"),
    [({"trainable": 3}, "cannot train its top 3"), ({"layers": 4}, "cannot be cut to 4 layers")],
)
def test_more_layers_than_there_are(tiny_model, given, message):
    with pytest.raises(InputError, match=message):
        Backbone(Settings(backbone=tiny_model(), **{"trainable": "all", **given}))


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
