"""As much of the GPU paths as can be checked without a GPU."""

import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import torch
from helpers import pretend_command
from safetensors.torch import load_file, save_file
from synthetic import NETWORKS, network_and_data, texts

from corpusprep import InputError, TaggerSettings
from corpusprep.detectors import trainer
from corpusprep.detectors.registry import MODELS
from corpusprep.emotion import classifier
from corpusprep.emotion.tagger import Tagger
from corpusprep.features.backbone import Subwords
from corpusprep.runner.gpus import usable_cards
from corpusprep.support import devices

without_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a torch that fails")


@pytest.fixture
def card(tmp_path, monkeypatch):
    """A pretend nvidia-smi lists one card."""
    pretend_command(monkeypatch, tmp_path, "nvidia-smi", "echo GPU-a")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    devices._best_device.cache_clear()
    yield
    devices._best_device.cache_clear()


def test_a_listed_card_without_kernels_falls_back_with_advice(card, monkeypatch, capsys):
    def no_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand more")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert devices.choose_device() == "cpu"
    said = capsys.readouterr().err
    assert "Using the CPU" in said and "no kernel image" in said and "pip install" in said
    with pytest.raises(InputError, match=r"no kernel image.*pip install"):
        devices.choose_device("cuda")


@without_cuda
def test_the_workflow_does_not_queue_its_jobs_for_a_card_that_fails(card, capfd):
    assert (devices.list_cards(), usable_cards()) == (["GPU-a"], [])
    assert "Using the CPU" in capfd.readouterr().err


def test_a_card_that_works_is_taken_without_cudnns_attention(card, monkeypatch):
    monkeypatch.setattr(torch, "ones", lambda shape, device: torch.zeros(shape))
    torch.backends.cuda.enable_cudnn_sdp(True)
    assert devices.choose_device() == "cuda"
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_a_driver_without_nvidia_smi_is_tried(card, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(devices.ctypes, "CDLL", {"libcuda.so.1": object()}.__getitem__)
    monkeypatch.setattr(torch, "ones", lambda shape, device: torch.zeros(shape))
    assert devices.choose_device() == "cuda"


@pytest.mark.skipif(devices.has_gpu_driver(), reason="it needs a machine without a GPU")
def test_without_a_driver_tagging_does_not_import_torch():
    script = """
import sys, corpusprep, pyarrow
corpus = corpusprep.annotate(pyarrow.table({"text": ["What a happy day this is for all of us"]}))
assert corpus["ekman"].null_count == 0 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@without_cuda
def test_apple_silicon_takes_the_cpu_unless_told(card, monkeypatch, capsys):
    monkeypatch.setattr(devices, "list_cards", list)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (devices.choose_device(), devices.choose_device("mps")) == ("cpu", "mps")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("share", "cores"), [("4,2", 4), (" 2 ", 2), ("64", 6), ("", 6), ("0", 6), ("many", 6)]
)
def test_the_core_count_keeps_to_the_quota_and_the_jobs_share(monkeypatch, share, cores):
    monkeypatch.setattr("joblib.cpu_count", lambda: 6)
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert devices.core_count() == cores


# `han` counts its sentences, which takes values, and the meta device holds none.
@pytest.mark.parametrize("model", [model for model in NETWORKS if model != "han"])
def test_no_tensor_of_a_loss_is_left_on_the_cpu(tiny_model, model, monkeypatch):
    detector, task, _ = network_and_data(model, tiny_model(), 200)
    # transformers looks at a mask's values to see if it can be dropped, unless it is being traced.
    monkeypatch.setattr("transformers.masking_utils.is_tracing", lambda *_: True)
    training = trainer._Trainer(detector.to("meta"), task)
    training.guesses = task.aux
    training.loss(np.arange(8), task.unlabelled[:8], step=1).backward()
    gradients = [p.grad for p in detector.parameters() if p.requires_grad]
    assert {gradient.device.type for gradient in gradients} == {"meta"}

    monkeypatch.setattr(training, "class_weights", torch.ones(2))
    with pytest.raises(RuntimeError, match="device"):
        training.loss(np.arange(8), task.unlabelled[:8], step=1)


@pytest.mark.parametrize(
    ("model", "kind", "mixed"),
    [
        *((model, "bert", True) for model in NETWORKS if "states" in MODELS[model].featurizers),
        ("transformer", "roberta", True),
        ("transformer", "deberta", False),
    ],
)
def test_a_step_in_bfloat16_is_near_the_exact_one(tiny_model, model, kind, mixed, monkeypatch):
    detector, task, _ = network_and_data(model, tiny_model(kind), 200, trainable="all")
    monkeypatch.setattr(trainer, "has_bfloat16", lambda device: True)
    training = trainer._Trainer(detector, task)
    assert training.mixed == mixed
    exact = training.loss(np.arange(32), task.unlabelled, step=1).item()
    with training.autocast(training.mixed):
        rounded = training.loss(np.arange(32), task.unlabelled, step=1).item()
    assert rounded == pytest.approx(exact, abs=0.02)
    assert (rounded != exact) == mixed
    training.run_epoch(0, seed=0)
    assert all(weight.isfinite().all() for weight in detector.parameters())


def test_a_text_that_overflows_half_precision_is_tagged_again_in_full(
    tiny_model, tmp_path, monkeypatch
):
    folder = shutil.copytree(tiny_model(), tmp_path / "model")
    weights, lines = load_file(folder / "model.safetensors"), ["gigi", "baba dede", *texts(5, 4)]
    baba = Subwords(str(folder), 8)(["baba"])[0][1]
    weights["bert.embeddings.word_embeddings.weight"][baba] *= 1e7
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    exact = Tagger(TaggerSettings(str(folder)), "cpu").probabilities(lines)

    monkeypatch.setitem(classifier.PRECISIONS, "cpu", "float16")
    halved = Tagger(TaggerSettings(str(folder)), "cpu")
    assert halved.identity["precision"] == "float16"
    assert np.isnan(halved.runtime._run_all(halved._cut(pa.array(lines))[0])[0][1]).all()
    np.testing.assert_allclose(halved.probabilities(lines), exact, atol=0.01)
