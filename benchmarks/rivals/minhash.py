"""datatrove's four MinHash stages, on two workers: FOLDER_OF_JSONL OUT_FOLDER.

It takes our shingles of three words and our 16 bands of four, and words between spaces, which is
far quicker than its default tokenizer.
"""

import sys
import tempfile

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.word_tokenizers import WordTokenizer

CONFIG = minhash.MinhashConfig(n_grams=3, num_buckets=16, hashes_per_bucket=4)


class Spaces(WordTokenizer):
    def word_tokenize(self, text):
        return text.split()

    sent_tokenize = span_tokenize = None  # MinHash asks for neither


if __name__ == "__main__":
    source, output = sys.argv[1:]
    with tempfile.TemporaryDirectory() as work:
        signatures, pairs, removed = (
            f"{work}/{name}" for name in ("signatures", "pairs", "removed")
        )
        signing = minhash.MinhashDedupSignature(signatures, CONFIG, Spaces())
        filtering = [minhash.MinhashDedupFilter(removed), JsonlWriter(output, compression=None)]
        stages = [
            ([JsonlReader(source), signing], 2),
            ([minhash.MinhashDedupBuckets(signatures, pairs, config=CONFIG)], CONFIG.num_buckets),
            ([minhash.MinhashDedupCluster(pairs, removed, config=CONFIG)], 1),
            ([JsonlReader(source), *filtering], 2),
        ]
        for index, (steps, tasks) in enumerate(stages):
            logs = f"{work}/logs{index}"
            LocalPipelineExecutor(steps, tasks, 2, logs, start_method="fork").run()
