"""The papers' own systems beside the papers' figures: the opening of docs/results.md."""

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.recorded import FOLDER, counted, figure, recorded
from corpusprep.experiments.pooling import pool
from corpusprep.report.answers import difference, verdict
from corpusprep.report.exhibits import BLUE, ORANGE, Picture
from corpusprep.report.names import MODELS, SECOND_TASKS, task_name
from corpusprep.support.bundle import PACKAGE

SYSTEM = ["train", "test", "model", "backbone", "aux", "adapt", "branches"]
BERT, MINILM = "backbone == 'bert-base-uncased'", "backbone == 'all-MiniLM-L6-v2'"
SMALL = "train == test and protocol == 'published'"
# The preset that tests each claim, its question there, and which of the treatments count.
CLAIMS = {
    "Emotion helps BERT": ("replication", "emotion vs single task", BERT),
    "BERT: beyond shuffled labels": ("replication", "emotion vs shuffled", BERT),
    "Emotion helps MiniLM": ("replication", "emotion vs single task", MINILM),
    "Emotion helps a CNN or LSTM": ("standard", "emotion vs single task", SMALL),
    "CNN: beyond shuffled labels": ("standard", "emotion vs shuffled", SMALL),
    "Capsules help": ("replication", "capsules vs none", "model == 'xcapsnet'"),
    "The adversary helps": ("replication", "adaptation vs none", "aux == 'none'"),
    "Emotion adds to the adversary": ("replication", "emotion on top of adaptation", "adapt"),
}
HEADINGS = {"none": "Single task", "ekman": "Ekman", "plutchik": "Plutchik", "shuffled": "Shuffled"}


def beside_papers(preset):
    """The preset's scores, with the same system's accuracy in its paper where there is one."""
    papers = pd.read_csv(PACKAGE / "report" / "papers.csv", keep_default_na=False)
    # These have two of the pairs again, with other figures.
    papers = papers[~papers["source"].isin(["MTL table 4", "DA table 1"])]
    papers = papers.rename(columns={"accuracy": "paper"}).assign(protocol="published")
    scores = recorded("scores", preset).fillna({"backbone": "", "branches": ""})
    scores["backbone"] = scores["backbone"].map(lambda name: name.rpartition("/")[2])
    return scores.merge(papers, "left", [*SYSTEM, "protocol"])


def gains(claim):
    """Its comparisons, with the treatments' settings and the gains that the papers report."""
    preset, question, treatments = CLAIMS[claim]
    scores = beside_papers(preset).set_index("variant")
    rows = recorded("comparisons", preset)
    rows = rows[rows["question"] == question].join(scores[[*SYSTEM[2:], "paper"]], "treatment")
    rows["claimed"] = rows["paper"] - scores["paper"][rows["control"]].to_numpy()
    return rows.query(treatments)


def answers():
    for claim in CLAIMS:
        rows = gains(claim)
        if rows.empty:
            continue
        (pooled,) = pool(rows.assign(primary=True)).itertuples()
        in_both = rows.dropna(subset="claimed")
        yield {
            "Claim": claim,
            "The papers' gain in accuracy": points(in_both["claimed"].mean()),
            "Ours, on the same tasks": points(in_both["accuracy_gain"].mean()),
            "Our pooled gain in macro-F1": difference(pooled),
            "Comparisons": counted(pooled),
            "Would have shown": f"{100 * pooled.macro_f1_detectable:.1f}",
            "Verdict": verdict(pooled) if pd.notna(pooled.caveat) else pooled.verdict,
        }


def fine_tuned():
    scores = beside_papers("replication").query("model == 'transformer'")
    for (backbone, corpus, protocol), rows in scores.groupby(["backbone", "train", "protocol"]):
        cells = cells_by(rows, "aux")
        named = {name: cells.get(aux, "") for aux, name in HEADINGS.items()}
        yield {"Backbone": backbone, "Corpus": corpus, "Protocol": f"`{protocol}`", **named}


def capsules():
    scores = beside_papers("replication").query("model == 'xcapsnet'")
    for corpus, rows in scores.groupby("train"):
        cells = cells_by(rows, "branches")
        yield {"Corpus": corpus, "X-CapsNet": cells["both"], "No capsules": cells["no_capsules"]}


def adversary():
    scores = beside_papers("replication").query("train != test")
    for _, rows in scores.groupby(["train", "test"]):
        found = {(row.aux, row.adapt): row for row in rows.itertuples()}
        plain = found["none", False]
        yield {
            "Task": task_name(plain),
            "On its source": figure(plain.valid),
            "One answer": figure(plain.majority_accuracy),
            "LSTM": with_paper(plain),
            "With the adversary": with_paper(found["none", True]),
            "And Ekman": with_paper(found["ekman", True]),
            "And Plutchik": with_paper(found["plutchik", True]),
        }


def small_networks():
    scores = beside_papers("standard")
    scores = scores[scores["experiment"].str.startswith("networks")]
    models = ["cnn", "lstm", "cnn_lstm", "capsnet", "han"]
    for (corpus, protocol), rows in scores.groupby(["train", "protocol"]):
        cells = cells_by(rows, "model")
        named = {MODELS[model]: cells.get(model, "") for model in models}
        yield {"Corpus": corpus, "Protocol": f"`{protocol}`", **named}


def cells_by(rows, setting):
    return dict(zip(rows[setting], map(with_paper, rows.itertuples()), strict=True))


def with_paper(row):
    paper = f" ({figure(row.paper)})" if pd.notna(row.paper) else ""
    return figure(row.accuracy) + paper


def points(share):
    return "" if pd.isna(share) else f"{100 * share:+z.1f}".replace("-", "−")


def draw_gains():
    claimed = {claim: gains(claim).dropna(subset="claimed") for claim in CLAIMS}
    claimed = {claim: rows for claim, rows in claimed.items() if len(rows)}
    heights = [len(rows) + 0.6 for rows in claimed.values()]
    picture = Figure((7.5, 0.24 * sum(heights) + 1.6), layout="constrained")
    panels = picture.subplots(len(claimed), sharex=True, height_ratios=heights)
    for ax, (claim, rows) in zip(panels, claimed.items(), strict=True):
        rows, places = rows.sort_values(["train", "test", "model", "aux"]), range(len(rows))
        ax.axvline(0, color="black", linewidth=0.7)
        ax.hlines(places, 100 * rows["accuracy_low"], 100 * rows["accuracy_high"], color=BLUE)
        (ours,) = ax.plot(100 * rows["accuracy_gain"], places, "o", color=BLUE)
        (theirs,) = ax.plot(100 * rows["claimed"], places, "D", color=ORANGE)
        ax.set_yticks(places, list(map(label, rows.itertuples())))
        ax.set_ylim(len(rows) - 0.2, -0.8)
        ax.set_title(claim, loc="left", weight="bold")
    panels[-1].set_xlabel("Gain in accuracy, points")
    names = ["The paper's", "Ours, with a 95% interval"]
    picture.legend([theirs, ours], names, loc="outside upper center", ncols=2)
    # On white, since a page with a dark theme would swallow the text.
    with rc_context({"savefig.transparent": False}):
        (FOLDER / "gains.svg").write_bytes(Picture.of("gains", "", picture).svg)


def label(row):
    model = f", {MODELS[row.model]}" if row.preset == "standard" else ""
    return task_name(row) + model + SECOND_TASKS.get(row.aux, "")
