from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import documents, posts, train
from synthetic import WORDS
from threadpoolctl import threadpool_limits

import corpusprep
from corpusprep.corpora.source import LIAR_COUNTS
from corpusprep.curation.splits import make_folds
from corpusprep.detectors import trainer
from corpusprep.detectors.auxiliary import auxiliary_targets
from corpusprep.detectors.saved import save
from corpusprep.detectors.variant import resolve
from corpusprep.emotion.labels import EKMAN
from corpusprep.experiments.variants import expand
from corpusprep.features.indirect import SpeakerRecord
from corpusprep.features.texts import Texts, split_words


def accuracy(docs, **settings):
    _, fold, predicted = train(docs, **settings)
    return (predicted["predicted"] == docs["label"].iloc[fold.test].to_numpy()).mean()


@pytest.fixture(scope="module")
def frame():
    return posts(600).assign(speaker=np.resize(list("abcdefg"), 600))


@pytest.fixture(scope="module")
def docs(frame):
    return documents(frame)


def test_a_blend_is_the_geometric_mean_of_its_parts(docs, frame, tiny_model, tmp_path):
    settings = {"backbone": tiny_model(), "trainable": "none", "input": "masked", "epochs": 2}
    fitted, fold, blended = train(docs, model="transformer", blend=0.75, **settings)
    parts = [train(docs, model=m, **settings) for m in ("transformer", "logreg")]
    odds = [
        detector.temperature * np.log(p["p_fake"] / p["p_real"])
        for detector, _, p in [(fitted, fold, blended), *parts]
    ]
    np.testing.assert_allclose(odds[0], 0.25 * odds[1] + 0.75 * odds[2], atol=1e-4)
    save(fitted, tmp_path / "model")
    again = corpusprep.predict(tmp_path / "model", frame.iloc[fold.test])
    np.testing.assert_allclose(again["p_fake"], blended["p_fake"], atol=1e-3)


def test_masked_input_hides_links_and_layout_under_either_protocol():
    texts = Texts(pd.DataFrame({"text": [" See\n\n(https://t.co/A) now! ", ""]}), "cpu")

    def words(**settings):
        reading = resolve(settings).reading
        return split_words(texts.read(reading), reading, 9)

    masked = [["see", "(", "url", "now", "!"], []]
    assert words(input="masked", protocol="published") == words(input="raw") == masked
    assert "https" in words(input="raw", protocol="published")[0]


def test_adaptation_recovers_what_a_shift_takes_away():
    """Only real news has a sign-off in the source, but every text has it in the target."""
    source, target, sign_off = posts(400), posts(400, seed=1), " " + " ".join(WORDS[90:95])
    source.loc[source["label"] == "real", "text"] += sign_off
    target["text"] += sign_off
    docs = documents(source, target)
    assert accuracy(docs, model="lstm", epochs=20, batch_size=16) < 0.6
    assert (
        accuracy(docs, model="lstm", epochs=20, batch_size=16, adapt=True, adversary_weight=0.5)
        > 0.9
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "mlp_capsnet", "trainable": "none", "aux": "clusters"},
        {"model": "cnn", "aux": "shuffled", "class_weights": True, "input": "raw"},
        {"model": "svm", "protocol": "published"},
        {"model": "auto"},
        {"model": "mlp_transformer", "trainable": "none", "layers": 2, "blend": 0.5},
    ],
)
def test_test_labels_change_no_prediction(docs, tiny_model, settings):
    settings = {**settings, "backbone": tiny_model(), "cluster_backbone": tiny_model(), "epochs": 2}
    _, fold, before = train(docs, **settings)
    changed = docs.copy()
    changed.loc[fold.test, "label"] = "a label that training never saw"
    pd.testing.assert_frame_equal(train(changed, fold, **settings)[2], before)
    changed.loc[fold.train[:20], "label"] = "fake"
    assert not train(changed, fold, **settings)[2].equals(before)


