"""One estimate for each question, over all the tasks that could answer it."""

import pandas as pd

from corpusprep.experiments.bootstrap import Estimate
from corpusprep.experiments.results import Row
from corpusprep.experiments.verdicts import read_difference

COLUMNS = ["question", "protocol", "tasks", "left_out"]
COLUMNS += [f"macro_f1_{part}" for part in ("gain", "low", "high", "p", "detectable")]
COLUMNS += ["verdict", "caveat"]


def pool(comparisons: pd.DataFrame) -> pd.DataFrame:
    """The mean of the primary gains. It speaks of these tasks, and not of others like them."""
    primary = comparisons[comparisons["primary"].astype(bool)]
    rows = [
        {"question": question, "protocol": protocol, **_pooled(asked)}
        for (question, protocol), asked in primary.groupby(["question", "protocol"], sort=False)
    ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"verdict": "str", "caveat": "str"})


def _pooled(asked: pd.DataFrame) -> Row:
    """A comparison with a caveat is left out, unless all have one. Then there is no verdict."""
    sound = asked[asked["caveat"].isna()]
    used = sound if len(sound) else asked
    # Tasks that test on one corpus may err together, so their errors add up in full.
    corpora = used.groupby("test")
    variances = (corpora["macro_f1_error"].sum() / len(used)) ** 2
    variance, doubt = variances.sum(), (variances / corpora["macro_f1_freedom"].min()).sum()
    gain = Estimate(used["macro_f1_gain"].mean(), variance**0.5, variance / doubt if doubt else 1)
    verdict = read_difference(gain.mean, gain.low, gain.high, gain.p)
    return {
        "tasks": len(used),
        "left_out": len(asked) - len(used),
        **gain.columns("macro_f1"),
        "verdict": verdict if len(sound) else "unclear",
        "caveat": None if len(sound) else asked["caveat"].mode().iloc[0],
    }
