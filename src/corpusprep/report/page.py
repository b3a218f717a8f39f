"""report.html: one file that opens offline, with its tables and figures beside it."""

import json
import warnings
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from corpusprep.report import score_figures, score_tables
from corpusprep.report.answers import answers
from corpusprep.report.corpus_exhibits import describe, still_views
from corpusprep.report.exhibits import EMOTION_COLOURS, Picture, Table, printable
from corpusprep.report.papers import beside_papers
from corpusprep.report.provenance import provenance
from corpusprep.report.results import Outcomes, SavedCorpus, load_corpus, load_outcomes
from corpusprep.support.files import atomic

MAX_POINTS = 20_000  # in all corpora together, to keep the page under 15 MB

Exhibits = list[Table | Picture]


def write_report(
    folder: Path,
    corpora: Sequence[str],
    experiments: Sequence[str],
    projections: Mapping[str, Path],
    config: dict[str, Any],
    output: Path,
    exhibits: Path,
) -> None:
    # Text stays text in the SVG files, so it is the reader's fonts that must have the glyphs.
    warnings.filterwarnings("ignore", "Glyph .* missing from font")
    loaded = [load_corpus(folder, name) for name in corpora]
    outcomes = load_outcomes(folder, experiments) if experiments else None
    sections = _score_sections(loaded, outcomes) if outcomes else {}
    described = {corpus.name: list(describe(corpus)) for corpus in loaded}
    origins = list(provenance(folder, loaded))
    points = {name: json.loads(path.read_text("utf-8")) for name, path in projections.items()}
    points = {name: rows[: MAX_POINTS // len(points)] for name, rows in points.items() if rows}
    stills = [picture for name, rows in points.items() for picture in still_views(name, rows)]

    with atomic(exhibits) as partial:
        for kind in ("tables", "figures"):
            (partial / kind).mkdir(parents=True)
        shown = chain(*sections.values(), *described.values(), origins)
        for exhibit in [*shown, *stills]:
            exhibit.save(partial)

    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        # Markup, a subclass, is the scripts and the exhibits, which stay as they are.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    page = templates.get_template("page.html").render(
        answers=list(answers(loaded, outcomes)),
        fits=len(outcomes.fits) if outcomes else 0,
        strict=outcomes is not None and (outcomes.variants["protocol"] == "strict").any(),
        sections=sections,
        corpora=loaded,
        described=described,
        points=points,
        colours=EMOTION_COLOURS,
        plotly=get_plotlyjs() if points else "",
        origins=origins,
        config=yaml.safe_dump(config, allow_unicode=True, default_flow_style=None, sort_keys=False),
    )
    with atomic(output) as partial:
        partial.write_text(page, "utf-8")


def _score_sections(corpora: Sequence[SavedCorpus], outcomes: Outcomes) -> dict[str, Exhibits]:
    sections: dict[str, Exhibits] = {
        "Overview": [*score_tables.ablations(outcomes), *beside_papers(corpora, outcomes)],
        "Scores": [*score_tables.results_by_task(outcomes), *score_tables.by_group(outcomes)],
        "Comparisons": [*score_tables.comparisons(outcomes)],
        "Figures": [
            *score_figures.sweep_curves(outcomes),
            *score_figures.confusion_matrices(outcomes),
        ],
        "Disagreements": [*score_tables.disagreements(corpora, outcomes)],
    }
    return {title: exhibits for title, exhibits in sections.items() if exhibits}
