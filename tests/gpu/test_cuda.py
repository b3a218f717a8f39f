"""`make test-gpu`. These need no network and no data."""

import numpy as np
import pytest
import torch
from synthetic import SHIPPED_SIZE, WORDS, save_classifier, texts

from corpusprep.detectors.backbone import Subwords
from corpusprep.detectors.network import Network, Shape
from corpusprep.detectors.settings import BRANCHES, WITH_BACKBONE, Settings
from corpusprep.detectors.trainer import Task, train
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from corpusprep.features.frozen import FrozenLayers
from corpusprep.features.inputs import Inputs
from corpusprep.support.devices import choose_device

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    return TaggerSettings(
        save_classifier(folder, initializer_range=0.04, **SHIPPED_SIZE), int8=False
    )


def test_cuda_is_chosen_by_itself_and_half_precision_agrees_with_the_cpu(settings):
    assert choose_device() == "cuda"
    tagger, sample = Tagger(settings), [*texts(500, 25), *texts(20, 900)]
    assert tagger.identity["precision"] == "float16"
    scores = tagger.probabilities(sample)
    np.testing.assert_allclose(scores, Tagger(settings, "cpu").probabilities(sample), atol=0.01)
    np.testing.assert_allclose(tagger.probabilities(sample[:7]), scores[:7], atol=0.01)


def test_a_full_card_gets_smaller_batches(settings):
    tagger, sample = Tagger(settings), texts(8_000, 40)
    expected, budget = tagger.probabilities(sample), tagger.runtime.budget
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2e8) / total)
    try:
        np.testing.assert_allclose(tagger.probabilities(sample), expected, atol=0.01)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert tagger.runtime.budget < budget


@pytest.mark.parametrize("model", BRANCHES)
def test_every_model_learns_in_mixed_precision(tiny_model, model):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    sample = [
        " ".join([WORDS[label], *rng.choice(WORDS[2:60], rng.integers(4, 9))]) for label in labels
    ]
    tokens = Subwords(tiny_model(), 32)(sample)
    backbone = tiny_model() if model in WITH_BACKBONE else None
    weights = {"aux_weight": 0.2, "adversary_weight": 0.1, "learning_rate": 2e-3}
    chosen = Settings(model=model, backbone=backbone, trainable=2, routing=3, adapt=True, **weights)
    frozen = FrozenLayers(chosen, "cuda").states(tokens) if backbone else None
    inputs = Inputs(tokens, np.zeros((600, 1), np.float32), frozen)
    torch.manual_seed(0)
    detector = Network(chosen, Shape(2, words=4_000, features=1, aux_classes=2)).to("cuda")
    training, valid, target, test = np.split(np.arange(600), [350, 400, 500])
    aux = np.eye(2, dtype=np.float32)[labels]
    train(detector, Task(inputs, training, labels[training], valid, labels[valid], target, aux), 0)
    assert (detector.probabilities(inputs, test).argmax(axis=1) == labels[test]).mean() > 0.9
