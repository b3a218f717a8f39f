"""What keeping stories whole does to an SVM's macro-F1, with events and splits hidden."""

import corpusprep
from benchmarks import samples
from benchmarks.timing import print_header, print_row

TWO_CLASSES = dict.fromkeys(["pants-fire", "false", "barely-true"], "fake")
TWO_CLASSES |= dict.fromkeys(["half-true", "mostly-true", "true"], "real")
CORPORA = {
    "PHEME, nine events": ("pheme/pheme9.csv", {"format": "pheme"}),
    "PHEME, five events": ("pheme/pheme-rnr-dataset.tar.xz", {"format": "pheme"}),
    "LIAR, six classes": ("liar", {"format": "liar"}),
    "LIAR, two classes": ("liar", {"format": "liar", "labels": TWO_CLASSES}),
    "LIAR-New, six classes": ("other/liar_new/LIAR-New.jsonl.xz", {"text": "statement"}),
    "COVID": ("covid", {"format": "covid"}),
}


def macro_f1(path, **options):
    corpus = corpusprep.annotate(path, emotion=False, split="", **options)
    return f"{corpusprep.evaluate(corpus, model='svm', seeds=1).metrics['macro_f1'].item():.3f}"


def main():
    if data := samples.data_argument(__doc__).parse_args().data:
        print_header(
            "An SVM's macro-F1 under `strict`", "True events", "Stories", "Duplicates alone"
        )
        for name, (path, options) in CORPORA.items():
            events = macro_f1(data / path, **options) if name.startswith("PHEME") else ""
            hidden = (
                macro_f1(data / path, group="", stories=on, **options) for on in (True, False)
            )
            print_row(name, events, *hidden)


if __name__ == "__main__":
    main()
