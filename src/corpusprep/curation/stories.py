"""Rows about one story, found without labels: communities in the graph of nearest texts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags

from corpusprep.annotation.counts import STOP_WORDS
from corpusprep.curation.duplicates import Codes

NEIGHBOURS = 15
LEAST_COSINE = 0.2
LEAST_SHARED_WORDS = 2
# These three bound the work for each text, so that time grows with the corpus and no faster.
CHARACTERS = 2_000  # from its start
WORDS_PER_TEXT = 40  # the weightiest
TEXTS_PER_WORD = 200  # those in which it weighs most are the ones that it leads to
TEXTS_AT_A_TIME = 2_000


def story_clusters(keys: "pd.Series[str]") -> Codes:
    """Number the texts so that those of one story share a number. Give each text once."""
    from sknetwork.clustering import Louvain

    graph = _nearest_texts(_weigh_words(keys))
    if not graph.nnz:
        return np.arange(len(keys))
    louvain = Louvain(modularity="newman", return_probs=False, return_aggregate=False)
    return np.asarray(louvain.fit_predict(graph.maximum(graph.T)), np.int64)


def _weigh_words(keys: "pd.Series[str]") -> csr_matrix:
    """TF-IDF without stop words, shaped (texts, words), with rows of length one."""
    heads = pc.utf8_slice_codeunits(pa.table({"key": keys})["key"], 0, CHARACTERS)
    lists = pc.ascii_split_whitespace(heads).combine_chunks()
    words = lists.values.dictionary_encode()
    codes, rows = words.indices.to_numpy(), lists.value_parent_indices().to_numpy()
    telling = ~np.asarray(pc.is_in(words.dictionary, pa.array(["", *STOP_WORDS])), bool)[codes]
    places, shape = (rows[telling], codes[telling]), (len(keys), len(words.dictionary))
    weights = csr_matrix((np.ones(telling.sum(), np.float32), places), shape)
    spread = np.bincount(weights.indices, minlength=shape[1])
    idf = 1 + np.log((1 + shape[0]) / (1 + spread), dtype=np.float32)
    weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
    lengths = np.sqrt(np.asarray(weights.power(2).sum(axis=1)).ravel())
    return csr_matrix(diags(1 / lengths.clip(min=1)) @ weights)


def _nearest_texts(weights: csr_matrix) -> csr_matrix:
    """Shape (texts, texts): the cosine of each text with its nearest ones."""
    queries = _largest(weights, WORDS_PER_TEXT)
    index = _largest(queries.T.tocsr(), TEXTS_PER_WORD)
    count, links = weights.shape[0], []
    for start in range(0, count, TEXTS_AT_A_TIME):
        rough = queries[start : start + TEXTS_AT_A_TIME] @ index  # no more than the cosines
        rough.data[rough.data < LEAST_COSINE / 3] = 0
        rough.eliminate_zeros()
        texts, others = _largest(rough, 2 * NEIGHBOURS).nonzero()
        texts = texts + start
        products = weights[texts].multiply(weights[others]).tocsr()
        cosines = np.asarray(products.sum(axis=1)).ravel()
        near = (cosines >= LEAST_COSINE) & (np.diff(products.indptr) >= LEAST_SHARED_WORDS)
        near &= texts != others
        links.append((cosines[near], texts[near], others[near]))
    cosines, texts, others = map(np.concatenate, zip(*links, strict=True))
    return _largest(csr_matrix((cosines, (texts, others)), (count, count)), NEIGHBOURS)


def _largest(matrix: csr_matrix, count: int) -> csr_matrix:
    """Keep each row's `count` largest values, which all lie between 0 and 1."""
    rows: NDArray[np.int64] = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.argsort(2 * rows - matrix.data.astype(float), kind="stable")
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < count]
    return csr_matrix((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)
