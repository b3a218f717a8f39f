"""The command, the workflow and the Python call give the same values."""

import multiprocessing
import os
import resource
import signal
from unittest.mock import Mock

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from helpers import ROOT, corpusprep, english_posts, posts

import corpusprep as api
from corpusprep.annotation import annotators, local
from corpusprep.annotation.annotators import annotate_shard
from corpusprep.annotation.reading import save_records
from corpusprep.annotation.steps import STEPS, Step
from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.annotation.workers import Workers
from corpusprep.cli import main
from corpusprep.corpora import rows
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import read_provenance, write_tables

STATEMENTS = ROOT / "workflow" / "demo" / "statements.csv"


def annotate(*arguments):
    return main(["annotate", *map(str, arguments)])


def test_all_three_agree(demo, tmp_path):
    assert "200 annotated rows" in corpusprep("annotate", STATEMENTS, "-o", tmp_path / "a.parquet")
    workflow = demo / "corpora" / "statements.parquet"
    assert (tmp_path / "a.parquet").read_bytes() == workflow.read_bytes()
    pd.testing.assert_frame_equal(api.annotate(pd.read_csv(STATEMENTS)), pd.read_parquet(workflow))
    assert os.listdir(tmp_path) == ["a.parquet"]
    provenance = read_provenance(workflow)
    assert (provenance["format_version"], provenance["tagger"]["model"]) == (2, "corpusprep")
    assert len(provenance["inputs"]["statements.csv"]) == 64


def test_row_groups_shards_and_cores_change_nothing(tmp_path, monkeypatch):
    frame = pd.read_csv(STATEMENTS).drop(columns="id")
    pd.concat([frame, frame[:30]]).to_csv(tmp_path / "in.csv", index=False)
    annotate(tmp_path / "in.csv", "-o", tmp_path / "whole.parquet")
    monkeypatch.setattr(rows, "BATCH_ROWS", 17)
    monkeypatch.setattr(local, "GROUPS_PER_SHARD", 4)
    annotate(tmp_path / "in.csv", "-o", tmp_path / "cut.parquet")
    whole, cut = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("whole", "cut"))
    assert pq.read_metadata(tmp_path / "cut.parquet").num_row_groups == 14
    pd.testing.assert_frame_equal(whole, cut, atol=1e-3)
    assert list(whole["duplicate_of"][200:]) == list(whole["id"][:30])
    assert list(whole["cv_fold"][200:]) == list(whole["cv_fold"][:30])


@pytest.fixture
def many_groups(tmp_path, monkeypatch):
    """The arguments for a file that workers start on while it is read."""
    monkeypatch.setattr(rows, "BATCH_ROWS", 50)
    monkeypatch.setattr(local, "FEW_ROWS", 10)
    monkeypatch.setattr(local, "core_count", lambda: 2)
    posts(600).to_csv(tmp_path / "in.csv", index=False)
    return [tmp_path / "in.csv", "--no-emotion", "-o", tmp_path / "out.parquet"]


def die_in_a_worker(*arguments):
    if multiprocessing.parent_process():
        os.kill(os.getpid(), signal.SIGKILL)
    write_tables(*arguments)


def test_after_a_worker_is_killed_the_same_command_gives_the_bytes_of_one_core(
    many_groups, tmp_path, monkeypatch, capsys
):
    with monkeypatch.context() as patch:
        patch.setattr(annotators, "write_tables", die_in_a_worker)
        assert annotate(*many_groups) == 2
    assert "A worker was killed" in capsys.readouterr().err
    assert annotate(*many_groups) == 0
    monkeypatch.setattr(local, "core_count", lambda: 1)
    assert annotate(*many_groups[:-1], tmp_path / "one.parquet") == 0
    assert (tmp_path / "out.parquet").read_bytes() == (tmp_path / "one.parquet").read_bytes()


def test_an_idle_worker_leaves_ctrl_c_to_its_parent(tmp_path):
    with Workers(1) as workers:
        os.kill(workers.processes.submit(os.getpid).result(), signal.SIGINT)
        workers.start(tmp_path / "done", (tmp_path / "done").touch)
        workers.wait(tmp_path / "done")
    assert (tmp_path / "done").exists()


def test_a_mistake_late_in_the_file_leaves_nothing_of_the_workers(many_groups, tmp_path):
    frame = posts(600).assign(id=[*range(599), 0])
    frame.to_csv(tmp_path / "in.csv", index=False)
    assert annotate(*many_groups) == 2
    assert os.listdir(tmp_path) == ["in.csv"]


