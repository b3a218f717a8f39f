import pandas as pd
from synthetic import WORDS, texts

from corpusprep.curation.duplicates import duplicate_clusters
from corpusprep.curation.junk import body_hashes, junk_reasons


def clusters(strings):
    return duplicate_clusters(pd.Series(strings)).tolist()


def is_boilerplate(strings):
    return junk_reasons(pd.Series(body_hashes(strings))) == "boilerplate"


def test_the_threshold_is_a_shingle_jaccard_of_four_fifths():
    ten_shingles = WORDS[:12]
    whole, eight, seven = (" ".join(ten_shingles[:size]) for size in (12, 10, 9))
    assert len(set(clusters([whole, eight]))) == 1
    assert len(set(clusters([whole, seven]))) == 2


def test_short_and_empty_texts_match_only_their_equals():
    found = clusters(["", "a", "a b", "b a", "a", ""])
    assert (found[1], found[0], len(set(found))) == (found[4], found[5], 4)


def test_every_planted_copy_is_found_and_nothing_else():
    originals = [text for text in texts(3_000, 60) if text.count(" ") > 20]
    found = clusters([*originals, *(f"{text} again" for text in originals[:300])])
    assert len(set(found)) == len(originals)
    assert found[len(originals) :] == found[:300]


def test_boilerplate_is_a_body_that_many_rows_share_whatever_their_titles():
    pages = [f"Story {n}\n\nYour browser is too old to show this page." for n in range(5)]
    articles = texts(40, 30)
    marked = is_boilerplate(pd.Series([*pages, *articles, *articles[:2] * 2]))
    assert marked.tolist() == [True] * 5 + [False] * 44
    assert not is_boilerplate(pd.Series(pages * 2)).any()
