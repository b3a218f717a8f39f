"""No command overwrites an input or leaves half a file, and changes to files are noticed."""

import os
import re
import shutil
import signal
import subprocess
from unittest.mock import Mock

import pytest
from helpers import COMMAND, documents, posts, train, wait_until

from corpusprep.cli import main
from corpusprep.detectors.saved import save
from corpusprep.experiments.fits import NOT_TRAINING
from corpusprep.support import hashing
from corpusprep.support.bundle import PACKAGE
from corpusprep.support.code import source_digest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "audit a.parquet -o a.parquet",
        "audit b.parquet --against a.parquet -o ./a.parquet",
        "audit a.parquet -o link.parquet",
        "audit link.parquet -o a.parquet",
        "audit a.parquet -o .",
        "annotate *.parquet -o a.parquet",
        "predict detector a.parquet -o link.parquet",
        "init a.parquet -o a.parquet",
    ],
)
def test_no_command_overwrites_an_input(tmp_path, capsys, command):
    posts().to_csv("in.csv", index=False)
    main(["annotate", "in.csv", "-o", "a.parquet", "--no-emotion"])
    shutil.copy("a.parquet", "b.parquet")
    os.symlink("a.parquet", "link.parquet")
    assert main(command.split()) == 2
    assert re.search("would be lost|exists already", capsys.readouterr().err)
    assert (tmp_path / "a.parquet").read_bytes() == (tmp_path / "b.parquet").read_bytes()


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_predict_leaves_no_partial_file(tmp_path, sent):
    save(train(documents(posts()), model="svm")[0], tmp_path / "detector")
    (tmp_path / "many.csv").write_text("text\n" + "baba dede\n" * 1_000_000)
    posts().to_csv("few.csv", index=False)
    with subprocess.Popen(
        [*COMMAND, "predict", "detector", "many.csv", "-o", "out.csv"]
    ) as command:
        wait_until(lambda: any(tmp_path.glob(".*.partial")))
        command.send_signal(sent)
    assert not (tmp_path / "out.csv").exists()
    if sent == signal.SIGKILL:  # only the next run can tidy up
        assert main(["predict", "detector", "few.csv", "-o", "out.csv"]) == 0
    assert list(tmp_path.glob(".*")) == []


def test_an_untouched_file_is_not_read_again_and_a_disguised_edit_is_seen(tmp_path, monkeypatch):
    path, read = tmp_path / "a.csv", Mock(wraps=hashing.file_digest)
    monkeypatch.setattr(hashing, "file_digest", read)
    monkeypatch.setattr(hashing, "CLOCK_TICK", -1)
    path.write_text("fake")
    first, before = hashing.file_digests([path], tmp_path / "known"), path.stat()
    assert (hashing.file_digests([path], tmp_path / "known"), read.call_count) == (first, 1)
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("real")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hashing.file_digests([path], tmp_path / "known") != first


@pytest.mark.parametrize(
    "line",
    ["import words.lists", "from words.lists import A", "from words import lists", "import words"],
)
def test_code_counts_with_all_that_it_imports_and_without_its_comments(tmp_path, line):
    def digest(name, value, more=""):
        (tmp_path / name / "words").mkdir(parents=True)
        (tmp_path / name / "mine.py").write_text(f"import json, numpy\ndef f():\n    {line}")
        (tmp_path / name / "words" / "__init__.py").write_text("from . import lists" + more)
        (tmp_path / name / "words" / "lists.py").write_text("from .inner import A")
        (tmp_path / name / "words" / "inner.py").write_text(value)
        return source_digest(f"{tmp_path / name}/mine.py:f")

    plain = digest("plain", "A = 1")
    assert digest("reworded", '"""A list."""\nA = (1)  # one') == plain
    assert digest("changed", "A = 2") != plain
    assert digest("package", "A = 1", "\nlists.A = 2") != plain


def test_fits_are_cached_under_the_code_that_trains_them_and_no_other(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "corpusprep")
    script = "from corpusprep.support.code import source_digest as d;"
    script += f"print(d('corpusprep.experiments.fits', without={NOT_TRAINING}))"

    def after_editing(*names):
        for name in names:
            with (tmp_path / "corpusprep" / name).open("a") as source:
                source.write("EDITED = True\n")
        return subprocess.check_output([COMMAND[0], "-c", script], text=True).strip()

    plain = source_digest("corpusprep.experiments.fits", without=NOT_TRAINING)
    assert after_editing("support/errors.py", "corpora/dates.py", "emotion/tagger.py") == plain
    digests = [after_editing(name) for name in ("detectors/trainer.py", "curation/splits.py")]
    assert len({plain, *digests}) == 3
