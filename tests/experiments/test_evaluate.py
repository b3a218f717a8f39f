"""`corpusprep.evaluate`: the workflow's numbers, pooled corpora, and a user's own pipeline."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, posts
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from synthetic import WORDS

import corpusprep
from corpusprep.config import read_yaml
from corpusprep.detectors import trainer
from corpusprep.features.inputs import Inputs


def bayes():
    return make_pipeline(TfidfVectorizer(), MultinomialNB())


@pytest.fixture(scope="module")
def corpora():
    frames = {name: posts(150, seed) for seed, name in enumerate("abc")}
    return {n: corpusprep.annotate(f.assign(id=f.index), emotion=False) for n, f in frames.items()}


@pytest.mark.parametrize("experiment", ["multitask", "transfer"])
def test_it_gives_the_workflows_files(demo, experiment):
    names = ("statements", "articles")
    corpora = {name: pd.read_parquet(demo / "corpora" / f"{name}.parquet") for name in names}
    settings = read_yaml(ROOT / "config.yaml")["experiments"][experiment]
    result = corpusprep.evaluate(corpora, **settings)
    for name in ("predictions", "folds"):
        saved = pd.read_parquet(demo / name / f"{experiment}.parquet")
        ours = getattr(result, name)
        pd.testing.assert_frame_equal(
            *(table.drop(columns="experiment", errors="ignore") for table in (ours, saved))
        )
    metrics = pd.read_csv(demo / "metrics.csv").query("experiment == @experiment")
    assert list(result.metrics.columns) == list(metrics.columns)
    np.testing.assert_allclose(result.metrics["macro_f1"], metrics["macro_f1"])
    comparisons = pd.read_csv(demo / "comparisons.csv")
    assert list(result.comparisons.columns) == list(comparisons.columns)
    both = result.comparisons.merge(comparisons, on=["question", "treatment", "control"])
    assert len(both) > 2
    np.testing.assert_allclose(both["macro_f1_low_x"], both["macro_f1_low_y"])


def test_a_pipeline_gives_what_it_does_by_hand_on_the_saved_folds(corpora):
    corpus, pipeline = corpora["a"], bayes()
    result = corpusprep.evaluate(corpus, model=["svm", pipeline], seeds=2)
    assert not hasattr(pipeline[-1], "classes_")
    assert len(result.folds) == 2 * 5 * 150
    rows = result.folds.query("seed == 1 and fold == 3").merge(corpus, on="id")
    train, test = (rows[rows["part"] == part] for part in ("train", "test"))
    expected = pipeline.fit(train["text"], train["label"]).predict_proba(test["text"])
    ours = result.predictions.query("model == 'pipeline:MultinomialNB' and seed == 1 and fold == 3")
    assert ours["id"].tolist() == test["id"].tolist()
    np.testing.assert_allclose(ours[["p_fake", "p_real"]], expected, atol=1e-6)
    assert result.comparisons[["treatment", "control"]].to_numpy().tolist() == [
        ["corpus-MultinomialNB-strict", "corpus-svm-strict"]
    ]
    assert "corpus-MultinomialNB-strict" in repr(result)
    assert "<table" in result._repr_html_()


def test_pipelines_get_the_seed_their_own_threshold_and_names_of_their_own(corpora):
    margins = make_pipeline(TfidfVectorizer(), SGDClassifier())
    never_real = FixedThresholdClassifier(bayes(), threshold=1.0)
    models = [margins, margins, never_real, bayes, DummyClassifier()]
    result = corpusprep.evaluate(corpora["a"], model=models, seeds=2, folds=2)
    by_model = dict(list(result.predictions.groupby("model")))
    first, second = (by_model[f"pipeline:SGDClassifier{end}"] for end in ("", "_2"))
    assert first["p_fake"].tolist() == second["p_fake"].tolist()
    assert first.groupby("id")["p_fake"].nunique().max() == 2
    assert set(by_model["pipeline:FixedThresholdClassifier"]["predicted"]) == {"fake"}
    assert len(by_model["pipeline:bayes"]) == 300
    assert len(result.comparisons) == 10


def test_pooled_corpora_all_train(corpora):
    """Each source teaches one of the two cues that the target uses."""
    other_cues = {WORDS[0]: WORDS[70], WORDS[1]: WORDS[71]}
    second = posts(150, 1).replace({"text": other_cues}, regex=True)
    target = pd.concat([posts(60, 2), posts(60, 3).replace({"text": other_cues}, regex=True)])
    named = {"a": posts(150), "b": second, "c": target}
    result = corpusprep.evaluate(named, train=["a", "a + b"], test="c", model="svm", seeds=1)
    alone, pooled = result.metrics["accuracy"]
    assert alone < 0.85 < 0.95 < pooled
    assert result.metrics["variant"][1] == "a+b-to-c-svm-strict"
    used = result.folds.query("train == 'a+b'").groupby("corpus")["part"].agg(set).to_dict()
    assert used == {"a": {"train", "valid"}, "b": {"train", "valid"}, "c": {"test"}}


@pytest.mark.parametrize("test", ["a+b", "a"])
def test_a_pooled_corpus_is_tested_on_its_own_folds_and_its_copies_do_not_train(corpora, test):
    copied = posts(150, 1).assign(id=range(150))
    copied.loc[:19, ["text", "label"]] = corpora["a"].loc[:19, ["text", "label"]]
    named = {"a": corpora["a"], "b": corpusprep.annotate(copied, emotion=False)}
    result = corpusprep.evaluate(named, train="a+b", test=test, model=["svm", bayes], seeds=1)
    assert result.comparisons["n_test"].tolist() == [150 * len(test.split("+"))]
    whole = pd.concat(named, names=["corpus"]).reset_index(0)
    tested = result.predictions.merge(whole, on=["corpus", "id"])
    assert (tested["fold"] == tested["cv_fold"]).all()
    rows = result.folds.merge(whole, on=["corpus", "id"])
    assert rows.groupby(["fold", "text"])["part"].nunique().max() == 1


@pytest.mark.parametrize(("test", "count"), [("c", 3), ("a+b", 2)])
def test_the_adversary_tells_any_number_of_corpora_apart(monkeypatch, test, count):
    monkeypatch.setattr(trainer, "reversal_strength", lambda progress: -1.0)  # it helps instead
    named = {
        name: posts(size, seed, WORDS[100 * seed + 2 : 100 * seed + 20])
        for seed, (name, size) in enumerate({"a": 400, "b": 80, "c": 100}.items())
    }
    settings = {"model": "cnn", "adapt": True, "adversary_weight": 0.5, "batch_size": 8}
    detector = corpusprep.fit(named, train="a+b", test=test, **settings)
    network, vocabulary = (
        detector.estimator.network.eval(),
        detector.featurizers["words"].vocabulary,
    )
    for place, frame in enumerate(list(named.values())[:count]):
        tokens = [[vocabulary.index(w) for w in text[:-1].split()] for text in frame["text"][:40]]
        logits = network.heads["corpus"](network(Inputs(tokens).batch(np.arange(40), "cpu")))
        assert logits.shape[1] == count
        assert (logits.argmax(dim=1) == place).float().mean() > 0.8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train": "a", "modle": "svm"}, "modle: unknown key. Did you mean 'model'"),
        ({"model": "svm"}, "train is missing"),
        ({"train": "a+d"}, "no corpus 'd'"),
        ({"train": "a+a"}, "names a corpus twice"),
        ({"train": "a", "test": "b+c"}, "may join only corpora of `train`"),
        ({"train": "a+rumours", "model": "svm"}, "Map them onto one set"),
        ({"train": "a", "model": 3}, "neither a name nor"),
        ({"train": "a", "model": MultinomialNB()}, "takes a list of texts"),
        ({"train": "a", "model": "gone.py:f"}, "no Python file"),
        ({"train": "a", "aux": "ekman"}, "Annotate it again, with emotions"),
        ({"train": "a", "positive": "hoax"}, "no label 'hoax'"),
    ],
)
def test_a_mistake_is_explained(corpora, settings, message):
    rumours = corpora["b"].replace({"label": {"fake": "rumour"}})
    with pytest.raises(corpusprep.InputError, match=message):
        corpusprep.evaluate({**corpora, "rumours": rumours}, **settings)
