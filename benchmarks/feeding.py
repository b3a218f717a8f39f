"""How fast one core could feed a GPU: the tagging step with a model that does nothing."""

import os
import statistics
from functools import partial

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from benchmarks import samples
from benchmarks.tagging_step import step_rate
from benchmarks.timing import print_header, print_row, ratio, seconds
from corpusprep.emotion.assemble import assembled
from corpusprep.emotion.classifier import BATCH_TOKENS
from corpusprep.emotion.labels import TAGS
from corpusprep.emotion.plain_words import plain_words
from corpusprep.emotion.tagger import Tagger
from corpusprep.emotion.tokens import Tokens, compiled
from corpusprep.emotion.training.sources import read_unlabelled
from corpusprep.support.batching import budget_batches
from corpusprep.support.bundle import MINILM

BARE_BATCH = 1_024


def pad_and_do_nothing(windows):
    for rows in budget_batches(windows.lengths, BATCH_TOKENS["cuda"]):
        windows.padded(rows, windows.lengths[rows[0]], 0)
    logits = np.zeros((len(windows.lengths), len(TAGS)), np.float32)
    return logits, logits[:, :0]


def ours(texts):
    tagger = Tagger(device="cpu")  # a new one knows no word
    tagger.runtime = pad_and_do_nothing
    return step_rate(tagger, texts)


def tokenize_all(tokenize, texts):
    for start in range(0, len(texts), BARE_BATCH):
        tokenize(texts[start : start + BARE_BATCH], True)


def has_the_same_ids(tokenize, texts):
    tokens = Tagger(device="cpu").encode(pa.array(texts))
    read = [text for text, length in zip(texts, tokens.lengths, strict=True) if length]
    bare = Tokens.from_lists(tokenize(list(map(plain_words, read)), False))
    return np.array_equal(bare.ids, tokens.ids)


def main():
    args = samples.data_argument(__doc__).parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    tokenize = compiled(Tokenizer.from_file(str(assembled(MINILM) / "tokenizer.json")))
    inputs = {"tweets with their links": samples.tweets(args.data)}
    if args.data:
        posts = read_unlabelled(args.data / "unlabelled" / "posts.tsv.xz")
        inputs["posts with masked links"] = list(dict.fromkeys(posts))
    print_header("Texts", "The bare tokenizer, texts/s", "Our step", "Ratio", "Same ids")
    for kind, texts in inputs.items():
        bare = partial(tokenize_all, tokenize, texts)
        rates = [(ours(texts), len(texts) / seconds(bare)) for _ in range(args.rounds)]
        our_rates, bare_rates = zip(*rates, strict=True)
        medians = (f"{statistics.median(side):,.0f}" for side in (bare_rates, our_rates))
        same = has_the_same_ids(tokenize, texts)
        print_row(f"{len(texts):,} {kind}", *medians, ratio(our_rates, bare_rates), same)


if __name__ == "__main__":
    main()
