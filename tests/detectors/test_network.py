import numpy as np
import pytest
import torch
from synthetic import NETWORKS, texts

from corpusprep.detectors.encoders.capsnet import route, squash
from corpusprep.detectors.layers import Mlp
from corpusprep.detectors.losses import margin_loss, reversal_strength, reverse_gradient
from corpusprep.detectors.network import Network, Shape
from corpusprep.detectors.variant import resolve
from corpusprep.features.backbone import Subwords
from corpusprep.features.inputs import Inputs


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
    detector = Network(resolve({"test": "b", "adapt": True}), Shape(2, 9, 0, 0)).eval()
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
    [(model, "bert") for model in NETWORKS]
    + [("dcnn_capsnet", kind) for kind in ("roberta", "gpt2", "funnel")],
)
def test_padding_and_neighbours_change_no_prediction(tiny_model, model, kind):
    tokens = Subwords(tiny_model(kind), 512)(["", "baba", *texts(8, 9), *texts(1, 900)])
    features = np.random.default_rng(0).normal(size=(len(tokens), 3)).astype(np.float32)
    settings = resolve({"model": model, "backbone": tiny_model(kind)})
    detector = Network(settings, Shape(classes=3, words=4_000, features=3, aux_classes=0))
    inputs, rows = Inputs(tokens, features), np.arange(len(tokens))
    together = detector.probabilities(inputs, rows)
    alone = np.concatenate([detector.probabilities(inputs, rows[[row]]) for row in rows])
    assert together.std(axis=0).min() > 1e-5
    np.testing.assert_allclose(alone, together, atol=1e-6)


def test_a_network_of_features_alone_does_not_run_its_backbone(tiny_model):
    settings = {"model": "mlp_capsnet", "backbone": tiny_model(), "branches": "no_capsules"}
    detector, runs = Network(resolve(settings), Shape(2, 0, 3, 0)), []
    detector.embedder.register_forward_hook(lambda *_: runs.append(True))
    shares = detector.probabilities(Inputs([[5], [5]], np.eye(2, 3, dtype="f")), np.arange(2))
    assert not runs
    assert shares[0, 0] != shares[1, 0]


def test_dropout_hides_the_text_in_training_and_spares_the_features(tiny_model):
    settings = {"model": "mlp_transformer", "backbone": tiny_model(), "trainable": "none"}
    detector = Network(resolve({**settings, "dropout": 0.6}), Shape(2, 0, 3, 0, shared=0))
    rng = np.random.default_rng(0)
    states = rng.normal(size=(200, 1, detector.embedder.dim)).astype(np.float16)
    inputs = Inputs([[0]] * 200, rng.normal(size=(200, 3)).astype(np.float32), list(states))
    batch = inputs.batch(np.arange(200), "cpu")
    training, testing = detector.train()(batch), detector.eval()(batch)
    assert (training[:, Mlp.size :] == 0).float().mean() == pytest.approx(0.6, abs=0.05)
    torch.testing.assert_close(training[:, : Mlp.size], testing[:, : Mlp.size])
    # Both signs of a standardized state carry information, so no ReLU may follow.
    assert testing[:, Mlp.size :].mean().item() == pytest.approx(0, abs=1e-3)
