"""Word, unique-word, letter and stop-word counts of the normalized text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusprep.support.chunks import Chunks
from corpusprep.support.imports import import_alone

STOP_WORDS = sorted(import_alone("sklearn.feature_extraction._stop_words")[0].ENGLISH_STOP_WORDS)


def count(docs: pa.Table) -> pa.Table:
    chunks = Chunks(docs["text_norm"], normalized=True)
    rows, codes, words = chunks.rows.to_numpy(), chunks.codes.to_numpy(), chunks.distinct
    # Each (row, word) pair as one number, so that a single sort finds the distinct ones.
    pairs = np.sort(rows.astype(np.int64) << 32 | codes)
    distinct_pairs = pairs[np.diff(pairs, prepend=-1) > 0]

    mixed = pc.invert(pc.ascii_is_alpha(words))
    letters = pc.replace_with_mask(
        words, mixed, pc.replace_substring_regex(words.filter(mixed), r"\PL+", "")
    )
    is_word = pc.not_equal(words, "")  # an empty text has one empty chunk
    word_rows = (distinct_pairs >> 32)[np.asarray(is_word)[distinct_pairs & 0xFFFFFFFF]]
    return pa.table(
        {
            "id": docs["id"],
            "n_words": chunks.total(is_word),
            "n_unique_words": np.bincount(word_rows, minlength=len(docs)),
            "n_letters": chunks.total(pc.utf8_length(letters)),
            "n_stopwords": chunks.total(pc.is_in(words, pa.array(STOP_WORDS))),
        }
    )
