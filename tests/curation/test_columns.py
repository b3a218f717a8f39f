"""The curated columns describe the folds that fits use."""

import numpy as np
import pandas as pd
import pytest
from helpers import posts, quick
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import texts

import corpusprep
from corpusprep.curation.splits import hashed_split


def annotate(frame, **columns):
    return corpusprep.annotate(frame, emotion=False, **columns)


def evaluate(corpus, **options):
    return corpusprep.evaluate(corpus, **{"model": "majority", "seeds": 1, **options})


def parts(result, fold=0):
    return result.folds[result.folds["fold"] == fold].set_index("id")["part"].to_dict()


def messy(rows):
    frame = posts(rows).assign(text=texts(rows, 60))
    frame.loc[1, ["text", "label"]] = frame["text"][0] + " again", frame["label"][0]
    frame.loc[2, "text"] = " "
    frame.loc[3:7, "text"] = "Page not found"
    frame.loc[8, "label"] = None
    return frame


@pytest.mark.parametrize(("rows", "groups", "folds"), [(200, 0, 5), (200, 7, 7), (2_100, 300, 1)])
def test_cv_fold_and_split_are_the_fits_own(rows, groups, folds):
    corpus = annotate(messy(rows).assign(group=lambda f: f.index % groups if groups else None))
    result = evaluate(corpus)
    tested = corpus.dropna(subset="cv_fold").set_index("id")["cv_fold"]
    assert result.predictions.set_index("id")["fold"].to_dict() == tested.to_dict()
    assert tested.nunique() == folds
    assert parts(result) == corpus.dropna(subset="split").set_index("id")["split"].to_dict()
    counts = corpus["split"].value_counts()
    assert result.fits.loc[0, ["n_train", "n_valid", "n_test"]].tolist() == [
        counts[split] for split in ("train", "valid", "test")
    ]
    audited = corpusprep.audit(corpus)["labels_by_split"]
    assert {split: sum(labels.values()) for split, labels in audited.items()} == counts.to_dict()


def test_junk_and_duplicates_are_marked():
    corpus = annotate(messy(200))
    assert corpus["junk_reason"].dropna().tolist() == ["blank"] + ["boilerplate"] * 5
    assert corpus["duplicate_cluster"][:5].tolist() == ["p0-0", "p0-0", "p0-2", "p0-3", "p0-3"]
    assert corpus["duplicate_of"].dropna().to_dict() == dict.fromkeys(range(4, 8), "p0-3")
    assert corpus.loc[2:8, ["split", "cv_fold"]].isna().all(axis=None)


@pytest.mark.parametrize("label", ["label", ""])
def test_texts_that_normalize_to_nothing_are_duplicates_only_if_equal(label):
    corpus = annotate(posts(4).assign(text=["😡", "https://a.org", "😡", "2020"]), label=label)
    assert corpus["duplicate_of"].fillna("").tolist() == ["", "", "p0-0", ""]


def test_giving_the_split_back_freezes_it():
    first = annotate(messy(200))
    again = annotate(messy(200).assign(split=first["split"]).iloc[::-1])
    assert again["own_split"].all() and not first["own_split"].any()
    pd.testing.assert_series_equal(again["split"].sort_index(), first["split"])
    assert parts(evaluate(again)) == parts(evaluate(first))


