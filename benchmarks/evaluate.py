"""`corpusprep.evaluate` with an SVM and one seed, beside a bare script on the same folds.

Both start from the annotated DataFrame. Imports are left out, by a warm-up.
"""

from functools import partial

import corpusprep
from benchmarks import samples
from benchmarks.rivals import svm
from benchmarks.timing import print_comparison, print_comparison_header, seconds


def main():
    args = samples.data_argument(__doc__).parse_args()
    print_comparison_header()
    for name in ("fakenewsamt", "pheme", "covid", "liar", "gossipcop"):
        if args.data:
            path = args.data / samples.CORPORA[name]["path"]
            corpus = corpusprep.annotate(path, format=name, emotion=False)
        else:
            corpus = corpusprep.annotate(samples.corpus(None, name), emotion=False)
        ours = partial(corpusprep.evaluate, corpus, model="svm", seeds=1)
        result = ours()
        theirs = partial(svm.accuracy, corpus, result.folds)
        rival = f"scikit-learn (accuracy {theirs():.3f})"
        times = zip(*((seconds(theirs), seconds(ours)) for _ in range(args.rounds)), strict=True)
        work = f"An SVM on {name} (accuracy {result.metrics['accuracy'].item():.3f})"
        print_comparison(work, rival, *times)


if __name__ == "__main__":
    main()
