"""The usual script, then `pipeline`: IN.csv OUT.parquet MODEL. Prints its seconds of work."""

import sys
import time

import transformers

from benchmarks.rivals.features import annotated

# Its head is untrained, which changes nothing about its speed.
DISTILROBERTA = "distilbert/distilroberta-base"

if __name__ == "__main__":
    pipeline = transformers.pipeline(
        "text-classification", sys.argv[3], device="cpu", dtype="float32"
    )
    started = time.perf_counter()
    posts = annotated(sys.argv[1])
    answers = pipeline(list(posts["text"]), batch_size=4, truncation=True, max_length=256)
    posts.assign(emotion=[answer["label"] for answer in answers]).to_parquet(sys.argv[2])
    print(time.perf_counter() - started)
