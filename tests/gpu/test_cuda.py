"""`make test-gpu`. These need no network and no data."""

import numpy as np
import pytest
import torch
from synthetic import NETWORKS, SHIPPED_SIZE, network_and_data, save_classifier, texts

from corpusprep.detectors.trainer import train
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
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


@pytest.mark.parametrize("model", NETWORKS)
def test_every_model_learns_in_mixed_precision(tiny_model, model):
    network, data, (test, labels) = network_and_data(model, tiny_model(), 600, "cuda")
    train(network, data, 0)
    assert (network.probabilities(data.inputs, test).argmax(axis=1) == labels).mean() > 0.9
