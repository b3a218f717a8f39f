"""Our accuracy beside the papers', where the corpus and the model are theirs."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.detectors.registry import MEAN, find_model
from corpusprep.report.exhibits import SETTINGS, Table
from corpusprep.report.names import task_name
from corpusprep.report.results import Outcomes, SavedCorpus

ROWS = {"liar": 12_836, "covid": 10_700, "fakenewsamt": 480, "celeb": 500, "pheme": 6_425}
OTHER_X_CAPSNET = {"covid": "mlp_capsnet", "liar": "dcnn_capsnet"}
CRAWLED = ("gossipcop", "politifact")  # no two crawls hold the same articles


def beside_papers(corpora: Sequence[SavedCorpus], outcomes: Outcomes) -> Iterator[Table]:
    reported = pd.read_csv(Path(__file__).with_name("papers.csv"), keep_default_na=False)
    formats = {corpus.name: _papers_format(corpus) for corpus in corpora}
    accuracies = outcomes.variants.set_index("variant")["accuracy"]
    rows = []
    published = outcomes.variants[outcomes.variants["protocol"] == "published"]
    for ours in published.sort_values(["train", "test", "variant"]).itertuples():
        if ours.input == "emotions":
            continue
        for theirs in _matches(
            reported, ours, formats.get(ours.train), formats.get(ours.test)
        ).itertuples():
            same = not theirs.backbone or (
                str(ours.backbone).endswith(f"/{theirs.backbone}")
                and ours.trainable == "all"
                and pd.isna(ours.layers)
            )
            remarks = {
                "another crawl": bool({theirs.train, theirs.test} & set(CRAWLED)),
                "theirs is the other X-CapsNet": ours.model == OTHER_X_CAPSNET.get(theirs.train),
                f"theirs is {theirs.model}": theirs.model != _family(ours),
                f"theirs fine-tunes {theirs.backbone}": not same,
                f"ours reads {ours.input} text": ours.input != "normalized",
                "ours is blended with TF-IDF": pd.notna(ours.blend),
                "ours is self-trained": ours.self_training,
            }
            rows.append(
                {
                    "Task": task_name(ours),
                    "Detector": outcomes.names[ours.variant],
                    "Paper": theirs.accuracy,
                    "Ours, published": ours.accuracy,
                    "Ours, strict": accuracies.get(
                        ours.variant.removesuffix("published") + "strict", math.nan
                    ),
                    "Source": theirs.source,
                    "Remark": "; ".join(remark for remark, holds in remarks.items() if holds),
                    SETTINGS: ours.variant,
                }
            )
    if rows:
        note = "Accuracy, as the papers' F1 is not one measure. Only `published` is comparable."
        yield Table("papers", "Beside the papers", pd.DataFrame(rows), note)


def _papers_format(corpus: SavedCorpus) -> str | None:
    settings = corpus.provenance["settings"]
    whole = settings["format"] in CRAWLED or ROWS.get(settings["format"]) == corpus.rows
    return str(settings["format"]) if whole and not settings["labels"] else None


def _matches(
    reported: pd.DataFrame, ours: Any, train: str | None, test: str | None
) -> pd.DataFrame:
    """The rows with our model and backbone; if there is none, the papers' best that is nearest."""
    task = reported[(reported["train"] == train) & (reported["test"] == test)]
    branches = ours.branches if find_model(ours.model).x_capsnet else ""
    wanted = {"model": _family(ours), "aux": ours.aux, "adapt": ours.adapt, "branches": branches}
    rows = task[(task[list(wanted)] == pd.Series(wanted)).all(axis=1)]
    entry = find_model(ours.model)
    if rows.empty and (entry.is_ridge or MEAN in entry.encoders) and ours.aux == "none":
        return task.nlargest(1, "accuracy")
    same = rows[rows["backbone"].isin(["", str(ours.backbone).rpartition("/")[2]])]
    return same if len(same) else rows.nlargest(1, "accuracy")


def _family(ours: Any) -> str:
    return "xcapsnet" if find_model(ours.model).x_capsnet else str(ours.model)
