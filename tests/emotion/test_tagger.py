import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from helpers import ROOT, quick
from hypothesis import given
from hypothesis import strategies as st
from synthetic import save_classifier, texts
from threadpoolctl import threadpool_limits
from transformers import pipeline

import corpusprep
from corpusprep import InputError, TaggerSettings
from corpusprep.emotion.assemble import assemble, assembled
from corpusprep.emotion.cache import TagCache
from corpusprep.emotion.labels import EKMAN, PLUTCHIK, TAG_COLUMNS, TAGS
from corpusprep.emotion.plain_words import FEELINGS, plain_words
from corpusprep.emotion.tagger import Tagger
from corpusprep.support.batching import budget_batches
from corpusprep.support.bundle import MINILM, TAGGER_WEIGHTS
from corpusprep.support.hashing import text_keys

STATEMENTS = list(pd.read_csv(ROOT / "workflow" / "demo" / "statements.csv")["text"])
COLUMNS = [f"emotion_{emotion}" for emotion in PLUTCHIK]
PLAIN_CASES = {
    "anger": "Furious residents slam the council over its outrageous decision",
    "anticipation": "Town looks forward to next summer's festival, hopes for a record year",
    "disgust": "This is disgusting, filthy and revolting",
    "fear": "Terrified families fear another deadly attack",
    "joy": "Crowds celebrate a wonderful, happy day",
    "sadness": "Village mourns the tragic death of its beloved teacher",
    "surprise": "Wow, what a shock: nobody expected that!",
    "trust": "I trust her completely, she is honest and reliable",
    "neutral": "The form has two pages.",
}
# Model-written, and not among the training texts.
PLAIN_HEADLINES = [
    "Council to review parking rules in March",
    "Central bank leaves interest rate unchanged",
    "Ministry publishes quarterly trade figures",
    "Bus timetable changes on Monday",
    "Senate committee schedules budget hearing",
    "University appoints new head of chemistry",
    "Retailer moves its head office to Leeds",
    "Census forms to be mailed next week",
]
EMOTIONAL_HEADLINES = [
    "Mother weeps at funeral of children killed in fire",
    "Outrage as police beat unarmed teenager",
    "Panic spreads as deadly virus reaches the capital",
    "Fans rejoice after stunning cup triumph",
    "Gunman kills twelve in school massacre",
    "Senator slams 'disgraceful' lies of her rival",
]
SIGNS = {"😡😡😡": "anger", "😭😭😭": "sadness", "😨": "fear", "🤮🤮": "disgust", "😮": "surprise"}
SIGNS |= {"😍": "joy", ":(": "sadness", ":-)": "joy", "#SoScared": "fear", "Monday 😡": "anger"}


@pytest.fixture(scope="module")
def tagger():
    return Tagger(device="cpu")


def likeliest(tagger, lines):
    return [TAGS[index] for index in tagger.probabilities(list(lines)).argmax(axis=1)]


def test_plain_cases_get_their_emotion(tagger):
    assert likeliest(tagger, PLAIN_CASES.values()) == list(PLAIN_CASES)


def test_emoji_faces_and_hashtags_count_as_what_they_stand_for(tagger):
    assert dict(zip(SIGNS, likeliest(tagger, SIGNS), strict=True)) == SIGNS


def test_no_emoji_or_face_is_neutral(tagger):
    assert "neutral" not in likeliest(tagger, FEELINGS)


def test_plain_headlines_are_neutral_and_others_are_not(tagger):
    assert set(likeliest(tagger, PLAIN_HEADLINES)) == {"neutral"}
    assert "neutral" not in likeliest(tagger, EMOTIONAL_HEADLINES)


def test_links_and_handles_are_not_read(tagger):
    bare, linked = tagger.probabilities(["It fell", "RT @happy: It fell https://joy.org/love"])
    np.testing.assert_allclose(bare, linked, atol=1e-5)


