import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import posts, quick
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import texts

import corpusprep
from corpusprep.cli import main
from corpusprep.curation.exports.masking import mask_texts

SPLITS = ("train", "valid", "test")
LOAD = """
import datasets, json, sys
for folder in sys.argv[1:]:
    loaded = datasets.load_dataset(folder)
    spell = getattr(loaded["train"].features["label"], "int2str", str)
    rows = {s: [[r["id"], spell(r["label"]), r["text"]] for r in loaded[s]] for s in loaded}
    print(json.dumps([spell is not str, rows]))
"""


def messy(rows=200):
    frame = posts(rows).assign(text=texts(rows, 60), speaker="Odile", note="from bram@example.org")
    frame.loc[0, ["text", "label"]] = f"RT @bram: {frame['text'][1]}", frame["label"][1]
    frame.loc[2, "text"] = " "
    frame.loc[3:7, "text"] = "Page not found"
    frame.loc[8, "label"] = None
    frame.loc[[9, 10], ["text", "label"]] = [["twice told", "fake"], ["Twice told!", "real"]]
    frame.loc[11:22, ["text", "label"]] = "The mayor sold the whole park", "fake"
    frame.loc[23, "text"] = "Ask @odile_b or odile@example.org, on +44 20 7946 0958."
    return frame


def written(frame, path, *options):
    frame.to_parquet(path.with_name("in.parquet"))
    assert (
        main(
            [
                "annotate",
                str(path.with_name("in.parquet")),
                "-o",
                str(path),
                "--no-emotion",
                *options,
            ]
        )
        == 0
    )
    return path


def read(folder):
    kept = pd.concat(
        [pd.read_parquet(folder / f"{split}.parquet").assign(part=split) for split in SPLITS]
    )
    return kept, pd.read_csv(folder / "removed.csv", dtype=str)


@pytest.mark.parametrize("from_file", [True, False])
def test_every_row_is_kept_once_or_accounted_for(tmp_path, from_file):
    path = written(messy(), tmp_path / "a.parquet")
    corpus = pd.read_parquet(path)
    kept, removed = read(corpusprep.export(path if from_file else corpus, tmp_path / "out"))
    assert sorted([*kept["id"], *removed["id"]]) == sorted(corpus["id"])
    reasons = {"blank": 1, "boilerplate": 5, "unlabelled": 1, "two_labels": 2, "duplicate": 12}
    assert removed["reason"].value_counts().to_dict() == reasons
    assert removed.dropna()["kept_id"].value_counts().to_dict() == {"p0-11": 11, "p0-1": 1}
    placed = kept.merge(corpus.dropna(subset="split"), on="id")
    assert (placed["part"] == placed["split"]).all()

    row = kept.set_index("id").loc["p0-23"]
    assert row[["text", "text_norm", "speaker"]].tolist() == [
        "Ask @user or EMAIL, on PHONE.",
        "ask user or email on phone",
        "speaker_1",
    ]
    assert not {"note", "history_fake"} & set(kept.columns)
    card = (tmp_path / "out" / "README.md").read_text()
    assert "not anonymity" in card and f"| test | {(kept['part'] == 'test').sum()} |" in card
    assert "boilerplate: 5" in card and "Page not found" not in card


def test_columns_are_kept_and_masks_lifted_on_request(tmp_path):
    path = written(messy().assign(tags=[["@bram"]] * 200), tmp_path / "a.parquet")
    command = ["export", str(path), "-o", str(tmp_path / "out"), "--keep", "Note", "--keep", "tags"]
    assert main(command) == 0
    assert read(tmp_path / "out")[0][["note", "tags"]].iloc[0].tolist() == [
        "from EMAIL",
        '["@user"]',
    ]
    assert main([*command, "--no-mask"]) == 0
    kept = read(tmp_path / "out")[0].merge(messy(), on="id")
    assert kept["text_x"].equals(kept["text_y"]) and set(kept["speaker_x"]) == {"Odile"}


def test_own_splits_stay_less_the_rows_that_leak(tmp_path):
    frame = posts(60).assign(text=texts(60, 40), group=range(60))
    frame["split"] = ["train"] * 40 + ["valid"] * 10 + ["test"] * 9 + [None]
    frame.loc[0, ["text", "label"]] = frame.loc[55, ["text", "label"]]
    frame.loc[[1, 2, 41], "group"] = 56, 45, 57
    kept, removed = read(corpusprep.export(frame, tmp_path / "out"))
    assert removed.fillna("").to_numpy().tolist() == [
        ["p0-0", "duplicate", "p0-55"],
        ["p0-1", "group", ""],
        ["p0-2", "group", ""],
        ["p0-41", "group", ""],
        ["p0-59", "no_split", ""],
    ]
    assert kept.merge(frame, on="id").eval("part == split").all()