@pytest.mark.parametrize("splits", [None, ["train", "valid", "test"]])
def test_target_labels_change_no_prediction(frame, tiny_model, splits):
    target = posts(90, seed=1).assign(speaker="a", **({"split": splits * 30} if splits else {}))
    settings = {"model": "mlp_capsnet", "backbone": tiny_model(), "trainable": 1, "epochs": 2}
    before, after = (
        train(documents(frame, rows), adapt=True, aux="ekman", **settings)[2]
        for rows in (target, target.assign(label="fake"))
    )
    pd.testing.assert_frame_equal(after, before)


def test_a_frozen_backbone_adapts_to_a_shift_without_the_targets_labels(tiny_model, tmp_path):
    source, target = posts(400), posts(400, seed=1)
    target["text"] += " " + " ".join(WORDS[90:99])
    settings = {"model": "transformer", "backbone": tiny_model(), "trainable": "none"}
    adapted = {**settings, "adapt": True, "self_training": True}
    docs = documents(source, target)
    fitted, fold, predicted = train(docs, **adapted)
    assert accuracy(docs, **adapted) > accuracy(docs, **settings) + 0.05
    assert not train(docs, **settings, adapt=True)[2].equals(predicted)
    relabelled = documents(source, target.assign(label="fake"))
    pd.testing.assert_frame_equal(train(relabelled, **adapted)[2], predicted)

    reworded = docs.copy()
    reworded.loc[fold.test, "text_norm"] = "baba"
    states = train(reworded, fold, **adapted)[0].featurizers["states"]
    assert states.save() == fitted.featurizers["states"].save()

    # The saved detector knows the target's texts, whatever their columns are called.
    save(fitted, tmp_path / "model")
    new = target.iloc[fold.test - len(source)].assign(target=0)
    again = corpusprep.predict(tmp_path / "model", new)
    np.testing.assert_allclose(again["p_fake"], predicted["p_fake"], atol=1e-3)


def test_history_reaches_the_model_and_a_stranger_has_none(tiny_model, tmp_path):
    frame = posts(300).assign(
        text=posts(300, seed=2)["text"], speaker=lambda f: "desk " + f["label"]
    )
    settings = {"model": "mlp_capsnet", "backbone": tiny_model(), "trainable": "none"}
    save(train(documents(frame), branches="no_capsules", **settings)[0], tmp_path / "model")
    speakers = ["desk fake", "desk real", "stranger", None, "desk fake"]
    new = pd.DataFrame({"text": ["baba"] * 4 + [" "], "speaker": speakers})
    shares = corpusprep.predict(tmp_path / "model", new)["p_fake"]
    assert shares[0] > 0.7 > 0.3 > shares[1]
    assert shares[2] == pytest.approx(shares[3])
    assert np.isnan(shares[4])


def test_xcapsnet_chooses_by_length(docs, frame, tiny_model):
    settings = {"model": "xcapsnet", "backbone": tiny_model(), "trainable": "none", "epochs": 1}
    long = documents(frame.assign(text=frame["text"] * 4))
    chosen = [train(rows, **settings)[0].variant.model for rows in (docs, long)]
    assert chosen == ["mlp_capsnet", "dcnn_capsnet"]


def test_a_killed_fit_resumes_to_the_same_predictions(docs, tmp_path, monkeypatch):
    unbroken = train(docs, epochs=4)[2]
    assert not train(docs, epochs=4, seed=1)[2].equals(unbroken)
    run_epoch, epochs = trainer._Trainer.run_epoch, []

    def dying(self, epoch, seed):
        epochs.append(epoch)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        run_epoch(self, epoch, seed)

    monkeypatch.setattr(trainer._Trainer, "run_epoch", dying)
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(docs, epochs=4, checkpoint=tmp_path / "state")
    pd.testing.assert_frame_equal(train(docs, epochs=4, checkpoint=tmp_path / "state")[2], unbroken)
    assert epochs == [0, 1, 2, 2, 3]


def test_training_stops_early_but_never_before_the_reversal_is_strong():
    noise = posts(300).assign(text=posts(300, seed=2)["text"])
    stopped = train(documents(noise), model="cnn", epochs=40, batch_size=8)[0]
    assert stopped.estimator.epochs_run < 20
    adapted = train(documents(noise, posts(seed=1)), model="cnn", epochs=20, adapt=True)[0]
    assert adapted.estimator.best_epoch >= 10


