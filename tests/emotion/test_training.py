import lzma

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import corpusprep
from safetensors.torch import save_file

from corpusprep import TaggerSettings
from corpusprep.corpora.source import Source
from corpusprep.emotion.assemble import assemble
from corpusprep.emotion.labels import PLUTCHIK, TAGS
from corpusprep.emotion.tagger import Tagger
from corpusprep.emotion.training import pool, sources, student
from corpusprep.emotion.training.card import unseen_test_rows
from corpusprep.emotion.training.loop import checkpoint_path
from corpusprep.emotion.training.publish import calibrate, publish
from corpusprep.emotion.training.sources import balanced_sample, read_sources
from corpusprep.emotion.training.teacher import TEACHERS, known_label_loss
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import digest

HEADLINES = "id\theadline\tdominant_emotion\tother_emotions\n"
HEADLINES += "a1\tHeld out\tpride\tnone\na4\tFor tuning\tguilt\tnone\naf\tMixed\tfear\tannoyance\n"
FILES = {
    "goodnewseveryone/gne-release-v1.0.tsv": HEADLINES,
    "goemotions/labels.txt": "annoyance\nneutral",
    "goemotions/train.tsv": "held out\t1\tx\nAnnoying\t0\ty\n",
    "goemotions/dev.tsv": "",
    "goemotions/test.tsv": "",
    "xed/en-annotated.tsv": "Yes , of course !\t8, 5\n!\t1\n",
    "xed/neu_en.txt": "9\tTwo pages.\n",
    "brighter/train.csv": "id,text,anger,fear,joy,sadness,surprise\n1,Scary,0,1,0,0,0\n",
    "brighter/dev.csv": "id,text,anger,fear,joy,sadness,surprise\n",
    "covidemo/covidemo.csv.xz": f"split,text,{','.join(PLUTCHIK)}\ntest,Day 14,0,0,0,0,0,0,0,0\n",
    "crowdflower/crowdflower.csv.xz": "text,emotion\nOh no,worry\n",
    "headlines.tsv.xz": "source\ttext\na\tRates stay\na\tDam bursts\na\tDAY 14\n",
    "posts.tsv.xz": "source\ttext\na\t@user held out http\na\tWhat a night\n",
}


@pytest.fixture
def labelled(tmp_path, monkeypatch):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pack = lzma.compress if name.endswith(".xz") else bytes
        (tmp_path / name).write_bytes(pack(content.encode()))
    (tmp_path / "plain.csv").write_text(f"digest,neutral\n{digest('Rates stay')},1\n")
    monkeypatch.setattr(sources, "PLAIN_HEADLINES", tmp_path / "plain.csv")
    return read_sources(tmp_path, tmp_path)


def test_labels_map_unknowns_stay_unknown_and_held_out_texts_stay_out(labelled):
    rows = labelled.set_index("text")
    marks = rows[list(TAGS)].map(lambda value: "?" if np.isnan(value) else str(int(value)))
    assert marks.sum(axis=1).to_dict() == {
        "Held out": "00001000?",
        "For tuning": "00000100?",
        "Mixed": "?0010000?",
        "Annoying": "10?000000",
        "Yes, of course!": "000010010",
        "Two pages.": "000000001",
        "Scary": "0??1000?0",
        "Day 14": "000000001",
        "Oh no": "0???0?0?0",
        "Rates stay": "????????1",
    }
    assert list(rows["split"][:3]) == ["test", "valid", "train"]


def test_the_pool_has_no_held_out_text(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "SPLICED", {"goodnewseveryone": 3})
    labelled.to_parquet(tmp_path / "labelled")
    corpora = {}
    for name in pool.LEADS:
        lines = f"text,split\n{name} one,train\n{name} two,test\nHeld out!,train\n"
        (tmp_path / f"{name}.csv").write_text(lines)
        corpora[name] = Source(path=tmp_path / f"{name}.csv")
    pool.gather_texts(tmp_path / "labelled", tmp_path, corpora, tmp_path / "pool")
    texts = set(pd.read_parquet(tmp_path / "pool")["text"])
    assert {"Mixed", "pheme one", "Annoying", "Dam bursts", "What a night"} <= texts
    assert not {"Held out!", "For tuning", "pheme two", "DAY 14", "@user held out http"} & texts
    with pytest.raises(InputError, match=r"this run has liar\. Use"):
        pool.gather_texts(
            tmp_path / "labelled", tmp_path, {"liar": corpora["liar"]}, tmp_path / "pool"
        )


