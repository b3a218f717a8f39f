import numpy as np
import pandas as pd
import pytest
from helpers import documents, posts, variant_on

from corpusprep.experiments.documents import checked_folds
from corpusprep.support.errors import InputError


def folds(docs, seed=0, **settings):
    return checked_folds(docs, variant_on(docs, **settings).design, seed)


def ids(docs, rows):
    return set(docs["id"].iloc[rows])


def test_a_small_corpus_is_cross_validated_with_pairs_and_duplicates_whole():
    frame = posts(200).sort_values("label", ignore_index=True).assign(group=lambda f: f.index % 100)
    frame.loc[1, "text"] = frame["text"][0].upper()
    docs = documents(frame)
    made = folds(docs)
    assert sorted(np.concatenate([fold.test for fold in made])) == list(range(200))
    for fold in made:
        parts = [docs.iloc[rows] for rows in (fold.train, fold.valid, fold.test)]
        assert sum(part["group"].nunique() for part in parts) == 100
        assert sum(part["text_norm"].nunique() for part in parts) == 199
        assert [len(part) for part in parts] == pytest.approx([136, 24, 40], abs=4)
    assert all((a.test == b.test).all() for a, b in zip(made, folds(docs, seed=1), strict=True))


def test_a_large_corpus_gets_one_stratified_split():
    docs = documents(posts(2_000).assign(label=np.resize(["fake", "real", "real", "real"], 2_000)))
    (fold,) = folds(docs)
    assert docs["label"].iloc[fold.test].value_counts().to_dict() == {"real": 300, "fake": 100}


def test_few_groups_are_left_out_in_turn_and_one_validates():
    docs = documents(posts().assign(group=np.resize(list("abcdef"), 120)))
    made = folds(docs)
    groups = [[set(docs["group"].iloc[r]) for r in (f.test, f.valid, f.train)] for f in made]
    assert [test for test, _, _ in groups] == [{group} for group in "abcdef"]
    assert all([len(part) for part in parts] == [1, 1, 4] for parts in groups)
    assert all(set.union(*parts) == set("abcdef") for parts in groups)


@pytest.mark.parametrize("groups", ["abc", "abcd"])
def test_validation_takes_no_group_that_is_a_large_share_of_training(groups):
    docs = documents(posts(240).assign(group=np.resize(list(groups), 240)))
    for fold in folds(docs):
        assert docs["group"].iloc[fold.train].nunique() == len(groups) - 1
        assert len(fold.valid) / (240 - len(fold.test)) == pytest.approx(0.15, abs=0.02)


def test_published_draws_a_quarter_anew_for_each_seed():
    docs = documents(posts(200))
    (first,), (second,) = (folds(docs, seed, protocol="published") for seed in (0, 1))
    assert (len(first.test), len(first.valid)) == (50, pytest.approx(22.5, abs=2))
    assert set(first.test) != set(second.test)


def test_a_published_source_validates_on_no_twin_of_a_training_row():
    source = posts(200).sort_values("label", ignore_index=True)
    docs = documents(source.assign(group=source.index % 100), posts(60, seed=1))
    (fold,) = folds(docs, protocol="published")
    assert len(fold.valid) == pytest.approx(22.5, abs=3)
    assert not {*docs["group"].iloc[fold.valid]} & {*docs["group"].iloc[fold.train]}


def test_given_splits_are_kept_and_strict_drops_their_leaks_and_junk():
    frame = posts(60).assign(split=["train"] * 40 + ["valid"] * 10 + ["test"] * 10)
    frame.loc[0, "text"] = frame["text"][55] + "!"
    frame.loc[1, "text"] = frame["text"][45]
    frame.loc[[2, 3], ["text", "label"]] = [["twice told", "fake"], ["Twice told", "real"]]
    frame.loc[4, "text"] = " "
    frame.loc[5, "label"] = None
    frame.loc[6:10, "text"] = "Page not found"
    docs = documents(frame)
    (strict,), (published,) = folds(docs), folds(docs, protocol="published")
    assert list(strict.train) == list(range(11, 40))
    assert list(strict.test) == list(published.test) == list(range(50, 60))
    assert list(strict.left_out.values()) == [1, 5, 1, 0, 2, 2, 0]
    assert set(range(40)) - set(published.train) == {4, 5}


def test_each_half_of_a_target_is_scored_by_a_fit_that_saw_only_the_other():
    source, target = posts(), posts(60, seed=1).assign(group=lambda f: f.index // 2)
    source.loc[0, "text"] = target["text"][7]
    docs = documents(source, target)
    first, second = folds(docs, adapt=True)
    assert set(first.test) == set(second.unlabelled)
    assert set(second.test) == set(first.unlabelled)
    assert ids(docs, first.test) | ids(docs, second.test) == set(target["id"])
    assert docs["group"].iloc[first.test].nunique() == 15
    assert {*first.train, *first.valid} == set(range(1, 120))
    (plain,) = folds(docs)
    assert (len(plain.test), len(plain.unlabelled)) == (60, 0)


def test_a_target_with_splits_is_scored_on_its_test_split():
    docs = documents(posts(), posts(40, seed=1).assign(split=["train"] * 30 + ["test"] * 10))
    (fold,) = folds(docs, adapt=True)
    assert (list(fold.unlabelled), list(fold.test)) == (
        list(range(120, 150)),
        list(range(150, 160)),
    )


def test_what_cannot_be_scored_is_explained():
    with pytest.raises(InputError, match="Map them onto one set with `labels`"):
        folds(documents(posts(), posts(seed=1).assign(label="rumour")))
    with pytest.raises(InputError, match="0 test rows"):
        folds(documents(posts().assign(split="train")))
    with pytest.raises(InputError, match="needs two labels"):
        folds(documents(pd.DataFrame({"text": list("abcdefghij"), "label": "fake"})))


def test_many_classes_in_pairs_still_give_even_folds():
    labels = np.random.default_rng(0).integers(20, size=600)
    docs = documents(posts(600).assign(label=labels, group=lambda f: f.index // 2))
    for fold in folds(docs):
        assert (len(fold.test), len(fold.valid)) == pytest.approx((120, 72), abs=35)


def test_groups_of_one_label_each_never_leave_validation_with_one_label():
    docs = documents(posts().assign(group=lambda f: f["label"] + (f.index % 3).astype(str)))
    assert {docs["label"].iloc[fold.valid].nunique() for fold in folds(docs)} == {2}


def test_a_row_without_a_group_just_stays_in_training():
    made = folds(documents(posts().assign(group=[None, *np.resize(list("abcd"), 119)])))
    assert [0 in [*fold.train, *fold.valid] for fold in made] == [True] * 4


@pytest.mark.parametrize("groups", ["aabbb", "aaabb", "abbbbbbbbc"])
def test_a_target_of_few_uneven_groups_still_has_two_halves(groups):
    docs = documents(posts(), posts(100, seed=1).assign(group=np.resize(list(groups), 100)))
    assert len(folds(docs, adapt=True)) == 2


def test_texts_that_normalize_to_nothing_are_not_duplicates_of_each_other():
    frame = posts(60).assign(split=["train"] * 40 + ["valid"] * 10 + ["test"] * 9 + [None])
    frame.loc[[0, 1, 55], "text"] = ["😡", "2020", "https://example.org"]
    frame.loc[45, "text"] = frame["text"][56]
    (fold,) = folds(documents(frame))
    assert (len(fold.train), len(fold.valid), fold.left_out["no_split"]) == (40, 9, 1)
