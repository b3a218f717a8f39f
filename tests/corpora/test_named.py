import json
import shutil
from collections import Counter

import pytest
from helpers import corpusprep, read

from corpusprep.corpora import archives
from corpusprep.support.bundle import PACKAGE
from corpusprep.support.errors import InputError

LIAR_ROW = "{}.json\t{}\t{}\ttax\tharbour-master\t\t\tnone\t1\t0\t0\t2\t0\ta leaflet\n"
THREAD = "all-rnr-annotated-threads/flood-all-rnr-threads"
FILES = {
    "liar/train.tsv": LIAR_ROW.format(1, "false", '"Half a quote')
    + LIAR_ROW.format(2, "true", "b"),
    "liar/test.tsv": LIAR_ROW.format(3, "pants-fire", "c"),
    "data/Constraint_Train.csv": "id,tweet,label\n1,a,real\n",
    "data/Constraint_Test.csv": "id,tweet\n1,b\n",
    "data/english_test_with_labels.csv": "id,tweet,label\n1,b,fake\n",
    "fakeNewsDataset/fake/biz01.fake.txt": "a",
    "fakeNewsDataset/fake/._biz01.fake.txt": "\0\5",
    "fakeNewsDataset/legit/biz01.legit.txt": "b",
    "celebrityDataset/legit/007legit.txt": "c",
    "celebrityDataset/.DS_Store": "\0",
    f"{THREAD}/rumours/11/source-tweets/11.json": json.dumps({"text": "a"}),
    f"{THREAD}/rumours/11/source-tweets/._11.json": "\0",
    f"{THREAD}/rumours/11/reactions/12.json": json.dumps({"text": "a reply"}),
    f"{THREAD}/rumours/11/annotation.json": json.dumps({"misinformation": 0, "true": "1"}),
    f"{THREAD}/non-rumours/13/source-tweets/13.json": json.dumps({"text": "b"}),
    "gossipcop/fake/gossipcop-1/news content.json": json.dumps({"title": "A", "text": "a"}),
    "gossipcop/real/gossipcop-1/news content.json": json.dumps({"title": "B", "text": ""}),
    "politifact/real/politifact2/news content.json": json.dumps({"text": "c"}),
}
EXPECTED = {
    "liar": {"text": ['"Half a quote', "b", "c"], "split": ["train", "train", "test"]},
    "covid": {"id": ["train-1", "test-1"], "label": ["real", "fake"]},
    "fakenewsamt": {"label": ["fake", "real"], "group": ["biz01"] * 2, "domain": ["business"] * 2},
    "celeb": {"id": ["007legit"], "group": ["007"], "domain": [None]},
    "pheme": {
        "label": ["non-rumour", "rumour"],
        "veracity": [None, "true"],
        "group": ["flood"] * 2,
    },
    "gossipcop": {"id": ["fake-gossipcop-1", "real-gossipcop-1"], "text": ["A\n\na", "B"]},
    "politifact": {"text": ["c"]},
}


@pytest.fixture
def folder(tmp_path):
    for name, content in FILES.items():
        (tmp_path / "all" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "all" / name).write_text(content)
    return tmp_path / "all"


@pytest.mark.parametrize("name", EXPECTED)
def test_a_folder_and_its_archives_read_alike(folder, name):
    records = read(folder, name)
    assert {column: records[column] for column in EXPECTED[name]} == EXPECTED[name]
    for kind in ("zip", "bztar"):
        archive = shutil.make_archive(folder.parent / "packed", kind, folder)
        assert read(folder.parent / archive, name) == records


NEW_FORMAT = """
PATTERN = r"(?P<label>fake|real)/[^/]+[.]txt"
EXAMPLE = "fake/1.txt"

def read(members):
    for member in members:
        yield member.name, {"label": member.match["label"], "text": member.text()}
"""


def test_a_new_format_is_one_new_file(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "corpusprep")  # `python -m` takes this copy
    (tmp_path / "corpusprep/corpora/named/leaflets.py").write_text(NEW_FORMAT)
    (tmp_path / "fake").mkdir()
    (tmp_path / "fake/1.txt").write_text("Free gold")
    options = ["--format", "leaflets", "--no-emotion", "-o", "out.jsonl"]
    corpusprep("annotate", "fake", *options, cwd=tmp_path)
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert (record["label"], record["text"]) == ("fake", "Free gold")


def test_the_wrong_folder_a_cut_archive_and_a_huge_one(folder, monkeypatch):
    with pytest.raises(InputError, match=r"holds no liar corpus.*train\.tsv"):
        read(folder / "data", "liar")
    archive = folder.parent / shutil.make_archive(folder.parent / "packed", "xztar", folder)
    monkeypatch.setattr(archives, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="expands to more than"):
        read(archive, "liar")
    monkeypatch.undo()
    archive.write_bytes(archive.read_bytes()[:300])
    with pytest.raises(InputError, match="download it again"):
        read(archive, "liar")


@pytest.mark.parametrize(
    ("name", "path", "column", "counts"),
    [
        ("liar", "liar", "split", {"train": 10_269, "valid": 1_284, "test": 1_283}),
        ("covid", "covid", "split", {"train": 6_420, "valid": 2_140, "test": 2_140}),
        ("fakenewsamt", "fakeNewsDatasets/fakeNewsDataset", "label", {"fake": 240, "real": 240}),
        ("celeb", "fakeNewsDatasets", "label", {"fake": 250, "real": 250}),
        ("pheme", "pheme/pheme9.csv", "label", {"rumour": 2_402, "non-rumour": 4_023}),
        (
            "pheme",
            "pheme/pheme-rnr-dataset.tar.xz",
            "label",
            {"rumour": 1_972, "non-rumour": 3_830},
        ),
        ("gossipcop", "fakenewsnet_dataset.tar.xz", "label", {"fake": 4_907, "real": 11_472}),
        ("politifact", "fakenewsnet_dataset.tar.xz", "label", {"fake": 397, "real": 558}),
    ],
)
def test_the_real_corpora_have_their_row_counts(data, name, path, column, counts):
    assert Counter(read(data / path, name)[column]) == counts


def test_liar_saved_again_by_a_spreadsheet(tmp_path):
    row = LIAR_ROW.format(1, "false", '"A" and "B"')
    (tmp_path / "train.tsv").write_text(row)
    clean = read(tmp_path, "liar")
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in row.rstrip().split("\t")]
    for saved in ("\t".join(quoted), row.replace('"A" and "B"', quoted[2]).replace("\n", "\t\r\n")):
        (tmp_path / "train.tsv").write_text(saved)
        assert read(tmp_path, "liar") == clean
    (tmp_path / "train.tsv").write_text("A title" + "\t" * 13 + "\n" + row)
    with pytest.raises(InputError, match="line 1: not a row of LIAR"):
        read(tmp_path, "liar")
