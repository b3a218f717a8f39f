"""report.html: one file that opens offline, with its tables and figures beside it."""

import base64
import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from corpusprep.experiments.best import strict_first
from corpusprep.report import answers, score_tables
from corpusprep.report.corpus_exhibits import describe, still_views
from corpusprep.report.detector_exhibits import describe_best
from corpusprep.report.emotion_exhibits import describe_emotions
from corpusprep.report.exhibits import EMOTION_COLOURS, SETTINGS, Exhibit, printable
from corpusprep.report.names import task_name
from corpusprep.report.papers import beside_papers
from corpusprep.report.provenance import provenance
from corpusprep.report.results import Outcomes, SavedCorpus, load_corpus, load_outcomes
from corpusprep.report.score_figures import sweep_curves
from corpusprep.support.files import atomic

MAX_POINTS = 20_000  # in all corpora together, to keep the page under 15 MB
MEDIA_TYPES = {".csv": "text/csv", ".tex": "application/x-tex", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Part:
    """Of a section: a task, a corpus or a kind of table."""

    title: str
    exhibits: list[Exhibit]
    remarks: Sequence[str] = ()


def write_report(
    folder: Path,
    corpora: Sequence[str],
    experiments: Sequence[str],
    projections: Mapping[str, Path],
    mistakes: Path | None,
    config: dict[str, Any],
    output: Path,
    exhibits: Path,
) -> None:
    # Text stays text in the SVG files, so it is the reader's fonts that must have the glyphs.
    warnings.filterwarnings("ignore", "Glyph .* missing from font")
    loaded = [load_corpus(folder, name) for name in corpora]
    outcomes = load_outcomes(folder, experiments) if experiments else None
    winners = list(answers.winners(outcomes, folder)) if outcomes else []
    questions = answers.answers(outcomes) if outcomes else []
    sections = _score_sections(loaded, outcomes, _read_json(mistakes)) if outcomes else {}
    sections |= _corpus_sections(loaded)
    sections["Provenance"] = [Part("Inputs, versions and times", list(provenance(folder, loaded)))]
    points = {name: _read_json(path) for name, path in projections.items()}
    points = {name: rows[: MAX_POINTS // len(points)] for name, rows in points.items() if rows}

    saved = [one for parts in sections.values() for part in parts for one in part.exhibits]
    saved += [winner.picture for winner in winners]
    saved += [answer.picture for answer in questions if answer.picture]
    saved += [picture for name, rows in points.items() for picture in still_views(name, rows)]
    with atomic(exhibits) as partial:
        for kind in ("tables", "figures"):
            (partial / kind).mkdir(parents=True)
        for exhibit in saved:
            exhibit.save(partial)

    page = _template(exhibits).render(
        glance=answers.at_a_glance(winners, questions[0]) if outcomes else [],
        winners=winners,
        questions=[answer for answer in questions if answer.picture],
        findings=answers.worst_findings(loaded),
        fits=len(outcomes.fits) if outcomes else 0,
        sections={title: parts for title, parts in sections.items() if parts},
        corpora=loaded,
        points=points,
        plotly=get_plotlyjs() if points else "",
        config=yaml.safe_dump(config, allow_unicode=True, default_flow_style=None, sort_keys=False),
    )
    with atomic(output) as partial:
        partial.write_text(page, "utf-8")


def _score_sections(
    corpora: Sequence[SavedCorpus], outcomes: Outcomes, mistakes: Mapping[str, Any]
) -> dict[str, list[Part]]:
    detectors = [
        Part(
            f"{task_name(best)}: {outcomes.names[best.variant]}",
            describe_best(best, outcomes, mistakes.get(best.variant, [])),
        )
        for best in strict_first(outcomes.best).itertuples()
    ]
    overview = [*score_tables.ablations(outcomes), *beside_papers(corpora, outcomes)]
    scores = [
        Part("Overview", [score_tables.best_table(outcomes), *overview]),
        Part("Every variant", list(score_tables.results_by_task(outcomes))),
        Part("Comparisons", list(score_tables.comparisons(outcomes))),
        Part("Tuned values", list(sweep_curves(outcomes))),
        Part("Disagreements", list(score_tables.disagreements(corpora, outcomes))),
    ]
    return {"Detectors": detectors, "Scores": [part for part in scores if part.exhibits]}


def _corpus_sections(corpora: Sequence[SavedCorpus]) -> dict[str, list[Part]]:
    emotions = [Part(corpus.name, list(describe_emotions(corpus))) for corpus in corpora]
    return {
        "Emotions": [part for part in emotions if part.exhibits],
        "Corpora": [
            Part(f"{c.name}, {c.rows:,} rows", list(describe(c)), c.audit["findings"])
            for c in corpora
        ],
    }


def _template(exhibits: Path) -> Any:
    def embedded(name: str) -> str:
        content = base64.b64encode((exhibits / name).read_bytes()).decode()
        return f"data:{MEDIA_TYPES[Path(name).suffix]};base64,{content}"

    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Markup, a subclass, is the scripts and the exhibits, which stay as they are.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.globals |= {"embedded": embedded, "colours": EMOTION_COLOURS, "SETTINGS": SETTINGS}
    return templates.get_template("page.html")


def _read_json(path: Path | None) -> Any:
    return json.loads(path.read_text("utf-8")) if path else {}
