import numpy as np
import pandas as pd
import pytest
import torch
from helpers import corpusprep
from safetensors.torch import save_file

from corpusprep.corpora.source import Source
from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.training import news, student
from corpusprep.emotion.training.card import unseen_test_rows
from corpusprep.emotion.training.loop import checkpoint_path
from corpusprep.emotion.training.publish import calibrate
from corpusprep.emotion.training.sources import balanced_sample, read_sources
from corpusprep.emotion.training.supervised import known_label_loss
from corpusprep.emotion.training.teacher import TEACHERS
from corpusprep.support.checkpoints import trained_weights
from corpusprep.support.errors import InputError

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
}


@pytest.fixture
def labelled(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    return read_sources(tmp_path)


def test_labels_map_unknowns_stay_unknown_and_held_out_texts_stay_out(labelled):
    rows = labelled.set_index("text")
    marks = rows[list(PLUTCHIK)].map(lambda value: "?" if np.isnan(value) else str(int(value)))
    assert marks.sum(axis=1).to_dict() == {
        "Held out": "00001000",
        "For tuning": "00000100",
        "Mixed": "?0010000",
        "Annoying": "10?00000",
        "Yes, of course!": "00001001",
        "Two pages.": "00000000",
        "Scary": "0??1000?",
    }
    assert list(rows["split"][:3]) == ["test", "valid", "train"]


def test_the_pool_marks_news_and_has_no_held_out_text(labelled, tmp_path):
    labelled.to_parquet(tmp_path / "labelled")
    corpora = {}
    for name in news.LEADS:
        lines = f"text,split\n{name} one,train\n{name} two,test\nHeld out!,train\n"
        (tmp_path / f"{name}.csv").write_text(lines)
        corpora[name] = Source(path=tmp_path / f"{name}.csv")
    news.gather_texts(tmp_path / "labelled", corpora, tmp_path / "pool")
    marks = pd.read_parquet(tmp_path / "pool").set_index("text")["news"]
    assert marks[["Mixed", "pheme one", "liar one", "Annoying"]].tolist() == [1, 1, 0, 0]
    assert not {"Held out!", "Held out", "For tuning", "pheme two"} & set(marks.index)
    with pytest.raises(InputError, match=r"this run has liar\. Use"):
        news.gather_texts(tmp_path / "labelled", {"liar": corpora["liar"]}, tmp_path / "pool")


def test_a_test_row_that_training_all_but_saw_is_not_scored():
    rows = pd.DataFrame({"text": ["Why?", "why?!", "How?"], "split": ["train", "test", "test"]})
    assert unseen_test_rows(rows)["text"].tolist() == ["How?"]


def test_a_changed_input_has_another_checkpoint(tmp_path):
    def path(content):
        (tmp_path / "input").write_text(content)
        return checkpoint_path(tmp_path / "output", tmp_path / "input")

    assert path("a") == path("a") != path("b")


def test_the_workflow_plans_both_teachers_and_the_student(tmp_path):
    (tmp_path / "emotion").mkdir()
    (tmp_path / "a.csv").write_text("text\na\n")
    (tmp_path / "config.yaml").write_text("corpora: {a: {path: a.csv}}")
    planned = corpusprep("run", "--", "-n", "train_tagger", cwd=tmp_path)
    for rule in (*(f"ask_{name}_teacher" for name in TEACHERS), "teach_news", "score_tagger"):
        assert f"rule {rule}:" in planned


def test_an_unknown_label_has_no_gradient():
    logits = torch.ones(1, 3, requires_grad=True)
    known_label_loss(logits, torch.tensor([[1.0, torch.nan, 0.0]])).backward()
    assert logits.grad.sign().tolist() == [[-1, 0, 1]]


def test_sampling_favours_rare_emotions():
    rows = pd.DataFrame(0.0, range(1_000), PLUTCHIK).assign(source="a", joy=1.0)
    rows.loc[:19, "trust"] = 1.0
    assert balanced_sample(rows, {"a": 100})["trust"].sum() >= 15


def test_news_texts_are_taught_the_mean_of_both_teachers(tmp_path, monkeypatch):
    pool = pd.DataFrame(
        {"text": ["lol", "Dam bursts", "ok", "Team wins"], "news": [False, True] * 2}
    )
    pool.to_parquet(tmp_path / "texts")
    valid = pd.DataFrame(np.eye(8), columns=PLUTCHIK).assign(dominant=PLUTCHIK, text="a")
    valid.assign(source="a", split="valid").to_parquet(tmp_path / "labelled")
    save_file({"logits": torch.eye(8)[:4]}, tmp_path / "general")
    save_file({"logits": torch.eye(8)[6:]}, tmp_path / "news")
    torch.manual_seed(0)
    save_file(trained_weights(student.Student(hint_size=2)), tmp_path / "weights")
    monkeypatch.setattr(student, "NEWS_EPOCHS", 30)

    names = ("labelled", "texts", "general", "news", "weights", "output")
    student.teach_news(*(tmp_path / name for name in names), "cpu")
    taught = student.load_student(tmp_path / "output")
    logits = taught.infer(taught.tokenize(["Dam bursts", "Team wins"]))[0]
    np.testing.assert_allclose(logits, (np.eye(8)[[1, 3]] + np.eye(8)[6:]) / 2, atol=0.1)


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5_000, 8))
    labels = rng.random(logits.shape) < 1 / (1 + np.exp(1 - 2 * logits))
    slopes, intercepts = calibrate(
        pd.DataFrame(labels, columns=PLUTCHIK).assign(source="xed"), logits
    )
    assert (slopes.mean(), intercepts.mean()) == pytest.approx((2, -1), abs=0.1)
