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
from helpers import ROOT, english_posts, posts

import corpusprep
from corpusprep.cli import main
from corpusprep.corpora.write import write_csv
from corpusprep.curation.audit import write_audit
from corpusprep.detectors.variant import resolve
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.report.answers import answers, verdict, winners
from corpusprep.report.corpus_exhibits import describe
from corpusprep.report.emotion_exhibits import breakdown, describe_emotions
from corpusprep.report.exhibits import Table
from corpusprep.report.page import write_report
from corpusprep.report.papers import beside_papers
from corpusprep.report.projection import project
from corpusprep.report.results import SavedCorpus, load_outcomes
from corpusprep.report.trust import judge_best
from corpusprep.support.files import write_json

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
    figures = {path.name for path in demo.glob("exhibits/figures/*.svg")}
    shown = set(re.findall(r'download="([^"]+\.svg)"', drawn))
    assert shown == {name for name in figures if not name.startswith("embeddings-")}
    assert len(shown) > 20
    assert (demo / "report.html").stat().st_size < 15e6


def test_the_answers_come_from_the_results(demo):
    outcomes = load_outcomes(demo, [path.stem for path in demo.glob("predictions/*")])
    emotion, adaptation, *_ = answers(outcomes)
    assert "Against shuffled labels: unclear" in emotion.details
    assert "Against cluster labels: not run." in emotion.details
    assert re.search(r"not adapting: [+−]\d+\.\d points \(.* to .*\)", adaptation.sentence)
    assert len(set(outcomes.names.values())) > 20 and "=" not in "".join(outcomes.names.values())

    winner = next(found for found in winners(outcomes, demo) if found.task == "statements")
    fits = pd.read_csv(demo / "fits.csv").query("variant == @winner.variant and seed == 0")
    assert f"of {fits.query('chosen')['n_test'].sum()} held-out texts" in winner.sentence
    confusion = pd.read_csv(demo / "exhibits/tables/confusion-statements-strict.csv", index_col=0)
    assert confusion.sum(axis=None) == fits.query("chosen")["n_test"].sum()


def test_groups_are_said_to_be_held_out_only_where_there_are_some():
    def split_by(frame, **settings):
        return corpusprep.evaluate(frame, model="svm", seeds=1, **settings).fits["split_by"][0]

    alone = corpusprep.annotate(posts(), emotion=False, stories=False)
    assert split_by(alone) == "Duplicates are held out together."
    assert split_by(alone, protocol="published") == "The test rows are drawn at random."
    assert split_by(posts().assign(group=[*"abc"] * 40)).startswith("Each of its 3 groups")


def test_a_shortcut_near_the_best_score_is_named(tmp_path):
    cues = [{"kind": "column", "name": "site", "accuracy": 0.99, "flagged": True}]
    cues += [{"kind": "token", "name": ".", "accuracy": 0.94, "flagged": True}]
    write_json({"shortcuts": {"cues": cues}}, tmp_path / "audits" / "a.json")
    best = {"train": "a", "test": "a", "protocol": "strict", "features": None, "beats_chance": True}
    best |= {"accuracy": 0.97, "accuracy_low": 0.95, "majority_accuracy": 0.84, "is_control": False}

    def reasons(**changes):
        return judge_best(SimpleNamespace(**best | changes), tmp_path).reasons

    assert reasons() == reasons(train="b") == reasons(test="a+a", features="it")
    assert reasons() == ['A shortcut, ".", alone scores 94%.']
    assert reasons(features="site") == ["A shortcut, column site, alone scores 99%."]
    assert reasons(accuracy=0.999) == []


def test_unlabelled_rows_are_no_class_and_a_mask_is_no_word(tmp_path):
    frame = english_posts(60).assign(text=lambda f: f["text"] + " URL wonderful")
    frame.loc[:19, "label"] = None
    corpus = SavedCorpus("a", tmp_path, corpusprep.annotate(frame), 60, {}, corpusprep.audit(frame))
    exhibits = [*describe(corpus), *describe_emotions(corpus)]
    tables = {one.name: one.frame for one in exhibits if isinstance(one, Table)}
    assert tables["emotions-a"].groupby("Label")["Texts"].first().sum() == 40
    assert set(tables["words-a"]["Word"]) == {"baba", "babe", "wonderful"}


