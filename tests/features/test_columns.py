"""`features`: columns that a detector reads beside the text."""

import numpy as np
import pandas as pd
import pytest
from helpers import posts
from synthetic import WORDS

import corpusprep

RNG = np.random.default_rng(0)
# The texts say nothing, and each of the other columns says nearly all.
FRAME = posts(300).assign(text=posts(300, seed=2)["text"])
FAKE = FRAME["label"] == "fake"
FRAME["shares"] = (RNG.lognormal(3 + 4 * FAKE) * 10).astype(int)
FRAME["target"] = np.where(FAKE, RNG.choice(["Blog", "blog ", "Forum"], 300), "Wire")
FRAME["posted"] = pd.to_datetime(1.6e9 + 1e7 * FAKE + RNG.integers(1e6, size=300), unit="s")
FRAME["speaker"] = "desk " + FRAME["label"]


@pytest.fixture(scope="module")
def corpus():
    return corpusprep.annotate(FRAME, emotion=False)


def evaluate(corpus, **settings):
    return corpusprep.evaluate(corpus, **{"model": "logreg", "seeds": 1, "folds": 2, **settings})


@pytest.mark.parametrize(
    ("model", "feature"),
    [
        *(("svm", name) for name in ("shares", "target", "posted", "history_fake")),
        *((model, "shares") for model in ("gbdt", "cnn", "transformer", "mlp_capsnet")),
    ],
)
def test_a_column_reaches_the_detector_and_its_saved_folder(
    corpus, tiny_model, tmp_path, model, feature
):
    settings = {"model": model, "features": feature, "backbone": tiny_model(), "trainable": "none"}
    detector = corpusprep.fit(corpus[:200], batch_size=8, **settings)
    detector.save(tmp_path / "detector")
    predicted = corpusprep.predict(detector, FRAME[200:])
    assert (predicted["predicted"] == predicted["label"]).mean() > 0.85
    FRAME[200:].to_parquet(tmp_path / "new.parquet")
    again = corpusprep.predict(tmp_path / "detector", tmp_path / "new.parquet")
    np.testing.assert_allclose(again["p_fake"], predicted["p_fake"], atol=1e-4)


def test_without_it_the_texts_say_nothing_and_a_list_does_not_multiply(corpus):
    assert evaluate(corpus).metrics["accuracy"].item() < 0.62
    metrics = evaluate(corpus, features=["shares", "polarity"]).metrics
    assert metrics["variant"].item() == "corpus-logreg-folds=2-features=shares+polarity-strict"
    assert metrics["accuracy"].item() > 0.9


def test_a_csv_gives_what_a_typed_table_does(corpus, tmp_path):
    FRAME.rename(columns=str.upper).to_csv(tmp_path / "posts.csv", index=False, sep=";")
    typed, text = (
        evaluate(given, features=["shares", "target"]).predictions["p_fake"]
        for given in (corpus, tmp_path / "posts.csv")
    )
    pd.testing.assert_series_equal(typed, text)


def test_scaling_and_categories_come_from_training_rows_alone(corpus):
    settings = {"features": ["shares", "target"]}
    changed, rows = corpus.copy(), corpus.index[corpus["split"] != "train"][::2]
    changed.loc[rows, ["shares", "target"]] = 10**12, "Unheard of"
    before, after = (
        corpusprep.evaluate(c, model="logreg", seeds=1, **settings).predictions.query("fold == 0")
        for c in (corpus, changed)
    )
    untouched = ~before["id"].isin(corpus["id"][rows])
    # Validation rows set the temperature, which stretches all the log-odds alike.
    odds = [np.log(p["p_fake"] / p["p_real"])[untouched] for p in (before, after)]
    assert np.corrcoef(*odds)[0, 1] > 0.99999
    assert not before.equals(after)


def test_history_is_each_folds_own(corpus):
    """The corpus's column has seen the labels of other folds' test rows; here it holds them."""
    unique = corpus.assign(speaker=corpus["id"], history_fake=FAKE.astype(float))
    assert evaluate(unique, features="history_fake").metrics["accuracy"].item() < 0.62


