"""The first paper's sweep of 52 fits on PHEME, through the workflow and as a plain PyTorch loop."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import samples
from benchmarks.timing import print_comparison, print_comparison_header, process

ALPHAS = [round(0.2 + 0.05 * step, 2) for step in range(13)]
EPOCHS = 5
PADDINGS = {0: "the longest text", 100: "100 words"}


def main():
    args = samples.data_argument(__doc__).parse_args()
    posts = samples.corpus(args.data, "pheme")
    splits = ["train"] * 13 + ["valid"] * 2 + ["test"] * 5
    posts["split"] = [splits[row % len(splits)] for row in range(len(posts))]
    sweep = {"train": "posts", "model": ["lstm", "cnn"], "aux": ["ekman", "plutchik"], "seeds": 1}
    sweep |= {"aux_weight": ALPHAS, "epochs": EPOCHS, "protocol": "published"}
    config = {"corpora": {"posts": {"path": "posts.csv"}}, "device": "cpu"}
    ours, theirs, accuracies = [], {padding: [] for padding in PADDINGS}, {}
    with tempfile.TemporaryDirectory() as name:
        folder, results = Path(name), Path(name, "results")
        posts.to_csv(folder / "posts.csv", index=False)
        process("corpusprep", *samples.write_config(folder, **config))  # both start annotated
        run = samples.write_config(folder, **config, experiments={"sweep": sweep})
        for index in range(args.rounds):
            shutil.rmtree(results / "work" / "experiments", ignore_errors=True)
            (results / "report.html").unlink()
            (results / "metrics.csv").unlink(missing_ok=True)
            shutil.rmtree(results / "predictions", ignore_errors=True)
            ours.append(process("corpusprep", *run)[0])
            # Every alpha costs the loop the same, so it runs one, and those fits count 13 times.
            corpus, alpha = results / "corpora" / "posts.parquet", ALPHAS[(3 + 6 * index) % 13]
            for padding, times in theirs.items():
                whole, said = process("benchmarks.rivals.sweep", corpus, EPOCHS, padding, alpha)
                fitting, accuracy = map(float, said.split())
                times.append(whole + fitting * (len(ALPHAS) - 1))
                accuracies.setdefault(padding, []).append(accuracy)
        fits = pd.read_csv(results / "fits.csv")

    print_comparison_header()
    work = (
        f"The sweep ({fits['epochs_run'].mean():.1f} epochs a fit, "
        f"accuracy {fits['valid_accuracy'].mean():.3f})"
    )
    for padding, width in PADDINGS.items():
        accuracy = sum(accuracies[padding]) / args.rounds
        rival = f"A plain loop, padded to {width} ({EPOCHS}, {accuracy:.3f})"
        print_comparison(work, rival, theirs[padding], ours)


if __name__ == "__main__":
    main()
