import json

import numpy as np
import pandas as pd
import pytest
from helpers import ENGLISH, posts
from synthetic import texts

import corpusprep
from corpusprep.cli import main
from corpusprep.curation.audit import audit_corpus as audit

LABELS = np.resize(["fake", "real"], 400)
LINES = list(map(" ".join, np.random.default_rng(0).choice(ENGLISH, (400, 30))))


def saved(frame, path):
    corpusprep.annotate(frame, emotion=False).to_parquet(path)
    return path


def flagged(result):
    return {cue["name"]: cue["accuracy"] for cue in result["shortcuts"]["cues"] if cue["flagged"]}


def test_a_clean_corpus_has_no_findings(tmp_path):
    frame = pd.DataFrame({"text": LINES, "label": LABELS, "unit": range(400)})
    assert audit(saved(frame, tmp_path / "a.parquet"), {})["findings"] == []


def test_each_kind_of_shortcut_is_found(tmp_path):
    fake = LABELS == "fake"
    noise = np.random.default_rng(0).integers(1_000, size=400)
    frame = pd.DataFrame(
        {"text": texts(400, 30), "label": LABELS, "target": np.where(fake, "x", "y")}
    )
    frame["text"] += np.where(fake, ", " + "a " * 60, "\nhttps://example.org/a")
    frame[["lies", "truths"]] = np.column_stack([noise + fake, noise + ~fake])
    found = flagged(audit(saved(frame, tmp_path / "a.parquet"), {}))
    assert {"target", "the largest of lies, truths", ",", "a link", "line breaks", "words"} <= set(
        found
    )
    assert "lies" not in found


def test_leaks_and_junk_are_listed_with_their_ids(tmp_path, capsys):
    frame = posts(100).assign(text=texts(100, 60), split=["train"] * 80 + ["test"] * 20)
    frame["group"] = [*range(99), 0]
    frame.loc[90, ["text", "label"]] = frame["text"][1].upper(), "satire"
    frame.loc[91, "text"] = frame["text"][2] + " again"
    frame.loc[10:14, "text"] = "Page not found"
    frame.loc[20, "text"] = ""
    other = saved(
        pd.DataFrame({"id": ["x", "y"], "text": [frame["text"][3], "a"]}), tmp_path / "b.parquet"
    )
    main(["audit", str(saved(frame, tmp_path / "a.parquet")), "--against", str(other), "--json"])
    result = json.loads(capsys.readouterr().out)
    assert result["repeats_of_training"]["test"] == {
        "exact": ["p0-90"],
        "exact_or_near": ["p0-90", "p0-91"],
    }
    assert ["p0-1", "p0-90"] in [found["ids"] for found in result["two_labels"]]
    assert [found["ids"] for found in result["near_duplicates"]] == [["p0-2", "p0-91"]]
    assert [len(found["ids"]) for found in result["boilerplate"]] == [5]
    assert (result["blank"], result["straddling_groups"]) == (["p0-20"], ["0"])
    assert result["shared_with"] == {"b": [{"ids": ["p0-3"], "their_ids": ["x"]}]}


@pytest.mark.parametrize("text", ["", "!!!", "a"])
def test_a_corpus_of_next_to_nothing(tmp_path, text):
    frame = pd.DataFrame({"text": [text] * 4, "label": LABELS[:4]})
    assert audit(saved(frame, tmp_path / "a.parquet"), {})["labels"] == {"fake": 2, "real": 2}


def test_the_known_faults_of_the_real_corpora(data, tmp_path):
    def audited(name, path):
        output = tmp_path / f"{name}.parquet"
        main(["annotate", str(data / path), "--format", name, "-o", str(output), "--no-emotion"])
        return audit(output, {})

    assert any("largest of" in n and a > 0.42 for n, a in flagged(audited("liar", "liar")).items())
    assert flagged(audited("fakenewsamt", "fakeNewsDatasets"))[","] == pytest.approx(0.67, abs=0.02)
    covid = audited("covid", "covid")
    assert flagged(covid)["a link"] > 0.66
    assert len(covid["repeats_of_training"]["test"]["exact_or_near"]) >= 130
    junk = audited("politifact", "fakenewsnet_dataset.tar.xz")["boilerplate"]
    assert any("Need help?" in found["excerpt"] for found in junk)


def test_flipped_labels_are_found_and_random_ones_give_no_doubts():
    frame = posts(600)
    flipped = frame["label"][::30].map({"fake": "real", "real": "fake"})
    found = corpusprep.audit(frame.assign(label=flipped.combine_first(frame["label"])))[
        "label_errors"
    ]
    assert {row["id"] for row in found} <= set(frame["id"][::30])
    assert len(found) >= 17  # of 20
    assert corpusprep.audit(frame.assign(label=posts(600, 1)["label"]))["label_errors"] == []


def test_other_languages_are_counted():
    english = [f"The council says that bridge {n} will open again next week" for n in range(80)]
    spanish = [
        f"El ayuntamiento dice que el puente {n} abrirá la semana que viene" for n in range(20)
    ]
    result = corpusprep.audit(pd.DataFrame({"text": english + spanish}))
    assert result["other_languages"] == {"es": 0.2}
    assert any("other languages: 20.0%" in finding for finding in result["findings"])


def test_findings_are_ranked_have_remedies_and_spare_the_labels_origin(tmp_path):
    frame = pd.DataFrame({"text": LINES, "subject": LABELS})
    frame.loc[2, "text"] = frame["text"][0]
    for label in ("fake", "real"):
        frame[label == LABELS].to_csv(tmp_path / f"{label}.csv", index=False)
    result = corpusprep.audit(tmp_path)
    assert list(flagged(result)) == ["subject"]
    first, second = result["ranked"]
    assert (first["inflation"], second["inflation"]) == pytest.approx((0.5, 0.5 / 400))
    assert result["findings"] == [f"{f['finding']} {f['remedy']}" for f in (first, second)]


@pytest.mark.parametrize("label", ["verdict|rating", "review.0"])
def test_a_column_that_holds_the_label_among_other_things_is_no_shortcut(label):
    columns = (
        {"review": [[name] for name in LABELS]}
        if "." in label
        else {"verdict": LABELS, "rating": None}
    )
    frame = pd.DataFrame({"text": texts(400, 30), **columns})
    assert flagged(corpusprep.audit(corpusprep.annotate(frame, label=label, emotion=False))) == {}
