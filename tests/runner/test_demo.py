import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, corpusprep
from sklearn.metrics import accuracy_score

import corpusprep as api
from corpusprep.detectors.registry import MODELS
from corpusprep.detectors.saved import load

METRICS = "experiment variant train test protocol model backbone aux adapt seed n_test accuracy"
METRICS += " precision recall f1 macro_f1 majority_accuracy aux_weight routing"
CORPORA = {"statements": {}, "articles": {"text": ["title", "body"]}}


def test_it_touches_every_family_and_its_metrics_follow_from_its_predictions(demo):
    metrics = pd.read_csv(demo / "metrics.csv")
    assert list(metrics.columns[:19]) == METRICS.split()
    assert {MODELS[name].featurizers for name in metrics["model"]} >= {
        (),
        ("terms",),
        ("words",),
        ("sentences",),
        ("states",),
        MODELS["xcapsnet"].featurizers,
    }
    for row in metrics.itertuples():
        saved = pd.read_parquet(demo / "predictions" / f"{row.experiment}.parquet")
        saved = saved[(saved["variant"] == row.variant) & (saved["seed"] == row.seed)]
        assert saved["id"].nunique() == len(saved) == row.n_test
        assert accuracy_score(saved["label"], saved["predicted"]) == pytest.approx(row.accuracy)
        assert row.majority_accuracy == saved["label"].value_counts().max() / len(saved)


def test_validation_chooses_among_the_tuned_values(demo):
    fits = pd.read_csv(demo / "fits.csv")
    trials = fits.groupby(["experiment", "variant", "seed", "fold"])
    assert (trials["chosen"].sum() == 1).all()
    assert trials.size().max() == 2
    assert (fits["valid_macro_f1"] == trials["valid_macro_f1"].transform("max"))[
        fits["chosen"]
    ].all()


def test_every_saved_model_reproduces_its_fits_predictions(demo):
    folders = sorted(demo.glob("models/*/[!.]*"))
    assert len(folders) == pd.read_csv(demo / "metrics.csv")["variant"].nunique()
    for folder in folders:
        saved = pd.read_parquet(demo / "predictions" / f"{folder.parent.name}.parquet")
        saved = saved.query("variant == @folder.name and seed == 0 and fold == 0")
        name = saved["test"].iloc[0]
        frame = pd.read_csv(ROOT / "workflow" / "demo" / f"{name}.csv").drop(columns="label")
        again = api.predict(folder, frame, **CORPORA[name]).set_index("id").loc[saved["id"]]
        np.testing.assert_allclose(again["p_fake"], saved["p_fake"], atol=1e-4, err_msg=folder.name)


def test_predict_from_the_command_line(demo, tmp_path):
    (tmp_path / "new.csv").write_text("Body;views\nThey are hiding the truth!;7\n;8\n")
    model = demo / "models" / "transfer" / "statements-to-articles-svm-strict"
    arguments = [tmp_path / "new.csv", "--text", "body", "-o", tmp_path / "out.csv"]
    corpusprep("predict", model, *arguments)
    result = pd.read_csv(tmp_path / "out.csv")
    assert (result["predicted"].fillna("").tolist(), list(result["views"])) == (
        ["fake", ""],
        [7, 8],
    )
    assert "Give a folder such as" in corpusprep("predict", model.parent, *arguments, status=2)


def test_a_second_run_does_nothing(demo):
    assert "Nothing to be done" in corpusprep("run", "--preset", "demo", "--results", demo)


def test_plain_snakemake_runs_a_users_config_without_the_demos_corpora(tmp_path):
    (tmp_path / "a.csv").write_text("text\na\n")
    (tmp_path / "mine.yaml").write_text("corpora: {mine: {path: a.csv}}")
    command = [sys.executable, "-m", "snakemake", "-n", "--directory", tmp_path]

    def planned(*arguments):
        return subprocess.check_output([*command, *arguments], cwd=ROOT, text=True)

    assert "results/corpora/statements.parquet" in planned()
    mine = planned("--configfile", tmp_path / "mine.yaml")
    assert "results/corpora/mine.parquet" in mine
    assert "statements" not in mine


def test_the_paper_preset_plans_its_fits(data, tmp_path):
    output = corpusprep(
        "run", "--preset", "paper", "--data", data, "--results", tmp_path, "--", "-np"
    )
    assert "Planned: 7 corpora" in output
    commands = [line for line in output.splitlines() if "corpusprep.runner.step" in line]
    assert 1_000 < max(map(len, commands)) < 100_000  # Linux allows an argument 131,072 bytes


def test_each_tasks_best_is_trained_anew_and_carries_its_scores(demo):
    best = pd.read_csv(demo / "best.csv").set_index("variant")
    folders = {path.name: load(path, "cpu") for path in demo.glob("best/[!.]*")}
    assert set(folders) == {"articles", "statements", "statements-to-articles"}
    texts = pd.read_csv(ROOT / "workflow" / "demo" / "statements.csv")[:20]
    for detector in folders.values():
        scores = detector.held_out
        assert scores["macro_f1"] == best["macro_f1"][scores["variant"]]
        first_fold = demo / "models" / scores["experiment"] / scores["variant"]
        ours, earlier = (api.predict(model, texts)["p_fake"] for model in (detector, first_fold))
        assert not ours.equals(earlier)


def test_a_folder_of_the_users_called_best_is_not_replaced(tmp_path):
    (tmp_path / "best").mkdir()
    (tmp_path / "best" / "notes.txt").write_text("mine")
    said = corpusprep("run", "--preset", "demo", "--results", tmp_path, status=2)
    assert "holds files of yours" in said