def test_a_corpus_without_labels_is_curated_only_when_that_is_needed():
    frame = messy(200)
    corpus = annotate(frame.drop(columns="label"))
    assert not {"junk_reason", "duplicate_cluster", "cv_fold"} & set(corpus.columns)
    assert corpus["split"].tolist() == list(map(hashed_split, corpus["text_norm"]))
    assert corpusprep.audit(corpus)["near_duplicates"][0]["ids"] == ["p0-0", "p0-1"]
    later = {"label": frame["label"], "group": frame.index // 4}
    pd.testing.assert_frame_equal(
        evaluate(corpus.assign(**later)).folds, evaluate(annotate(frame.assign(**later))).folds
    )


def test_fits_and_the_audit_read_the_columns_and_do_not_work_them_out_again():
    corpus = annotate(posts(200))
    corpus.loc[:9, "junk_reason"] = "boilerplate"
    corpus["cv_fold"] = corpus["cv_fold"].replace({3: 1, 4: 2})
    result = evaluate(corpus)
    assert result.fits["left_out_boilerplate"].tolist() == [10] * 3
    assert sum(len(found["ids"]) for found in corpusprep.audit(corpus)["boilerplate"]) == 10


def test_a_filtered_corpus_keeps_its_folds_and_an_edited_split_counts_as_its_own():
    corpus = annotate(posts(200))
    predicted = evaluate(corpus[::2]).predictions.set_index("id")["fold"]
    assert predicted.to_dict() == corpus[::2].set_index("id")["cv_fold"].to_dict()
    edited = corpus.assign(split=["train"] * 150 + ["test"] * 50)
    assert evaluate(edited).predictions["id"].tolist() == corpus["id"][150:].tolist()


def test_rows_or_groups_added_after_annotation_do_not_leak(capsys):
    frame = posts(200)
    copies = frame[:100].assign(id=lambda f: "copy-" + f["id"])[::-1]
    joined = pd.concat([annotate(frame), annotate(copies)])
    grouped = annotate(frame).assign(group=frame.index // 4)
    for corpus, column in ((joined, "text"), (grouped, "group")):
        folds = evaluate(corpus).folds.merge(corpus[["id", column]])
        assert folds.groupby(["fold", column])["part"].nunique().max() == 1
        assert "Curating the table again" in capsys.readouterr().err
    with pytest.raises(corpusprep.InputError, match="'p0-0' is repeated"):
        evaluate(pd.concat([grouped, grouped]))


@settings(quick, max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "a", "A!", "b", "c d", "e", "f", "😡"]),
            st.sampled_from(["fake", "real", None]),
            st.sampled_from(["x", "y", "z", None]),
            st.sampled_from(["desk", None]),
        ),
        min_size=1,
        max_size=30,
    )
)
def test_any_small_corpus_is_annotated_and_no_duplicate_straddles_its_splits(rows):
    corpus = annotate(pd.DataFrame(rows, columns=["text", "label", "group", "speaker"]))
    assert len(corpus) == len(rows)
    if corpus["label"].notna().any():
        assert (corpus.groupby("duplicate_cluster")["split"].nunique() <= 1).all()
        assert np.array_equal(corpus["split"] == "test", corpus["cv_fold"].fillna(-1) == 0)


def test_rows_labelled_after_annotation_are_tested_too():
    frame = posts(200)
    corpus = annotate(frame.assign(label=frame["label"][:40])).assign(label=frame["label"])
    assert len(evaluate(corpus).predictions) == 200
    with pytest.raises(corpusprep.InputError, match="p1-0 has no `text_norm`"):
        evaluate(pd.concat([corpus, posts(5, seed=1)]))


@pytest.mark.parametrize(
    "change",
    [
        pd.DataFrame.convert_dtypes,
        lambda corpus: corpus.astype(object),
        lambda corpus: corpus.convert_dtypes(dtype_backend="pyarrow"),
        lambda corpus: corpus.assign(label=corpus["label"].str.title()),
        lambda corpus: corpus.assign(split=corpus["split"].replace("valid", "Dev")),
        *(lambda c, name=name: c.drop(columns=name) for name in ("cv_fold", "duplicate_of")),
    ],
)
def test_other_types_and_spellings_give_the_same_folds(change):
    corpus = annotate(messy(200))
    pd.testing.assert_frame_equal(
        evaluate(change(corpus)).predictions, evaluate(corpus).predictions, check_dtype=False
    )


def test_own_splits_lose_the_training_rows_of_a_tested_group():
    frame = posts(60).assign(split=["train"] * 40 + ["valid"] * 10 + ["test"] * 10, group=range(60))
    frame.loc[[0, 1], "group"] = 45, 55
    fits = evaluate(annotate(frame), protocol=["strict", "published"]).fits
    assert fits[["n_train", "left_out_group"]].to_numpy().tolist() == [[38, 2], [40, 0]]
