"""A detector at work: calibration, thresholds, explanations, and what `predict` says."""

import numpy as np
import pandas as pd
import pytest
from helpers import posts, quick
from hypothesis import given
from hypothesis import strategies as st
from synthetic import WORDS

import corpusprep
from corpusprep.cli import main
from corpusprep.detectors.calibration import fit_temperature, tempered
from corpusprep.detectors.explanation import distinct_words, without


def noisy(count, seed=0):
    """Each word moves the odds a little, so that no label is certain."""
    rng = np.random.default_rng(seed)
    words = rng.integers(30, size=(count, 8))
    is_fake = (words % 2 - 0.5).sum(axis=1) + rng.logistic(size=count) > 0
    texts = [" ".join(row) for row in np.array(WORDS)[words]]
    return pd.DataFrame({"text": texts, "label": np.where(is_fake, "fake", "real")})


@pytest.fixture(scope="module")
def svm():
    return corpusprep.fit(noisy(1_500), model="svm")


@pytest.mark.parametrize("model", ["svm", "tree", "cnn", "auto"])
def test_probabilities_are_calibrated(model, tiny_model):
    settings = {"model": model, "backbone": tiny_model(), "folds": 2, "seeds": 1}
    result = corpusprep.evaluate(noisy(2_400), **settings)
    assert result.metrics["calibration_error"].item() < (0.1 if model == "tree" else 0.05)
    valid = result.folds.query("part == 'valid'")
    assert sorted(result.validation["id"]) == sorted(valid["id"])


def test_the_temperature_undoes_overconfidence_and_changes_no_guess():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([1, 1, 1], 4_000)
    labels, brash = rng.multinomial(1, truth).argmax(axis=1), tempered(truth, 1 / 3)
    assert fit_temperature(brash, labels) == pytest.approx(3, rel=0.1)
    assert (brash.argmax(axis=1) == truth.argmax(axis=1)).all()


def test_a_detector_on_all_rows_keeps_its_trials_calibration(svm):
    new = noisy(1_000, seed=1)
    predicted = corpusprep.predict(svm, new)
    confidence = predicted[["p_fake", "p_real"]].max(axis=1).mean()
    assert confidence == pytest.approx((predicted["predicted"] == new["label"]).mean(), abs=0.06)


def test_a_threshold_is_for_the_positive_label(svm):
    for options, label in (({}, "fake"), ({"positive": "Real"}, "real")):
        rows = corpusprep.predict(svm, noisy(80, seed=1), threshold=0.8, **options)
        assert 0 < (rows["predicted"] == label).sum() < 35
        assert (rows["predicted"] == label).equals(rows[f"p_{label}"] >= 0.8)
    with pytest.raises(corpusprep.InputError, match="from 0 to 1"):
        corpusprep.predict(svm, posts(2), threshold=80)
    unclear = corpusprep.fit(posts().replace({"fake": "0", "real": "1"}), model="svm")
    with pytest.raises(corpusprep.InputError, match=r"--positive.*Valid: 0, 1"):
        corpusprep.predict(unclear, posts(2), threshold=0.5)


@pytest.mark.parametrize("model", ["logreg", "cnn", "auto"])
def test_the_word_that_gives_the_label_leads_the_explanation(model, tiny_model):
    detector = corpusprep.fit(posts(400), model=model, backbone=tiny_model())
    new = posts(20, seed=1)
    new.loc[0, "text"] = " ".join([*WORDS[100:140], new["text"][0], *WORDS[140:160]])
    new.loc[20] = ["blank", " ", None]
    explained = corpusprep.predict(detector, new, explain=True)
    telling = np.where(new["label"] == "fake", WORDS[0], WORDS[1])[:20]
    assert (explained["explanation"].str.split().str[0][:20] == telling).mean() >= 0.9
    assert model != "logreg" or explained["explanation"][0].startswith(telling[0])
    assert pd.isna(explained["explanation"][20])
    plain = corpusprep.predict(detector, new)
    pd.testing.assert_frame_equal(explained.drop(columns="explanation"), plain)


@quick
@given(st.lists(st.sampled_from(["Ab", "ab", "c", "isn't", "!", "http://a.co/b", "\n"])))
def test_a_word_that_is_left_out_is_gone_and_no_other(pieces):
    text = " ".join(pieces)
    words = distinct_words(text, 100)
    for word in words:
        assert distinct_words(without(text, [word]), 100) == [w for w in words if w != word]


def news(count, seed=0):
    words = "council minister said today report school money people street public water police"
    return posts(count, seed, words.split())


def test_predict_scores_labelled_rows_and_counts_unfamiliar_ones(tmp_path, capsys):
    corpusprep.fit(news(400), model="svm").save(tmp_path / "model")
    new = news(20, seed=1)
    new.loc[0, "label"] = "fake" if new["label"][0] == "real" else "real"
    new.loc[20] = ["es", "El gobierno anunció ayer nuevas medidas para todos los ciudadanos", None]
    new.loc[21] = ["cake", "Whisk the butter and sugar, then bake the cake for an hour", "satire"]
    new.to_csv(tmp_path / "new.csv", index=False)
    main(["predict", *(str(tmp_path / n) for n in ("model", "new.csv")), "-o", f"{tmp_path}/o.csv"])
    said = capsys.readouterr().out
    assert "On 20 labelled rows: accuracy 0.950" in said
    assert "Not scored: 1 rows with labels such as 'satire'" in said
    assert "(1 in another language, 1 in unfamiliar words), such as the ids es, cake" in said