def test_int8_agrees_with_a_pipeline_on_the_same_weights(tagger):
    classify = pipeline("text-classification", str(assembled(MINILM)), top_k=None, dtype="float32")
    answers = classify(list(map(plain_words, STATEMENTS)), batch_size=16)
    exact = np.array(
        [[s["score"] for s in sorted(a, key=lambda s: TAGS.index(s["label"]))] for a in answers]
    )
    quick_scores = tagger.probabilities(STATEMENTS)
    assert np.abs(quick_scores - exact).mean() < 0.005
    assert (quick_scores.argmax(axis=1) == exact.argmax(axis=1)).mean() >= 0.97


def test_a_score_does_not_depend_on_the_batch(tagger):
    together = tagger.probabilities(STATEMENTS)
    alone = np.concatenate([tagger.probabilities([text]) for text in STATEMENTS[:30]])
    np.testing.assert_allclose(alone, together[:30], atol=1e-3)


def test_the_end_of_a_long_article_counts(tagger):
    filler = "The form has two pages. " * 300
    calm, afraid = tagger.probabilities([filler, filler + f"{PLAIN_CASES['fear']}. " * 8])
    assert afraid[PLUTCHIK.index("fear")] > calm[PLUTCHIK.index("fear")] + 0.05


@quick
@given(st.lists(st.integers(0, 300), max_size=60), st.integers(1, 400))
def test_batches_hold_each_row_once_within_the_budget(lengths, budget):
    batches = budget_batches(lengths, budget)
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in batches)


def test_each_distinct_text_is_tagged_once_across_runs(tagger, tmp_path):
    def tag(lines):
        keys = text_keys(lines)
        cache = TagCache(tagger, tmp_path, keys)
        is_new = cache.new_rows()
        tagged = sum(cache.add(keys[is_new], tagger.score([pa.array(lines).filter(is_new)])))
        return cache.scores_of(slice(None)), tagged

    first, tagged = tag(["a", "b", "a", " ", "b", "c"])
    assert tagged == 4
    second, tagged = tag(["c", "new", "a", " "])
    assert tagged == 1
    np.testing.assert_array_equal(second[[0, 2, 3]], first[[5, 0, 3]])


def test_the_caches_version_names_these_scores(tagger, tmp_path):
    """If the scores move, give TAGS_VERSION a new value. If they do not, leave it: a new name
    makes every user tag everything again.
    """
    lines = ["Isn't this GREAT? 😀 http://a.co/b @desk #so", " ".join(STATEMENTS)]
    expected = [
        [0.008, 0.098, 0.003, 0.004, 0.86, 0.01, 0.078, 0.156, 0.006],
        [0.053, 0.082, 0.014, 0.205, 0.14, 0.061, 0.402, 0.035, 0.163],
    ]
    np.testing.assert_allclose(tagger.probabilities(lines), expected, atol=0.01)
    assert TagCache(tagger, tmp_path, text_keys([])).folder.name == "85464f72fabe6415"


def test_labels_follow_the_probabilities_and_a_blank_text_has_none():
    frame = pd.DataFrame({"text": [*STATEMENTS[:40], " ", None]})
    result = corpusprep.annotate(frame, tagger=TaggerSettings(embeddings=True))
    said, six = result[:40], [f"emotion_{emotion}" for emotion in EKMAN]
    assert ("emotion_" + said["plutchik"] == said[COLUMNS].idxmax(axis=1)).all()
    assert ("emotion_" + said["ekman"] == said[six].idxmax(axis=1)).all()
    assert ("emotion_" + said["dominant_emotion"] == said[list(TAG_COLUMNS)].idxmax(axis=1)).all()
    assert (said["emotion_confidence"] == said[COLUMNS].max(axis=1)).all()
    assert {len(vector) for vector in said["emotion_embedding"]} == {384}
    assert result[40:].filter(regex="emotion|ekman|plutchik").isna().all(axis=None)


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
@pytest.mark.parametrize("independent", [False, True])
def test_any_classifier_gives_what_its_pipeline_gives(tmp_path, kind, independent):
    labels = ["Anger", "annoyance", "joy", "neutral"]
    model = save_classifier(tmp_path, kind, labels, independent)
    frame = pd.DataFrame({"text": [*texts(6, 10), "\u200b", texts(1, 3_000)[0]]})
    result = corpusprep.annotate(frame, tagger=TaggerSettings(model, labels={"annoyance": "anger"}))
    classify = pipeline("text-classification", model, top_k=None)
    for row in result[:6].itertuples():
        scores = {score["label"]: score["score"] for score in classify([row.text])[0]}
        anger = (max if independent else sum)([scores["Anger"], scores["annoyance"]])
        ours = (row.emotion_anger, row.emotion_joy, row.emotion_neutral)
        assert ours == pytest.approx((anger, scores["joy"], scores["neutral"]), abs=1e-4)
    assert result["ekman"].isna().tolist() == [False] * 6 + [True, False]
    assert result["ekman"].dropna().isin(["anger", "joy"]).all()
    assert result[["plutchik", "emotion_trust"]].isna().all(axis=None)


