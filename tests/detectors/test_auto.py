"""`model: auto`: its arithmetic, its choices and its adaptation."""

import numpy as np
import pandas as pd
import pytest
from helpers import documents, posts, train
from sklearn.kernel_ridge import KernelRidge
from synthetic import WORDS

import corpusprep
from corpusprep.detectors import kernels, sizing
from corpusprep.detectors.adaptation import adapt
from corpusprep.detectors.variant import resolve
from corpusprep.experiments.variants import expand
from corpusprep.features.texts import Texts


@pytest.fixture(scope="module")
def auto(tiny_model):
    return {"model": "auto", "backbone": tiny_model()}


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    points, targets = rng.normal(size=(2, 40, 6)).astype(np.float32) / 3
    return points, targets[:, :2], rng.uniform(0.2, 1, 40).astype(np.float32)


def test_the_closed_form_equals_refitting_without_each_group(problem):
    points, targets, penalties = problem
    units = np.random.default_rng(1).integers(20, size=40)
    errors = kernels.left_out_errors(kernels.gram(points), targets, penalties, units)
    for unit in set(units):
        held = units == unit
        model = KernelRidge(1).fit(points[~held], targets[~held], 1 / penalties[~held])
        expected = targets[held] - model.predict(points[held])
        np.testing.assert_allclose(errors[held], expected, atol=1e-4)


def test_the_solver_finds_the_model_that_was_tuned(problem):
    points, targets, penalties = problem
    near = kernels.nearness(points, points)
    features, factor = kernels.whiten(near.copy(), points)
    blocks, weights = {"linear": points, "near": features}, {"linear": 0.7, "near": 0.3}
    solved = kernels.solve(blocks, weights, targets, penalties)
    ours = points @ solved["linear"] + near @ kernels.unwhiten(solved["near"], factor)
    kernel = 0.7 * points @ points.T + 0.3 * near
    exact = KernelRidge(1, kernel="precomputed").fit(kernel, targets, 1 / penalties)
    np.testing.assert_allclose(ours, exact.predict(kernel), atol=0.01)


def test_a_larger_corpus_gets_fewer_tokens_and_then_fewer_layers(auto, monkeypatch, capsys):
    monkeypatch.setattr(sizing, "CPU_WORK", 1_000)

    def size(rows, device="cpu", **settings):
        docs = pd.DataFrame({"text": ["word " * 1_000] * rows, "corpus": "a"})
        variant = sizing.settle(resolve(auto | settings), Texts(docs, device), None)
        return variant.layers, variant.max_tokens, variant.int8

    assert size(100) == (None, 512, True)
    assert "3 layers read up to 512 tokens of 100 texts in about 1 min" in capsys.readouterr().err
    assert [size(600), size(2_000)] == [(None, 256, True), (2, 128, True)]
    assert size(2_000, "cuda") == (None, 512, False)
    assert size(2_000, layers=1, max_tokens=99, int8=False) == (1, 99, False)


def test_the_baselines_beside_it_read_what_it_reads():
    sweeps = expand({"model": ["auto", "svm", "cnn"]}, [0])
    assert [sweep.variant.input for sweep in sweeps] == ["masked", "masked", "normalized"]


def test_fit_defaults_to_it_and_takes_columns(tiny_model):
    frame = posts(200).assign(text=posts(200, seed=1)["text"])
    middling = np.where(frame["label"] == "fake", 50, np.resize([1, 5_000, 5_000], 200))
    frame["shares"] = middling  # no straight line tells these labels apart
    detector = corpusprep.fit(frame[:150], backbone=tiny_model(), features="shares")
    assert detector.variant.model == "auto"
    predicted = corpusprep.predict(detector, frame[150:])
    assert (predicted["predicted"] == frame["label"][150:]).mean() > 0.95


