"""What every entry of the registry must do."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import documents, posts, train

import corpusprep
from corpusprep.detectors.registry import MODELS
from corpusprep.detectors.saved import save
from corpusprep.support.bundle import PACKAGE, ROOT

FRAME = posts(600).assign(speaker=np.resize(list("abcdefg"), 600))
SETTINGS = {"aux": "ekman", "learning_rate": 2e-3, "batch_size": 16}


@pytest.fixture(scope="module")
def docs():
    return documents(FRAME)


@pytest.fixture(scope="module", params=MODELS)
def fitted(request, docs, tiny_model, tmp_path_factory):
    """The detector's folder, its test rows and its predictions. Its backbone's folder is gone."""
    folder = tmp_path_factory.mktemp(request.param)
    backbone = shutil.copytree(tiny_model(), folder / "backbone")
    settings = {**SETTINGS, "model": request.param, "backbone": str(backbone), "epochs": 8}
    detector, fold, predicted = train(docs, seed=1, **settings)
    save(detector, folder / "detector")
    shutil.rmtree(backbone)
    return detector, folder / "detector", FRAME.iloc[fold.test], predicted


def test_it_learns_a_separable_task_if_it_reads_anything(fitted):
    detector, _, rows, predicted = fitted
    accuracy = (predicted["predicted"] == rows["label"].to_numpy()).mean()
    assert (accuracy >= 0.9) == bool(detector.featurizers)


def test_its_folder_predicts_the_same(fitted):
    _, folder, rows, predicted = fitted
    again = corpusprep.predict(folder, rows[["text", "speaker"]])
    np.testing.assert_allclose(again["p_fake"], predicted["p_fake"], atol=1e-5)


def test_a_rows_neighbours_change_nothing_and_a_blank_text_gets_no_label(fitted):
    _, folder, rows, predicted = fitted
    odd = pd.DataFrame({"text": [" ", "!!!", "baba " * 400]})
    again = corpusprep.predict(folder, pd.concat([rows[["text", "speaker"]][:1], odd]))
    assert again["p_fake"].iloc[0] == pytest.approx(predicted["p_fake"][0], abs=1e-5)
    assert again["predicted"].isna().tolist() == [False, True, False, False]
    assert (again["p_fake"] + again["p_real"]).dropna().tolist() == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("model", MODELS)
def test_one_seed_twice_gives_the_same_predictions(docs, tiny_model, model):
    settings = {**SETTINGS, "model": model, "backbone": tiny_model(), "epochs": 1, "seed": 3}
    first, second = (train(docs[:120], **settings)[2] for _ in range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_no_other_module_tests_a_models_name():
    names = "|".join(MODELS)
    comparison = re.compile(rf"""model["'\]]* (==|!=|in|not in) [(\[{{]?["']({names})["']""")
    assert comparison.search('if variant.model == "han":')
    assert [path for path in PACKAGE.rglob("*.py") if comparison.search(path.read_text())] == []


def test_the_encoder_in_the_developers_guide_is_one_new_file(tmp_path):
    guide = (ROOT / "docs" / "development.md").read_text("utf-8")
    (code,) = re.findall(
        r"(?s)```python\n(# src/corpusprep/detectors/encoders/gru.py.*?)```", guide
    )
    shutil.copytree(PACKAGE, tmp_path / "corpusprep")
    (tmp_path / "corpusprep" / "detectors" / "encoders" / "gru.py").write_text(code)
    FRAME.to_csv(tmp_path / "posts.csv", index=False)
    script = (
        "import corpusprep; r = corpusprep.evaluate('posts.csv', model='gru', folds=2, seeds=1)"
    )
    command = [sys.executable, "-c", f"{script}; print(r.metrics['accuracy'][0])"]
    assert float(subprocess.check_output(command, cwd=tmp_path)) > 0.9
