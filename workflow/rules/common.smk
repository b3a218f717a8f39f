import re
import sys
from dataclasses import replace

from corpusprep.annotation.work import Shard
from corpusprep.corpora.source import NAMED_FORMATS
from corpusprep.features import word_vectors
from corpusprep.support.bundle import MINILM_REVISION, PACKAGE, TAGGER_WEIGHTS
from corpusprep.support.code import source_digest
from corpusprep.support.hashing import file_digest, file_digests
from corpusprep.runner.calls import STEP, call, files
from corpusprep.runner.gpus import Gpus
from corpusprep.runner.hooks import load_plan, model_identity, start_jobs
from corpusprep.runner.leftovers import ROW_TABLES, SCORE_TABLES

plan = load_plan(workflow)
PYTHON = sys.executable
RESULTS = plan.results
WORK = RESULTS / "work"
LOGS = RESULTS / "logs"
TIMES = RESULTS / "benchmarks"
gpus = Gpus(workflow, plan.config.device, WORK / "gpus")
# The folder of the tagger that ships, if that is the one in use; and the tagger as jobs load it.
ASSEMBLED = [plan.tagger_folder] if plan.ships_tagger else []
TAGGER = replace(plan.tagger, model=str(plan.tagger_folder)) if plan.ships_tagger else plan.tagger


onstart:
    start_jobs(workflow, plan)


wildcard_constraints:
    corpus="[^/]+",
    experiment="[^/]+",
    job="[^/]+",
    shard=r"\d+",


def growing(first):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


def work(wildcards):
    return plan.works[wildcards.corpus]


def shard(wildcards):
    return Shard(int(wildcards.shard), work(wildcards).shards)


def tagger_identity(wildcards):
    """Its settings and its weights, but not where those lie. Ours is an input, with a stamp."""
    weights = plan.tagger.model and model_identity(plan, plan.tagger.model)
    return replace(plan.tagger, model=weights, base="")


def reader_code(corpus):
    """A named format's file is found by its name, so no import leads to it."""
    name = plan.sources[corpus].format
    return source_digest(f"corpusprep.corpora.named.{name}") if name in NAMED_FORMATS else None


def corpus_file(name):
    return RESULTS / "corpora" / f"{name}.parquet"