def test_it_trains_on_the_validation_rows_that_we_drew_but_not_on_given_ones(auto):
    def shares(frame):
        result = corpusprep.evaluate(frame, seeds=1, **auto)
        return result.predictions["p_fake"], result.validation

    frame = posts(300)
    frame["split"] = np.resize(["train", "train", "train", "valid", "test"], 300)
    ranks = []
    for split in ("valid", "train"):
        given = frame if split == "valid" else frame.replace({"valid": "train"})
        before, validation = shares(given)
        rows = given["id"].isin(validation["id"][:3])
        after = shares(given.assign(text=given["text"].mask(rows, given["text"] + " baba")))[0]
        ranks.append(before.rank().equals(after.rank()))
    assert ranks == [True, False]


@pytest.mark.parametrize("share", [0.1, 0.2, 0.5, 0.85])
def test_adapting_sharpens_a_weak_detector_and_keeps_the_targets_shares(share):
    rng = np.random.default_rng(0)
    labels = (rng.random(1_200) < share).astype(int)
    states = (rng.normal(size=(1_200, 30)) + labels[:, None] * 0.7 + 3).astype(np.float32)
    logits = np.column_stack([np.zeros(1_200), 2 * labels - 1 + rng.normal(size=1_200) * 0.8])
    weights, biases = adapt(states[:600], logits[:600])
    before, after = (
        s[600:].argmax(axis=1) for s in (logits, logits / 2 + states @ weights + biases)
    )
    assert abs(after.mean() - share) < 0.15
    assert (after == labels[600:]).mean() > (before == labels[600:]).mean() - 0.02
    assert share != 0.5 or (after == labels[600:]).mean() > 0.93


@pytest.mark.parametrize("share", [0.02, 0.05])
def test_adapting_leaves_a_class_rare_that_is_clearly_so(share):
    rng = np.random.default_rng(0)
    labels = (rng.random(1_000) < share).astype(int)
    states = (rng.normal(size=(1_000, 30)) + labels[:, None]).astype(np.float32)
    logits = np.column_stack([np.zeros(1_000), 2 * labels - 1 + rng.normal(size=1_000) * 0.3])
    weights, biases = adapt(states, logits)
    assert ((logits / 2 + states @ weights + biases).argmax(axis=1) == labels).mean() > 0.995


def test_it_learns_where_each_class_is_one_group(auto):
    frame = posts(200).assign(group=lambda rows: "desk " + rows["label"])
    shares = corpusprep.predict(corpusprep.fit(frame, **auto), posts(40, seed=1))["p_fake"]
    assert ((shares > 0.5) == (posts(40, seed=1)["label"] == "fake")).all()
    assert (shares - 0.5).abs().min() > 0.2


def test_unlabelled_rows_are_not_read(auto, capsys):
    frame = posts(400).assign(label=lambda rows: rows["label"].where(rows.index % 4 == 0))
    result = corpusprep.evaluate(frame, seeds=1, **auto)
    assert "of 100 texts" in capsys.readouterr().err
    assert result.metrics["accuracy"].item() > 0.9
    assert set(result.fits["left_out_unlabelled"]) == {300}
    assert set(result.predictions["id"]) == set(frame["id"][::4])


@pytest.mark.parametrize("kind", ["xlnet", "funnel"])
def test_a_backbone_without_plain_layers_is_refused(tiny_model, kind):
    with pytest.raises(corpusprep.InputError, match="nor serve `model: auto`"):
        corpusprep.fit(posts(40), backbone=tiny_model(kind))


def test_an_adapted_detector_reads_no_target_label_and_still_serves_its_source(auto, tmp_path):
    source, target = posts(300), posts(300, seed=1)
    target["text"] += " " + " ".join(WORDS[90:99])
    adapted, fold, predicted = train(documents(source, target), adapt=True, **auto)
    relabelled = documents(source, target.assign(label="fake"))
    pd.testing.assert_frame_equal(train(relabelled, adapt=True, **auto)[2], predicted)

    adapted.save(tmp_path / "model")
    plain, tested = train(documents(source, target), **auto)[0], target.iloc[fold.test - 300]
    for rows, is_same in ((posts(50, seed=2), True), (tested, False)):
        ours, theirs = (corpusprep.predict(d, rows)["p_fake"] for d in (tmp_path / "model", plain))
        assert np.allclose(ours, theirs, atol=1e-4) == is_same
    np.testing.assert_allclose(ours, predicted["p_fake"], atol=1e-4)
