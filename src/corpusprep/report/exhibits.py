"""Tables and figures: each is shown on the page, and saved in a form fit for a paper."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from corpusprep.corpora.write import write_csv
from corpusprep.emotion.labels import TAGS
from corpusprep.report.latex import tabular

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c", "#c9bd1f"]
RED, BLUE, GREEN, PINK, ORANGE, SKY, GREY, YELLOW = COLOURS
EMOTION_COLOURS = dict(
    zip(TAGS, (RED, ORANGE, PINK, "#6a51a3", YELLOW, BLUE, SKY, GREEN, GREY), strict=True)
)
WIDTH = 3.6  # inches: a phone's screen, or a column of a paper
SETTINGS = "Settings"  # a column that the page shows on demand, and LaTeX leaves out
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
        "lines.markersize": 4.5,
        "savefig.transparent": True,
        "svg.fonttype": "none",
        "svg.hashsalt": "corpusprep",
        "text.parse_math": False,  # a label with two dollar signs is not a formula
    }
)


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    is_number: bool


@dataclass(frozen=True)
class Table:
    """Fractions under `X SD`, or `X low` and `X high`, are shown as ± or in brackets behind `X`."""

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    decimals: int = 3

    @cached_property
    def columns(self) -> list[Column]:
        names, columns = list(map(str, self.frame.columns)), []
        spelt = [list(map(self._spell, values)) for _, values in self.frame.items()]
        for index, (name, cells) in enumerate(zip(names, spelt, strict=True)):
            stem, _, part = name.rpartition(" ")
            kind = self.frame.dtypes.iloc[index].kind
            if kind != "f" or stem not in names or part not in ("SD", "low", "high"):
                columns.append(Column(printable(name), cells, is_number=kind in "iuf"))
            elif part == "SD" and any(cells):
                columns.append(Column("", [cell and f"± {cell}" for cell in cells], False))
            elif part == "high":
                ends = zip(spelt[index - 1], cells, strict=True)
                columns.append(
                    Column("", [low and f"({low} to {high})" for low, high in ends], False)
                )
        return columns

    @property
    def files(self) -> dict[str, str]:
        return {"CSV": f"tables/{self.name}.csv", "LaTeX": f"tables/{self.name}.tex"}

    def save(self, folder: Path) -> None:
        arrays = [pa.array(values) for _, values in self.frame.items()]
        table = pa.table(arrays, names=list(map(str, self.frame.columns)))
        write_csv([table], folder / self.files["CSV"], "utf-8-sig")
        shown = [column for column in self.columns if column.heading != SETTINGS]
        rows = list(zip(*(column.cells for column in shown), strict=True))
        latex = tabular([c.heading for c in shown], rows, [c.is_number for c in shown])
        (folder / self.files["LaTeX"]).write_text(latex, "utf-8")

    def _spell(self, cell: Any) -> str:
        if pd.isna(cell):
            return ""
        if isinstance(cell, float):
            return f"{cell:z,.{self.decimals}f}".replace("-", "−")
        return f"{cell:,}" if type(cell) is int else printable(str(cell))


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    svg: bytes
    note: str
    alt: str

    @classmethod
    def of(cls, name: str, title: str, figure: Figure, note: str = "", alt: str = "") -> "Picture":
        stream = io.BytesIO()
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
        return cls(name, title, printable(stream.getvalue().decode()).encode(), note, alt or title)

    @property
    def file(self) -> str:
        return f"figures/{self.name}.svg"

    def save(self, folder: Path) -> None:
        (folder / self.file).write_bytes(self.svg)


Exhibit = Table | Picture


def one_panel(height: float, margins: tuple[float, float, float, float]) -> tuple[Figure, Any]:
    """In inches: left, bottom, right and top. Fixed margins spare a layout pass."""
    left, bottom, right, top = margins
    figure = Figure((WIDTH, height))
    box = left / WIDTH, bottom / height, 1 - (left + right) / WIDTH, 1 - (bottom + top) / height
    return figure, figure.add_axes(box)


def with_legend(height: float, entries: int, columns: int, left: float = 0.6) -> tuple[Figure, Any]:
    """As `one_panel`, with room at the top for `add_legend`."""
    room = 0.19 * -(-entries // columns) + 0.15
    return one_panel(height + room, (left, 0.5, 0.15, room))


def add_legend(figure: Figure, handles: list[Any], names: list[str], columns: int) -> None:
    """Names are given, since matplotlib leaves out a label that starts with an underscore."""
    names = [clipped(name, 44 // columns - 2) for name in names]
    spacing = {"handlelength": 1.0, "handletextpad": 0.4, "columnspacing": 1.0, "labelspacing": 0.4}
    figure.legend(handles, names, loc="upper center", ncols=columns, borderaxespad=0, **spacing)


def clipped(text: str, width: int) -> str:
    text = " ".join(str(text).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def printable(text: str) -> str:
    """Spell out control characters as Python does, so that labels which differ in them still do."""
    return CONTROL.sub(lambda control: ascii(control[0]).strip("'"), text)