def test_without_labels_splits_are_70_10_20_keep_groups_whole_and_ignore_new_rows():
    frame = posts(3_000).drop(columns="label").assign(group=lambda f: f.index // 2)
    result = api.annotate(frame, emotion=False)
    shares = result["split"].value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({"train": 0.7, "valid": 0.1, "test": 0.2}, abs=0.03)
    assert result.groupby("group")["split"].nunique().max() == 1
    assert api.annotate(frame[1_000:], emotion=False)["split"].equals(result["split"][1_000:])


def test_a_frame_keeps_its_index_and_its_other_columns():
    other = {"polarity": [1, 2], "mixed": [{"a": 1}, "b"], "kind": pd.Categorical(["x", "y"])}
    frame = pd.DataFrame({"Body": ["Isn't good", pd.NA], **other}, index=["p", "p"])
    result = api.annotate(frame, text="body", emotion=False)
    assert list(result["text_norm"]) == ["is not good", ""]
    carried = result.iloc[:, -3:].rename(columns={"source_polarity": "polarity"})
    pd.testing.assert_frame_equal(carried, frame.iloc[:, 1:])


def test_arrow_in_arrow_out():
    result = api.annotate(pa.table({"id": [2**60 + 1], "text": ["a"], "n": [1.5]}), emotion=False)
    assert result.select(["id", "n"]).to_pylist() == [{"id": str(2**60 + 1), "n": 1.5}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "in.csv"], "would be lost"),
        (["-o", "out.xls"], ".parquet, .csv, .jsonl"),
        (["-o", "out.csv", "--label", "lable"], "Did you mean 'label'?"),
        (["-o", "out.csv", "--device", "cuda:99"], "no device 'cuda:99'"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    posts().to_csv("in.csv", index=False)
    assert annotate("in.csv", *arguments) == 2
    assert message in capsys.readouterr().err
    assert os.listdir() == ["in.csv"]


def test_a_live_run_is_left_alone(tmp_path, capsys):
    with FileLock(tmp_path / ".out.csv.work" / "lock"):
        assert annotate(STATEMENTS, "-o", tmp_path / "out.csv") == 2
    assert "Another run" in capsys.readouterr().err


def test_without_a_network_the_error_says_how_to_get_the_model(tmp_path):
    bare = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    arguments = ["annotate", STATEMENTS, "-o", tmp_path / "out.csv"]
    assert "hf download sentence-" in corpusprep(*arguments, status=2, env=os.environ | bare)


def test_after_a_full_disk_the_same_command_finishes_without_redoing_a_step(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    arguments = [STATEMENTS, "-o", tmp_path / "out.csv", "--no-emotion"]
    failure = corpusprep("annotate", *arguments, status=2, preexec_fn=small_disk)
    assert "run the same command again" in failure
    assert os.listdir(tmp_path) == [".out.csv.work"]
    (counts,) = tmp_path.glob(".out.csv.work/*/counts/0.parquet")
    pq.write_table(pq.read_table(counts).append_column("kept", pa.repeat(1, 200)), counts)
    assert annotate(*arguments) == 0
    assert pd.read_csv(tmp_path / "out.csv")["kept"].sum() == 200
    assert os.listdir(tmp_path) == ["out.csv"]


def test_an_interrupted_run_keeps_its_tags_through_a_change_to_the_input(
    tmp_path, monkeypatch, caplog
):
    arguments = [tmp_path / "in.csv", "-o", tmp_path / "out.csv"]
    english_posts(20).to_csv(tmp_path / "in.csv", index=False)
    with monkeypatch.context() as patch:
        patch.setattr(local, "write_corpus", Mock(side_effect=KeyboardInterrupt))
        assert annotate(*arguments) == 130
    grown = pd.concat([english_posts(20), english_posts(3, seed=1)])
    grown.to_csv(tmp_path / "in.csv", index=False)
    with caplog.at_level("INFO"):
        assert annotate(*arguments) == 0
    assert "Tagged 3 new texts for 23 rows" in caplog.text


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ('"id": docs["id"][::-1], "a": docs["id"]', "in the same order"),
        ('"id": docs["id"], "polarity": docs["id"]', "which is ours"),
        ('"id": docs["id"], "a": [None] * len(docs)', "Give each column its type"),
    ],
)
def test_a_users_annotator_is_checked(tmp_path, columns, message):
    (tmp_path / "mine.py").write_text(
        f"import pyarrow\nf = lambda docs: pyarrow.table({{{columns}}})"
    )
    work = WorkFolder(tmp_path)
    save_records(Source(STATEMENTS), work.records)
    annotate_shard(work, STEPS[0], Shard())
    with pytest.raises(api.InputError, match=message):
        annotate_shard(work, Step("mine", f"{tmp_path}/mine.py:f"), Shard())


def test_the_command_runs_a_users_annotator(tmp_path):
    (tmp_path / "mine.py").write_text(
        'import pyarrow\nf = lambda d: pyarrow.table({"id": d["id"], "again": d["text_norm"]})'
    )
    posts(1_200).to_csv(tmp_path / "in.csv", index=False)  # enough for workers
    options = ["--no-emotion", "--annotator", f"{tmp_path}/mine.py:f"]
    assert annotate(tmp_path / "in.csv", "-o", tmp_path / "a.parquet", *options) == 0
    corpus = pd.read_parquet(tmp_path / "a.parquet")
    assert corpus["again"].equals(corpus["text_norm"])


@pytest.mark.parametrize("options", [[], ["--embeddings"]])
def test_onto_its_own_output_it_tags_only_what_is_new(tmp_path, caplog, options):
    def tagged(frame, output, *more):
        frame.to_csv(tmp_path / "in.csv", index=False)
        caplog.clear()
        with caplog.at_level("INFO"):
            assert annotate(tmp_path / "in.csv", "-o", tmp_path / output, *options, *more) == 0
        return int(caplog.text.split("Tagged ")[1].split()[0])

    first = english_posts(20)
    first.loc[5, "text"] = " "
    grown = pd.concat([english_posts(3, seed=1), first])
    assert [tagged(first, "a.parquet"), tagged(grown, "a.parquet")] == [20, 4]
    assert tagged(grown, "b.parquet") == 23
    pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / f"{n}.parquet") for n in "ab"))
    assert tagged(grown, "a.parquet", "--max-tokens", 8) == 23
