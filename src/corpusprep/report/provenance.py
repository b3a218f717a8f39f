"""Where the results came from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from corpusprep.report.exhibits import Table
from corpusprep.report.results import SavedCorpus


def provenance(folder: Path, corpora: Sequence[SavedCorpus]) -> Iterator[Table]:
    inputs = [
        {"Corpus": corpus.name, "Rows": corpus.rows, "Input": name, "Hash": value}
        for corpus in corpora
        for name, value in corpus.provenance["inputs"].items()
    ]
    note = "A file's SHA-256; for a folder, a digest of its files' hashes."
    yield Table("inputs", "Inputs", pd.DataFrame(inputs), note)

    first = corpora[0].provenance
    versions = first["versions"] | {
        f"tagger {key}": str(value) for key, value in (first["tagger"] or {}).items()
    }
    yield Table("versions", "Versions", pd.DataFrame(versions.items(), columns=["What", "Version"]))

    stages = []
    for stage in sorted((folder / "benchmarks").glob("*/")):
        jobs = [pd.read_csv(path, sep="\t", na_values="-") for path in stage.rglob("*.tsv")]
        if jobs:
            times = pd.concat(jobs)
            seconds, peak = round(times["s"].sum()), round(times["max_rss"].fillna(0).max())
            stages.append((stage.name, len(jobs), seconds, peak))
    if stages:
        frame = pd.DataFrame(stages, columns=["Stage", "Jobs", "Seconds", "Peak memory, MB"])
        yield Table("stages", "Time per stage", frame, "Summed over each job's latest run.")