@settings(quick, max_examples=25)
@given(st.integers(0, 30), st.booleans(), st.integers(0, 9))
def test_no_group_or_duplicate_is_in_two_files(tmp_path_factory, groups, labelled, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("export")
    frame = posts(39).assign(text=rng.choice(texts(30, 20), 39))
    frame["group"] = rng.integers(groups, size=39) if groups > 1 else None
    frame["label"] = frame["text"].str.len() % 2 if labelled else None
    kept, removed = read(corpusprep.export(written(frame, folder / "a.parquet"), folder / "out"))
    assert len(kept) + len(removed) == 39
    assert sorted(kept["text"]) == sorted(set(frame["text"]))
    assert groups < 2 or kept.groupby("group")["part"].nunique().max() == 1


def test_a_corpus_without_labels_keeps_its_stories_whole(tmp_path):
    rng, words = np.random.default_rng(0), np.array(texts(1, 9_000)[0].split())
    told = [
        " ".join([*words[5 * (n % 20) : 5 * (n % 20) + 5], *rng.choice(words, 5)])
        for n in range(400)
    ]
    frame = pd.DataFrame({"id": range(400), "text": told})
    kept, _ = read(corpusprep.export(written(frame, tmp_path / "a.parquet"), tmp_path / "out"))
    assert kept.groupby(kept["id"].astype(int) % 20)["part"].nunique().max() == 1
    assert kept["part"].value_counts().to_dict() == {"train": 280, "test": 80, "valid": 40}


@pytest.mark.parametrize("names", [("fake", "no: #"), ("-1", "1")])
def test_the_datasets_library_loads_every_format(tmp_path, names):
    frame = posts().replace({"fake": names[0], "real": names[1]}).assign(date="2020-03-25")
    frame.loc[0, "text"] = "NA"
    corpus = corpusprep.annotate(frame, tagger=corpusprep.TaggerSettings(embeddings=True))
    folders = [
        corpusprep.export(corpus, tmp_path / to, to=to) for to in ("parquet", "csv", "jsonl")
    ]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": str(tmp_path / "cache")}
    output = subprocess.check_output([sys.executable, "-c", LOAD, *folders], env=offline, text=True)
    expected = {
        name: corpus.loc[corpus["split"] == split, ["id", "label", "text"]].to_numpy().tolist()
        for name, split in zip(("train", "validation", "test"), SPLITS, strict=True)
    }
    assert list(map(json.loads, output.splitlines())) == [
        [True, expected],
        [names[0] == "fake", expected],
        [True, expected],
    ]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("@a @b_c, .@d hi@", "@user @user, .@user hi@"),
        ("RT@zoë.b: (@x)", "RT@user: (@user)"),
        ("@a@social.example said", "@user said"),
        ("<a href='x'>@<span>bram</span></a>", "@user"),
        ("Mail j.o+x@mail.example.co.uk.", "Mail EMAIL."),
        ("see twitter.com/bram/status/1 or /u/bram", "see twitter.com/user or /u/user"),
        ("(202) 555-0143, 202.555.0143, 1-800-555-0143", "PHONE, PHONE, PHONE"),
        ("+49 (30) 1234567 or 020 7946 0958; tel:2025550143", "PHONE or PHONE; tel:PHONE"),
        ("t.me/s/bram, facebook.com/people/B-Okoro/1.", "t.me/user, facebook.com/user."),
        ("_@bram_ @b-o.bsky.social b.o'koro@x.org", "_@user @user EMAIL"),
        ("(202)-555-0143x12 202–555–0143/202-555-0144", "PHONE PHONE/PHONE"),
        ("0044 20 7946 0958, Phone=2025550143,2025550144", "PHONE, Phone=PHONE,PHONE"),
        ("+10 000 000 votes of 8000000000", None),
        ("On 2020-03-25, 1,234,567 of 7000000 paid $2000000000 at 10:30 @ 5%", None),
        ("01/02/2024, 03-25-2020 12:00, 1990-2000, 3.14159265358", None),
    ],
)
def test_masks(text, masked):
    assert mask_texts(pa.chunked_array([[text, None]])).to_pylist() == [masked or text, None]


def test_a_lone_group_stays_whole_and_groups_of_one_label_give_files_of_both(tmp_path):
    frame = posts(400).assign(group=["thread"] * 20 + [None] * 380)
    kept, _ = read(corpusprep.export(frame, tmp_path / "lone"))
    assert kept.dropna(subset="group")["part"].nunique() == 1
    frame["group"] = frame["label"] + (frame.index % 3).astype(str)
    kept, _ = read(corpusprep.export(frame, tmp_path / "pure"))
    assert kept.groupby("part")["label"].nunique().tolist() == [2, 2, 2]
    assert kept.groupby("group")["part"].nunique().max() == 1


def test_a_frame_keeps_its_annotators_columns_and_bare_handles_are_one_text(tmp_path):
    def echo(docs):
        return pa.table({"id": docs["id"], "echo": docs["text"]})

    frame = posts()
    frame.loc[:9, "text"] = [f"@name{n}" for n in range(10)]
    corpus = corpusprep.annotate(frame, emotion=False, annotators=[echo])
    assert (read(corpusprep.export(corpus, tmp_path / "out"))[0]["echo"] == "@user").sum() == 1


def test_nothing_of_the_users_is_replaced(tmp_path, capsys):
    path = written(posts(), tmp_path / "a.parquet")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "train.csv").write_text("mine")
    for arguments in (["-o", tmp_path], ["-o", tmp_path / "mine"], ["-o", path]):
        assert main(["export", str(path), *map(str, arguments)]) == 2
        assert "would be lost" in capsys.readouterr().err
    assert main(["export", str(path), "-o", str(tmp_path / "out"), "--keep", "nope"]) == 2


def test_the_workflow_writes_what_the_command_does(demo, tmp_path):
    corpusprep.export(demo / "corpora" / "statements.parquet", tmp_path / "out")
    for path in (tmp_path / "out").iterdir():
        assert path.read_bytes() == (demo / "exports" / "statements" / path.name).read_bytes()
