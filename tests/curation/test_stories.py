"""Stories, and folds by date."""

import numpy as np
import pandas as pd
import pytest
from helpers import posts
from synthetic import WORDS

import corpusprep


def events(count=20, size=20, labels=("fake", "real")):
    """Each event has its own words and one label, and nothing else tells the label."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "text": " ".join(
                [
                    *rng.choice(WORDS[8 * event : 8 * event + 8], 6, False),
                    *rng.choice(WORDS[1_000:1_200], 6),
                ]
            ),
            "label": labels[event % len(labels)],
            "event": event,
        }
        for event in range(count)
        for _ in range(size)
    ]
    return pd.DataFrame(rows).sample(frac=1, random_state=0, ignore_index=True)


def annotate(frame, **options):
    return corpusprep.annotate(frame, emotion=False, **options)


def evaluate(corpus, **options):
    return corpusprep.evaluate(corpus, model="svm", seeds=1, **options)


def test_events_are_found_without_labels_and_stay_whole():
    frame = events()
    corpus = annotate(frame)
    assert (corpus.groupby("event")["story_cluster"].nunique() == 1).all()
    assert corpus["story_cluster"].nunique() == 20
    relabelled = annotate(frame.assign(label=frame["label"].to_numpy()[::-1]))
    assert relabelled["story_cluster"].equals(corpus["story_cluster"])

    result = evaluate(corpus)
    rows = result.folds.merge(corpus[["id", "event", "label"]])
    assert rows.groupby(["fold", "event"])["part"].nunique().max() == 1
    assert (rows.groupby(["fold", "part"])["label"].nunique() == 2).all()
    leaky = evaluate(annotate(frame, stories=False))
    assert result.metrics["accuracy"].item() < 0.65 < 0.95 < leaky.metrics["accuracy"].item()
    scores = corpusprep.audit(corpus)["stories"]
    assert scores["new"] < 0.65 < 0.95 < scores["known"]


@pytest.mark.parametrize(("count", "size"), [(3, 400), (6, 100), (100, 4)])
def test_large_and_small_events_are_found_whole(count, size):
    corpus = annotate(events(count, size))
    assert (corpus.groupby("event")["story_cluster"].nunique() == 1).all()
    assert corpus["story_cluster"].nunique() >= 0.95 * count


def test_a_group_takes_the_place_of_stories():
    corpus = annotate(events().assign(group=lambda frame: frame.index // 4))
    assert corpus.groupby("story_cluster")["cv_fold"].nunique().min() > 1


def test_a_large_corpus_of_large_stories_is_cross_validated():
    assert annotate(events(10, 210))["cv_fold"].nunique() == 5


def test_a_class_in_few_stories_is_explained(capsys):
    corpus = annotate(events(labels=["fake", "real"] * 4 + ["satire", "real"]))
    assert "'satire' is tested in 2 of 5 folds, since its rows lie in 2" in capsys.readouterr().err
    assert len(evaluate(corpus).predictions) == 400


def test_a_class_that_is_one_story_can_still_be_learnt(capsys):
    corpus = annotate(events(2, 60))
    assert "One story holds most" in capsys.readouterr().err
    assert (corpus.groupby("cv_fold")["label"].nunique() == 2).all()


def test_hiding_phemes_events_changes_little_and_liar_has_few_stories(data):
    def macro_f1(path, format, **options):
        return evaluate(annotate(data / path, format=format, **options)).metrics["macro_f1"].item()

    true, hidden = (macro_f1("pheme/pheme9.csv", "pheme", group=group) for group in (None, ""))
    assert abs(hidden - true) < 0.07
    kept, ignored = (macro_f1("liar", "liar", split="", stories=on) for on in (True, False))
    assert kept > ignored - 0.02


def test_folds_by_date_train_on_the_past():
    days = pd.Series(pd.date_range("2020-01-01", periods=100).repeat(2)).sample(
        frac=1, random_state=0
    )
    frame = posts(200).assign(date=days.to_numpy(), split="train")
    frame.loc[frame["date"].idxmin(), "text"] = frame["text"][frame["date"].idxmax()]
    frame.loc[frame["date"] == "2020-01-09", "date"] = None
    result = evaluate(annotate(frame), folds="date")
    spans = result.folds.merge(frame).groupby("part")["date"].agg(["min", "max", "size"])
    assert (
        spans["max"]["train"]
        < spans["min"]["valid"]
        <= spans["max"]["valid"]
        < spans["min"]["test"]
    )
    assert spans["size"].tolist() == pytest.approx([40, 134, 24], abs=2)
    assert result.fits[["left_out_no_split", "left_out_duplicate"]].to_numpy().tolist() == [[2, 1]]
    with pytest.raises(corpusprep.InputError, match="needs three dates"):
        evaluate(posts(), folds="date")
