"""A detector's folder."""

import json
import shutil
from unittest.mock import Mock

import pandas as pd
import pytest
from helpers import documents, posts, train

import corpusprep
from corpusprep.detectors import prediction
from corpusprep.detectors.saved import save
from corpusprep.support import pretrained


@pytest.fixture(scope="module")
def saved(tiny_model, tmp_path_factory):
    settings = {"backbone": tiny_model(), "trainable": "none", "blend": 0.5, "epochs": 1}
    folder = tmp_path_factory.mktemp("saved") / "detector"
    save(train(documents(posts()), model="transformer", **settings)[0], folder)
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "detector")


def test_it_holds_json_and_plain_arrays_alone(saved):
    assert {path.suffix for path in saved.rglob("*.*")} == {".json", ".safetensors"}


@pytest.mark.parametrize(
    "key",
    ["featurizers", "shape", "shape.words", "classes", "featurizers.terms.idf", "variant.blend"],
)
def test_a_lost_key_is_named(folder, key):
    holder = described = json.loads((folder / "detector.json").read_text())
    *path, last = key.split(".")
    for step in path:
        holder = holder[step]
    del holder[last]
    (folder / "detector.json").write_text(json.dumps(described))
    with pytest.raises(corpusprep.InputError, match=f"detector.json is damaged .*({last}|shape)"):
        corpusprep.predict(folder, posts(2))


@pytest.mark.parametrize("name", ["detector.json", "model.safetensors", "baseline.safetensors"])
@pytest.mark.parametrize("content", [b"", b"[1]"])
def test_a_damaged_file_is_named(folder, name, content):
    (folder / name).write_bytes(content)
    with pytest.raises(corpusprep.InputError, match=name):
        corpusprep.predict(folder, posts(2))


@pytest.mark.parametrize("name", ["baseline.safetensors", "backbone/model.safetensors"])
def test_zeroed_weights_are_noticed(folder, name):
    whole = (folder / name).read_bytes()
    (folder / name).write_bytes(whole[:-64] + bytes(63) + b"\1")
    with pytest.raises(corpusprep.InputError, match=f"{name} is damaged"):
        corpusprep.predict(folder, posts(2))


def test_without_its_backbone_it_does_not_take_the_folder_that_it_was_trained_from(folder):
    shutil.rmtree(folder / "backbone")
    with pytest.raises(corpusprep.InputError, match="lacks backbone/"):
        corpusprep.predict(folder, posts(2))


def test_predict_loads_the_backbone_once(saved, monkeypatch):
    whole = corpusprep.predict(saved, posts(30))
    loaders = {
        name: Mock(wraps=getattr(pretrained, name)) for name in ("load_model", "load_tokenizer")
    }
    for name, loader in loaders.items():
        monkeypatch.setattr(pretrained, name, loader)
    monkeypatch.setattr(prediction, "SLICE_ROWS", 7)
    pd.testing.assert_frame_equal(corpusprep.predict(saved, posts(30)), whole, atol=1e-3)
    assert [loader.call_count for loader in loaders.values()] == [1, 2]  # int8 reads a sample
