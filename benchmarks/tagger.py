"""The tagger on the CPU beside `transformers.pipeline`, each reading up to 256 tokens a text."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import transformers

from benchmarks import samples
from benchmarks.rivals.emotions import DISTILROBERTA
from benchmarks.timing import print_header, print_row, ratio, seconds
from corpusprep.emotion.assemble import assemble
from corpusprep.emotion.plain_words import plain_words
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from corpusprep.support.bundle import TAGGER_WEIGHTS

BATCH_SIZES = (1, 4, 8, 32)


def rate(function, texts):
    return len(texts) / seconds(partial(function, texts))


def at_best_batch_size(model, texts):
    pipeline = transformers.pipeline("text-classification", model, device="cpu", dtype="float32")
    options = {"truncation": True, "max_length": 256, "top_k": None}
    rivals = {size: partial(pipeline, batch_size=size, **options) for size in BATCH_SIZES}
    rivals[1](texts[:4])
    size = max(rivals, key=lambda size: rate(rivals[size], texts))
    return rivals[size], size


def compare(folder, args):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print_header("Texts", "`pipeline` with", "Batch", "Its texts/s", "Ours", "Ratio")
    for kind, texts, count in (
        ("tweets", samples.tweets(args.data), 2_048),
        ("articles", samples.articles(args.data), 256),
    ):
        for name, model, share in (
            ("the same weights", folder, 4),
            ("distilroberta-base", DISTILROBERTA, 12),
        ):
            # On the same weights, both sides read the same tokens.
            given = list(map(plain_words, texts)) if model == folder else texts
            rival, size = at_best_batch_size(model, given[-count // share // 2 :])
            tagger = Tagger(TaggerSettings(folder), "cpu")  # a new one has seen no word
            # The slower side gets every few texts of the same sample, to keep a round short.
            rounds = [slice(index * count, (index + 1) * count) for index in range(args.rounds)]
            rates = [
                (rate(tagger.probabilities, texts[part]), rate(rival, given[part][::share]))
                for part in rounds
            ]
            ours, theirs = zip(*rates, strict=True)
            medians = (f"{statistics.median(side):,.1f}" for side in (theirs, ours))
            print_row(kind, name, size, *medians, ratio(ours, theirs))


def main():
    parser = samples.data_argument(__doc__)
    parser.add_argument("--weights", type=Path, default=TAGGER_WEIGHTS, help="another student's")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        assemble(Path(folder, "tagger"), weights=args.weights)
        compare(f"{folder}/tagger", args)


if __name__ == "__main__":
    main()
