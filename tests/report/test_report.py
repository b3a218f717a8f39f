import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa
import pytest
from helpers import ROOT, posts

import corpusprep
from corpusprep.cli import main
from corpusprep.corpora.write import write_csv
from corpusprep.curation.audit import write_audit
from corpusprep.detectors.variant import resolve
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.report.answers import answers, difference, verdict
from corpusprep.report.exhibits import Table
from corpusprep.report.page import write_report
from corpusprep.report.papers import beside_papers
from corpusprep.report.projection import project
from corpusprep.report.results import load_corpus, load_outcomes

HOSTILE = '=1+1 </script><img src=x onerror="console.error(1)"> $\\input{x}$ 100%'


def browse(page, folder):
    """Return the page as Chromium drew it, what it logged to the console, and what it requested."""
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium on PATH")
    options = "--headless --disable-quic --no-first-run --disable-background-networking"
    options += " --disable-component-update --disable-sync --enable-unsafe-swiftshader"
    options += " --enable-logging=stderr --virtual-time-budget=5000 --dump-dom"
    options += " --no-sandbox" * (os.geteuid() == 0)
    files = [f"--user-data-dir={folder / 'profile'}", f"--log-net-log={folder / 'net.json'}"]
    # No name resolves, so a request is logged but never leaves the machine.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = [browser, *options.split(), *files, offline, page.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    hints = re.compile("GL Driver Message|Canvas2D: Multiple readback")  # on speed, not errors
    console = [
        line for line in done.stderr.splitlines() if ":CONSOLE" in line and not hints.search(line)
    ]
    events = [
        event.get("params", {}) for event in json.loads((folder / "net.json").read_text())["events"]
    ]
    # The browser's own requests have no page as their initiator.
    requests = [e["url"] for e in events if e.get("initiator", "not an origin") != "not an origin"]
    return done.stdout, console, requests


def test_the_browser_check_can_fail(tmp_path):
    (tmp_path / "page.html").write_text('<img src="http://page.invalid/a.png"><script>a.b</script>')
    _, console, requests = browse(tmp_path / "page.html", tmp_path)
    assert "a is not defined" in console[0]
    assert requests == ["http://page.invalid/a.png"]


def test_the_demos_report_draws_offline_and_without_errors(demo, tmp_path):
    drawn, console, requests = browse(demo / "report.html", tmp_path)
    assert (console, requests) == ([], [])
    assert drawn.count('<div class="gl-container"><div id="scene"') == 2
    assert 'class="no-webgl"' not in drawn
    assert (
        drawn.count('<img src="data:image/svg+xml')
        == len(
            list(demo.glob("exhibits/figures/[!e]*.svg"))
            + list(demo.glob("exhibits/figures/emotions*.svg"))
        )
        > 6
    )
    assert (demo / "report.html").stat().st_size < 15e6


def test_the_answers_come_from_the_results(demo):
    outcomes = load_outcomes(demo, [path.stem for path in demo.glob("predictions/*")])
    best, emotion, adaptation, *_ = answers([load_corpus(demo, "statements")], outcomes)
    metrics = pd.read_csv(demo / "metrics.csv").query("train == test == 'statements'")
    pick = (
        metrics.groupby("variant")[["valid_macro_f1", "macro_f1"]]
        .mean()
        .nlargest(1, "valid_macro_f1")
    )
    assert f"Test macro-F1 {pick['macro_f1'].item():.3f}" in dict(best.details)["statements"]
    assert "Against shuffled labels" in emotion.summary
    assert "Against cluster labels: not run." in emotion.summary
    assert re.search(r"no adaptation: [a-z ()]+, [+−]\d+\.\d \(.* to .*\)", adaptation.summary)


def test_an_unclear_verdict_says_why_or_what_it_could_have_seen():
    row = SimpleNamespace(verdict="unclear", caveat=None, macro_f1_detectable=0.042)
    assert verdict(row) == "unclear (could show 4.2 points)"
    row.caveat = "at chance"
    assert verdict(row) == "unclear (at chance)"


def test_on_noise_no_detector_is_called_better():
    noise = ROOT / "tests" / "cases" / "files" / "noise.csv"
    (row,) = corpusprep.evaluate(noise, model=["svm", "lstm"]).comparisons.itertuples()
    assert row.macro_f1_gain > 0.02  # by guessing the rare class more often
    assert (row.treatment_beats_chance, verdict(row)) == (False, "unclear (at chance)")