@pytest.mark.parametrize(
    ("feature", "missing"),
    [("shares", "shares"), ("speaker", "speaker"), ("history_fake", "speaker")],
)
def test_predict_names_a_missing_column_and_takes_a_missing_value(corpus, feature, missing):
    detector = corpusprep.fit(corpus, model="svm", features=feature)
    with pytest.raises(corpusprep.InputError, match=f"has no column '{missing}'"):
        corpusprep.predict(detector, FRAME.drop(columns=missing))
    assert corpusprep.predict(detector, FRAME[:1].assign(**{missing: None}))["p_fake"].notna().all()


def test_our_columns_are_worked_out_again_to_predict(tmp_path):
    frame = FRAME.assign(text=np.where(FAKE, "I am terrified. ", "So happy! ") + FRAME["text"])
    corpus = corpusprep.annotate(frame.assign(polarity=FRAME["shares"]))
    features = ["emotion_fear", "ekman", "polarity", "source_polarity"]
    corpusprep.fit(corpus, model="logreg", features=features).save(tmp_path / "detector")
    new = frame[["text"]].assign(polarity=FRAME["shares"])
    assert (corpusprep.predict(tmp_path / "detector", new)["predicted"] == frame["label"]).all()
    with pytest.raises(corpusprep.InputError, match="Another tagger"):
        corpusprep.fit(corpus.assign(emotion_trust=1.0), model="svm", features=features)


@pytest.mark.parametrize(
    ("feature", "values", "message"),
    [
        ("shars", None, "no column 'shars'.*Did you mean 'shares'"),
        ("Label", None, "would give away labels"),
        ("cv_fold", None, "would give away labels"),
        ("x", ["1,5", "2"] * 150, r"'x' is numeric, but the row with id p0-\d+ has '1,5'"),
        ("x", [[1]] * 300, "holds lists"),
        ("x", ["N/A"] * 300, "empty in all training rows"),
    ],
)
def test_a_column_that_cannot_serve_is_named(corpus, feature, values, message):
    with pytest.raises(corpusprep.InputError, match=message):
        evaluate(corpus.assign(x=values), features=[feature])


def test_a_users_column_is_never_taken_for_one_of_ours(corpus):
    mine = corpus.assign(emotion_score=FAKE * 1.0, polarity=FAKE * 1.0, history_length=1)
    assert corpusprep.fit(mine, model="svm", features="emotion_score").tagger is None
    for name, message in {"polarity": "another name", "history_length": "rename it"}.items():
        with pytest.raises(corpusprep.InputError, match=message):
            corpusprep.fit(mine, model="svm", features=name)


def test_declared_categories_are_no_numbers(corpus):
    codes = pd.Categorical(np.where(FAKE, RNG.choice([1, 3], 300), RNG.choice([0, 2, 4], 300)))
    assert evaluate(corpus.assign(code=codes), features="code").metrics["accuracy"].item() == 1
    with pytest.raises(corpusprep.InputError, match="comes twice"):
        evaluate(corpus.assign(code=corpus["posted"].astype(str)), features="code")


def test_our_columns_serve_as_features_in_a_corpus_of_two_languages():
    english = "The council met on Monday and approved a good plan for the new library in {}."
    spanish = "El ayuntamiento se reunió el lunes y aprobó el plan para la biblioteca en {}."
    texts = [(spanish if row % 2 else english).format(WORDS[row]) for row in range(60)]
    frame = pd.DataFrame({"text": texts, "label": ["real", "fake"] * 30})
    corpus = corpusprep.annotate(frame, emotion=False)
    assert corpus["polarity"].isna().mean() == 0.5
    detector = corpusprep.fit(corpus, model="logreg", features=["text_language", "polarity"])
    assert list(corpusprep.predict(detector, frame[["text"]])["predicted"]) == list(frame["label"])
    with pytest.raises(corpusprep.InputError, match="another name"):
        corpusprep.fit(corpus.assign(text_language="x"), model="logreg", features="text_language")
