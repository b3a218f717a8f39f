"""`results/best`: each task's best detector, trained anew on every labelled row."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.source import ROLES, Source
from corpusprep.detectors import saved
from corpusprep.detectors.prediction import Options, Predictor
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.best import strict_first
from corpusprep.experiments.documents import read_corpus, variant_documents
from corpusprep.experiments.fits import frame_digest, variant_device
from corpusprep.experiments.refit import fit_on_all_rows
from corpusprep.experiments.results import Row, as_rows, class_shares, read_scores
from corpusprep.experiments.variants import Sweep
from corpusprep.support import hub
from corpusprep.support.code import source_digest
from corpusprep.support.files import atomic, write_json
from corpusprep.support.hashing import digest

MISTAKES = 4  # for each task; explaining an article takes seconds
EXCERPT = 400


def refit_winners(
    corpora: Mapping[str, WorkFolder],
    steps: list[str],
    sweeps: Path,
    results: Path,
    cache: Path,
    frozen: Path,
    device: str,
    tagger: TaggerSettings | None,
    output: Path,
    mistakes: Path,
) -> None:
    """Also write each one's surest mistakes on held-out rows, with their explanations."""
    experiments = TypeAdapter(dict[str, list[Sweep]]).validate_json(sweeps.read_bytes())
    found, used = {}, set()
    with atomic(output) as folder:
        folder.mkdir()
        for best in as_rows(strict_first(read_scores(results / "best.csv"))):
            sweep = next(
                s for s in experiments[best["experiment"]] if s.variant.name == best["variant"]
            )
            variant = sweep.variant
            if variant.entry.is_pipeline:  # only a pickle could hold it
                continue
            frames = {name: read_corpus(corpora[name], steps) for name in variant.design.corpora}
            kept = cache / _key(frames, sweep, best)
            if not kept.exists():
                with atomic(kept) as partial:
                    detector = fit_on_all_rows(frames, sweep, device, tagger, frozen)
                    detector.held_out = best
                    saved.save(detector, partial / "detector")
                    surest = _surest_mistakes(results, best, sweep, corpora, device)
                    write_json(surest, partial / "mistakes.json")
            shutil.copytree(kept / "detector", folder / variant.task_name)
            found[variant.name] = json.loads((kept / "mistakes.json").read_text("utf-8"))
            used.add(kept)
    write_json(found, mistakes)
    for earlier in set(cache.glob("*/")) - used:
        shutil.rmtree(earlier)


def _key(frames: Mapping[str, pd.DataFrame], sweep: Sweep, best: Row) -> str:
    variant = sweep.variant
    documents = frame_digest(variant_documents(frames, [variant]))
    models = [hub.identity(model) for model in variant.pretrained]
    return digest([documents, source_digest(__name__, *variant.code), models, sweep.tuned, best])


def _surest_mistakes(
    results: Path, best: Row, sweep: Sweep, corpora: Mapping[str, WorkFolder], device: str
) -> list[dict[str, Any]]:
    """The detector on all rows has seen them, so these are those of the first fold's."""
    path = results / "predictions" / f"{best['experiment']}.parquet"
    rows = pd.read_parquet(path, filters=[("variant", "==", best["variant"]), ("fold", "==", 0)])
    rows = rows[(rows["seed"] == sweep.seeds[0]) & (rows["label"] != rows["predicted"])]
    if rows.empty:
        return []
    rows = rows.assign(probability=class_shares(rows).max(axis=1)).nlargest(MISTAKES, "probability")
    folder = results / "models" / best["experiment"] / best["variant"]
    detector = saved.load(folder, variant_device(sweep.variant, device))
    mistakes = []
    for corpus, wrong in rows.groupby("corpus"):
        file = corpora[str(corpus)].records
        records = pq.read_table(file, filters=[("id", "in", wrong["id"].tolist())])
        predictor = Predictor(
            detector, Source(file), lambda: [*ROLES, "text"], Options(explain=True)
        )
        explained = pa.concat_tables(predictor.label([records])).select(
            ["id", "text", "explanation"]
        )
        both = wrong[["id", "label", "predicted", "probability"]].merge(explained.to_pandas())
        mistakes += as_rows(both.assign(text=both["text"].str[:EXCERPT]))
    return mistakes