@pytest.mark.parametrize("kind", ["bert", "gpt2"])
def test_an_embedding_is_of_the_whole_text_whatever_its_batch(tiny_model, kind):
    def embed(*lines):
        settings = TaggerSettings(tiny_model(kind), embeddings=True)
        result = corpusprep.annotate(pd.DataFrame({"text": lines}), tagger=settings)
        return np.stack(result["emotion_embedding"])

    start, end = texts(2, 9)
    short, long = embed(start, f"{start} {end}")
    assert np.abs(short - long).max() > 1e-3
    np.testing.assert_allclose(embed(start)[0], short, atol=1e-5)


def test_a_classifier_without_emotions_is_refused(tmp_path):
    model = save_classifier(tmp_path, labels=["positive", "negative"])
    with pytest.raises(InputError, match=r"positive, negative.*Map them"):
        Tagger(TaggerSettings(model))


def test_running_out_of_memory_shrinks_the_batch(tiny_model):
    tagger = Tagger(TaggerSettings(tiny_model()), "cpu")
    sample = texts(100, 20)
    expected = tagger.probabilities(sample)

    def small_card(_, arguments):
        if arguments[0].numel() > 200:
            raise torch.OutOfMemoryError

    tagger.runtime.model.register_forward_pre_hook(small_card)
    np.testing.assert_allclose(tagger.probabilities(sample), expected, atol=1e-5)
    assert tagger.runtime.budget == 128


def test_the_assembled_folder_is_small_and_works_alone(tagger, tmp_path):
    with threadpool_limits(1):  # as in the workflow
        assemble(tmp_path / "tagger")
    assert TAGGER_WEIGHTS.stat().st_size < 25e6
    assert sum(path.stat().st_size for path in (tmp_path / "tagger").iterdir()) < 45e6
    alone = Tagger(TaggerSettings(str(tmp_path / "tagger"), base="nowhere"), "cpu")
    assert alone.identity == tagger.identity
    np.testing.assert_array_equal(alone.probabilities(["a"]), tagger.probabilities(["a"]))


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_tagger_is_rebuilt_if_it_is_ours_and_else_refused(
    tagger, tmp_path, monkeypatch, name
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = assembled(MINILM) / name
    whole = path.read_bytes()
    cut, zeroed = whole[: len(whole) // 2], whole[: len(whole) // 2].ljust(len(whole), b"\0")
    for damaged in (cut, zeroed, None):
        path.write_bytes(damaged) if damaged else path.unlink()
        with pytest.raises(InputError, match="is damaged"):
            Tagger(TaggerSettings(str(path.parent)), "cpu")
        assert assembled(MINILM) == path.parent
        assert path.read_bytes() == whole


def test_another_base_model_is_refused(tiny_model, tmp_path):
    with pytest.raises(InputError, match="not the model that the tagger was built on"):
        assemble(tmp_path / "tagger", tiny_model())
