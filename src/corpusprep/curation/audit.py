"""What would make a score on a corpus misleading."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.annotation.language import detect_languages
from corpusprep.annotation.markup import visible_text
from corpusprep.annotation.steps import steps_giving
from corpusprep.corpora.source import fold_case
from corpusprep.curation import given
from corpusprep.curation.documents import as_documents
from corpusprep.curation.findings import list_findings
from corpusprep.curation.probe import ask_model
from corpusprep.curation.repeats import text_column
from corpusprep.curation.sample import sample_corpus, sample_frame
from corpusprep.curation.shortcuts import find_shortcuts
from corpusprep.support.chunks import Chunks
from corpusprep.support.files import write_json

MAX_ROWS = 200_000
LANGUAGE_ROWS = 5_000
NO_CUES = ("id", "label", "text")
# Where our readers take a label from: a file's name, PHEME's verdict, an earlier output's label.
LABEL_ORIGINS = ("file", "veracity", "source_label")


class Audit(dict[str, Any]):
    """The audit's JSON. It prints as its findings, since the rest holds thousands of ids."""

    def __repr__(self) -> str:
        labels = ", ".join(f"{label} {count:,}" for label, count in self["labels"].items())
        title = f"{self['corpus']}: {self['rows']:,} rows ({labels or 'no labels'})"
        return "\n- ".join([title, *(self["findings"] or ["Nothing found."])])


def write_audit(corpus: Path, others: Mapping[str, Path], output: Path) -> None:
    write_json(audit_corpus(corpus, others), output)


def audit_corpus(corpus: given.Annotated, others: Mapping[str, given.Annotated]) -> Audit:
    """`others` are corpora that a detector trained on this one will be tested on."""
    name = corpus.stem if isinstance(corpus, Path) else "corpus"
    frame, rows = _curated_sample(corpus)
    docs = as_documents({name: frame})
    blank = docs["junk_reason"] == "blank"
    said = docs[~blank]
    labelled = said[said["label"].notna()]

    exact, near = _sets(said, "exact"), _sets(said, "cluster")
    training = said[said["split"] == "train"]
    groups = docs.groupby("group")["split"].nunique()
    result = {
        "corpus": name,
        "rows": rows,
        "rows_audited": len(docs),
        "own_splits": bool(docs["own_split"].any()),
        "without_split": int((docs["split"].isna() & docs["own_split"]).sum()),
        "unlabelled": int(docs["label"].isna().sum()),
        "labels": docs["label"].value_counts().to_dict(),
        "labels_by_split": {
            s: part.value_counts().to_dict() for s, part in docs.groupby("split")["label"]
        },
        "blank": docs["id"][blank].tolist(),
        "boilerplate": _sets(said[said["junk_reason"].notna()], "cluster", least=1),
        "exact_duplicates": exact,
        "near_duplicates": [found for found in near if found["texts"] > 1],
        "two_labels": [found for found in exact if len(found["labels"]) > 1],
        "repeats_of_training": {
            split: {
                "exact": _repeats(part, training, "exact"),
                "exact_or_near": _repeats(part, training, "cluster"),
            }
            for split, part in said[said["split"] != "train"].groupby("split")
        },
        "straddling_groups": groups.index[groups > 1].tolist(),
        "shared_with": {name: _shared(frame, other) for name, other in others.items()},
        "shortcuts": find_shortcuts(labelled, _cue_columns(frame, _label_setting(corpus))),
        **ask_model(labelled[labelled["junk_reason"].isna()]),
        "other_languages": _other_languages(said),
    }
    ranked = list_findings(result)
    findings = [f"{found.finding} {found.remedy}" for found in ranked]
    return Audit(findings=findings, ranked=list(map(asdict, ranked)), **result)


def _curated_sample(corpus: given.Annotated) -> tuple[pd.DataFrame, int]:
    given.check_annotated(corpus)
    if isinstance(corpus, Path):
        sample, rows = sample_corpus(corpus, MAX_ROWS)
    else:
        whole = given.as_frame(corpus)
        sample, rows = sample_frame(whole, MAX_ROWS), len(whole)
    return given.curated(sample, given.written_provenance(corpus)), rows


def _label_setting(corpus: given.Annotated) -> str:
    if isinstance(corpus, pd.DataFrame):
        return corpus.attrs.get("label", "")
    return given.written_provenance(corpus).get("settings", {}).get("label") or ""


def _cue_columns(corpus: pd.DataFrame, label_setting: str) -> pd.DataFrame:
    """All but our own, and the one that the label came from."""
    names = [name for name in corpus if name not in NO_CUES and not steps_giving([name])]
    paths = tuple(f"{fold_case(path)}." for path in label_setting.split("|"))
    names = [name for name in names if not any(p.startswith(f"{fold_case(name)}.") for p in paths)]
    labelled = corpus.dropna(subset="label")
    for name in set(names) & set(LABEL_ORIGINS):
        values = labelled[name].astype(str).fillna("")
        if (labelled["label"].groupby(values).nunique() == 1).all():
            names.remove(name)
    return corpus[names]


def _other_languages(docs: pd.DataFrame) -> dict[str, float]:
    """The share of the texts in each, in a sample."""
    texts = visible_text(text_column(docs.sample(min(len(docs), LANGUAGE_ROWS), random_state=0)))
    languages = detect_languages(texts, Chunks(texts)).drop_null().to_pylist()
    counts = Counter(code for code in languages if code != "en")
    return {code: round(count / len(texts), 4) for code, count in counts.most_common()}


def _sets(docs: pd.DataFrame, key: str, least: int = 2) -> list[dict[str, Any]]:
    """The sets of rows with the same `key`, largest first."""
    sets: dict[Any, list[Any]] = {}
    repeated = docs[docs.groupby(key)["id"].transform("size") >= least]
    for row in repeated[["id", "label", "split", "text", "exact", "cluster"]].itertuples():
        sets.setdefault(getattr(row, key), []).append(row)
    return [
        {
            "ids": [row.id for row in rows],
            "labels": sorted({row.label for row in rows if isinstance(row.label, str)}),
            "splits": sorted({row.split for row in rows if isinstance(row.split, str)}),
            "texts": len({row.exact for row in rows}),
            "excerpt": " ".join(rows[0].text[:200].split()),
        }
        for rows in sorted(sets.values(), key=len, reverse=True)
    ]


def _repeats(docs: pd.DataFrame, training: pd.DataFrame, key: str) -> list[str]:
    return docs["id"][docs[key].isin(training[key])].tolist()


def _shared(frame: pd.DataFrame, other: given.Annotated) -> list[dict[str, list[str]]]:
    theirs = _curated_sample(other)[0]
    both = as_documents({"ours": frame, "theirs": theirs}, target="theirs")
    both = both[both["junk_reason"] != "blank"]
    crossing = both.groupby("cluster")["target"].transform("nunique") > 1
    return [
        {
            "ids": rows["id"][~rows["target"]].tolist(),
            "their_ids": rows["id"][rows["target"]].tolist(),
        }
        for _, rows in both[crossing].groupby("cluster")
    ]
