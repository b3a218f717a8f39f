"""Tables and figures: each is shown on the page, and saved in a form fit for a paper."""

import base64
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from corpusprep.corpora.write import write_csv
from corpusprep.emotion.labels import PLUTCHIK

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c", "#c9bd1f"]
EMOTION_COLOURS = dict(zip(PLUTCHIK, (COLOURS[i] for i in (0, 4, 3, 6, 7, 1, 5, 2)), strict=True))
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "→": r"$\to$", "−": "$-$", "\n": " ", "\r": " "}
)
# XML forbids most of these, and LaTeX and HTML have no use for any.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 9,
        "font.size": 9,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "corpusprep",
        "text.parse_math": False,  # a label with two dollar signs is not a formula
    }
)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""

    @property
    def cells(self) -> list[list[str]]:
        return [[_spell(cell) for cell in row] for row in self.frame.itertuples(index=False)]

    def save(self, folder: Path) -> None:
        header = [str(name) for name in self.frame.columns]
        columns = [pa.array(self.frame.iloc[:, index]) for index in range(len(header))]
        table = pa.table(columns, names=header)
        write_csv([table], folder / "tables" / f"{self.name}.csv", "utf-8-sig")
        # pandas' own escaping lets < > and a leading [ through.
        head, *body = (
            " & ".join(printable(cell).translate(LATEX) for cell in row) + r" \\"
            for row in [header, *self.cells]
        )
        begin, end = r"\begin{tabular}{" + "l" * len(header) + "}", r"\end{tabular}"
        latex = "\n".join([begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", end, ""])
        (folder / "tables" / f"{self.name}.tex").write_text(latex, "utf-8")


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    svg: bytes
    note: str = ""

    @classmethod
    def of(cls, name: str, title: str, figure: Figure, note: str = "") -> "Picture":
        stream = io.BytesIO()
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
        return cls(name, title, printable(stream.getvalue().decode()).encode(), note)

    @property
    def uri(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"

    def save(self, folder: Path) -> None:
        (folder / "figures" / f"{self.name}.svg").write_bytes(self.svg)


def panels(
    count: int, width: float = 3.3, height: float = 2.5, columns: int = 3
) -> tuple[Figure, list[Any]]:
    """A figure with `count` sets of axes, in inches."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure((width * columns, height * rows), layout="tight")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def printable(text: str) -> str:
    """Spell out control characters as Python does, so that labels which differ in them still do."""
    return CONTROL.sub(lambda control: ascii(control[0]).strip("'"), text)


def _spell(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return f"{cell:,}" if type(cell) is int else str(cell)