def test_an_emotions_interval_is_wilsons_and_widens_where_stories_feel_alike():
    docs = pd.DataFrame(
        {"ekman": ["fear"] * 20 + ["joy"] * 180, "label": ["a"] * 100 + ["b"] * 100}
    )

    def fear(stories):
        return breakdown(docs.assign(story_cluster=stories), docs["label"], "ekman").iloc[0]

    alone, tens = fear(docs.index), fear(docs.index // 10)
    assert alone["Share":].tolist() == pytest.approx([0.2, 0.1334, 0.2888, 0.9273], abs=1e-3)
    assert tens["Share low":"Share high"].tolist() == pytest.approx([0.0567, 0.5098], abs=1e-3)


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
        outcomes = SimpleNamespace(variants=ours, names={variant.name: ""})
        return [table.frame for table in beside_papers([corpus], outcomes)]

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
        None,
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


def test_a_csv_cell_holds_one_number_and_latex_aligns_them(tmp_path):
    (tmp_path / "tables").mkdir()
    frame = pd.DataFrame({"Gain": [2.64], "Gain low": [-0.4], "Gain high": [5.0], "Settings": "x"})
    Table("t", "", frame, decimals=1).save(tmp_path)
    saved = (tmp_path / "tables" / "t.csv").read_text("utf-8-sig")
    assert saved == "Gain,Gain low,Gain high,Settings\n2.64,-0.4,5.0,x\n"
    latex = (tmp_path / "tables" / "t.tex").read_text()
    assert "{tabular}{rl}" in latex and r"2.6 & ($-$0.4 to 5.0) \\" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_every_table_compiles(demo, tmp_path):
    shutil.copytree(demo / "exhibits" / "tables", tmp_path / "tables")
    characters = [chr(code) for code in [*range(0x250), *range(0x2010, 0x2030), 0x4E2D, 0x1F600]]
    Table("odd", "", pd.DataFrame({HOSTILE: characters})).save(tmp_path)
    inputs = [rf"\input{{tables/{path.name}}}\par" for path in tmp_path.glob("tables/*.tex")]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text("\n".join([start, *inputs, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1_000:]


def test_control_characters_are_spelt_out_in_figures_tables_and_the_page(tmp_path):
    frame = posts(30).replace({"fake": "fa\x01ke", "real": "re\0al\uffff"})
    frame.assign(group="\x1b[0m").to_parquet(tmp_path / "in.parquet")
    corpus, page = tmp_path / "corpora" / "a.parquet", tmp_path / "report.html"
    main(["annotate", str(tmp_path / "in.parquet"), "-o", str(corpus), "--no-emotion"])
    write_audit(corpus, {}, tmp_path / "audits" / "a.json")
    write_report(tmp_path, ["a"], [], {}, None, {}, page, tmp_path / "exhibits")
    for name in ("polarity-a", "clouds-a"):
        figure = ElementTree.parse(tmp_path / "exhibits" / "figures" / f"{name}.svg")
        assert {r"fa\x01ke", r"re\x00al\uffff"} <= set(figure.getroot().itertext())
    latex = (tmp_path / "exhibits" / "tables" / "statistics-a.tex").read_text()
    assert r"fa\textbackslash{}x01ke" in latex
    assert r"<td>fa\x01ke</td>" in page.read_text()
    assert not set("\0\x01\x1b\uffff") & set(latex + page.read_text())


@pytest.mark.parametrize("label", ["-1", "+x", "'=x"])
def test_names_come_back_from_the_score_tables_as_they_were(demo, tmp_path, label):
    shutil.copytree(demo / "predictions", tmp_path / "predictions")
    for name in ("metrics", "fits", "comparisons", "pooled", "best"):
        table = pd.read_csv(demo / f"{name}.csv").assign(positive=label)
        write_csv([pa.Table.from_pandas(table)], tmp_path / f"{name}.csv")
    outcomes = load_outcomes(tmp_path, [next(demo.glob("predictions/*.parquet")).stem])
    assert set(outcomes.variants["positive"]) == {label}