def test_the_auxiliary_loss_teaches_its_head_and_moves_the_shared_layers(frame):
    said = np.where(frame["text"].str.contains("|".join(WORDS[2:8])), "fear", "joy")
    docs = documents(frame).assign(ekman=said)
    settings = {"model": "cnn", "aux": "ekman", "aux_weight": 0.5, "epochs": 6, "batch_size": 16}
    fitted, fold, predicted = train(docs, **settings)
    batch = fitted.transform(Texts(docs, "cpu")).batch(fold.test, "cpu")
    network = fitted.estimator.network
    guesses = network.heads["aux"](network(batch)).argmax(dim=1)
    assert (np.array(EKMAN)[guesses] == said[fold.test]).mean() > 0.9
    assert not train(docs.assign(ekman="joy"), **settings)[2].equals(predicted)


def test_auxiliary_targets(docs):
    docs = docs.assign(domain=np.resize(["a", "b", None], 600), emotion_anger=0.3, emotion_joy=0.1)
    docs[[f"emotion_{e}" for e in ("disgust", "fear", "sadness", "surprise")]] = 0.0
    fold = make_folds(docs, resolve({"train": "a"}).design)[0]

    def targets(**settings):
        return auxiliary_targets(Texts(docs, "cpu"), resolve({"train": "a", **settings}), fold, 0)

    ekman, shuffled = targets(aux="ekman")[fold.train], targets(aux="shuffled")[fold.train]
    assert (ekman.sum(axis=0) == shuffled.sum(axis=0)).all()
    assert (ekman == shuffled).all(axis=1).mean() < 0.5
    assert targets(aux="plutchik").shape == (600, 8)
    assert targets(aux="ekman", soft_targets=True)[0] == pytest.approx([0.75, 0, 0, 0.25, 0, 0])
    assert targets(aux="domain")[:3].tolist() == [[1, 0], [0, 1], [0, 0]]


def test_lists_multiply_and_idle_keys_collapse():
    values = {"train": ["a"], "model": ["svm", "lstm"], "aux": ["none", "ekman"]}
    values["dropout"] = [0, 0.5]
    sweeps = expand({**values, "aux_weight": [0.2, 0.5], "routing": [1, 2], "epochs": [5]}, [0])
    assert {sweep.variant.name: len(sweep.tuned) for sweep in sweeps} == {
        "a-svm-strict": 1,
        "a-lstm-epochs=5-strict": 1,
        "a-lstm-ekman-epochs=5-strict": 2,
    }


def test_liars_counts_become_shares_of_their_total(docs):
    rows = docs[:2].assign(**dict(zip(LIAR_COUNTS, [[1, 0], [3, 0], 0, 0, 0], strict=True)))
    record = SpeakerRecord(adds_shipped_shares=True)
    record.shipped_counts = {"": [0.0] * 5}
    assert record.numbers(rows)[:, -5:].tolist() == [[0.25, 0.75, 0, 0, 0], [0] * 5]


@pytest.mark.parametrize(("model", "features"), [("mlp_capsnet", 12), ("mlp_transformer", 17)])
def test_a_row_without_liars_counts_takes_its_speakers(
    frame, tiny_model, model, features, tmp_path
):
    counted = frame.assign(**{name: frame["speaker"].map(ord) - 96 for name in LIAR_COUNTS})
    settings = {"model": model, "backbone": tiny_model(), "protocol": "published"}
    fitted, fold, predicted = train(documents(counted), trainable="none", epochs=1, **settings)
    save(fitted, tmp_path / "model")
    again = corpusprep.predict(tmp_path / "model", frame.iloc[fold.test])
    assert fitted.estimator.network.shape.features == features
    np.testing.assert_allclose(again["p_fake"], predicted["p_fake"], atol=1e-5)


def test_logistic_regression_is_the_same_on_any_number_of_threads():
    # BLAS shares out only vectors of over 10,000 numbers.
    words = ["".join(letters) for letters in product("bdgkmnprst", "aeiou", "bdgkmnprst", "aeiou")]
    frame = posts(4_000, words=words)
    docs = documents(frame.assign(label=np.resize(list("abcdef"), len(frame))))
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            results.append(train(docs, model="logreg", protocol="published")[2])
    pd.testing.assert_frame_equal(*results, check_exact=True)
