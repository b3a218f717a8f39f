"""Corpora in subfolders and archives."""

import os
import shutil
import tarfile
import tempfile
from collections import Counter

import pytest
from helpers import ROOT, corpusprep, read
from isolation import works

from corpusprep.support.errors import InputError

BY_CLASS = ROOT / "tests" / "cases" / "files" / "by-class"


def save(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_reads_as_its_folder_and_leaves_nothing(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shutil.make_archive(tmp_path / "one" / "news", kind, BY_CLASS)
    for label in ("fake", "real"):
        shutil.make_archive(tmp_path / "each" / label, kind, BY_CLASS / label)
    for path in (next((tmp_path / "one").iterdir()), tmp_path / "one", tmp_path / "each"):
        assert read(path) == read(BY_CLASS)
    assert {path.name for path in tmp_path.iterdir()} == {"one", "each"}


@pytest.mark.parametrize(
    ("names", "labels", "splits"),
    [
        ("test/neg/1.txt train/pos/1.txt", ["neg", "pos"], ["test", "train"]),
        ("neg/dev/1.txt pos/train/1.txt", ["neg", "pos"], ["valid", "train"]),
        ("fake/2020/1.txt real/2021/1.txt", ["fake", "real"], [None, None]),
        ("true/1.txt true_ish/1.txt about.txt", ["true", "true_ish"], [None, None]),
        ("test/1.txt train/1.txt", [None, None], ["test", "train"]),
    ],
)
def test_what_folders_tell(tmp_path, names, labels, splits):
    records = read(save(tmp_path, names))
    assert (records["label"], records["split"]) == (labels, splits)


def test_side_folders_are_columns_and_unread_files_are_named(tmp_path, capsys):
    save(tmp_path, "a/1.txt a_title/1.txt b/1.txt b_title/2.txt b/photo.jpg")
    records = read(tmp_path, text=("title", "text"))
    assert records["text"] == ["a_title/1.txt\n\na/1.txt", "b/1.txt", "b_title/2.txt"]
    assert "b/photo.jpg" in capsys.readouterr().err


def test_a_hard_link_keeps_its_contents_and_needs_its_target(tmp_path):
    link = tarfile.TarInfo("real/1.txt")
    link.type, link.linkname = tarfile.LNKTYPE, "fake/1.txt"
    save(tmp_path, "old new")
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.add(tmp_path / "old", "fake/1.txt")
        tar.addfile(link)
        tar.add(tmp_path / "new", "fake/1.txt")
    assert read(tmp_path / "a.tar")["text"] == ["new", "old"]
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.addfile(link)
    with pytest.raises(InputError, match=r"a\.tar cannot be unpacked"):
        read(tmp_path / "a.tar")


@pytest.mark.parametrize(
    ("names", "given", "format", "mode"),
    [
        ("fake/1.txt real/1.txt", "", "table", 0o400),
        ("fake/1.txt real/1.txt", "", "table", 0o100),
        ("fake/2020/a.csv real/2020/a.csv", "*/2020/*.csv", "table", 0o000),
        ("fake/a.csv real/a.csv", "**", "table", 0o000),
        ("fake/001fake.txt legit/001legit.txt", "", "celeb", 0o400),
        ("fake/001fake.txt legit/001legit.txt", "", "celeb", 0o100),
    ],
)
def test_a_class_that_may_not_be_read_is_not_dropped(tmp_path, names, given, format, mode):
    prefix = ["unshare", "--user"] if os.geteuid() == 0 else []  # root may read anything
    if prefix and not works(prefix):
        pytest.skip("needs a user other than root")
    folder = save(tmp_path / "celebrityDataset", names)
    (folder / "fake").chmod(mode)
    arguments = [folder / given, "--format", format, "-o", tmp_path / "a.parquet", "--no-emotion"]
    said = corpusprep("annotate", *arguments, status=2, prefix=prefix)
    (folder / "fake").chmod(0o700)
    assert f"may not read the folder {folder / 'fake'}," in said


def test_errors_name_the_archive(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1\n")
    for name, message in [("a.csv", r"a\.tar/a\.csv, line 2"), ("../b.csv", "lies outside")]:
        with tarfile.open(tmp_path / "a.tar", "w") as tar:
            tar.add(tmp_path / "a.csv", name)
        with pytest.raises(InputError, match=message):
            read(tmp_path / "a.tar")
    (tmp_path / "a.zip").write_text("half")
    with pytest.raises(InputError, match=r"a\.zip cannot be unpacked"):
        read(tmp_path / "a.zip")


COAID = {"text": ("title", "content"), "date": "publish_date"}, {"fake": 953, "real": 5_022}
HORNE = {"text": ("titles", "text")}, {"fake": 123, "real": 128, "satire": 75}


@pytest.mark.parametrize(
    ("path", "options", "labels"),
    [
        ("coaid", *COAID),
        ("coaid/coaid.tar.xz", *COAID),
        ("horne2017", *HORNE),
        ("horne2017/Horne2017_FakeNewsData.zip", *HORNE),
    ],
)
def test_public_corpora_in_archives(data, path, options, labels):
    assert Counter(read(data / "other" / path, **options)["label"]) == labels


def test_public_corpora_in_compressed_tables(data):
    isot = read(data / "other" / "isot_sample", text=("title", "text"))["label"]
    assert (len(isot), set(isot)) == (2_245, {"fake", "true"})
    liar = read(data / "other" / "liar_new", text=("statement",), id="example_id")["label"]
    assert (len(liar), len(set(liar))) == (1_957, 6)
