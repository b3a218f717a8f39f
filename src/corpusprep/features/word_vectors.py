"""The pretrained word vectors that ship. `python -m corpusprep.features.word_vectors` makes them.

They are MiniLM's input embeddings of whole words, reduced to their first principal components.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from corpusprep.support import hub
from corpusprep.support.bundle import MINILM

PATH = Path(__file__).with_suffix(".safetensors")
WORD_SIZE = 64
DEVIATION = 0.2


def all_words() -> list[str]:
    return list(_shipped()[0])


def look_up(vocabulary: Sequence[str]) -> tuple[list[int], NDArray[np.float32]]:
    """Return the places of the words that have a vector, and their vectors."""
    rows, vectors = _shipped()
    known = [place for place, word in enumerate(vocabulary) if word in rows]
    return known, vectors[[rows[vocabulary[place]] for place in known]].astype(np.float32)


@cache
def _shipped() -> tuple[dict[str, int], NDArray[np.float16]]:
    arrays = load_file(PATH)
    words = arrays["words"].tobytes().decode().split("\n")
    return {word: row for row, word in enumerate(words)}, arrays["vectors"]


def from_minilm() -> dict[str, NDArray[np.generic]]:
    from sklearn.decomposition import PCA

    pieces = hub.model_file(MINILM, "vocab.txt").read_text("utf-8").splitlines()
    weights = load_file(hub.model_file(MINILM, "model.safetensors"))
    rows = [row for row, piece in enumerate(pieces) if _is_word(piece)]
    embeddings = weights["embeddings.word_embeddings.weight"][rows].astype(float)
    vectors = PCA(WORD_SIZE, svd_solver="covariance_eigh").fit_transform(embeddings)
    return {
        "words": np.frombuffer("\n".join(pieces[row] for row in rows).encode(), np.uint8),
        "vectors": np.ascontiguousarray(vectors * DEVIATION / vectors.std(), np.float16),
    }


def _is_word(piece: str) -> bool:
    """Not a word's continuation, or a special token such as [CLS]."""
    return piece.isascii() and not piece.startswith(("##", "["))


if __name__ == "__main__":
    save_file(from_minilm(), PATH)
