"""Word, unique-word, letter and stop-word counts of the normalized text."""

import pyarrow as pa
import pyarrow.compute as pc
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS


def count(docs: pa.Table) -> pa.Table:
    words, unique, stop = [], [], []
    for text in docs["text_norm"].to_pylist():
        tokens = text.split()
        words.append(len(tokens))
        unique.append(len(set(tokens)))
        stop.append(sum(map(ENGLISH_STOP_WORDS.__contains__, tokens)))
    unspaced = pc.replace_substring(docs["text_norm"], " ", "")
    letters = pc.utf8_length(pc.replace_substring_regex(unspaced, r"\PL+", ""))
    counts = {"n_words": words, "n_unique_words": unique, "n_letters": letters, "n_stopwords": stop}
    return pa.table({"id": docs["id"], **counts}).cast(
        pa.schema({"id": pa.string(), **dict.fromkeys(counts, pa.int64())})
    )