def test_the_papers_figure_stands_only_beside_what_it_can_be_compared_with():
    def table(rows, **settings):
        corpus = SimpleNamespace(
            name="p", rows=rows, provenance={"settings": {"format": "pheme", "labels": {}}}
        )
        variant = resolve({"train": "p", "aux": "ekman", "protocol": "published", **settings})
        ours = pd.DataFrame([variant.columns() | {"accuracy": 0.5}])
        return [t.frame for t in beside_papers([corpus], SimpleNamespace(variants=ours))]

    shown = ["Paper", "Ours, published", "Remark"]
    assert table(6_425)[0][shown].to_numpy().tolist() == [[0.88, 0.5, ""]]
    assert table(5_802) == table(6_425, protocol="strict") == []
    (remark,) = table(6_425, model="mlp_transformer", aux="none", blend=0.5)[0]["Remark"]
    assert remark.startswith("theirs is ") and remark.endswith("ours is blended with TF-IDF")


def test_a_corpus_alone_gets_a_report_and_its_text_stays_text(tmp_path):
    frame = posts(30)
    frame.loc[:5, ["text", "label"]] = HOSTILE
    frame.assign(domain=HOSTILE).to_csv(tmp_path / "in.csv", index=False)
    corpus = tmp_path / "corpora" / "a.parquet"
    main(["annotate", str(tmp_path / "in.csv"), "-o", str(corpus)])
    write_audit(corpus, {}, tmp_path / "audits" / "a.json")
    project(corpus, TaggerSettings(), tmp_path / "points.json")
    page = tmp_path / "report.html"
    write_report(
        tmp_path,
        ["a"],
        [],
        {"a": tmp_path / "points.json"},
        {HOSTILE: 1},
        page,
        tmp_path / "exhibits",
    )
    assert "<img src=x" not in page.read_text()
    assert "&lt;/script&gt;&lt;img src=x" in page.read_text()
    assert browse(page, tmp_path)[1:] == ([], [])


def test_tables_are_safe_in_latex_and_in_a_spreadsheet(tmp_path):
    (tmp_path / "tables").mkdir()
    Table("t", "", pd.DataFrame({"a_b": ["=1 & \\input{x} 5% <b>"]})).save(tmp_path)
    latex = (tmp_path / "tables" / "t.tex").read_text()
    assert r"=1 \& \textbackslash{}input\{x\} 5\% \textless{}b\textgreater{} \\" in latex
    assert r"a\_b" in latex
    assert "'=1 &" in (tmp_path / "tables" / "t.csv").read_text()


def test_a_gain_in_a_table_gets_no_apostrophe(tmp_path):
    (tmp_path / "tables").mkdir()
    gain = difference(SimpleNamespace(macro_f1_gain=0.026, macro_f1_low=-0.004, macro_f1_high=0.05))
    Table("t", "", pd.DataFrame({"Gain": [gain], "-1": ["-1"]})).save(tmp_path)
    saved = (tmp_path / "tables" / "t.csv").read_text("utf-8-sig")
    assert saved == "Gain,-1\n+2.6 (−0.4 to +5.0),-1\n"


def test_control_characters_are_spelt_out_in_figures_tables_and_the_page(tmp_path):
    frame = posts(30).replace({"fake": "fa\x01ke", "real": "re\0al\uffff"})
    frame.assign(group="\x1b[0m").to_parquet(tmp_path / "in.parquet")
    corpus, page = tmp_path / "corpora" / "a.parquet", tmp_path / "report.html"
    main(["annotate", str(tmp_path / "in.parquet"), "-o", str(corpus), "--no-emotion"])
    write_audit(corpus, {}, tmp_path / "audits" / "a.json")
    write_report(tmp_path, ["a"], [], {}, {}, page, tmp_path / "exhibits")
    for name in ("sentiment-a", "clouds-a"):
        figure = ElementTree.parse(tmp_path / "exhibits" / "figures" / f"{name}.svg")
        assert {r"fa\x01ke", r"re\x00al\uffff"} <= set(figure.getroot().itertext())
    latex = (tmp_path / "exhibits" / "tables" / "statistics-a.tex").read_text()
    assert r"fa\textbackslash{}x01ke" in latex
    assert r"<td>fa\x01ke</td>" in page.read_text()
    assert not set("\0\x01\x1b\uffff") & set(latex + page.read_text())


@pytest.mark.parametrize("label", ["-1", "+x", "'=x"])
def test_names_come_back_from_the_score_tables_as_they_were(demo, tmp_path, label):
    shutil.copytree(demo / "predictions", tmp_path / "predictions")
    for name in ("metrics", "fits", "comparisons"):
        table = pd.read_csv(demo / f"{name}.csv").assign(positive=label)
        write_csv([pa.Table.from_pandas(table)], tmp_path / f"{name}.csv")
    outcomes = load_outcomes(tmp_path, [next(demo.glob("predictions/*.parquet")).stem])
    assert set(outcomes.variants["positive"]) == {label}
