import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from helpers import ROOT, documents, posts, train
from synthetic import save_classifier

from corpusprep.annotation.reading import save_stamped_records
from corpusprep.cli import main
from corpusprep.config import parse_config, read_yaml
from corpusprep.runner.plan import Plan
from corpusprep.support.errors import InputError

CORPORA = "corpora: {a: {path: a.csv}, b: {path: b.csv}}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts().to_csv("a.csv", index=False)
    posts().assign(label="rumour").to_csv("b.csv", index=False)


def plan(path, text=None):
    if text:
        path.write_text(text)
    made = Plan(read_yaml(path), path, starting=True)
    made.lock.file.release()
    made.check()
    return made


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("corpus: {}", "corpus: unknown key. Did you mean 'corpora'"),
        ("corpora: {a: {path: a.csv, lable: x}}", "corpora.a.lable: .* Did you mean 'label'"),
        ("corpora: {a: {text: x}}", "corpora.a.path is missing"),
        ("corpora: {a: {path: aa.csv}}", "aa.csv does not exist.* Valid: a.csv, b.csv"),
        ("corpora: {a: {path: a.csv, text: body}}", "no column 'body'.* Valid: id, text, label"),
        ("corpora: {a: {path: a.csv, format: lair}}", "Did you mean 'liar'"),
        ("corpora: {a: {path: a.csv, positive: 1}}", "no label '1'. Valid: fake, real"),
        ("corpora: {a: {path: a.csv}, a: {path: b.csv}}", "'a' is given twice"),
        ("corpora: [", "not valid YAML"),
        (CORPORA + "tagger: {modle: x}", "tagger.modle: .* Did you mean 'model'"),
        (CORPORA + "annotators: {mine: gone.py:f}", "no Python file or module 'gone.py'"),
        (CORPORA + "experiments: {e: {train: a, epoch: 3}}", "Did you mean 'epochs'"),
        (CORPORA + "experiments: {e: {train: a, model: [cnn, ltsm]}}", "Did you mean 'lstm'"),
        (CORPORA + "experiments: {e: {train: c}}", "no corpus 'c'. Valid: a, b"),
        (CORPORA + "experiments: {e: {train: b}}", "needs two labels"),
        (CORPORA + "experiments: {e: {train: a, test: b}}", "Map them onto one set"),
        (CORPORA + "experiments: {e: {train: a, adapt: true}}", "needs a target"),
        (CORPORA + "experiments: {e: {train: a, self_training: true}}", "add `adapt: true`"),
        (
            CORPORA + "experiments: {e: {train: a, model: transformer, layers: 2, trainable: 2}}",
            "is 2 of 2 layers",
        ),
        (CORPORA + "experiments: {e: {train: a, aux: domain}}", "needs domains"),
        (CORPORA + "experiments: {e: {train: a, input: emotions}}", "lstm reads text"),
        (CORPORA + "tagger: false\nexperiments: {e: {train: a, aux: ekman}}", "needs emotions"),
        (
            CORPORA
            + "experiments: {e: {train: a, test: b, adapt: true, aux: ekman, aux_weight: .8}}",
            "sum must be below 1",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named_with_what_would_be_valid(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path / "c.yaml", text)


@pytest.mark.parametrize("split", ["valid", "test"])
def test_splits_that_spell_a_label_differently_are_refused(tmp_path, split):
    frame = posts().assign(split=["train", "valid", "test"] * 40)
    frame.loc[(frame["split"] == split) & (frame["label"] == "fake"), "label"] = "false"
    frame.to_csv("a.csv", index=False)
    message = rf"train split of a .*'fake'.* the {split} split .*'false'.* Map them"
    with pytest.raises(InputError, match=message):
        plan(tmp_path / "c.yaml", CORPORA + "experiments: {e: {train: a}}")
    with pytest.raises(InputError, match=message):  # a corpus too long for the plan to see whole
        train(documents(frame), model="svm")


@pytest.mark.parametrize(
    "path", ["corpora/a.parquet", "metrics.csv", "exhibits/tables/a.csv", "predictions/old.parquet"]
)
def test_a_run_neither_overwrites_nor_moves_its_input(tmp_path, path):
    given = tmp_path / "results" / path
    given.parent.mkdir(parents=True)
    frame = posts().assign(train="a", test="a", protocol="strict")  # like our own scores
    frame.to_csv(given) if given.suffix == ".csv" else frame.to_parquet(given)
    with pytest.raises(InputError, match="would be lost"):
        plan(tmp_path / "c.yaml", f"corpora: {{a: {{path: results/{path}}}}}")
    assert given.exists()


def test_a_users_own_tagger_folder_is_left_alone(tmp_path):
    (tmp_path / "tagger").mkdir()
    (tmp_path / "tagger" / "notes.txt").touch()
    with pytest.raises(InputError, match="holds files of yours"):
        plan(tmp_path / "c.yaml", CORPORA + "results: .")


def test_an_input_that_changes_after_the_plan_is_not_stamped_as_planned(tmp_path):
    made = plan(tmp_path / "c.yaml", CORPORA)
    stamp = made.source_stamp("a")
    posts(10).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="changed during this run"):
        save_stamped_records(made.sources["a"], stamp, made.works["a"].records)


