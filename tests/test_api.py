"""The Python calls, as a notebook uses them."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from helpers import ROOT, corpusprep, posts
from sklearn.dummy import DummyClassifier

import corpusprep as api
from corpusprep.detectors import trainer

STATEMENTS = ROOT / "workflow" / "demo" / "statements.csv"


def test_the_tutorial_runs_without_snakemake(tmp_path):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text())
    (tmp_path / "workflow").symlink_to(ROOT / "workflow")
    ending = "import sys; assert 'snakemake' not in sys.modules; print(labelled.to_json())"
    script = "\n".join([*blocks, ending])
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert list(json.loads(output.splitlines()[-1])["predicted"].values()) == ["fake", "real"]
    assert (tmp_path / "my_detector" / "detector.json").exists()


def test_a_path_is_annotated_and_audited_as_the_workflow_does(demo):
    corpus = api.annotate(STATEMENTS)
    pd.testing.assert_frame_equal(corpus, pd.read_parquet(demo / "corpora" / "statements.parquet"))
    audit = api.audit(corpus, against={"articles": demo / "corpora" / "articles.parquet"})
    saved = json.loads((demo / "audits" / "statements.json").read_text())
    assert json.loads(json.dumps(audit)) == saved | {"corpus": "corpus"}
    assert repr(audit).splitlines()[1] == f"- {saved['findings'][0]}"


@pytest.mark.parametrize("ids", [np.arange(120) + 2**60 + 1, np.arange(120.0), range(120)])
def test_what_comes_back_joins_with_what_went_in(ids):
    frame = posts().assign(id=ids).set_axis(range(500, 620))
    frame.loc[503, ["text", "label"]] = frame.loc[501, ["text", "label"]]
    corpus = api.annotate(frame, emotion=False)
    result = api.evaluate(corpus, model="svm", seeds=1)
    predicted = api.predict(api.fit(corpus, model="svm"), frame)
    for table in (corpus, predicted, result.predictions):
        joined = table.merge(frame, on="id", validate="1:1")
        assert len(joined) == 120 and joined["label_x"].equals(joined["label_y"])
    assert len(result.folds.merge(frame, on="id")) == 600
    assert corpus["duplicate_of"].dropna().to_dict() == {503: frame["id"][501]}
    assert corpus["duplicate_cluster"].isin(frame["id"]).all()


def test_a_users_annotator_may_be_a_function_and_sees_the_other_columns():
    def doubled(docs):
        return pa.table({"id": docs["id"], "doubled": pc.multiply(docs["views"], 2)})

    frame = posts(3).assign(views=[1, 2, 3], odd=[{}, "a", None])
    assert api.annotate(frame, emotion=False, annotators=[doubled])["doubled"].tolist() == [2, 4, 6]


def test_fit_trains_on_every_labelled_row_whatever_its_split(monkeypatch):
    frame = posts(200).assign(split=["train", "valid", "test", None] * 50)
    frame.loc[0, "label"], frame.loc[1, "text"] = None, " "
    train, seen = trainer.train, []

    def noting(network, data, *arguments):
        progress = train(network, data, *arguments)
        seen.append((len(data.train), len(data.valid), progress.best_epoch))
        return progress

    monkeypatch.setattr(trainer, "train", noting)
    detector = api.fit(frame, model="cnn", batch_size=8)
    (tried, held_out, best_epoch), final = seen
    assert (tried + held_out, final) == (198, (198, 0, best_epoch))
    assert held_out == pytest.approx(30, abs=2)
    assert repr(detector) == "Detector corpus-cnn-batch_size=8-strict, for the labels fake, real"
    new = posts(seed=1)
    assert (api.predict(detector, new)["predicted"] == new["label"]).mean() > 0.9


def test_saving_replaces_a_detector_and_nothing_else(tmp_path):
    detector = api.fit(posts(), model="svm")
    for _ in range(2):
        detector.save(tmp_path / "detector")
    (tmp_path / "detector" / "notes.txt").write_text("mine")
    for place in (tmp_path, tmp_path / "detector", tmp_path / "detector" / "notes.txt"):
        with pytest.raises(api.InputError, match="would be lost"):
            detector.save(place)
    own = api.fit(posts(), model=DummyClassifier(strategy="constant", constant="real"))
    assert set(api.predict(own, posts(4))["predicted"]) == {"real"}
    with pytest.raises(api.InputError, match="only a pickle"):
        own.save(tmp_path / "own")
    assert [path.name for path in tmp_path.iterdir()] == ["detector"]


def test_fit_trains_one_detector():
    with pytest.raises(api.InputError, match="make 2 variants"):
        api.fit(posts(), model=["svm", "cnn"])
    with pytest.raises(api.InputError, match="`readout` is for a network"):
        api.fit(posts(), readout="mean")
    with pytest.raises(api.InputError, match="needs two labels"):
        api.fit(posts().assign(label="fake"))


def test_the_version():
    assert corpusprep("--version") == f"corpusprep {api.__version__}\n"


def test_columns_may_be_named_by_number():
    frame = posts(4)[["label", "text"]].set_axis([0, 1], axis=1)
    assert api.annotate(frame, text=1, label=0, emotion=False)["label"].equals(frame[0])


def test_two_annotators_may_not_return_one_column():
    def mine(docs):
        return pa.table({"id": docs["id"], "x": docs["id"]})

    with pytest.raises(api.InputError, match="Two annotators return the column `x`"):
        api.annotate(posts(4), emotion=False, annotators=[mine, mine])
