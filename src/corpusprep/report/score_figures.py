"""The curves that chose each tuned value."""

from collections.abc import Iterator

from corpusprep.experiments.best import KEYS, TASK
from corpusprep.report.exhibits import Picture, add_legend, with_legend
from corpusprep.report.names import folder_name, task_name
from corpusprep.report.results import Outcomes

SWEPT_SETTINGS = {"aux_weight": "Auxiliary weight (alpha)", "routing": "Routing iterations"}


def sweep_curves(outcomes: Outcomes) -> Iterator[Picture]:
    fits = outcomes.fits
    for key, label in SWEPT_SETTINGS.items():
        swept = fits[fits.groupby(KEYS)[key].transform("nunique") > 1]
        for _, rows in swept.groupby([*TASK, "model"]):
            first = rows.iloc[0]
            means = rows.pivot_table("valid_macro_f1", key, "variant")
            figure, ax = with_legend(2.2, means.shape[1], columns=1)
            lines = [ax.plot(curve.dropna(), marker="o")[0] for _, curve in means.items()]
            add_legend(figure, lines, [outcomes.names[str(name)] for name in means], columns=1)
            ax.set(xlabel=label, ylabel="Validation macro-F1")
            name = f"{key}-{folder_name(first)}-{first.model}-{first.protocol}"
            note = "Means over seeds and folds."
            yield Picture.of(name, f"{task_name(first)}, {first.protocol}", figure, note)
