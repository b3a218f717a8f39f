"""A model that is incomplete, has moved or is unsupported works, or is refused with the reason."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import documents, posts, train
from safetensors.torch import load_file, save_file
from synthetic import WORDS, texts
from transformers import AutoModel, BertweetTokenizer, pipeline

import corpusprep
from corpusprep import InputError, TaggerSettings
from corpusprep.detectors.saved import save
from corpusprep.emotion.tagger import Tagger
from corpusprep.features.backbone import Subwords
from corpusprep.features.frozen import FrozenLayers
from corpusprep.features.inputs import BackboneSettings
from corpusprep.support import hub, pretrained
from corpusprep.support.bundle import MINILM, MINILM_REVISION

FIRST, SECOND = "1" * 40, "2" * 40


@pytest.fixture
def model(tiny_model, tmp_path):
    return shutil.copytree(tiny_model(), tmp_path / "model")


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Put a folder into a hub cache of the test's own, as the newest commit of a name."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def publish(folder, commit, name="lab/tiny"):
        home = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(folder, home / "snapshots" / commit)
        (home / "refs").mkdir(exist_ok=True)
        (home / "refs" / "main").write_text(commit)
        hub._snapshot.cache_clear()  # as in a new process
        return name

    yield publish
    hub._snapshot.cache_clear()


def rewrite_weights(folder, change):
    path = Path(folder, "model.safetensors")
    save_file(dict(change(*pair) for pair in load_file(path).items()), path, {"format": "pt"})


def tag(model, lines=("baba dede", "gigi")):
    return Tagger(TaggerSettings(str(model)), "cpu").probabilities(list(lines))[:, :8]


def states(model, cache=None, **settings):
    settings = BackboneSettings(str(model), **settings)
    tokens = Subwords(str(model), 64)(texts(3, 9))
    return np.concatenate(FrozenLayers(settings).states(tokens, "cpu", cache))


def test_when_main_moves_caches_follow_and_a_saved_detector_does_not(model, publish, tmp_path):
    name, frame = publish(model, FIRST), posts()
    detector = train(documents(frame), model="transformer", backbone=name, trainable="none")[0]
    save(detector, tmp_path / "detector")
    predicted, cached = corpusprep.predict(tmp_path / "detector", frame), states(name, tmp_path)
    assert Tagger(TaggerSettings(name), "cpu").identity["files"] == f"{name}@{FIRST}"

    rewrite_weights(model, lambda key, weight: (key, weight * 2))
    publish(model, SECOND)
    assert Tagger(TaggerSettings(name), "cpu").identity["files"] == f"{name}@{SECOND}"
    assert not np.allclose(states(name, tmp_path), cached)
    np.testing.assert_array_equal(states(f"{name}@{FIRST}"), cached)
    pd.testing.assert_frame_equal(corpusprep.predict(tmp_path / "detector", frame), predicted)


def test_the_taggers_base_is_one_commit_wherever_main_is(model, publish):
    publish(model, MINILM_REVISION, MINILM)
    publish(model, SECOND, MINILM)
    assert hub.model_file(MINILM, "tokenizer.json").parent.name == MINILM_REVISION
    assert hub.pinned(MINILM) == f"{MINILM}@{MINILM_REVISION}"


def test_a_folder_counts_by_its_content(model, tmp_path):
    before = hub.identity(str(model))
    assert (
        hub.identity(str(shutil.copytree(model, tmp_path / "copy", copy_function=shutil.copy)))
        == before
    )
    rewrite_weights(model, lambda key, weight: (key, weight * 2))
    assert hub.identity(str(model)) != before


@pytest.mark.parametrize("use", [tag, states])
@pytest.mark.parametrize(
    ("file", "kept", "message"),
    [
        ("tokenizer*", None, "lacks its tokenizer"),
        ("model.safetensors", None, "lacks safetensors weights"),
        ("model.safetensors", 1_000, "cannot be loaded"),
        ("tokenizer.json", 1_000, "cannot be loaded"),
        ("config.json", 50, r"config\.json|cannot be loaded"),
    ],
)
def test_a_missing_or_cut_file_is_refused(model, use, file, kept, message):
    for path in list(model.glob(file)):
        path.write_bytes(path.read_bytes()[:kept]) if kept else path.unlink()
    with pytest.raises(InputError, match=message):
        use(model)


@pytest.mark.parametrize(("use", "part"), [(tag, "classifier"), (states, "layer.2")])
def test_weights_under_other_names_are_refused(model, use, part):
    rewrite_weights(model, lambda key, weight: (key.replace(part, "other"), weight))
    with pytest.raises(InputError, match=f"such as .*{part}.*would be random"):
        use(model)


@pytest.mark.parametrize("use", [tag, states])
def test_weights_that_are_not_numbers_are_refused(model, use):
    rewrite_weights(model, lambda key, weight: (key, weight * torch.nan))
    with pytest.raises(InputError, match="not numbers"):
        use(model)


def test_a_pickled_model_is_not_sent_for_conversion_and_the_advice_works(
    model, publish, tmp_path, monkeypatch
):
    expected = tag(model)
    torch.save(load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    name = publish(model, FIRST)
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", pytest.fail)
    with pytest.raises(InputError, match="convert it with this command") as refusal:
        tag(name)
    advice = str(refusal.value).splitlines()[-1].replace("python", sys.executable, 1)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    subprocess.run(advice, shell=True, check=True, cwd=tmp_path)
    np.testing.assert_array_equal(tag(tmp_path / "FOLDER"), expected)


def test_no_code_comes_from_the_hub(model, monkeypatch):
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"attn_implementation": "lab/kernel"}))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert np.isfinite(tag(model)).all() and np.isfinite(states(model)).all()
    (model / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    assert not pretrained.load_model(AutoModel, str(model)).train().use_kernels


@pytest.fixture
def bertweet(tiny_model, tmp_path):
    """Its tokenizer exists in Python alone, and keeps its merges in bpe.codes."""
    folder = shutil.copytree(tiny_model("roberta"), tmp_path / "bertweet")
    for path in folder.glob("tokenizer*"):
        path.unlink()
    letters = sorted(set("".join(WORDS)))
    pieces = [*letters, *(f"{letter}@@" for letter in letters), "ba@@"]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces))
    (folder / "bpe.codes").write_text("b a 1\n")
    BertweetTokenizer(f"{folder}/vocab.txt", f"{folder}/bpe.codes").save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["bertweet", "xlnet", "t5", "longformer", "deberta"])
def test_rarer_classifiers_give_what_their_pipeline_gives(request, tiny_model, kind):
    model = request.getfixturevalue(kind) if kind == "bertweet" else tiny_model(kind)
    lines = ["baba", *texts(5, 4)]
    classify = pipeline("text-classification", model, top_k=None)
    answers = [sorted(classify([line])[0], key=lambda score: score["label"]) for line in lines]
    expected = [[score["score"] for score in answer] for answer in answers]
    np.testing.assert_allclose(tag(model, lines), expected, atol=1e-4)


def test_a_detector_on_bertweet_carries_its_whole_tokenizer(bertweet, tmp_path):
    frame = posts()
    detector, fold, predicted = train(
        documents(frame), model="transformer", backbone=bertweet, trainable="none"
    )
    save(detector, tmp_path / "detector")
    shutil.rmtree(bertweet)
    again = corpusprep.predict(tmp_path / "detector", frame.iloc[fold.test])
    np.testing.assert_allclose(again["p_fake"], predicted["p_fake"], atol=1e-3)


@pytest.mark.parametrize("kind", ["xlnet", "longformer"])
def test_rarer_backbones_give_their_own_states(tiny_model, kind):
    tokens = Subwords(tiny_model(kind), 64)(texts(3, 9))[0]
    whole = AutoModel.from_pretrained(tiny_model(kind)).requires_grad_(False)
    second = whole(torch.tensor([tokens]), output_hidden_states=True).hidden_states[2][0]
    np.testing.assert_allclose(states(tiny_model(kind), layers=2)[: len(tokens)], second, atol=0.01)


@pytest.mark.parametrize(
    ("kind", "trainable", "message"),
    [
        ("t5", "none", "cannot be a backbone"),
        ("xlnet", 1, "cannot train its top layers alone"),
        ("longformer", 1, "cannot train its top layers alone"),
    ],
)
def test_what_a_backbone_cannot_do_is_refused(tiny_model, kind, trainable, message):
    with pytest.raises(InputError, match=message):
        states(tiny_model(kind), trainable=trainable)
