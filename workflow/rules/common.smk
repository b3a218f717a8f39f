import re
import sys
from dataclasses import replace

from corpusprep.annotation.sides import Shard
from corpusprep.annotation.text import BUILT_IN, ON_RAW_TEXT
from corpusprep.bundle import PACKAGE, TAGGER_WEIGHTS
from corpusprep.code import source_digest
from corpusprep.corpora.read import source_stamp
from corpusprep.hashing import file_digest
from corpusprep.pretrained import identity
from corpusprep.workflow.calls import STEP, call, files
from corpusprep.workflow.gpus import Gpus
from corpusprep.workflow.plan import check_device, load_plan

plan = load_plan(workflow)
PYTHON = sys.executable
RESULTS = plan.results
WORK = RESULTS / "work"
LOGS = RESULTS / "logs"
TIMES = RESULTS / "benchmarks"
gpus = Gpus(workflow, plan.config.device, WORK / "gpus")


onstart:
    check_device(workflow, plan.config.device)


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


def corpus_file(name):
    return RESULTS / "corpora" / f"{name}.parquet"
