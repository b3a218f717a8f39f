"""Tweets a second through the whole tagging step, on a random model of our size."""

import argparse
import statistics
import tempfile
from functools import partial

import torch
import transformers

from benchmarks.tagging_step import step_rate
from benchmarks.timing import print_header, print_row, ratio, seconds
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from tests.synthetic import SHIPPED_SIZE, save_classifier, texts

TWEET_TOKENS = 35
BATCH_SIZES = (64, 256, 1_024)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--texts", type=int, default=500_000)
    args = parser.parse_args()
    tweets = texts(args.texts, TWEET_TOKENS)
    few = tweets[::25]
    with tempfile.TemporaryDirectory() as folder:
        model = save_classifier(folder, **SHIPPED_SIZE)
        tagger = Tagger(TaggerSettings(model, int8=False), args.device)
        dtype = tagger.runtime.model.dtype
        pipeline = transformers.pipeline(
            "text-classification", model, device=args.device, dtype=dtype
        )

    def ours():
        return step_rate(tagger, tweets)

    def theirs():
        runs = (partial(pipeline, few, batch_size=size, top_k=None) for size in BATCH_SIZES)
        return len(few) / min(map(seconds, runs))

    tagger.probabilities(few)
    our_rates, their_rates = zip(*((ours(), theirs()) for _ in range(3)), strict=True)
    card = torch.cuda.get_device_name(args.device) if "cuda" in args.device else args.device
    print_header("Device", "`pipeline`, tweets/s", "Ours", "Ratio")
    medians = (f"{statistics.median(rates):,.0f}" for rates in (their_rates, our_rates))
    print_row(card, *medians, ratio(our_rates, their_rates))


if __name__ == "__main__":
    main()
