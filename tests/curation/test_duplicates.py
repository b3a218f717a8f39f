import pandas as pd
import pyarrow as pa
import pytest
from helpers import ROOT, posts, quick
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import WORDS, texts

import corpusprep
from corpusprep.curation.repeats import find_repeats

CASES = ROOT / "tests" / "cases" / "files"
CLAIM = "The council secretly sold the old harbour to a foreign firm last night"


def repeats(strings):
    return find_repeats([pa.chunked_array([strings])], stories=False)


def clusters(strings):
    return repeats(strings)["cluster"].tolist()


def test_the_threshold_is_a_shingle_jaccard_of_four_fifths():
    ten_shingles = WORDS[:12]
    whole, eight, seven = (" ".join(ten_shingles[:size]) for size in (12, 10, 9))
    assert (clusters([whole, eight]), clusters([whole, seven])) == ([0, 0], [0, 1])


def test_short_and_empty_texts_match_only_their_equals():
    assert clusters(["", "a", "a b", "b a", "a", ""]) == [0, 1, 2, 3, 1, 0]


def test_every_planted_copy_is_found_and_nothing_else():
    originals = [text for text in texts(3_000, 60) if text.count(" ") > 20]
    found = clusters([*originals, *(f"{text} again" for text in originals[:300])])
    assert found == [*range(len(originals)), *range(300)]


@pytest.mark.parametrize(
    ("other", "exact", "near"),
    [
        (f"RT @odile_b: RT @bram:{CLAIM.upper()}!", True, True),
        (f"<p>RT @odile: <b>{CLAIM}</b></p>", True, True),
        (f"{CLAIM} https://t.co/Ab3", True, True),
        (f"{CLAIM} https://example.org/a", False, True),
        (f"{CLAIM} 😡", False, True),
        (f"@bram {CLAIM}", False, True),
        (f"{CLAIM} 2019", False, True),
        (f"RT @bram: {CLAIM[:45]}…", False, True),
        (f"RT @bram: {CLAIM[:45]}... https://t.co/Ab3", False, True),
        (f"RT @bram: {CLAIM[:22]}…", False, False),
        (f"{CLAIM[:45]}…", False, False),
    ],
)
def test_what_is_a_copy_of_a_claim(other, exact, near):
    found = repeats([CLAIM, other]).iloc[1]
    assert (found["exact"] == 0, found["cluster"] == 0) == (exact, near)


def test_the_cases():
    retweets = corpusprep.annotate(CASES / "retweets.csv", emotion=False)
    assert retweets["duplicate_cluster"].tolist() == list("113355")
    for name in ("no-words", "numbers-differ"):
        audit = corpusprep.audit(CASES / f"{name}.csv")
        assert audit["exact_duplicates"] == audit["near_duplicates"] == []


@settings(quick, max_examples=60)
@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["RT @a:", "rt", "Hi", "hi!", "2", "😡", "@b", "http://t.co/x", "a.org/1", "&amp;"]
            ),
            max_size=3,
        ).map(" ".join),
        min_size=1,
        max_size=12,
    )
)
def test_a_corpus_that_streams_has_the_same_duplicates(strings):
    frame = pd.DataFrame({"id": range(len(strings)), "text": strings})
    streamed, whole = (
        corpusprep.annotate(f, emotion=False) for f in (frame, frame.assign(label="a"))
    )
    assert streamed["duplicate_of"].equals(whole["duplicate_of"])


def test_boilerplate_has_several_titles_or_is_a_sites_notice():
    pages = [f"Story {n}\n\nThe most exciting stories from all around town." for n in range(5)]
    notices = ["Sorry, this page is not available."] * 5 + ["[deleted]"] * 5
    found = repeats([*pages, *notices, *[CLAIM, "Cookies kill"] * 6, *texts(100, 30)])[
        "boilerplate"
    ]
    assert found.tolist() == [True] * 15 + [False] * 112
    assert not repeats(pages * 2)["boilerplate"].any()


@pytest.mark.parametrize(
    "claim",
    [
        "Cancer cure forbidden by the FDA, doctors say",
        "Weapons were not found in Iraq says the leaked memo",
        "This video was deleted by YouTube, share before they hide it",
        "Facebook will charge you tomorrow unless you log in to confirm",
    ],
)
def test_a_claim_in_a_notices_words_is_no_boilerplate(claim):
    assert not repeats([*[claim] * 12, *texts(100, 30)])["boilerplate"].any()


@pytest.mark.parametrize(
    "pair", [("grew -5%", "grew 5%"), ("for $5", "for £5"), ("go 🇺🇸", "go 🇷🇺")]
)
def test_signs_currencies_and_flags_tell_texts_apart(pair):
    assert repeats(list(pair))["exact"].tolist() == [0, 1]


def test_a_rumour_posted_twelve_times_keeps_one_copy():
    frame = posts(200)
    frame.loc[:11, ["text", "label"]] = CLAIM, "fake"
    corpus = corpusprep.annotate(frame, emotion=False)
    result = corpusprep.evaluate(corpus, model="svm", seeds=1)
    used = result.folds[result.folds["id"].isin(frame["id"][:12])]
    assert used.groupby("fold").size().tolist() == [1] * 5
    assert corpus["junk_reason"].isna().all()
    assert result.fits["left_out_duplicate"].tolist() == [11] * 5