def test_a_test_row_that_training_all_but_saw_is_not_scored():
    rows = pd.DataFrame({"text": ["Why?", "why?!", "How?"], "split": ["train", "test", "test"]})
    assert unseen_test_rows(rows)["text"].tolist() == ["How?"]


def test_a_changed_input_has_another_checkpoint(tmp_path):
    def path(content):
        (tmp_path / "input").write_text(content)
        return checkpoint_path(tmp_path / "output", student.__name__, tmp_path / "input")

    assert path("a") == path("a") != path("b")


def test_the_workflow_plans_both_teachers_and_the_student(tmp_path):
    (tmp_path / "emotion").mkdir()
    (tmp_path / "unlabelled").mkdir()
    (tmp_path / "a.csv").write_text("text\na\n")
    (tmp_path / "config.yaml").write_text("corpora: {a: {path: a.csv}}")
    planned = corpusprep("run", "--", "-n", "train_tagger", cwd=tmp_path)
    for rule in (
        *(f"ask_{name}_teacher" for name in TEACHERS),
        "train_student_2",
        "score_tagger_3",
    ):
        assert f"rule {rule}:" in planned


def test_an_unknown_label_has_no_gradient():
    logits = torch.ones(1, 3, requires_grad=True)
    known_label_loss(logits, torch.tensor([[1.0, torch.nan, 0.0]])).backward()
    assert logits.grad.sign().tolist() == [[-1, 0, 1]]


def test_sampling_favours_rare_emotions():
    rows = pd.DataFrame(0.0, range(1_000), TAGS).assign(source="a", joy=1.0)
    rows.loc[:19, "trust"] = 1.0
    assert balanced_sample(rows, {"a": 100})["trust"].sum() >= 15


def test_the_student_learns_both_teachers_and_ships_as_it_was_trained(tmp_path, monkeypatch):
    lines = ["Dam bursts", "The team wins at last"]
    pd.DataFrame({"text": lines}).to_parquet(tmp_path / "texts")
    valid = pd.DataFrame(np.eye(9), columns=TAGS).assign(dominant=[*PLUTCHIK, None], text="a")
    valid.assign(source="xed", split="valid").to_parquet(tmp_path / "labelled")
    for name, logits in {"mpnet": torch.eye(9)[:2], "roberta": torch.eye(9)[7:]}.items():
        save_file({"logits": logits, "embeddings": torch.eye(2)}, tmp_path / name)
    monkeypatch.setattr(student, "EPOCHS", 40)
    monkeypatch.setattr(student.loop, "CHECKPOINTS", 1)

    names = ("labelled", "texts", "mpnet", "roberta", "student")
    student.train_student(*(tmp_path / name for name in names), "cpu", layers=2)
    taught = student.load_student(tmp_path / "student")
    logits = taught.infer(taught.tokenize(lines))[0]
    np.testing.assert_allclose(logits, (np.eye(9)[:2] + np.eye(9)[7:]) / 2, atol=0.15)

    unchanged = (torch.ones(9), torch.zeros(9))
    monkeypatch.setattr(f"{publish.__module__}.calibrate", lambda *_: unchanged)
    publish(tmp_path / "labelled", tmp_path / "student", tmp_path / "weights")
    assemble(tmp_path / "tagger", weights=tmp_path / "weights")
    for int8 in (True, False):
        shipped = Tagger(TaggerSettings(str(tmp_path / "tagger"), int8=int8), "cpu")
        np.testing.assert_allclose(
            shipped.probabilities(lines), 1 / (1 + np.exp(-logits)), atol=0.01
        )


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5_000, 9))
    labels = rng.random(logits.shape) < 1 / (1 + np.exp(1 - 2 * logits))
    slopes, intercepts = calibrate(pd.DataFrame(labels, columns=TAGS).assign(source="xed"), logits)
    assert (slopes.mean(), intercepts.mean()) == pytest.approx((2, -1), abs=0.1)
