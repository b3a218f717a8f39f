"""What a change reruns, and what survives a kill."""

import os
import re
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest
import yaml
from helpers import COMMAND, ROOT, corpusprep, english_posts

import corpusprep as api
from corpusprep.runner.gpus import claim_card

EXPERIMENT = {"train": "posts", "model": "cnn", "aux": ["none", "ekman"], "epochs": 1}
EXPERIMENT |= {"protocol": "published", "seeds": 1}
CONFIG = {
    "corpora": {"posts": {"path": "posts.csv"}},
    "experiments": {"e": EXPERIMENT},
    "annotators": {"mine": "mine.py:dots"},
    "shard_mb": 0.004,
}
PLUG_IN = """
import pyarrow as pa, pyarrow.compute as pc
from marks import DOT
def dots(docs):
    return pa.table({"id": docs["id"], "n_dots": pc.count_substring(docs["text"], DOT)})
"""
PRETEND_CARDS = """
import os, sys, time
from corpusprep.runner import gpus
gpus.usable_cards = lambda: ["GPU-a", "GPU-b"]

def note(sign):
    with open("cards.log", "a") as log:
        print(sign + os.environ["CUDA_VISIBLE_DEVICES"], file=log)

if "load_and_tag" in " ".join(sys.orig_argv):
    from corpusprep.annotation import emotions
    tag_shard = emotions.tag_shard

    def noting(*arguments):
        note("+")
        for _ in range(300):  # until another job has a card too
            time.sleep(0.1 * (open("cards.log").read().count("+") < 2))
        tag_shard(*arguments)
        note("-")

    emotions.tag_shard = noting
"""
AFTER_JOIN = {"join", "audit", "project_embeddings", "report"}
AFTER_FIT = {"fit_detectors", "collect", "score", "refit_best", "report"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A project that was killed while it ran, and then finished by the same command."""
    folder = tmp_path_factory.mktemp("project") / 'données "a"'
    folder.mkdir()
    english_posts().to_csv(folder / "posts.csv", index=False)
    (folder / "mine.py").write_text(PLUG_IN)
    (folder / "marks.py").write_text('DOT = "."')
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    normalized = folder / "results/work/corpora/posts/normalize/0.parquet"
    log = folder / "first.log"
    with log.open("w") as stream:
        command = [*COMMAND, "run", "--", "--verbose"]
        first = subprocess.Popen(
            command, cwd=folder, start_new_session=True, stdout=stream, stderr=stream
        )
    while "(Rule: normalize)" not in log.read_text() or not normalized.exists():
        assert first.poll() is None
        time.sleep(0.05)
    os.killpg(first.pid, signal.SIGSTOP)
    refused = corpusprep("run", cwd=folder, status=2)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    before = (folder / "results/work/corpora/posts/records.parquet").stat().st_mtime_ns
    corpusprep("run", cwd=folder)
    shutil.copytree(folder, folder.with_name("pristine"))
    return folder, refused, before


@pytest.fixture
def project(finished):
    folder = finished[0]
    shutil.rmtree(folder)
    shutil.copytree(folder.with_name("pristine"), folder)
    return folder


def planned(project, config=CONFIG, **options):
    """How many jobs of each rule a run would start."""
    (project / "config.yaml").write_text(yaml.safe_dump(config))
    output = corpusprep("run", "--", "-n", "--quiet", "rules", cwd=project, **options)
    jobs = dict(re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE))
    return {rule: int(count) for rule, count in jobs.items() if rule not in ("all", "total")}


def logs(project, folder):
    return "".join(path.read_text() for path in (project / "results" / "logs" / folder).iterdir())


def append(path, line):
    path.write_text(path.read_text() + line)


def test_a_live_run_is_respected_and_a_killed_one_is_finished(finished, project):
    _, refused, before = finished
    assert re.search(r"Another run \(pid \d+ on .+\) is writing", refused)
    assert (project / "results/work/corpora/posts/records.parquet").stat().st_mtime_ns == before
    corpus = pd.read_parquet(project / "results/corpora/posts.parquet")
    pd.testing.assert_frame_equal(corpus.drop(columns="n_dots"), api.annotate(english_posts()))
    assert set(corpus["n_dots"]) == {1}
    assert list(project.rglob("*.partial")) == []
    assert planned(project) == {}
    elsewhere = ["../config.yaml", "--results", "../results", "--data", ".."]
    assert "Nothing to be done" in corpusprep("run", *elsewhere, cwd=project / "results")


def test_a_new_tagger_reruns_neither_normalization_nor_single_task_fits(project):
    jobs = planned(project, {**CONFIG, "tagger": {"max_tokens": 64}})
    assert set(jobs) == {"tag_emotions"} | AFTER_JOIN | AFTER_FIT
    assert (jobs["tag_emotions"], jobs["fit_detectors"]) == (2, 1)


def test_an_edit_to_a_steps_code_reruns_that_step_and_what_follows(project, tmp_path):
    for name in ("src", "workflow", "models", "profiles"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    package = tmp_path / "src" / "corpusprep"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    for path in package.rglob("*.py"):
        path.write_text("# Reworded.\n" + path.read_text().replace('"""', '"""Reworded. ', 1))
    append(package / "report" / "papers.csv", "\n")
    assert set(planned(project, env=environment)) == {"report"}
    append(package / "annotation" / "sentiment.py", "EDITED = True\n")
    (project / "marks.py").write_text('DOT = "!"')
    edited = {"sentiment", "tag_emotions", "annotate_mine"}
    assert set(planned(project, env=environment)) == edited | AFTER_JOIN | AFTER_FIT

    # An upgrade that changes no value reruns steps, and they find their tags and their fits.
    append(package / "support" / "errors.py", "EDITED = True\n")
    corpusprep("run", "--", "results/metrics.csv", cwd=project, env=environment)
    assert "Tagged 0 new texts" in logs(project, "tag_emotions")
    assert "Finished" in logs(project, "fit_detectors/e")
    assert "Trained" not in logs(project, "fit_detectors/e")


def test_a_moved_project_is_current_by_itself_and_notices_each_change(project):
    moved = project.rename(project.with_name("moved"))
    shutil.rmtree(moved / ".snakemake")
    (moved / "results").rename(moved / "run1")
    config = {**CONFIG, "results": "run1"}
    try:
        assert planned(moved, config) == {}
        seeds = {**config, "experiments": {"e": {**EXPERIMENT, "seeds": [5]}}}
        assert set(planned(moved, seeds)) == AFTER_FIT

        shutil.rmtree(moved / "run1" / "work")
        os.utime(moved / "posts.csv")
        assert planned(moved, config) == {}
        before = (moved / "posts.csv").stat()
        (moved / "posts.csv").write_text((moved / "posts.csv").read_text().replace("fake", "ekaf"))
        os.utime(moved / "posts.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert set(planned(moved, config)) >= {"read"} | AFTER_JOIN | AFTER_FIT
    finally:
        moved.rename(project)


def test_a_copy_made_halfway_through_a_change_is_finished_whatever_its_files_times(project):
    english_posts(seed=1).to_csv(project / "posts.csv", index=False)
    corpusprep("run", "--", "results/work/corpora/posts/records.parquet", cwd=project)
    for path in project.rglob("*"):
        os.utime(path, (1e9, 1e9))
    jobs = planned(project)
    assert "read" not in jobs
    assert set(jobs) >= {"normalize", "tag_emotions"} | AFTER_JOIN | AFTER_FIT


def test_what_leaves_the_config_leaves_the_scores_and_keeps_its_detectors(project):
    results = project / "results"
    english_posts().to_parquet(results / "predictions" / "mine.parquet")
    fewer = {**CONFIG, "experiments": {"e": {**EXPERIMENT, "aux": "none"}}}
    (project / "config.yaml").write_text(yaml.safe_dump(fewer))
    (results / "audits" / "posts.json").unlink()
    corpusprep("run", "--", "results/audits/posts.json", cwd=project)
    assert "collect" in planned(project)  # the variant is back, and so will its detector be

    (project / "config.yaml").write_text(yaml.safe_dump({**CONFIG, "experiments": {}}))
    assert "moved to" in corpusprep("run", cwd=project)
    assert [p.name for p in [*results.glob("*.csv"), *results.glob("predictions/*")]] == [
        "mine.parquet"
    ]
    assert "posts-cnn" not in (results / "report.html").read_text()
    assert len(list(results.glob("earlier/*/*.csv"))) == 5
    assert list(results.glob("earlier/*/best/posts/detector.json"))
    assert (results / "models/e/posts-cnn-epochs=1-published/detector.json").exists()
    assert list(results.glob("earlier/*/models/e/posts-cnn-ekman-*/detector.json"))


def test_what_is_deleted_or_damaged_is_made_again(project):
    results = project / "results"
    (results / "comparisons.csv").unlink()
    shutil.rmtree(results / "work" / "experiments" / "e" / "fits")
    assert planned(project) == dict.fromkeys(AFTER_FIT, 1) | {"fit_detectors": 2}
    weights = results / "tagger" / "model.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:100_000].ljust(len(whole), b"\0"))
    for cached in [*results.glob("work/digests/*"), *results.glob("work/corpora/*/tagged/*/*")]:
        cached.write_bytes(b"")
    corpusprep("run", "--", "results/work/corpora/posts/emotions/0.parquet", cwd=project)
    assert weights.read_bytes() == whole
    assert "Tagged 120 new texts" in logs(project, "tag_emotions")


def test_a_new_seed_trains_only_what_is_new(project):
    config = {**CONFIG, "experiments": {"e": {**EXPERIMENT, "seeds": 2}}}
    assert set(planned(project, config)) == AFTER_FIT
    corpusprep("run", "--", "results/metrics.csv", cwd=project)
    assert re.findall(r"'seed': (\d)", logs(project, "fit_detectors/e")) == ["1", "1"]
    assert list(pd.read_csv(project / "results/metrics.csv")["seed"]) == [0, 1, 0, 1]


def test_only_new_and_edited_rows_are_tagged_again(project):
    frame = pd.concat([english_posts(2, seed=5), english_posts()], ignore_index=True)
    frame.loc[60, "text"] = "An edited row"
    frame.to_csv(project / "posts.csv", index=False)
    corpusprep("run", "--", "results/corpora/posts.parquet", cwd=project)
    assert "Tagged 3 new texts" in (project / "results/logs/tag_emotions/posts.0.log").read_text()
    corpus = pd.read_parquet(project / "results/corpora/posts.parquet").drop(columns="n_dots")
    pd.testing.assert_frame_equal(corpus, api.annotate(frame), atol=1e-3)


def test_a_mistake_stops_the_run_before_any_job(tmp_path):
    english_posts().to_csv(tmp_path / "posts.csv", index=False)
    (tmp_path / "config.yaml").write_text("corpora: {posts: {path: posts.csv, label: verdict}}")
    assert "no column 'verdict'" in corpusprep("run", cwd=tmp_path, status=2)
    assert list(tmp_path.rglob("*.parquet")) == []


def test_jobs_at_the_same_time_get_a_card_each(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    cards = ["GPU-a", "GPU-b"]
    with claim_card(cards, tmp_path):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-a"
        with claim_card(cards, tmp_path):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-b"
    with claim_card(cards, tmp_path):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-a"


def test_a_workstation_runs_one_job_on_each_card_at_once(tmp_path):
    """Two cards are pretended, and each job notes the one that it was given."""
    (tmp_path / "sitecustomize.py").write_text(PRETEND_CARDS)
    english_posts().to_csv(tmp_path / "posts.csv", index=False)
    corpora = {name: {"path": "posts.csv"} for name in "abc"}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"corpora": corpora}))
    targets = [f"results/work/corpora/{name}/emotions/0.parquet" for name in corpora]
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT / 'src'}"}
    corpusprep("run", "--cores", "3", "--", *targets, cwd=tmp_path, env=environment)
    events = (tmp_path / "cards.log").read_text().split()
    assert sorted(events[:2]) == ["+GPU-a", "+GPU-b"]
    assert (len(events), events[2][0]) == (6, "-")


def test_a_dry_run_downloads_nothing_and_an_absent_device_stops_a_real_one(tmp_path):
    english_posts().to_csv(tmp_path / "posts.csv", index=False)
    far = {"path": "far.csv", "url": "http://127.0.0.1:0/far.csv"}
    assert "read" in planned(tmp_path, {"corpora": {"a": {"path": "posts.csv"}, "far": far}})
    (tmp_path / "config.yaml").write_text("corpora: {a: {path: posts.csv}}")
    assert "no device 'cuda:99'" in corpusprep("run", "--device", "cuda:99", cwd=tmp_path, status=2)
    assert list(tmp_path.rglob("*.parquet")) == []
