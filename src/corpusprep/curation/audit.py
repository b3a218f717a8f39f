"""What would make a score on a corpus misleading."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.curation import given
from corpusprep.curation.documents import CURATED, as_documents
from corpusprep.curation.sample import sample_corpus, sample_frame
from corpusprep.curation.shortcuts import find_shortcuts
from corpusprep.support.errors import InputError
from corpusprep.support.files import write_json

MAX_ROWS = 200_000
IMBALANCE = 0.6  # the majority's share above which accuracy flatters


class Audit(dict[str, Any]):
    """The audit's JSON. It prints as its findings, since the rest holds thousands of ids."""

    def __repr__(self) -> str:
        labels = ", ".join(f"{label} {count:,}" for label, count in self["labels"].items())
        title = f"{self['corpus']}: {self['rows']:,} rows ({labels or 'no labels'})"
        return "\n- ".join([title, *(self["findings"] or ["Nothing found."])])


def write_audit(corpus: Path, others: Mapping[str, Path], output: Path) -> None:
    write_json(audit_corpus(corpus, others), output)


def audit_corpus(corpus: given.Corpus, others: Mapping[str, given.Corpus]) -> Audit:
    """`others` are corpora that a detector trained on this one will be tested on."""
    name = corpus.stem if isinstance(corpus, Path) else "corpus"
    frame, rows = _curated_sample(corpus, name)
    carried = frame.columns[frame.columns.get_loc("duplicate_of") + 1 :]
    carried = carried.difference([*CURATED, "duplicate_key"], sort=False)
    columns = frame.filter(["group", "speaker", "domain", "date"]).assign(
        **frame[carried].rename(columns=str)
    )
    docs = as_documents({name: frame})
    docs["exact"] = pd.factorize(docs["duplicate_key"])[0]
    blank = docs["junk_reason"] == "blank"
    said = docs[~blank]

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
        "shortcuts": find_shortcuts(said[said["label"].notna()], columns),
    }
    return Audit(findings=list(_findings(result)), **result)


def _curated_sample(corpus: given.Corpus, name: str) -> tuple[pd.DataFrame, int]:
    if not given.is_annotated(corpus):
        raise InputError(
            f"{corpus} is not an annotated corpus. Make one with "
            "`corpusprep annotate INPUT -o CORPUS.parquet`."
        )
    if isinstance(corpus, Path):
        sample, rows = sample_corpus(corpus, MAX_ROWS)
    else:
        whole = given.as_frame(corpus).fillna({"text_norm": ""})
        sample, rows = sample_frame(whole, MAX_ROWS), len(whole)
    return given.as_curated(corpus, sample, name), rows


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


def _shared(frame: pd.DataFrame, other: given.Corpus) -> list[dict[str, list[str]]]:
    theirs = _curated_sample(other, "the other corpus")[0]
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


def _findings(result: dict[str, Any]) -> Iterator[str]:
    def count(sets: list[dict[str, Any]]) -> int:
        return sum(len(found["ids"]) for found in sets)

    shortcuts, kinds = result["shortcuts"], set()
    for cue in shortcuts["cues"]:
        if cue["flagged"] and cue["kind"] not in kinds:
            kinds.add(cue["kind"])
            yield (
                f'Shortcut ({cue["kind"]}): "{cue["name"]}" alone scores {cue["accuracy"]:.1%}, '
                f"against {shortcuts['majority_accuracy']:.1%} for the majority class."
            )
    for split, ids in result["repeats_of_training"].items():
        # Only a corpus without labels can have made splits that share texts, and no fit uses it.
        if ids["exact_or_near"] and result["own_splits"]:
            yield (
                f"Rows of the {split} split that repeat a training row: {len(ids['exact']):,} "
                f"exactly, {len(ids['exact_or_near']):,} with near duplicates."
            )
    if sets := result["boilerplate"]:
        yield f'Rows of repeated boilerplate: {count(sets):,}, such as "{sets[0]["excerpt"][:70]}".'
    counts = {
        "Rows without a split, which experiments leave out": result["without_split"],
        "Blank texts": len(result["blank"]),
        "Texts under two labels": len(result["two_labels"]),
        "Rows in sets of exact duplicates": count(result["exact_duplicates"]),
        "Rows in sets of near duplicates": count(result["near_duplicates"]),
        "Groups that straddle splits": len(result["straddling_groups"]),
        **{f"Rows that duplicate {name}": count(s) for name, s in result["shared_with"].items()},
    }
    yield from (f"{what}: {number:,}." for what, number in counts.items() if number)
    labels = result["labels"]
    if labels and (share := max(labels.values()) / sum(labels.values())) > IMBALANCE:
        commonest = next(iter(labels))
        yield f'Always answering "{commonest}" scores {share:.1%}: read macro-F1, not accuracy.'
    if (audited := result["rows_audited"]) < result["rows"]:
        yield f"These counts are from a sample of {audited:,} of the {result['rows']:,} rows."