def test_plutchik_is_refused_up_front_if_the_tagger_lacks_trust(tmp_path):
    save_classifier(tmp_path / "six", labels=["anger", "joy"])
    text = CORPORA + "tagger: six\nexperiments: {e: {train: a, aux: %s}}"
    assert plan(tmp_path / "c.yaml", text % "ekman").tagger.model == str(tmp_path / "six")
    with pytest.raises(InputError, match="lacks trust or anticipation"):
        plan(tmp_path / "c.yaml", text % "plutchik")


def test_yaml_booleans_and_numbers_are_labels(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_text("corpora: {a: {path: a.csv, labels: {true: real, no: fake, 2: 0}}}")
    labels = parse_config(read_yaml(path), path).corpora["a"].labels
    assert labels == {"true": "real", "no": "fake", "2": "0"}


@pytest.mark.parametrize("name", ["standard", "best", "replication", "paper"])
def test_the_presets_are_valid(name):
    path = ROOT / "workflow" / "presets" / f"{name}.yaml"
    config = parse_config(read_yaml(path), path)
    sweeps = [sweep for experiment in config.experiments.values() for sweep in experiment.sweeps()]
    used = {corpus for sweep in sweeps for corpus in sweep.variant.design.corpora}
    assert used == set(config.corpora)
    trained_on = {corpus for sweep in sweeps for corpus in sweep.variant.design.sources}
    assert len(used) == 7
    assert used - trained_on == ({"gossipcop"} if name == "replication" else set())


def test_init_proposes_the_columns_and_its_config_runs(tmp_path, capsys):
    frame = posts().rename(columns={"text": "Post body", "label": "Verdict"})
    frame = frame.assign(
        id=1, Headline=frame.index.map("News {}".format), author="a desk", date="01/02/2024"
    )
    (tmp_path / "my posts.csv").write_text("Exported today\n" + frame.to_csv(sep=";", index=False))
    assert main(["init", "my posts.csv"]) == 0
    source = plan(tmp_path / "config.yaml").sources["my_posts"]
    assert (source.text, source.label, source.speaker) == (
        ("Headline", "Post body"),
        "Verdict",
        "author",
    )
    assert (source.id, source.date) == ("", "")
    assert "6 variants, 90 fits" in capsys.readouterr().err
    assert main(["init"]) == 2


@pytest.fixture
def server(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_downloads_are_counted_and_what_cannot_be_had_is_left_out(tmp_path, server, capsys):
    corpora = {
        "whole": {"url": f"{server}/a.csv", "rows": 120, "terms": "For research only."},
        "short": {"url": f"{server}/b.csv", "rows": 121},
        "gone": {"url": f"{server}/gone.csv"},
        "private": {"terms": "Ask its authors."},
    }
    config = {
        "corpora": {n: {"path": f"{n}.csv", "optional": True, **c} for n, c in corpora.items()},
        "experiments": {"e": {"train": ["whole", "gone"]}},
    }
    made = plan(tmp_path / "c.yaml", yaml.safe_dump(config))
    assert list(made.sources) == ["whole"]
    assert [sweep.variant.train for sweep in made.experiments["e"]] == ["whole"]
    said = capsys.readouterr().err
    for words in ("For research only.", "120 rows, where 121", "404", "Ask its authors."):
        assert words in said
    (tmp_path / "a.csv").unlink()
    assert plan(tmp_path / "c.yaml").sources == made.sources
