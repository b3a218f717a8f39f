"""What users stored with a release opens, whole, in every later version.

The archives are made by make_archive.py with the release itself, and are never made again.
"""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corpusprep
from corpusprep.cli import main
from corpusprep.config import parse_config, read_yaml
from corpusprep.corpora.store import read_provenance
from corpusprep.curation.audit import audit_corpus as audit
from corpusprep.runner.plan import Plan

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = shutil.copytree(HERE / "project", tmp_path_factory.mktemp("released") / "project")
    with tarfile.open(HERE / "3629bbc.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_every_saved_detector_predicts_what_it_did(project):
    texts = pd.read_parquet(project / "stored" / "texts.parquet")
    folders = sorted(project.glob("stored/detectors/*/"))
    assert len(folders) == 31
    for folder in folders:
        then, now = pd.read_parquet(f"{folder}.parquet"), corpusprep.predict(folder, texts)
        shares = list(then.filter(regex="^p_"))
        # Frozen states are kept in half precision, whose last bit differs between processors.
        # So does an emotion's, and that can take a text across one of the trees' cuts.
        tolerance = 1e-2 if "gbdt-input=emotions" in folder.name else 1e-3
        np.testing.assert_allclose(now[shares], then[shares], atol=tolerance, err_msg=folder.name)
        assert (now["predicted"] == then["predicted"]).mean() > 0.95, folder.name


def test_a_corpus_is_audited_and_is_read_as_input(project, tmp_path):
    path = project / "stored" / "corpora" / "statements.parquet"
    assert read_provenance(path)["format_version"] == 1
    result = audit(path, {"articles": path.with_name("articles.parquet")})
    assert (result["rows"], result["labels"]) == (200, {"fake": 100, "real": 100})
    assert main(["annotate", str(path), "-o", str(tmp_path / "a.parquet"), "--no-emotion"]) == 0
    then, now = pd.read_parquet(path), pd.read_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(now[then.columns], then)


def test_the_config_plans_the_same_variants(project, monkeypatch):
    monkeypatch.chdir(project)
    path = project / "config.yaml"
    names = set()
    for protocol in ("strict", "published"):
        plan = Plan(read_yaml(path) | {"protocol": protocol}, path)
        plan.check()
        names |= {sweep.variant.name for sweep in plan.sweeps}
    assert names == {folder.name for folder in project.glob("stored/detectors/*/")}


def test_the_config_has_every_released_key(project):
    config = parse_config(read_yaml(project / "config.yaml"), project / "config.yaml")
    experiment_keys = {key for e in config.experiments.values() for key in e.model_fields_set}
    sections = [config, config.tagger, config.corpora["statements"]]
    assert [len(section.model_fields_set) for section in sections] == [9, 6, 18]
    assert len(experiment_keys) == 26
