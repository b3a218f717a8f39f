import pandas as pd
import pyarrow as pa
import pytest
from helpers import corpusprep as command
from helpers import quick
from hypothesis import given
from hypothesis import strategies as st

import corpusprep
from corpusprep.annotation.language import detect_languages
from corpusprep.support.chunks import Chunks

LANGUAGES = {
    "I am very afraid": "en",
    "Tengo mucho miedo": "es",
    "RT @the_news: Estoy muy asustado #TheEnd https://example.org/the-long-story": "es",
    "Ich habe große Angst": "de",
    "J'ai très peur": "fr",
    "Мне очень страшно": "ru",
    "我很害怕": "zh",
    "他们说 the new plan 明天开始，但是大家都不相信这个消息是真的，所以我们还要等待。": "zh",
    "אני מאוד מפחד מהמלחמה הזאת": "he",
    "Je suis très content de cette situation": "fr",
    "Non mi piace per niente": "it",
    "ＴＨＩＳ ＩＳ ＡＬＬ ＳＯ ＶＥＲＹ ＳＡＤ": "en",
    "lol": None,
    "😡": None,
    "https://example.org/es/tengo-mucho-miedo": None,
}
MIXED = pd.DataFrame(
    {"text": ["I am very afraid", "Tengo mucho miedo", "@desk https://t.co/a", "12 !!", ":("]}
)


def languages(texts):
    column = pa.chunked_array([texts], pa.string())
    return detect_languages(column, Chunks(column)).to_pylist()


def test_languages():
    assert dict(zip(LANGUAGES, languages(list(LANGUAGES)), strict=True)) == LANGUAGES


@pytest.mark.parametrize(
    "text", ["Stop arguing!", "Scripted but funny", "Jesus heals", "R.I.P. Ana Lima", "Hahaaaha"]
)
def test_short_english_is_never_another_language(text):
    assert languages([text])[0] in ("en", None)


@quick
@given(st.lists(st.text(), min_size=1, max_size=3))
def test_any_text_has_a_code_or_none_whatever_its_neighbours(texts):
    together = languages(texts)
    assert together == [languages([text])[0] for text in texts]
    assert all(code is None or len(code) == 2 for code in together)


def test_what_cannot_be_read_is_null_and_counted(tmp_path):
    MIXED.to_csv(tmp_path / "in.csv", index=False)
    printed = command("annotate", "in.csv", "-o", "out.parquet", cwd=tmp_path)
    corpus = pd.read_parquet(tmp_path / "out.parquet")
    for name in corpus.filter(regex="emotion|ekman|plutchik|polarity|subjectivity"):
        assert corpus[name].notna().tolist() == [True, False, False, False, True], name
    assert corpus["n_words"][1] == 3
    assert "Not English: 1 row (es 1)" in printed
    assert "Nothing to read: 2 rows" in printed


@pytest.mark.parametrize(
    "settings", [{"model": "cnn", "aux": "plutchik"}, {"model": "svm", "input": "emotions"}]
)
def test_a_corpus_in_another_language_is_refused_where_emotions_are_needed(settings):
    texts = [f"Tengo mucho miedo de la tormenta número {n}" for n in range(40)]
    frame = pd.DataFrame({"text": texts, "label": ["a", "b"] * 20, "group": range(40)})
    with pytest.raises(corpusprep.InputError, match="reads English alone"):
        corpusprep.fit(corpusprep.annotate(frame), **settings)


def test_a_users_tagger_reads_every_language(tiny_model):
    corpus = corpusprep.annotate(MIXED, tagger=tiny_model())
    assert corpus["ekman"].notna().all()
    assert corpus["emotion_neutral"].isna().all()
    assert corpus["dominant_emotion"].equals(corpus["plutchik"])


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "logreg", "input": "emotions"},
        {"model": "cnn", "aux": "ekman", "aux_weight": 0.3, "epochs": 1},
        {"model": "mlp_capsnet", "epochs": 1, "max_tokens": 16},
    ],
)
def test_detectors_train_and_predict_on_rows_that_were_not_read(settings, tiny_model):
    texts = [f"{text} {'x' * (n % 7)} {n}" for n in range(12) for text in [*MIXED["text"], "Fine"]]
    frame = pd.DataFrame({"text": texts, "label": ["a", "b"] * 36, "group": range(72)})
    if "capsnet" in settings["model"]:
        settings = {**settings, "backbone": tiny_model()}
    corpus = corpusprep.annotate(frame)
    assert corpus["polarity"].isna().any()
    predicted = corpusprep.predict(corpusprep.fit(corpus, **settings), MIXED)
    assert predicted.filter(regex="^p_").notna().all(axis=None)
    assert predicted.filter(regex="^p_").shape[1] >= 2
