import numpy as np
import pandas as pd
import pytest
from helpers import posts

import corpusprep
from corpusprep.curation.history import History

LABELS = ["fake", "real"]
KNOWN = pd.DataFrame(
    {
        "speaker": ["Mayor", "mayor ", "mayor", "clerk", None],
        "label": ["fake", "fake", "real", "real", "fake"],
        "part": [0, 1, 1, 2, 0],
    }
)


def speaker_history(known, rows, labels):
    return History(known).shares(rows, labels)


def test_a_new_row_sees_every_fold_and_a_stranger_nothing():
    rows = pd.DataFrame({"speaker": ["MAYOR", "clerk", "stranger", None], "part": -1})
    assert speaker_history(KNOWN, rows, LABELS)[:, 0] == pytest.approx([3 / 5, 1 / 3, 0.5, 0.5])


def test_a_training_row_sees_only_the_other_folds():
    shares = speaker_history(KNOWN, KNOWN, LABELS)[:, 0]
    assert shares == pytest.approx([2 / 4, 2 / 3, 2 / 3, 0.5, 0.5])


def test_with_dates_only_earlier_rows_count():
    days = ["2020-01-01", "2020-01-02", "2020-01-02", None, "2020-01-01"]
    known = KNOWN.assign(date=pd.to_datetime(days, utc=True))
    assert speaker_history(known, known, LABELS)[:, 0] == pytest.approx(
        [0.5, 2 / 3, 2 / 3, 0.5, 0.5]
    )
    undated = pd.DataFrame({"speaker": ["mayor"], "part": -1})
    assert speaker_history(known, undated, LABELS)[0, 0] == pytest.approx(3 / 5)


@pytest.mark.parametrize("dated", [False, True])
def test_changing_held_out_labels_changes_no_feature(dated):
    frame = posts().assign(speaker=np.resize(list("abcde"), 120))
    if dated:
        frame["date"] = pd.date_range("2020-01-01", periods=120)
    frame["split"] = ["train", "train", "valid", "test"] * 30
    before = corpusprep.annotate(frame, emotion=False)
    frame.loc[frame["split"] != "train", "label"] = "something else"
    after = corpusprep.annotate(frame, emotion=False)
    assert before["history_fake"].nunique() > 5
    pd.testing.assert_frame_equal(before.filter(like="history"), after.filter(like="history"))
